# autoload: Pathname
# The library defines the Kernel#Pathname that stood in for it.
[Kernel, Kernel.singleton_class].each { |owner| owner.remove_method(:Pathname) }
require "pathname_builtin"
