require_relative "../support/check"
require_relative "../support/postgres"
require "pg"
require "timeout"

URL = Postgres.shared.url
OBSERVER = PG.connect(URL)

def connect(&) = PG.connect(URL, &)
def one(connection, sql, *values) = connection.exec_params(sql, values).getvalue(0, 0)
def sessions(pids) = one(OBSERVER, "SELECT count(*) FROM pg_stat_activity WHERE pid = ANY($1)", "{#{pids.join(",")}}").to_i

def await_sleep(pid)
  Thread.pass until one(OBSERVER, "SELECT wait_event FROM pg_stat_activity WHERE pid = $1", pid) == "PgSleep"
end

def in_child
  reader, writer = IO.pipe
  pid = fork do
    writer.write(Marshal.dump(yield))
  ensure
    exit!(0)
  end
  writer.close
  Marshal.load(reader).tap { Process.wait(pid) }
end

test "queries, prepared statements and their descriptions" do
  connect do |c|
    assert_equal [{ "a" => "1", "b" => nil, "c" => "" }], c.exec("SELECT 1 AS a, NULL AS b, '' AS c").to_a
    assert_equal [["2"]], c.exec("SELECT 1; SELECT 2").values
    c.prepare("sum", "SELECT $1::int + $2 AS total", [nil, 20])
    assert_equal %w[5 total], c.exec_prepared("sum", [2, 3]) { [it.getvalue(0, 0), it.fname(0)] }
    described = c.describe_prepared("sum")
    assert_equal [2, 23, 20, 20], [described.nparams, described.paramtype(0), described.paramtype(1), described.ftype(0)]
    assert c.exec("SELECT 1") { it }.cleared?
    c.exec("CREATE TEMP TABLE t (n int)")
    assert_equal [3, 2, 0], ["INSERT INTO t VALUES (1), (2), (3)", "DELETE FROM t WHERE n > 1", "DROP TABLE t"].map { c.exec(it).cmd_tuples }
  end
end

test "an error has the class of its condition, its result and its connection" do
  connect do |c|
    c.exec("CREATE TEMP TABLE t (n int PRIMARY KEY)")
    error = assert_raises(PG::UniqueViolation) { c.exec("INSERT INTO t VALUES (1), (1)") }
    assert_equal [true, "t_pkey"], [PG::IntegrityConstraintViolation === error, error.result.error_field(PG::PG_DIAG_CONSTRAINT_NAME)]
    assert_same c, error.connection
    { "22ZZZ" => PG::DataException, "ZZZZZ" => PG::ServerError }.each do |code, klass|
      assert_equal klass, assert_raises(PG::Error) { c.exec("DO $$ BEGIN RAISE SQLSTATE '#{code}'; END $$") }.class
    end
    assert_raises(ArgumentError) { c.exec("SELECT '\0'") }
    assert_raises(ArgumentError) { c.exec_params("SELECT $1", ["a\0"]) }
    assert_raises(ArgumentError) { c.exec("SELECT 1").getvalue(1, 0) }
    assert_raises(PG::Error, "result has been cleared") { c.exec("SELECT 1").tap(&:clear).values }
  end
  assert_raises(PG::ConnectionBad, /password authentication failed/) { PG.connect(URL, password: "wrong") }
  assert_raises(PG::ConnectionBad, "connection is closed") { connect.tap(&:close).exec("SELECT 1") }
end

test "every condition that the server knows has a class" do
  codes = File.read("/usr/share/postgresql/#{Postgres::PROGRAMS[/\d+/]}/errcodes.txt").scan(/^(\w{5})\s+E\s+\w+ +\w+$/).flatten
  assert codes.size > 200
  assert_equal ["72000"] & codes, codes - PG::ERROR_CLASSES.keys # The gem has dropped that of old snapshots, as PostgreSQL 17 did.
end

test "a transaction commits, or rolls back on an error" do
  connect do |c|
    c.exec("CREATE TEMP TABLE t (n int)")
    c.transaction { c.exec("INSERT INTO t VALUES (1)") }
    assert_raises(PG::DivisionByZero) { c.transaction { c.exec("INSERT INTO t VALUES (2); SELECT 1 / 0") } }
    assert_equal [PG::PQTRANS_IDLE, [["1"]]], [c.transaction_status, c.exec("TABLE t").values]
  end
