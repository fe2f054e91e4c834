# frozen_string_literal: true

require "objspace"
require "timeout"
require_relative "../support/jit"

def innermost(item) = yield(item)
def middle(items, &) = items.map { |item| innermost(item, &) }

test "a backtrace shows inlined methods and blocks, also from a builtin that had no frame" do
  trace = lambda do |divisor, text|
    middle([divisor]) { |number| 6 / number }
    middle([text]) { |string| string.rjust(3, "") if string.is_a?(Symbol) || string.empty? }
    middle([text]) { |string| "é".dup << string }
  rescue StandardError => e
    e.backtrace[..-caller.size - 1]
  end
  cases = [[0, "a"], [1, ""], [1, "\xff".b]]
  cold = cases.map { |arguments| trace.call(*arguments) }
  warm { trace.call(1, "a") }
  3.times { assert_equal(cold, cases.map { |arguments| trace.call(*arguments) }) }
end

def with_locals(action)
  count = 1
  share = 0.25
  3.times { count += 1 }
  action.call { nil }
  [count + 1, share * 2]
end

test "a binding taken through a block reads and writes the locals of compiled code" do
  assert_equal([5, 0.5], warm { with_locals(proc {}) })
  seen = nil
  meddler = proc do |&block|
    seen = block.binding.eval("[count, share]")
    block.binding.local_variable_set(:count, 0.5)
    block.binding.eval("share = 'a'")
  end
  assert_equal [[1.5, "aa"], [4, 0.25]], [with_locals(meddler), seen]
  assert_equal([1.5, "aa"], warm { with_locals(meddler) })
end

def evaluate_in(object, source)
  count = 40
  count += 1
  [object.instance_eval(source), Class.new.class_eval(source), count]
end

test "so does a string given to instance_eval or class_eval" do
  assert_equal([42, 43, 43], warm { evaluate_in(Object.new, "count += 1") })
end

def copies(*items) = items

test "copies of a Float are one object" do
  twins = lambda do |zero|
    number = zero / zero
    [[number] == [number], copies(number, number).then { |first, second| first.equal?(second) }]
  end
  assert_equal([true, true], warm { twins.call(0.0) })
end

def share(part, whole) = whole.zero? ? Float::NAN : part.to_f / whole

def total(start, items)
  items.each { |item| start += item }
  start
end

test "a Float that is an object stays that object through branches and loops" do
  expected = [0.5, 3.5, true, true]
  assert_equal(expected, warm do
    [share(1, 2), total(0.5, [1.0, 2.0]), share(1, 0).equal?(Float::NAN), total(Float::MAX, []).equal?(Float::MAX)]
  end)
end

def counter(start)
  count = start
  step = -> { count += 1 }
  step.call
  count *= 2
  step
end

test "a Proc keeps the last values of a frame that has ended" do
  assert_equal([5, 6], warm { counter(1).then { |step| [step.call, step.call] } })
  assert_equal([0, 1, 2], warm { Array.new(3) { |index| innermost(index) { |copy| -> { copy } } }.map(&:call) })
end

def search(items, log)
  items.each do |item|
    log << [item].each { |inner| break inner * 2 if inner.odd? }
    return item if item > 2
  ensure
    log << :ensured
  end
end

test "break and return run the ensure clauses that they leave" do
  assert_equal([3, [2, :ensured, [2], :ensured, 6, :ensured]], warm { [].then { |log| [search([1, 2, 3, 4], log), log] } })
end

def halve_until_raised(limit)
  number = 1.0
  iterations = 0
  loop do
    iterations += 1
    number /= 2
    Integer("x") if iterations == limit
  end
rescue ArgumentError
  [iterations, number]
end

test "a rescue clause sees the locals as they were" do
  assert_equal([3, 0.125], warm { halve_until_raised(3) })
  assert_equal [1000, 2.0**-1000], halve_until_raised(1000)
end

def first_digit(text) = text =~ /\d/ && Regexp.last_match(0)

test "an inlined method has a last match of its own" do
  assert_equal(%w[1 b], warm { "b" =~ /b/ && [first_digit("a1"), Regexp.last_match(0)] })
end

def descend(depth) = depth.zero? ? 0 : [depth].sum { descend(depth - 1) + 1 }
def bottomless(depth) = bottomless(depth + 1) + 1

test "deep recursion raises SystemStackError, in a fiber too" do
  warm { descend(3) }
  [-> { bottomless(0) }, -> { descend(-1) }].each do |runaway|
    assert_raises(SystemStackError) { runaway.call }
    assert_raises(SystemStackError) { Fiber.new { runaway.call }.resume }
  end
  assert_equal 1000, descend(1000)
end

test "a loop that calls nothing sees what another thread assigns, and can be interrupted" do
  done = false
  iterations = 0
  setter = Thread.new do
    Thread.pass until iterations > 100_000
    done = :stop
  end
  iterations += 1 until done
  assert_equal [:stop, :stop], [done, setter.value]
  assert_raises(Timeout::Error) { Timeout.timeout(0.02) { iterations += 1 while done } }
end

test "a loop that calls nothing sees its object change class under it" do
  object = Class.new { def done? = false }.new
  iterations = [0]
  changer = Thread.new do
    Thread.pass until iterations[0] > 100_000
    def object.done? = true
  end
  iterations[0] += 1 until object.done?
  assert_equal :done?, changer.value
end

MOVABLE = ["constant"].freeze

test "compaction in the middle of compiled code loses nothing" do
  build = lambda do |compacts|
    kept = ["a" * 30, 1e300]
    middle([1, 2]) { |item| [kept, "b#{item}", (GC.compact if compacts) && nil, MOVABLE[0]] }
  end
  assert_equal warm { build.call(false) }, build.call(true)
end

def make_pair(item) = [item, item]

test "allocation tracing names the line in an inlined method" do
  line = method(:make_pair).source_location[1]
  warm { middle([1]) { make_pair(it) } }
  ObjectSpace.trace_object_allocations do
    pair = warm { middle([1]) { make_pair(it) } }[0]
    assert_equal line, ObjectSpace.allocation_sourceline(pair)
  end
end
