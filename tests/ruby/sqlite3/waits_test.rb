# The gem keeps CRuby's GVL throughout a query, so these do not hold there.
require_relative "../support/sqlite"
require "timeout"

WAITS = {
  "busy_timeout=" => ->(database) { database.busy_timeout = 600_000 },
  "the pragma" => ->(database) { database.execute("pragma busy_timeout = 600000") },
  "busy_handler_timeout=" => ->(database) { database.busy_handler_timeout = 600_000 }
}.freeze

def start_waiting(&)
  Thread.new(&).tap do |thread|
    thread.report_on_exception = false
    Thread.pass until thread.stop?
  end
end

WAITS.each do |name, configure|
  test "a wait for a lock by #{name} lets other threads run, is blocked time, and can be interrupted" do
    with_database_file do |path, holder|
      waiter = SQLite3::Database.new(path).tap(&configure)
      holder.transaction(:exclusive)
      assert_raises(Timeout::Error) { Timeout.timeout(0.01) { waiter.execute("insert into t values (1)") } }
      start_waiting { waiter.execute("insert into t values (2)") }.kill.join
      thread = start_waiting { waiter.execute("insert into t values (3)") }
      sleep 0.002
      assert thread.timings[:blocked_ns] > 0
      holder.commit
      thread.join
      assert_equal [[3]], holder.execute("select n from t")
    end
  end
end

test "a lock that stays taken is a BusyException" do
  with_database_file do |path, holder|
    waiter = SQLite3::Database.new(path)
    holder.transaction(:exclusive)
    attempts = []
    [-> {}, -> { waiter.busy_timeout = 2 }, -> { waiter.busy_handler { (attempts << it).size < 3 } }].each do |configure|
      configure.call
      assert_raises(SQLite3::BusyException) { waiter.execute("select n from t") }
    end
    assert_equal [0, 1, 2], attempts.first(3)
  end
end

test "an endless query is stopped by Timeout, by interrupt and by statement_timeout=" do
  database = memory_database
  sql = "#{ENDLESS} select count(*) from numbers"
  %i[execute execute_batch2].each { |name| assert_raises(Timeout::Error) { Timeout.timeout(0.01) { database.send(name, sql) } } }
  interrupter = Thread.new { loop { sleep(0.002) && database.interrupt } }
  assert_raises(SQLite3::InterruptException) { database.execute(sql) }
  interrupter.kill.join
  database.statement_timeout = 5
  assert_raises(SQLite3::InterruptException) { database.execute(sql) }
  assert_equal [[1]], database.execute("select 1")
end

test "an interrupt never ends a transaction behind the program's back" do
  with_database_file do |_, database|
    main = Thread.current
    database.define_function("disturb") { Thread.new { main.raise(IOError) } && 1 }
    database.transaction do
      database.execute("insert into t values (0)")
      assert_raises(IOError) { database.execute("#{ENDLESS} insert into t select n from numbers limit 200000 offset disturb()") && sleep }
      assert database.transaction_active?
    end
    assert_equal 0, database.get_first_value("select min(n) from t")
  end
end

test "threads that share a connection or a cache take turns" do
  with_database_file do |path, shared|
    shared.execute("pragma synchronous = normal")
    shared.define_function("pass") { |number| Thread.pass || number }
    Array.new(3) { Thread.new { 3.times { |number| shared.execute("insert into t values (pass(?))", number) } } }.each(&:join)
    flags = SQLite3::Constants::Open::READWRITE | SQLite3::Constants::Open::SHAREDCACHE
    sums = Array.new(3) do
      Thread.new do
        database = SQLite3::Database.new(path, flags:)
        database.define_function("pass") { |number| Thread.pass || number }
        database.get_first_value("select sum(pass(n)) from t").tap { database.close }
      end
    end
    assert_equal [9] * 3, sums.map(&:value)
  end
end

test "a wait for a turn can be interrupted, and a close waits for its turn" do
  database = memory_database
  gate = Queue.new
  database.define_function("hold") { gate.pop }
  holder = start_waiting { database.execute("select hold()") }
  assert_raises(Timeout::Error) { Timeout.timeout(0.005) { database.execute("select 1") } }
  closer = start_waiting { database.close }
  gate << 5
  assert_equal [[[5]], true], [holder.value, closer.value.closed?]
end

test "a running statement cannot be changed from inside, nor its connection used by another fiber" do
  database = memory_database
  action = nil
  database.define_function("inside") { action.call }
  statement = database.prepare("select inside()")
  %i[close step reset! clear_bindings!].each do |name|
    action = -> { statement.send(name) }
    assert_raises(SQLite3::Exception, /from one of its callbacks/) { statement.step }
  end
  action = -> { Fiber.yield }
  fiber = Fiber.new { statement.step }.tap(&:resume)
  assert_raises(SQLite3::Exception, /suspended/) { database.execute("select 1") }
  assert_equal [4], fiber.resume(4)
end