end

test "LISTEN gives each notification, or nil at the timeout" do
  connect do |c|
    c.exec("LISTEN news")
    assert_nil c.wait_for_notify(0.001)
    waiter = Thread.new { c.wait_for_notify { |*seen| break seen } }
    OBSERVER.exec("NOTIFY news, 'é'; NOTIFY news")
    assert_equal ["news", OBSERVER.backend_pid, "é"], waiter.value
    assert_equal "news", c.wait_for_notify(60)
    assert_nil c.notifies
  end
end

test "notices reach their handler, whose exception reaches the caller" do
  connect do |c|
    sql = "DO $$ BEGIN RAISE NOTICE 'hello'; END $$"
    seen = []
    c.set_notice_processor { seen << it }
    GC.compact
    c.exec(sql)
    c.set_notice_receiver { seen << it.error_field(PG::PG_DIAG_MESSAGE_PRIMARY) << it }
    c.exec(sql)
    assert_equal ["NOTICE:  hello\n", "hello", true], [*seen.first(2), seen.last.cleared?]
    c.set_notice_receiver { c.cancel }
    assert_raises(PG::QueryCanceled) { c.exec("#{sql}; SELECT pg_sleep(60)") }
    next unless defined?(Prong)

    c.set_notice_receiver { raise "from the handler" }
    assert_raises(RuntimeError, "from the handler") { c.exec(sql) }
    [proc { c.close }, proc { c.exec("SELECT 1") }].each do |misuse|
      c.set_notice_receiver(&misuse)
      assert_raises(PG::Error, /in use/) { c.exec(sql) }
    end
    assert_equal "1", one(c, "SELECT 1")
  end
end

test "rows stream one at a time, and a pipeline keeps its order" do
  connect do |c|
    c.send_query("SELECT 10 / n FROM generate_series(2, 0, -1) n")
    c.set_single_row_mode
    rows = []
    assert_raises(PG::DivisionByZero) { c.get_result.stream_each_row { rows << it } }
    assert_equal [["5"], ["10"]], rows
  end
  connect do |c|
    c.enter_pipeline_mode
    3.times { c.send_query_params("SELECT $1::int", [it]) }
    c.pipeline_sync
    assert_equal %w[0 1 2], Array.new(3) { c.get_last_result.getvalue(0, 0) }
    assert_equal PG::PGRES_PIPELINE_SYNC, c.get_result.result_status
  end
end

test "a COPY that is abandoned leaves the connection usable" do
  connect do |c|
    c.exec("CREATE TEMP TABLE t (n int)")
    assert_raises(RuntimeError) { c.copy_data("COPY t FROM STDIN") { c.put_copy_data("1\n") && raise("stop") } }
    ["COPY t FROM STDIN", "COPY (SELECT generate_series(1, 1000)) TO STDOUT"].each do |sql|
      c.exec(sql)
      assert_equal "0", one(c, "SELECT count(*) FROM t")
    end
  end
end

test "a value larger than the socket's buffers goes both ways, also as a large object" do
  bytes = Random.new(1).bytes(3_000_000)
  connect do |c|
    assert bytes == c.exec_params("SELECT $1::bytea", [{ value: bytes, format: 1 }], 1).getvalue(0, 0)
    c.transaction do
      descriptor = c.lo_open(c.lo_creat, PG::INV_READ | PG::INV_WRITE)
      assert_equal 5000, c.lo_write(descriptor, bytes[0, 5000])
      c.lo_lseek(descriptor, -10, PG::SEEK_END)
      assert_equal [bytes[4990, 10], nil], Array.new(2) { c.lo_read(descriptor, 100) }
    end
  end
end

test "other threads run during each kind of wait, and a timeout ends it" do
  slow = "SELECT pg_sleep(60)"
  waits = [->(c) { c.exec(slow) }, ->(c) { c.send_query(slow) || c.get_result }, ->(c) { c.wait_for_notify },
           ->(c) { c.exec("COPY (SELECT repeat('a', 20000) UNION ALL SELECT pg_sleep(60)::text) TO STDOUT") && loop { c.get_copy_data } }]
  waits << ->(c) { c.sync_exec(slow) } if defined?(Prong)
  connect do |c|
    waits.each do |wait|
      assert_raises(Timeout::Error) { Timeout.timeout(0.02) { wait.call(c) } }
      if c.transaction_status == PG::PQTRANS_ACTIVE
        await_sleep(c.backend_pid)
        c.cancel
      end
      assert_equal "1", one(c, "SELECT 1")
    end
  end
  TCPServer.open("127.0.0.1", 0) do |silent|
    assert_raises(Timeout::Error) { Timeout.timeout(0.02) { PG.connect(host: "127.0.0.1", port: silent.addr[1]) } }
  end
