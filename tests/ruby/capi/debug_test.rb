# frozen_string_literal: true

require_relative "support/extension"
require build_extension("#{__dir__}/support/inspector.c")

class Inspected
  def outer(number, index)
    doubled = number * 2
    unused = number + 0.5
    [inner(index), doubled]
  end

  def inner(index)
    return unless index

    Inspector.frame(index, []).tap { |_, _, binding| binding.local_variable_set(:doubled, :changed) if index == 2 }
  end
end

test "frames are numbered as in a backtrace" do
  object = Inspected.new
  assert_equal [Inspector, nil], object.outer(1, 0).first.values_at(0, 2)
  receiver, klass, binding = object.outer(1, 1).first
  assert_equal [object, Inspected, 1], [receiver, klass, binding.local_variable_get(:index)]
  assert_raises(ArgumentError, "no such frame") { object.outer(1, 1000) }
end

test "a compiled caller's variables can be read and changed" do
  object = Inspected.new
  results = Array.new(30_001) { |number| object.outer(number, (2 if number == 30_000)) }
  (_, _, binding), doubled = results.last
  assert_equal [30_000, 30_000.5], [binding.local_variable_get(:number), binding.local_variable_get(:unused)]
  assert_equal :changed, doubled
end

test "a tracepoint sees each exception where it is raised, but not its own" do
  seen = []
  observer = lambda do |exception|
    Integer("own") rescue nil
    seen << [exception.class, caller.any?(/fail_here/)]
  end
  Inspected.class_eval { def fail_here = yield }
  tracepoint = Inspector.on_raise(observer)
  c(:rb_tracepoint_enable, "0:v", tracepoint)
  [-> { raise IOError }, -> { 1 / 0 }].each { |failure| Inspected.new.fail_here { failure.call } rescue nil }
  c(:rb_tracepoint_disable, "0:v", tracepoint)
  raise IOError rescue nil
  assert_equal [[IOError, true], [ZeroDivisionError, true]], seen
end
