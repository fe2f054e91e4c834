require_relative "../support/check"
require "timeout"

def nest(depth, core) = depth.times.inject(core) { |inner, _| [inner] }

test "a cycle is found whatever its depth and length" do
  [0, 1, 70, 300].product([1, 2, 70, 300]) do |depth, length|
    left, right = Array.new(2) { nest(depth, [].then { it << nest(length - 1, it) }) }
    assert_equal "#{'[' * (depth + length)}[...]#{']' * (depth + length)}", left.inspect
    assert_equal [true, true, 0, right.hash], [left == right, left.eql?(right), left <=> right, left.hash]
    assert_raises(ArgumentError, "recursive array join") { left.join }
  end
end

test "an array that is met twice is not a cycle" do
  shared = nest(200, "x")
  assert_equal ["xx", 2], [[shared, shared].join, [shared, shared].inspect.count("x")]
end

test "an exception or another fiber leaves no array marked as entered" do
  core = Object.new
  array = nest(200, core)
  text = "#{'[' * 200}core#{']' * 200}"
  def core.inspect = raise("no")
  assert_raises(RuntimeError, "no") { array.inspect }
  core.singleton_class.remove_method(:inspect)
  def core.inspect = Thread.current[:pauses] ? Fiber.yield : "core"
  paused = Fiber.new { (Thread.current[:pauses] = true) && array.inspect }.tap(&:resume)
  assert_equal [text, text], [array.inspect, paused.resume("core")]
end

test "Timeout ends a walk of arrays or hashes that share their parts" do
  [->(inner) { [inner, inner] }, ->(inner) { {left: inner, right: inner} }].each do |double|
    left, right = Array.new(2) { 60.times.inject(nil) { |inner, _| double.call(inner) } }
    [[:hash], [:inspect], [:==, right], [:eql?, right]].each do |call|
      assert_raises(Timeout::Error) { Timeout.timeout(0.005) { left.send(*call) } }
    end
  end
end
