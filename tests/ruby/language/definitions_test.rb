require_relative "../support/check"

module Mixin
  class Shadowed; end
end
include Mixin
class Shadowed; end

test "a class statement reopens only the namespace's own constant" do
  refute Shadowed.equal?(Mixin::Shadowed)
end

test "defining on something frozen names its class" do
  object = Shadowed.new.freeze
  assert_raises(FrozenError, "can't modify frozen Shadowed: #{object.inspect}") { def object.a = 1 }
  assert_raises(FrozenError, /\Acan't modify frozen Module: /) { Module.new.freeze.module_eval { def a = 1 } }
end

test "a metaclass is an instance of Class's, however it is reached" do
  assert Class.new.singleton_class.is_a?(Class.singleton_class)
  assert((class << Class.new; self; end).is_a?(Class.singleton_class))
end

test "only an unguarded read of an unset global warns" do
  _, err, = run_ruby("$a ||= 1; p defined?($b), $c", "-w")
  assert_equal "-e:1: warning: global variable '$c' not initialized\n", err
end

test "redefining a method warns with both places" do
  _, err, = run_ruby("def a = 1\ndef a = 2", "-w")
  assert_equal ["-e:2: warning: method redefined; discarding old a\n", "-e:1: warning: previous definition of a was here\n"],
               err.lines
end

test "a missing constant is reported where it was used" do
  refute assert_raises(NameError) { Missing }.backtrace.first.include?("const_missing")
end
