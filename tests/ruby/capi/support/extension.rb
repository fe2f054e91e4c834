# frozen_string_literal: true

# Builds and loads the tests' own extensions. They need no header of CRuby's, and load on CRuby 4.0 too.
require_relative "../../support/check"
require_relative "build"

require build_extension("#{__dir__}/probe.c")

# Calls a function of the C API: c(:rb_str_cat, "v:vsl", text, "abc", 3). The signature has a letter for the result, a
# colon, and a letter for each argument.
#
#   v  a VALUE             l  a long or a pointer, as an Integer     s  a String's bytes, or nil for NULL
#   i  an ID, as a Symbol  d  a double, at most one                  a  an Array's items (arguments only)
#   n  an int result       b  a bool result                          0  no result
#   f  a function that calls a lambda with as many VALUEs as it takes; F if the lambda's Integer is returned as an int
#
# A String also serves as room for a result. Probe.read(letter, address) reads memory, Probe.word_of(letter, object) gives
# what an argument is passed as, and Probe.address_of(name) finds a variable.
def c(name, signature, *arguments, **keywords, &)
  raise ArgumentError, "#{name} is not exported" if Probe.address_of(name.to_s).zero?

  Probe.call(name.to_s, signature, *arguments, **keywords, &)
end
