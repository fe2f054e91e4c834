require_relative "../support/check"

Thread.report_on_exception = false

def asleep(&)
  thread = Thread.new(&)
  Thread.pass until thread.stop?
  thread
end

BLOCKERS = {
  sleep: -> { sleep },
  stop: -> { Thread.stop },
  queue: -> { Queue.new.pop },
  sized_queue: -> { SizedQueue.new(1).push(1).push(2) },
  condition: -> { (lock = Mutex.new).synchronize { ConditionVariable.new.wait(lock) } },
  pipe: -> { IO.pipe { |reader, _writer| reader.read(1) } },
  select: -> { IO.pipe { |reader, _writer| IO.select([reader]) } }
}.freeze

BLOCKERS.each do |name, blocker|
  test "raise and kill end a wait in #{name}, and run ensure blocks" do
    thread = asleep(&blocker)
    thread.raise(IOError, "out")
    assert_raises(IOError, "out") { thread.join }
    assert_nil thread.status

    cleaned = false
    thread = asleep do
      blocker.call
    ensure
      cleaned = true
    end
    assert_same thread, thread.kill.join
    assert_equal [true, false], [cleaned, thread.status]
  end
end

test "a thread has arguments, a value, a name and variables" do
  thread = Thread.new(2, by: 3) do |number, by:|
    Thread.current[:local] = 1
    Thread.current.thread_variable_set(:shared, 2)
    [number * by, Fiber.new { [Thread.current[:local], Thread.current.thread_variable_get(:shared)] }.resume]
  end
  thread.name = "worker"
  assert_equal [6, [nil, 2]], thread.value
  assert_match(/@worker .*thread_test.rb:\d+ dead>/, thread.inspect)
end

test "join gives up at its limit, and refuses the current thread" do
  thread = asleep { sleep }
  assert_nil thread.join(0.001)
  thread.wakeup
  assert_same thread, thread.join
  assert_raises(ThreadError) { Thread.current.join }
end

test "a mutex excludes threads that give way inside it" do
  lock = Mutex.new
  count = 0
  Array.new(4) do
    Thread.new { 50.times { lock.synchronize { count = count.tap { Thread.pass } + 1 } } }
  end.each(&:join)
  assert_equal 200, count
  assert_raises(ThreadError) { lock.unlock }
  assert_raises(ThreadError) { lock.synchronize { lock.lock } }
end

test "a sized queue passes everything on in order" do
  queue = SizedQueue.new(2)
  producer = Thread.new { 200.times { |number| queue << number } && queue.close }
  received = []
  while (number = queue.pop)
    received << number
  end
  producer.join
  assert_equal (0...200).to_a, received
  assert_raises(ClosedQueueError) { queue << 1 }
  assert_nil Queue.new.pop(timeout: 0.001)
end

test "an item is not lost when the thread that was woken for it is killed" do
  queue = Queue.new
  first, second = Array.new(2) { asleep { queue.pop } }
  queue << :item
  first.kill.join
  assert_equal :item, first.value || second.value
  second.kill.join
end if defined?(Prong)

test "a condition variable wakes one or all, holding the mutex" do
  lock = Mutex.new
  condition = ConditionVariable.new
  waiters = Array.new(3) { asleep { lock.synchronize { condition.wait(lock) && lock.owned? } } }
  condition.signal
  assert waiters[0].value
  assert waiters[1].stop? && waiters[1].alive?
  condition.broadcast
  assert_equal [true, true, true], waiters.map(&:value)
end

test "masks hold interrupts back until the block ends" do
  steps = []
  gate = Queue.new
  thread = asleep do
    Thread.handle_interrupt(RuntimeError => :never) do
      gate.pop
      steps << Thread.pending_interrupt?
    end
    steps << :too_far
  end
  thread.raise("later")
  gate << 1
  assert_raises(RuntimeError, "later") { thread.join }
  assert_equal [true], steps
end

test "threads that call one Proc keep their own last match" do
  matcher = ->(text) { text =~ /(\w+)/ && Thread.pass.then { $1 } }
  assert_equal %w[a b c], %w[a b c].map { |text| Thread.new { Array.new(20) { matcher.call(text) }.uniq.join } }.map(&:value)
end if defined?(Prong)

test "a Proc outlives the thread whose frame it closed over" do
  counter = Thread.new { (count = 0).then { -> { count += 1 } } }.value
  GC.start
  assert_equal [1, 2], [counter.call, counter.call]
end

test "a deadlock is reported, but not while a trapped signal can end it" do
  _, error, status = run_ruby("Thread.new { Queue.new.pop }.join")
  assert_match "No live threads left. Deadlock?", error
  refute status.success?
  output, = run_ruby("queue = Queue.new; trap(:USR1) { queue << 1 }; Process.kill(:USR1, $$); p queue.pop")
  assert_equal "1\n", output
end

test "the end of the program kills other threads, running their ensure blocks" do
  output, = run_ruby("t = Thread.new { begin; sleep; ensure; puts :cleaned; end }; Thread.pass until t.stop?")
  assert_equal "cleaned\n", output
end

test "a thread that forks is the child's main thread" do
  output, = run_ruby("Process.wait Thread.new { fork { p Thread.current == Thread.main, Thread.new { 1 }.value } }.value")
  assert_equal "true\n1\n", output
end

test "the policy is chosen by name" do
  source = "t = Thread.new { loop {} }; Thread.pass; 1000.times { sleep 0.001 if t.timings[:preemptions] == 0 }; p t.timings[:preemptions] > 0"
  %w[fifo responsive].each do |policy|
    assert_equal "true\n", run_ruby(source, env: { "PRONG_GVL_POLICY" => policy, "PRONG_GVL_QUANTUM" => "5ms" }).first
  end
  assert_match "expected responsive or fifo", run_ruby("1", env: { "PRONG_GVL_POLICY" => "fair" })[1]
end if defined?(Prong)

test "timings tell blocking from waiting for the GVL" do
  done = false
  spinner = Thread.new { Thread.current.priority = -3; nil until done }
  sleeper = Thread.new { 2.times { sleep 0.002 } }.join
  done = true
  assert_equal %i[running_ns gvl_wait_ns blocked_ns gc_ns preemptions], sleeper.timings.keys
  assert sleeper.timings.values_at(:blocked_ns, :gvl_wait_ns).all?(&:positive?)
  assert spinner.join.timings[:preemptions] > 0
end if defined?(Prong)
