# frozen_string_literal: true

# What differs between the releases of strscan that the built-in library stands in for.
class StringScanner
  chosen = Gem.loaded_specs["strscan"] if !Object.autoload?(:Gem) && defined?(Gem.loaded_specs)
  Version = (chosen ? chosen.version.to_s : "3.1.6").freeze
  Id = "$Id$"

  if chosen && chosen.version < Gem::Version.new("3.1.6")
    { clear: :terminate, empty?: :eos?, getbyte: :get_byte, peep: :peek, restsize: :rest_size }.each do |old, current|
      method = instance_method(current)
      define_method(old) do |*arguments|
        warn "StringScanner##{old} is obsolete; use ##{current} instead", uplevel: 1 if $VERBOSE
        method.bind_call(self, *arguments)
      end
    end
  else
    deprecate_constant :Id
  end
end
