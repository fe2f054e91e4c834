# Running out of stack or memory raises, and leaves nothing half done.
require_relative "../support/check"
require "monitor"

# Uses `padding` more registers, so that the stack ends at every point of a recursion's level in turn.
def with_padding(padding, &)
  names = Array.new(padding) { |i| "v#{i} = " }.join
  eval("->(&body) { #{names}body.call }").call(&)
end

test "a builtin's cleanup runs wherever the stack ends" do
  40.times do |padding|
    monitor = Monitor.new
    descend = lambda do
      monitor.synchronize { nil }
      descend.call
    end
    Fiber.new { assert_raises(SystemStackError) { with_padding(padding, &descend) } }.resume
    refute monitor.mon_locked?, "with #{padding} more variables"
  end
end

test "a method_missing that is an alias of send reaches private methods, and overflows on unknown ones" do
  object = Class.new do
    alias_method :method_missing, :__send__

    private def secret = 1
  end.new
  assert_equal 1, object.secret
  assert_raises(SystemStackError) { object.unknown }
end

test "a String larger than the machine's memory is refused" do
  bytes = File.read("/proc/meminfo").scan(/^(?:MemTotal|SwapTotal): *(\d+) kB/).sum { |(kilobytes)| kilobytes.to_i << 10 }
  always_overcommits = File.read("/proc/sys/vm/overcommit_memory").to_i == 1
  assert_raises(NoMemoryError) { String.new(capacity: always_overcommits ? 1 << 50 : bytes * 2) }
end
