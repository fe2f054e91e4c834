# frozen_string_literal: true

require_relative "support/extension"
require build_extension("#{__dir__}/support/blocking.c")

WAITS = %i[wait_for_unblocker wait_for_signal].freeze

# Yields the descriptor for an extension to announce its wait on, and a lambda that returns once it has.
def with_announcement
  IO.pipe { |reader, writer| yield writer.fileno, -> { reader.read(1) } }
end

def waiting_thread(wait, descriptor)
  Thread.new do
    Thread.current.report_on_exception = false
    Blocking.public_send(wait, descriptor)
  ensure
    Thread.current[:ensured] = true
  end
end

def signal_during(wait, handler)
  before = trap("USR1", handler)
  with_announcement do |descriptor, begun|
    sender = Thread.new { begun.call && Process.kill("USR1", Process.pid) }
    Blocking.public_send(wait, descriptor)
  ensure
    sender.join
  end
ensure
  trap("USR1", before)
end

WAITS.each do |wait|
  test "Thread#raise ends #{wait}" do
    with_announcement do |descriptor, begun|
      thread = waiting_thread(wait, descriptor)
      begun.call
      assert_equal "sleep", thread.status
      thread.raise(ArgumentError, "stop")
      assert_raises(ArgumentError, "stop") { thread.join }
    end
  end

  test "Thread#kill ends #{wait}" do
    with_announcement do |descriptor, begun|
      thread = waiting_thread(wait, descriptor)
      begun.call
      assert_equal false, thread.kill.join.status
      assert thread[:ensured]
    end
  end

  test "a signal ends the main thread's #{wait}, and its handler may raise" do
    assert_raises(ArgumentError, "trapped") { signal_during(wait, proc { raise ArgumentError, "trapped" }) }
  end
end

test "a signal from another process ends the wait of a process's only thread" do
  WAITS.each do |wait|
    with_announcement do |descriptor, begun|
      pid = fork do
        trap("USR1") { exit!(7) }
        Blocking.public_send(wait, descriptor)
        exit!(1)
      end
      begun.call
      Process.kill("USR1", pid)
      assert_equal 7, Process.wait2(pid).last.exitstatus
    end
  end
end

test "the GVL can be taken back, again and again, and from inside such a call" do
  assert_equal ["result", "held by a C frame", false, true], Blocking.call_back(-> { "result" })
  assert_equal 1, Blocking.call_back(-> { Blocking.call_back(-> { 1 }).first }).first
end

test "an exception leaves a call that took the GVL back" do
  assert_raises(ArgumentError, "inside") { Blocking.call_back(-> { raise ArgumentError, "inside" }) }
  assert_equal 2, Thread.new { 2 }.value
  assert_equal 3, Blocking.call_back(-> { 3 }).first
  rescuing = lambda do
    Blocking.call_back(-> { raise ArgumentError })
  rescue ArgumentError
    4
  end
  assert_equal 4, Blocking.call_back(rescuing).first
end

test "C frames keep their values through collections, with the GVL and without" do
  threads = Array.new(3) do |number|
    Thread.new do
      Array.new(4) { Blocking.call_back(-> { GC.start(full_mark: number.zero?) || "made by #{number}" }).first(2) }.uniq
    end
  end
  threads.each_with_index { |thread, number| assert_equal [["made by #{number}", "held by a C frame"]], thread.value }
end

test "a foreign thread has a Ruby thread call back for it, also after a fork" do
  relay = -> { Blocking.call_from_foreign_thread(->(was_ruby_thread) { [was_ruby_thread, Thread.current == Thread.main] }) }
  assert_equal [false, false], relay.call
  pid = fork { exit!(relay.call == [false, false]) }
  assert Process.wait2(pid).last.success?
end

test "a fork leaves behind a thread that is without the GVL" do
  with_announcement do |descriptor, begun|
    thread = waiting_thread(:wait_for_unblocker, descriptor)
    begun.call
    pid = fork do
      GC.start
      exit!(!thread.alive? && Blocking.call_back(-> { 1 }).first == 1)
    end
    assert Process.wait2(pid).last.success?
    thread.kill.join
  end
end

test "a signal handler postpones a job, and what it raises is dropped" do
  runs = 0
  job = lambda do
    runs += 1
    raise "dropped"
  end
  Blocking.postpone_from_handler(job)
  Thread.pass while runs.zero?
  assert_equal 1, runs
end

if defined?(Prong)
  test "time without the GVL counts as blocked" do
    before = Thread.current.timings
    Blocking.sleep_outside(20_000)
    assert Thread.current.timings[:blocked_ns] - before[:blocked_ns] >= 20_000_000
  end
end
