# frozen_string_literal: true

require_relative "support/faults"

# A call that fails costs at most its own request or process, is explained in the log, and is recovered from.
class FaultTest < ServerTest
  CUT = [SystemCallError, IOError, OpenSSL::SSL::SSLError].freeze
  UPLOAD = Random.new(1).bytes(300_000)

  attr_reader :server

  def setup
    (@servers ||= []) << (@server = TlsServer.new)
    @faults = Faults.new(server)
  end

  def boot(**set) = server.start("routes.ru", set:, env: @faults.environment)

  def inject(...) = @faults.inject(...)

  def clients = [-> { Client.new(server.port) }, -> { server.connect }]

  # The response, or nil if the connection was cut.
  def attempt(connector, ...)
    client = connector.call
    client.request(...)
  rescue *CUT
    nil
  ensure
    client&.close
  end

  def assert_recovers
    clients.each { |client| eventually("service") { attempt(client, "/")&.body == "hello" } }
    refute_match(/killed by SIG(SEGV|BUS|ILL|FPE)/, server.log)
    assert running?(server.pid)
  end

  def test_accept
    boot
    [Errno::EMFILE, Errno::ENFILE, Errno::ENOBUFS, Errno::ENOMEM].each do |error|
      waiting = nil
      inject(:accept, error) do
        waiting = Client.new(server.port).send_request("/")
        server.await_log(/cannot accept a connection: #{error.new.message}/)
      end
      assert_equal "hello", waiting.response.body
    end
    [Errno::ECONNABORTED, Errno::EINTR, Errno::EPROTO].each do |error|
      inject(:accept, error, every: 3) { 3.times { assert_equal "hello", server.request("/").body } }
    end
  end

  def test_sends_that_are_short_or_must_be_retried_lose_nothing
    boot
    [[:short_send, Errno::EAGAIN, 1], [:send, Errno::EAGAIN, 2], [:send, Errno::EINTR, 2]].each do |kind, error, every|
      inject(kind, error, every:) do
        clients.each do |client|
          assert UPLOAD == attempt(client, "/echo", method: "POST", body: UPLOAD).body
          assert_equal %w[ab partial], %w[/parts /partial].map { attempt(client, _1).body }
        end
      end
    end
  end

  def test_a_send_that_fails_costs_its_connection
    boot
    worker = server.worker["pid"]
    inject(:send, Errno::ENOBUFS) { clients.product(%w[/ /parts]) { |client, path| assert_nil attempt(client, path) } }
    assert_recovers
    assert_equal worker, server.worker["pid"]
  end

  def test_a_full_spool_disk_fails_that_upload_alone
    boot
    inject(:spool, Errno::ENOSPC, every: 3) do
      assert_equal 507, Client.new(server.port).request("/echo", method: "POST", body: UPLOAD).status
      assert_equal "small", server.request("/echo", method: "POST", body: "small").body
    end
    server.await_log(/cannot store a request's body in .*: No space left on device/)
    assert UPLOAD == server.request("/echo", method: "POST", body: UPLOAD).body
    eventually { server.stats["spool_bytes"].zero? }
  end

  def test_writes_to_the_logs
    boot(access_log: "access")
    inject(:write, Errno::ENOSPC) { 20.times { assert_equal 500, server.request("/raise").status } }
    eventually { server.request("/raise") && server.log.match?(/\d+ lines of this log were dropped/) }
    assert_recovers
  end

  def test_fork
    boot
    inject(:fork, Errno::EAGAIN) do
      output, status = server.command("reload", "--admin", "ssl://127.0.0.1:#{server.admin_port}")
      assert_match(/Resource temporarily unavailable/, output)
      assert_equal [1, 500, 200], [status, server.request("/fork").status, server.request("/").status]
      Process.kill(:KILL, server.worker["pid"])
      server.await_log(/mold\[\d+\]: .*fork.*Resource temporarily unavailable/)
    end
    assert_recovers
  end

  def test_a_start_without_forks_or_threads_fails_with_its_cause
    %i[fork thread].each do |kind|
      inject(kind, Errno::EAGAIN) { assert_equal 1, server.launch("routes.ru", env: @faults.environment).exit_status }
    end
    assert_match(/cannot start a mold: Resource temporarily unavailable.*cannot start the request threads/m, server.log)
  end

  def test_allocation
    skip "the sanitizers own the allocator" if Faults::SANITIZED
    boot
    requests = [["/"], ["/parts"], ["/partial"], ["/raise"], ["/large?300000"], ["/echo", { method: "POST", body: UPLOAD }]]
    ENV.fetch("PRONG_TEST_FAULT_PERIODS", "5,41,211").split(",").each do |period|
      inject(:allocate, Errno::ENOMEM, every: Integer(period)) do
        clients.product(requests) do |client, (target, options)|
          response = attempt(client, target, **options.to_h)
          assert UPLOAD == response.body if target == "/echo" && response&.status == 200 && response.complete
        end
      end
      assert_recovers
    end
  end

  def boot_for_shortage(*flags)
    skip "the sanitizers own the allocator" if Faults::SANITIZED
    server.start("routes.ru", *flags, env: @faults.environment)
  end

  # The supervisor is the test's only child.
  def starve_supervisor(every: 1, &block) = inject(:allocate, Errno::ENOMEM, every:, children_of: Process.pid, &block)

  def await_more(pattern)
    before = server.log.length
    yield
    eventually("#{pattern.inspect} in the log") { server.log[before..].match?(pattern) }
  end

  def test_a_supervisor_without_memory_replaces_a_worker_once_it_has_some
    boot_for_shortage("-w", "2")
    mold = server.stats["mold_pid"]
    # With every second one failing, it gets as far as the new worker's event.
    server.serving_pids.zip([1, 2]).each_with_index do |(worker, every), index|
      starve_supervisor(every:) do
        await_more(/(cannot start worker #{index}: Cannot allocate memory.*){2}/m) { Process.kill(:KILL, worker) }
      end
      eventually { (server.serving_pids - [worker]).size == 2 }
    end
    assert_equal mold, server.stats["mold_pid"]
  end

  def test_a_supervisor_without_memory_boots_a_mold_once_it_has_some
    boot_for_shortage
    mold = server.stats["mold_pid"]
    starve_supervisor do
      await_more(/(cannot start a mold: Cannot allocate memory.*){2}/m) { Process.kill(:KILL, mold) }
      assert_equal "hello", server.request("/").body
    end
    Process.kill(:KILL, server.worker["pid"])
    assert_recovers
  end

  def test_a_supervisor_without_memory_obeys_signals
    boot_for_shortage("-w", "2", "-c", server.write("prong.conf", "threads = 2\n"))
    worker = server.worker["pid"]
    starve_supervisor(every: 2) { await_more(/cannot start worker 0/) { Process.kill(:KILL, worker) } }
    starve_supervisor do
      await_more(/scaling to 3 workers.*cannot start worker 2/m) { server.signal(:TTIN) }
      await_more(/not reforking: out of memory/) { server.signal(:USR2) }
      await_more(/the reload failed, and nothing has changed/) { server.signal(:HUP) }
      server.signal(:TERM)
      assert_equal 0, server.exit_status
    end
  end

  def test_a_reload_that_runs_out_of_memory_at_any_point_changes_nothing
    boot_for_shortage("-c", server.write("prong.conf", ""))
    worker = server.worker["pid"]
    server.write("prong.conf", "threads = 2\nwarmup = {/a, \"/b\"}\nthreads = many\n")
    1.step do |every|
      failures = @faults.attempt(:allocate, Errno::ENOMEM, every:) do
        await_more(/the reload failed, and nothing has changed/) { server.signal(:HUP) }
      end
      break if failures.zero?
    end
    assert_equal worker, server.worker["pid"]
  end

  def test_workers_that_cannot_start_for_lack_of_memory_are_tried_again
    boot_for_shortage
    stats = server.stats
    inject(:allocate, Errno::ENOMEM, children_of: stats["mold_pid"]) do
      await_more(/(worker 0 is gone; replacing it.*){3}/m) { Process.kill(:KILL, stats.dig("workers", 0, "pid")) }
    end
    assert_recovers
    assert_equal stats["mold_pid"], server.stats["mold_pid"]
  end
end
