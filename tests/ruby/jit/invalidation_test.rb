# frozen_string_literal: true

require_relative "../support/jit"

# Each change is made from inside a hot loop, by an inlined method, and must show from the very next iteration.
def assert_seen_at_once(setup, expression, change, before, after)
  output = run_in_mode(:on, <<~RUBY)
    #{setup}
    $change = proc { #{change} }
    def maybe_change(iteration) = (iteration % 1000 == 999 ? $action : $nothing).call
    def watch(results)
      3000.times { |iteration| maybe_change(iteration); results[iteration] = (#{expression}) }
      results
    end
    $action = $nothing = proc {}
    100.times { watch([]) }
    $action = proc { $action = $nothing; $change.call }
    p watch([]).values_at(0, 998, 999, 2999)
  RUBY
  assert_equal "#{[before, before, after, after].inspect}\n", output, "after #{change}"
end

CLASSES = "class Base; def size = 1; end; class Child < Base; end; module Mixin; def size = 2; end; CHILD = Child.new"

test "a method that is redefined, hidden or taken away" do
  ["Base.define_method(:size) { 2 }", "Child.define_method(:size) { 2 }", "Child.include(Mixin)", "Base.prepend(Mixin)",
   "CHILD.extend(Mixin)", "def CHILD.size = 2"].each { |change| assert_seen_at_once(CLASSES, "CHILD.size", change, 1, 2) }
  ["Base.remove_method(:size)", "Child.undef_method(:size)", "Base.send(:private, :size)"].each do |change|
    assert_seen_at_once(CLASSES, "(CHILD.size rescue 2)", change, 1, 2)
  end
end

test "what super, new and an operator call" do
  assert_seen_at_once("#{CLASSES}; class Child; def size = super; end", "CHILD.size", "Child.include(Mixin)", 1, 2)
  assert_seen_at_once("class Box; attr_reader :n; def initialize = @n = 1; end", "Box.new.n",
                      "Box.define_method(:initialize) { @n = 2 }", 1, 2)
  assert_seen_at_once("", "7 ^ 1", "Integer.define_method(:^) { |_| 2 }", 6, 2)
  assert_seen_at_once("", "1.5 * 2.0", "Float.define_method(:*) { |_| 2 }", 3.0, 2)
  assert_seen_at_once("", "case :a when :b then 2 when :c then 3 else 1 end", "Symbol.define_method(:===) { |_| true }", 1, 2)
end

test "a constant, a class variable and a global that come to mean another" do
  assert_seen_at_once("SIZE = 1", "SIZE", "Object.const_set(:SIZE, 2)", 1, 2)
  assert_seen_at_once("SIZE = 1; class Base; def size = SIZE; end", "Base.new.size", "Base.const_set(:SIZE, 2)", 1, 2)
  assert_seen_at_once("class Base; @@size = 1; def self.size = @@size; end", "Base.size",
                      "Base.remove_class_variable(:@@size); Base.class_variable_set(:@@size, 2)", 1, 2)
  assert_seen_at_once("$size = 1; $other = 2", "$size", "alias $size $other", 1, 2)
  assert_seen_at_once("$count = 1", "($size = 0; $count)", "trace_var(:$size) { $count = 2 }", 1, 2)
end

test "an object that is frozen or gets other fields" do
  setup = "class Box; attr_accessor :a, :b; def initialize = (@a = 0; @b = 1); end; BOX = Box.new"
  assert_seen_at_once(setup, "((BOX.a = 1) rescue 2)", "BOX.freeze", 1, 2)
  assert_seen_at_once(setup, "BOX.b", "BOX.remove_instance_variable(:@a); BOX.a = 3; BOX.b = 2", 1, 2)
end

test "a change made while another fiber is in the middle of the compiled code" do
  klass = Class.new do
    def step = 1
    def run = Array.new(3000) { |iteration| (Fiber.yield if iteration % 500 == 499) || step }
  end
  object = klass.new
  fiber = Fiber.new { object.run }
  5.times { fiber.resume }
  klass.remove_method(:step)
  klass.define_method(:step) { 2 }
  fiber.resume
  assert_equal({ 1 => 2499, 2 => 501 }, fiber.resume.tally)
end
