# frozen_string_literal: true

require "etc"
require_relative "support/load"

# Life as a system service: accounts, systemd, health, crashes and long-lived sockets.
class ServiceTest < ServerTest
  include UnderLoad

  HIJACKER = <<~'RUBY'
    sockets = []
    Prong.on_drain { sockets.each { _1.write("draining\n") } }
    run lambda { |env|
      sockets << (socket = env["rack.hijack"].call)
      Thread.new { socket.write("hello\n") && socket.write(socket.gets) && socket.close }
      [200, {}, []]
    }
  RUBY

  def test_every_process_drops_to_the_user_before_the_application_loads
    skip "only root can change its user" unless Process.euid.zero?
    nobody = Etc.getpwnam("nobody")
    readable = system("test", "-r", File.join(File.dirname(Server::PROGRAM), "prong-library/rack/rack.rb"), uid: nobody.uid)
    skip "the build is in a folder that other users cannot read" unless readable
    server = new_server
    File.chown(nobody.uid, nil, server.folder)
    rackup = server.write("config.ru", application("IDS", 'IDS = [Process.uid, Process.euid, Process.egid, ENV["USER"]].join(" ")'))
    server.start(rackup, "-b", "unix://#{server.path("socket")}", set: { user: "nobody", group: "daemon" })
    assert_equal "#{nobody.uid} #{nobody.uid} #{Etc.getgrnam("daemon").gid} nobody", server.request("/").body
    assert_match(/^Uid:(\s+#{nobody.uid}){4}$/, File.read("/proc/#{server.pid}/status"))
    refute_match(/^Groups:.*\b0\b/, File.read("/proc/#{server.pid}/status"))
    assert_equal nobody.uid, File.stat(server.path("socket")).uid
    assert_predicate server.worker.dig("memory", "pss_bytes"), :positive?
  end

  def test_an_unknown_user_or_group_stops_the_start
    %i[user group].each do |key|
      server = new_server
      assert_equal 1, server.launch("routes.ru", set: { key => "no-such-account" }).exit_status
      assert_match(/#{key}: there is no #{key} "no-such-account"/, server.log)
    end
  end

  def test_systemd_hears_of_readiness_reloads_life_and_the_stop
    server = new_server
    systemd = Socket.new(:UNIX, :DGRAM).tap { _1.bind(Socket.sockaddr_un(server.path("notify"))) }
    hear = ->(text) { eventually(text) { systemd.wait_readable(0.1) && systemd.recv(999).include?(text) } }
    server.launch(server.write("config.ru", application('ENV.keys.grep(/NOTIFY|WATCHDOG/).join')),
                  env: { "NOTIFY_SOCKET" => server.path("notify"), "WATCHDOG_USEC" => "100000" })
    hear.call("READY=1")
    assert_equal "", server.request("/").body
    2.times { hear.call("WATCHDOG=1") }
    server.signal(:HUP)
    %w[RELOADING=1 READY=1].each(&hear)
    server.signal(:TERM)
    hear.call("STOPPING=1")
  ensure
    systemd&.close
  end

  def test_activated_sockets_replace_bind_and_outlive_the_server
    server = new_server
    sockets = [TCPServer.new("127.0.0.1", 0), UNIXServer.new(server.path("socket"))]
    early = Client.new(sockets.first.addr[1]).send_request("/")
    server.start("routes.ru", through: ["sh", "-c", 'LISTEN_PID=$$ LISTEN_FDS=2 exec "$@"', "sh"], 3 => sockets[0], 4 => sockets[1])
    assert_equal %w[hello hello], [early.response.body, server.request("/", port: server.path("socket")).body]
    assert_equal 2, server.log.scan("listening on").size
    early.close
    server.signal(:TERM)
    assert_equal 0, server.exit_status
    assert File.socket?(server.path("socket"))
  ensure
    sockets&.each(&:close)
  end

  def test_systemd_accepts_the_units
    skip "systemd is not installed" unless File.executable?("/usr/bin/systemd-analyze")
    server = new_server
    units = Dir.glob(File.expand_path("../../conf/systemd/*", __dir__)).map do |unit|
      server.write(File.basename(unit), File.read(unit).gsub("=prong ", "=\"#{Server::PROGRAM}\" "))
    end
    output, status = Open3.capture2e("systemd-analyze", "verify", *units)
    assert_equal [2, [], true], [units.size, output.lines.grep(/prong/), status.success?]
  end

  def test_as_process_1_it_reaps_orphans_and_obeys_term
    namespace = %w[unshare --pid --fork --mount-proc]
    skip "there is no right to make a PID namespace" unless system(*namespace, "true", err: File::NULL)
    server = start_with(<<~'RUBY', through: namespace)
      run lambda { |env|
        pid = env["QUERY_STRING"]
        [200, {}, [pid.empty? ? `true & echo $!`.chomp : File.exist?("/proc/#{pid}").to_s]]
      }
    RUBY
    assert_match(/prong\[1\]: ready/, server.log)
    orphan = Integer(server.request("/").body)
    eventually { server.request("/?#{orphan}").body == "false" }
    Process.kill(:TERM, Integer(File.read("/proc/#{server.pid}/task/#{server.pid}/children")))
    assert_equal 0, server.exit_status
  end

  def test_a_failing_fork_is_retried
    server = start_with(application('"up"', <<~RUBY))
      Process.singleton_class.prepend(Module.new { def _fork = File.exist?("outage") ? raise(Errno::EAGAIN) : super })
    RUBY
    server.write("outage", "")
    Process.kill(:KILL, server.worker["pid"])
    eventually { server.log.scan("while forking").size >= 2 }
    File.delete(server.path("outage"))
    assert_equal "up", server.request("/").body
    assert_equal 0, server.stats["generation"]
  end

  def test_a_crash_logs_both_backtraces_and_the_worker_is_replaced
    server = start_with(application('env["QUERY_STRING"].empty? ? "up" : doomed', <<~RUBY))
      def doomed = Process.kill(:ABRT, Process.pid) && loop {}
    RUBY
    assert_equal "", connect(server).send_request("/?crash").rest
    assert_match(/crashed with SIGABRT\nC backtrace:\n.*prong.*Ruby backtrace.*config.ru:1:in 'doomed'/m, server.log)
    assert_equal "up", server.request("/").body
  end

  def test_a_stopped_worker_is_replaced_and_an_idle_one_is_not
    server = start("routes.ru", "-w", "2", set: { "timeout.stall" => "1s" })
    stopped, idle = server.serving_pids
    Process.kill(:STOP, stopped)
    eventually { (server.serving_pids - [stopped]).size == 2 }
    server.await_log(/worker 0 has shown no progress/)
    assert_match(/process #{stopped} has crashed.*backtrace/m, server.log)
    assert_includes server.serving_pids, idle
  end

  def test_a_worker_whose_threads_hang_after_their_responses_is_replaced
    source = 'run ->(env) { env["rack.response_finished"] << proc { sleep } if env["PATH_INFO"] == "/hang"; [200, {}, ["up"]] }'
    server = start_with(source, "-t", "1", set: { "timeout.stall" => "500ms", "timeout.request" => "200ms" })
    connect(server).send_request("/hang")
    server.await_worker(busy_threads: 1)
    connect(server).send_request("/")
    [/finishes none/, /config.ru:1:in 'Kernel#sleep'/].each { server.await_log(_1) }
    eventually { server.stats["workers"].any? { _1["state"] == "draining" } }
    assert_equal "up", server.request("/").body
  end

  def test_a_drain_waits_for_hijacked_sockets
    server = start_with(HIJACKER)
    client = connect(server).send_request("/")
    assert_equal "hello\n", client.read_until("\n")
    server.signal(:TERM)
    assert_equal "draining\n", client.read_until("\n")
    sleep 0.1
    assert_equal "bye\n", client.write("bye\n").rest
    assert_equal 0, server.exit_status
  end

  def test_hijacked_sockets_end_with_timeout_drain_and_are_not_passed_to_the_next_mold
    server = start_with(HIJACKER, set: { "timeout.drain" => "100ms" })
    client = connect(server).send_request("/")
    client.read_until("\n")
    server.signal(:USR2)
    assert_equal "draining\n", client.rest
    server.await_log(/hijacked sockets cut: 1/)
    server.await_log(/reforked/)
  end

  def title(pid) = File.read("/proc/#{pid}/cmdline").delete("\0")

  def test_titles_tell_the_processes_apart_also_after_a_refork
    server = start("routes.ru", "-w", "2")
    rackup = File.realpath("routes.ru", Server::APPS)
    assert_match(/\Aprong: supervisor \(\S*prong serve \S*routes.ru -w 1 .* -w 2\)\z/, title(server.pid))
    2.times do
      children = eventually { server.stats.then { |s| [s["mold_pid"], *s["workers"].map { _1["pid"] }] if s["workers"].size == 2 } }
      assert_equal ["mold", "worker 0", "worker 1"].map { "prong: #{_1} (#{rackup})" }, children.map { title(_1) }
      assert_equal ["prong\n"], [server.pid, *children].map { File.read("/proc/#{_1}/comm") }.uniq
      assert_equal 200, server.admin("/refork", method: "POST", headers: server.authorized).status
    end
  end

  def test_without_a_writable_home_the_token_goes_to_the_temporary_folder
    server = new_server
    homeless = server.environment.merge("RUNTIME_DIRECTORY" => nil, "HOME" => File::NULL)
    server.define_singleton_method(:environment) { homeless }
    server.start("routes.ru")
    folder = server.path("prong-#{Process.euid}")
    assert_equal [0o700, 0o600], [folder, "#{folder}/admin-#{server.admin_port}.token"].map { File.stat(_1).mode & 0o777 }
    assert_equal 0, server.command("stop", "--admin", "127.0.0.1:#{server.admin_port}").last
    assert_empty Dir.children(folder)
  end

  def test_with_no_safe_place_for_the_token_it_serves_and_refuses_what_needs_one
    server = new_server
    folder = server.path("prong-#{Process.euid}")
    Dir.mkdir(folder)
    File.chmod(0o777, folder)
    server.start("routes.ru", env: { "RUNTIME_DIRECTORY" => nil, "HOME" => File::NULL })
    assert_match(/cannot write the admin token to #{folder}/, server.log)
    assert_empty Dir.children(folder)
    assert_equal [200, 200, 401], [server.request("/"), server.admin("/ready"),
                                   server.admin("/stop", method: "POST", headers: { "Authorization" => "Bearer " })].map(&:status)
  end

  def test_a_unix_socket_is_open_to_all_unless_its_address_says_otherwise
    server = new_server
    modes = { "open" => 0o777, "masked?umask=0117" => 0o660, "set?mode=0640&umask=0&backlog=5" => 0o640 }
    server.start("routes.ru", *modes.keys.flat_map { ["-b", "unix://#{_1}"] }, umask: 0o077)
    assert_equal modes.values, modes.keys.map { File.stat(server.path(_1[/\w+/])).mode & 0o777 }
    assert_match(/^Umask:\s+0077$/, File.read("/proc/#{server.worker["pid"]}/status"))
  end

  def test_the_application_can_set_a_workers_title
    server = start_with(application("$0", 'NAME = $0; Prong.after_fork { $0 = NAME + ": shop worker" }'))
    assert_equal "prong: shop worker", server.request("/").body
    assert_equal "prong: shop worker", title(server.worker["pid"])
    assert_includes File.read("/proc/#{server.pid}/cmdline"), "serve"
  end
end
