require_relative "../support/check"
require "timeout"

Thread.report_on_exception = false

test "Timeout ends a computation, a sleep and a read, and runs ensure blocks" do
  cleaned = 0
  IO.pipe do |reader, _writer|
    [-> { loop { nil } }, -> { sleep }, -> { reader.read(1) }].each do |work|
      assert_raises(Timeout::Error) do
        Thread.handle_interrupt(Object => :never) do
          Timeout.timeout(0.002) do
            Thread.handle_interrupt(Object => :immediate) { work.call }
          ensure
            cleaned += 1
          end
        end
      end
    end
  end
  assert_equal 3, cleaned
end

test "a masked ensure is never cut by a timeout, which arrives afterwards" do
  steps = []
  assert_raises(Timeout::Error) do
    Thread.handle_interrupt(Object => :never) do
      Timeout.timeout(0.002) do
        steps << :body
      ensure
        sleep 0.001 until Thread.pending_interrupt?
        steps << :cleaned
        Thread.handle_interrupt(Object => :immediate) { sleep }
      end
    end
  end
  assert_equal %i[body cleaned], steps
  refute Thread.pending_interrupt?
end

test "a wait whose data is ready succeeds, though its time ran out while it queued for the GVL" do
  source = <<~RUBY
    reader, writer = IO.pipe
    waiter = Thread.new { reader.wait_readable(0.05) && reader.readpartial(9) }
    Thread.pass until waiter.stop?
    writer.write("ready")
    finish = Process.clock_gettime(Process::CLOCK_MONOTONIC) + 0.1
    nil while Process.clock_gettime(Process::CLOCK_MONOTONIC) < finish
    print waiter.value
  RUBY
  assert_equal "ready", run_ruby(source, env: { "PRONG_GVL_POLICY" => "fifo", "RUBY_THREAD_TIMESLICE" => "1000" }).first
end

test "a trap runs while every thread waits, and no deadlock is declared" do
  source = <<~RUBY
    queue = Queue.new
    trap(:USR1) { queue << :trapped }
    waiter = Thread.new { queue.pop }
    Thread.pass until waiter.stop?
    Thread.new { Thread.pass until Thread.main.stop?; Process.kill(:USR1, $$) }
    print waiter.value
  RUBY
  assert_equal "trapped", run_ruby(source).first
end

test "a main thread that a trap takes from a wait passes its turn on" do
  {
    "Queue#pop" => ["thing = Queue.new", "thing.pop", "thing << 1"],
    "SizedQueue#push" => ["thing = SizedQueue.new(1) << 0", "thing << 1", "thing.pop"],
    "Mutex#lock" => ["thing = Mutex.new", "thing.lock", "thing.unlock", "thing.lock"],
  }.each do |name, (make, wait, release, hold)|
    source = <<~RUBY
      trap(:USR1) { raise IOError }
      #{make}
      ready = false
      second = nil
      Thread.new do
        #{hold}
        ready = true
        Thread.pass until Thread.main.stop?
        second = Thread.new { #{wait} }
        Thread.pass until second.stop?
        #{release}
        Process.kill(:USR1, $$)
      end
      Thread.pass until ready
      begin
        #{wait}
        #{release}
        sleep
      rescue IOError
        print second.join(20) ? "passed on" : "lost"
      end
    RUBY
    assert_equal "passed on", run_ruby(source).first, name
  end
end if defined?(Prong)
