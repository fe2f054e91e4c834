# frozen_string_literal: true

require_relative "support/server"

# The command line, and running as a daemon.
class CommandTest < ServerTest
  ROUTES = "#{Server::APPS}/routes.ru".freeze
  DEMO = File.expand_path("../../conf/demo/config.ru", __dir__)

  def test_mistakes_are_explained
    server = new_server
    {
      [] => [2, /a command is needed/], %w[srve] => [2, /no such command: srve/], %w[serve --nope] => [2, /--nope/],
      %w[serve a b] => [2, /unexpected argument: b/], %w[serve --set workers] => [2, /KEY=VALUE/],
      %w[serve -w many] => [1, /workers: "many" is not a whole number/], %w[serve] => [1, /config.ru: No such file/],
      ["serve", ROUTES, "--daemon"] => [1, /--daemon needs --log/],
      %w[stats --admin unix://none] => [1, %r{cannot connect to unix://none}], %w[--help] => [0, /limit.body \(1GiB\)/]
    }.each do |arguments, (status, message)|
      output, actual = server.command(*arguments)
      assert_equal status, actual, output
      assert_match message, output
    end
  end

  def test_check_loads_the_application_without_listening
    server = new_server
    assert_equal 0, server.command("check", ROUTES, "-b", "unix://no/such/folder").last
    output, status = server.command("check", server.write("config.ru", "\nmissing_method"))
    assert_equal 1, status
    assert_match(/did not load: .*config.ru:2.*missing_method/, output)
  end

  def test_a_daemon_is_driven_by_its_clients
    server = new_server
    server.write("prong.conf", "bind = unix://app.sock\nadmin = unix://admin.sock\nworkers = 1\npidfile = pid\nlog = daemon.log")
    server.write("pid", "#{Process.pid}\n")
    server.write("config.ru", "raise 'not yet'")
    prong = ->(*arguments) { server.command(*arguments, "-c", "prong.conf") }
    output, status = prong["serve", "--daemon"]
    assert_equal [1, "not yet"], [status, output[/not yet/]]

    assert_equal 0, prong["serve", ROUTES, "--daemon"].last
    pid = Integer(File.read(server.path("pid")))
    assert_equal pid, JSON.parse(prong["stats"].first)["pid"]
    assert_match(/locked by process #{pid}/, prong["serve", ROUTES].first)

    File.rename(server.path("daemon.log"), server.path("rotated.log"))
    Process.kill(:USR1, pid)
    eventually do
      server.request("/raise", port: server.path("app.sock"))
      File.exist?(server.path("daemon.log")) && File.read(server.path("daemon.log")).include?("secret detail")
    end
    assert_equal [0, 0], [prong["reload"].last, prong["stop"].last]
    assert_empty Dir.children(server.folder).grep(/sock|pid|token/)
  ensure
    Process.kill(:KILL, -pid) if pid && File.exist?(server.path("pid"))
  end

  def test_servers_whose_admin_sockets_have_one_name_keep_their_own_tokens
    first, second = Array.new(2) { new_server }
    second.define_singleton_method(:environment) { first.environment }
    [first, second].each { _1.start(ROUTES, "--admin", "unix://admin.sock") }
    assert_equal [0, 0], [first, second].map { _1.command("stop", "--admin", "unix://#{_1.path("admin.sock")}").last }
  end

  def test_a_token_file_may_have_a_byte_order_mark_and_a_windows_line_end
    server = new_server
    server.start(ROUTES, set: { "admin.token_file" => server.write("token", "\uFEFFsesame\r\n") })
    assert_equal 200, server.admin("/stop", method: "POST", headers: { "Authorization" => "Bearer sesame" }).status
  end

  def test_a_reload_names_the_changes_that_need_a_restart
    server = new_server
    server.start(ROUTES, "-c", server.write("prong.conf", "threads = 2\n"))
    server.write("prong.conf", "threads = 3\npidfile = pid\nlog.format = json\n")
    assert_equal 0, server.command("reload", "--admin", "127.0.0.1:#{server.admin_port}").last
    assert_equal %w[pidfile log.format], server.log.scan(/(\S+) has changed, and keeps its old value/).flatten
  end

  def test_it_serves_under_limits_on_memory
    skip "the sanitizers cannot start under them" if File.binread(Server::PROGRAM).include?("__asan_init")
    server = start(ROUTES, rlimit_as: 2 << 30, rlimit_data: 1 << 30)
    %w[refork reload].each do |action|
      assert_equal 0, server.command(action, "--admin", "127.0.0.1:#{server.admin_port}").last
      assert_equal 5_000_003, server.request("/large?5000000").body.bytesize
    end
  end

  def test_the_demo_serves_the_lines_that_it_suggests
    server = start(DEMO)
    assert_includes server.log, "wrk -t1 -c16 -d5s http://127.0.0.1:#{server.port}/hello"
    assert_includes server.log, "$(cat #{server.path("admin-#{server.admin_port}.token")})"
    assert_match(/<h1>Prong/, server.request("/").body)
    %w[/status /io].each { assert_equal server.worker["pid"], server.request(_1).json["pid"] }
    assert_equal 404, server.request("/missing").status
  end
end
