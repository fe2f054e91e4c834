# autoload: Pathname
# The library defines the Kernel#Pathname that stood in for it.
[Kernel, Kernel.singleton_class].each { |owner| owner.remove_method(:Pathname) }

class Pathname
  # The library's own, for Rubies that lack this one, raises for a name that is not valid in its encoding.
  def <=>(other)
    @path.b.tr("/", "\0") <=> dynamic(other).to_s.b.tr("/", "\0") if Pathname === other
  end
end

require "pathname_builtin"
