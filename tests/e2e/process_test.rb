# frozen_string_literal: true

require_relative "support/load"

# The supervisor: booting, replacing, reloading, scaling and stopping.
class ProcessTest < ServerTest
  include UnderLoad

  def reload(server) = server.admin("/reload", method: "POST", headers: server.authorized)

  def test_term_finishes_requests_and_tells_kept_alive_clients_to_go
    server = start("routes.ru")
    children = [server.stats["mold_pid"], *server.serving_pids]
    idle = connect(server).tap { _1.request("/") }
    busy = connect(server).send_request("/wait?end")
    server.await_worker(busy_threads: 1)
    Process.kill(:TERM, -server.pid)
    eventually { server.admin("/ready").status == 503 }
    eventually { idle.request("/")["connection"] == "close" }
    server.open_gate("end")
    assert_equal "close", busy.response["connection"]
    [idle, busy].each(&:close)
    assert_equal 0, server.exit_status
    assert_empty(children.select { running?(_1) })
    assert_empty Dir.children(server.folder).grep(/token/)
  end

  def test_a_stop_is_bounded_by_timeout_drain_or_a_second_signal
    { "100ms" => [:TERM], "1h" => %i[INT QUIT] }.each do |timeout, signals|
      server = start("routes.ru", set: { "timeout.drain" => timeout })
      client = connect(server).send_request("/wait?never")
      server.await_worker(busy_threads: 1)
      signals.each { server.signal(_1) }
      assert_equal 0, server.exit_status
      refute_match(/200/, client.rest)
    end
  end

  def test_killed_workers_and_molds_are_replaced
    server = start("routes.ru", "-w", "2")
    first, second = server.serving_pids
    Process.kill(:KILL, first)
    eventually { (server.serving_pids - [first]).size == 2 }
    server.await_log(/worker process #{first} was killed by SIGKILL/)

    mold = server.stats["mold_pid"]
    Process.kill(:KILL, mold)
    assert_equal "hello", server.request("/").body
    old = server.serving_pids
    assert_includes old, second
    old.each { Process.kill(:KILL, _1) }
    eventually { (server.serving_pids - old).size == 2 }
    refute_equal mold, server.stats["mold_pid"]
    eventually { [first, mold, *old].none? { File.exist?("/proc/#{_1}") } }
  end

  def test_a_process_that_the_application_forks_is_no_part_of_the_server
    server = start("routes.ru")
    assert_equal Signal.list["TERM"].to_s, server.request("/fork").body
    orphan = Integer(server.request("/orphan").body)
    worker = server.worker["pid"]
    Process.kill(:KILL, worker)
    eventually { (server.serving_pids - [worker]).any? }
    Process.kill(:KILL, orphan)
    eventually("the orphan to be reaped") { !File.exist?("/proc/#{orphan}") }
  end

  def test_workers_draw_different_random_numbers
    server = start_with(application('""', <<~'RUBY'), "-w", "2")
      require "securerandom"
      draw = -> { [rand(2**60), [*1..20].shuffle.join, SecureRandom.hex].join(" ") }
      draw.call
      Prong.after_fork { print "drew #{draw.call}\n" }
    RUBY
    assert_equal 6, server.log.scan(/^drew (.*)/).join(" ").split.uniq.size
  end

  def test_a_crash_loop_backs_off_and_recovers
    server = start_with(application('"up"', 'Prong.after_fork { raise "no database" if File.exist?("outage") }'))
    server.write("outage", "")
    Process.kill(:KILL, server.worker["pid"])
    eventually { server.log.scan("no database").size >= 2 }
    assert_equal [503, 503], %w[/health /ready].map { server.admin(_1).status }
    File.delete(server.path("outage"))
    assert_equal "up", server.request("/").body
  end

  def test_children_drain_and_exit_when_the_supervisor_is_killed
    server = start("routes.ru")
    children = [server.stats["mold_pid"], *server.serving_pids]
    busy = connect(server).send_request("/wait?end")
    server.await_worker(busy_threads: 1)
    server.signal(:KILL)
    eventually { server.log.include?("the supervisor is gone") }
    server.open_gate("end")
    assert_equal 200, busy.response.status
    busy.close
    eventually { children.none? { running?(_1) } }
  end

  def test_hooks_run_in_their_processes_and_forks_go_through_process_fork
    server = start_with(application('ENV["RACK_ENV"]', <<~'RUBY'), "-e", "staging")
      Process.singleton_class.prepend(Module.new { def _fork = super.tap { |pid| puts "hook _fork" if pid.zero? } })
      %i[before_fork after_fork on_shutdown].each { |hook| Prong.send(hook) { puts "hook #{hook} #{Process.pid}" } }
      Thread.new { sleep }.tap { |thread| thread.thread_variable_set(:fork_safe, true) }.name = "reaper"
      Thread.new { sleep }.name = "poller"
    RUBY
    mold = server.stats["mold_pid"]
    worker = server.worker["pid"]
    assert_equal "staging", server.request("/").body
    server.signal(:TERM)
    assert_equal 0, server.exit_status
    assert_equal ["before_fork #{mold}", "_fork", "after_fork #{worker}", "on_shutdown #{worker}"],
                 server.log.scan(/^hook (.*)/).flatten
    assert server.await_log(/the thread poller .* Prong.after_fork/)
    refute_includes server.log, "reaper"
  end

  def test_a_failed_boot_exits_with_its_cause
    {
      "raise 'broken'" => /config.ru:1.*broken/, "def" => /SyntaxError/, "exit" => /SystemExit/, "run 1" => /has no `call`/,
      application("", "Prong.after_fork { raise 'late' }") => /late.*a worker died as it started/m
    }.each do |source, cause|
      server = new_server
      assert_equal 1, server.launch(server.write("config.ru", source)).exit_status
      assert_match cause, server.log
    end
  end

  def test_a_boot_that_hangs_is_not_ready_and_is_cut_short
    server = new_server
    server.launch(server.write("config.ru", "sleep 600"))
    assert_equal [200, 503], %w[/health /ready].map { server.admin(_1).status }
    server.signal(:TERM)
    assert_equal 0, server.exit_status
    assert_equal 1, server.launch(server.path("config.ru"), set: { "timeout.boot" => "50ms" }).exit_status
    assert_match(/longer than timeout.boot/, server.log)
  end

  def test_a_reload_takes_the_place_of_a_first_boot_that_is_still_going
    server = new_server
    server.launch(server.write("config.ru", 'warn "booting"; sleep 600')).await_log(/booting/)
    server.write("config.ru", application('"fixed"'))
    assert_equal({ "generation" => 0 }, reload(server).json)
    assert_equal "fixed", server.request("/").body
  end

  def test_reloads_lose_no_request_and_a_broken_release_changes_nothing
    server = start_with(application('"0"'), "-w", "2")
    under_load(server) do
      server.write("config.ru", "raise 'broken release'")
      assert_match(/broken release/, reload(server).json["error"])
      assert_equal "0", server.request("/").body
      server.write("config.ru", application('"1"'))
      assert_equal({ "generation" => 1 }, reload(server).json)
      server.write("config.ru", application('"2"'))
      server.signal(:HUP)
      eventually { server.stats["workers"].map { _1["generation"] } == [2, 2] }
    end
    assert_equal "2", server.request("/").body
  end

  def test_a_reload_follows_a_moved_link_and_reads_the_settings_again
    server = new_server
    %w[a b].each { server.write("#{_1}/config.ru", application("File.basename(Dir.pwd) + File.basename(__dir__)")) }
    current = server.path("current")
    File.symlink("a", current)
    server.write("a/prong.conf", "")
    server.start("#{current}/config.ru", "-c", "prong.conf", chdir: current, env: { "PWD" => current })
    File.unlink(current)
    File.symlink("b", current)
    server.write("b/prong.conf", "\nthreads = many\n")
    assert_match(/prong.conf:2: threads/, reload(server).json["error"])
    old = server.worker["pid"]
    [server.stats["mold_pid"], old].each { Process.kill(:KILL, _1) }
    eventually { (server.serving_pids - [old]).any? }
    assert_equal "aa", server.request("/").body

    server.write("b/prong.conf", "threads = 5\n")
    assert_equal 200, reload(server).status
    eventually { server.stats["workers"].size == 1 }
    assert_equal "bb", server.request("/").body
    assert_equal(5, server.admin("/threads").json.dig("workers", 0, "threads").count { _1["name"] == "prong request" })
  end

  def test_scaling_and_max_requests_lose_no_request
    server = start("routes.ru", set: { max_requests: 20 })
    under_load(server) do
      server.signal(:TTIN)
      eventually { server.stats["workers"].any? { _1["index"] == 1 && _1["state"] == "serving" } }
      server.signal(:TTOU)
      eventually { server.stats["workers"].all? { _1["index"].zero? } }
      server.signal(:TTOU)
      pids = []
      eventually { (pids |= server.serving_pids).size > 2 }
    end
    assert server.await_log(/served max_requests/)
  end
end