end

test "another thread can cancel a query, or close its connection" do
  { cancel: PG::QueryCanceled, close: IOError }.each do |action, outcome|
    c = connect
    waiter = Thread.new { assert_raises(outcome) { c.exec("SELECT pg_sleep(60)") } }
    await_sleep(c.backend_pid)
    Thread.pass until waiter.status == "sleep"
    c.public_send(action)
    waiter.join
  end
end

test "a connection that the server ends says so, and can be reset" do
  connect do |c|
    OBSERVER.exec_params("SELECT pg_terminate_backend($1)", [pid = c.backend_pid])
    Thread.pass until sessions([pid]) == 0
    2.times { assert_raises(PG::Error) { c.exec("SELECT 1") } }
    assert_equal PG::CONNECTION_BAD, c.status
    assert_equal "1", one(c.reset, "SELECT 1")
  end
end

test "handles survive compaction, and close when they are collected" do
  connect do |c|
    c.type_map_for_results = PG::TypeMapByColumn.new([PG::TextDecoder::Integer.new, nil])
    result = c.exec("SELECT 1 AS n, 'é' AS text")
    result.fields
    GC.compact
    assert_equal [[{ "n" => 1, "text" => "é" }], [[2, "a"]]], [result.to_a, c.exec("SELECT 2, 'a'").values]
  end
  pids = Thread.new { Array.new(6) { connect.backend_pid } }.value
  # A stale word on a stack may keep one or two.
  Timeout.timeout(60) { GC.start while sessions(pids) > 2 }
  assert sessions(pids) <= 2
end

if defined?(Prong)
  test "a child can neither use nor close an inherited connection, but can reset it" do
    used, closed, renewed = connections = Array.new(3) { connect }
    connections.each { it.exec("BEGIN; CREATE TEMP TABLE mine (n int)") }
    message, status, pid = in_child do
      error = assert_raises(PG::ConnectionBad) { used.exec("ROLLBACK") }
      closed.close
      [error.message, used.status, renewed.reset.backend_pid].tap { renewed.close }
    end
    assert_match "opened before a fork", message
    assert_equal PG::CONNECTION_BAD, status
    refute connections.map(&:backend_pid).include?(pid)
    assert_equal %w[0 0 0], connections.map { one(it, "SELECT count(*) FROM mine") }
    connections.each(&:close)
  end

  test "a child does not keep the session of a parent that has died" do
    gate, opener = IO.pipe
    pid = in_child do
      c = connect
      fork do
        opener.close
        gate.read
        exit!(0)
      end
      c.backend_pid
    end
    Timeout.timeout(60) { Thread.pass until sessions([pid]) == 0 }
    assert_equal 0, sessions([pid])
  ensure
    opener.close
  end

  test "a wait for the server counts as blocked time" do
    connect do |c|
      before = Thread.current.timings[:blocked_ns]
      c.exec("SELECT pg_sleep(0.01)")
      assert Thread.current.timings[:blocked_ns] > before
    end
  end

  test "a ping answers, and one that has timed out does not hold up the exit" do
    assert_equal [PG::PQPING_OK, PG::PQPING_NO_ATTEMPT], [PG::Connection.ping(URL), PG::Connection.ping(nonsense: 1)]
    TCPServer.open("127.0.0.1", 0) do |silent|
      source = "Timeout.timeout(0.02) { PG::Connection.ping(host: '127.0.0.1', port: #{silent.addr[1]}) } rescue p $!.class"
      assert_equal "Timeout::Error\n", run_ruby(source, "-rpg", "-rtimeout").first
    end
  end

  test "libpq is loaded only when the gem is required" do
    source = 'loaded = -> { File.read("/proc/self/maps").include?("libpq") }; p [loaded.call, require("pg"), loaded.call]'
    assert_equal "[false, true, true]\n", run_ruby(source).first
  end
end
