require_relative "../support/check"
require "monitor"

# What the block gives, or raises, in a signal handler.
def in_trap
  results = Queue.new
  trap(:USR1) do
    results << yield
  rescue ThreadError => e
    results << e.message
  end
  Process.kill(:USR1, $$)
  results.pop
end

# Runs the handler once the main thread waits in the block.
def interrupted_by(handler)
  trap(:USR1, &handler)
  sender = Thread.new { Thread.pass until Thread.main.stop?; Process.kill(:USR1, $$) }
  yield
ensure
  sender.join
end

test "a signal handler may not wait for a lock" do
  [
    -> { Mutex.new.lock }, -> { Mutex.new.synchronize {} }, -> { Monitor.new.enter }, -> { Monitor.new.synchronize {} },
    -> { Mutex.new.tap(&:try_lock).sleep(0) }, -> { ConditionVariable.new.wait(Mutex.new.tap(&:try_lock), 0) },
    -> { Fiber.new { Mutex.new.lock }.resume }
  ].each { |action| assert_equal "can't be called from trap context", in_trap(&action) }
  assert_equal 1, Mutex.new.synchronize { 1 }
end

test "a signal handler may try a lock, enter a monitor again, use a queue, and have a thread lock for it" do
  monitor = Monitor.new
  assert_equal true, in_trap { Mutex.new.try_lock }
  assert_equal [true, nil, false], in_trap { [monitor.try_enter, monitor.exit, monitor.mon_locked?] }
  assert_equal 1, monitor.synchronize { in_trap { monitor.synchronize { 1 } } }
  assert_equal 1, in_trap { (SizedQueue.new(1) << 1).pop }
  assert_equal 1, in_trap { Thread.new { Mutex.new.synchronize { 1 } }.value }
end

test "a condition that is signalled while its waiter runs a handler ends the wait" do
  mutex = Mutex.new
  condition = ConditionVariable.new
  [proc { condition.signal }, proc { Thread.new { mutex.synchronize { condition.broadcast } }.join }].each do |handler|
    refute interrupted_by(handler) { mutex.synchronize { condition.wait(mutex, 20) } }.nil?
  end
end

test "what a handler waits for does not end the sleep beneath it" do
  handler = proc do
    Thread.new { Thread.pass until Thread.main.stop? }.join
    Thread.new { Thread.pass until Thread.main.stop?; Thread.main.raise(IOError) }
  end
  assert_raises(IOError) { interrupted_by(handler) { sleep 20 } }
end

test "a waiter that a handler raises in passes the condition's signal on, before or after it has woken" do
  [false, true].each do |has_woken|
    trap(:USR1) { raise IOError }
    mutex = Mutex.new
    condition = ConditionVariable.new
    second = nil
    sender = Thread.new do
      Thread.pass until Thread.main.stop?
      second = Thread.new { mutex.synchronize { condition.wait(mutex, 20) } }
      Thread.pass until second.stop?
      mutex.synchronize do
        condition.signal
        Thread.pass until Thread.main.stop? || !has_woken
        Process.kill(:USR1, $$)
      end
    end
    assert_raises(IOError) { mutex.synchronize { condition.wait(mutex) } }
    sender.join
    refute second.value.nil?
  end
end if defined?(Prong)

test "a condition wakes those who wait with any object that can sleep" do
  lock = Struct.new(:mutex) { def sleep(limit) = mutex.sleep(limit) }.new(Mutex.new)
  condition = ConditionVariable.new
  waiters = Array.new(3) do
    Thread.new { lock.mutex.synchronize { condition.wait(lock, 20) } }.tap { |thread| Thread.pass until thread.stop? }
  end
  condition.signal
  refute waiters.shift.value.nil?
  assert waiters.all?(&:stop?)
  condition.broadcast
  refute waiters.map(&:value).include?(nil)
end
