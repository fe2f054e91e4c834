# mspec knows where the small integers end only for the engines that it lists, and raises for any other.
require "mspec"

Object.remove_method(:fixnum_max, :fixnum_min)
def fixnum_max = (2**62) - 1
def fixnum_min = -(2**62)
