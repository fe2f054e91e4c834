# frozen_string_literal: true

require_relative "support/load"

# The ports of a stopping server: a client is either refused or answered, and never reset.
class StopTest < ServerTest
  include UnderLoad

  def ask(address, target = "/") = Client.new(address).send_request(target).tap { (@clients ||= []) << _1 }

  def answers(clients) = clients.map { |client| client.response.body.tap { client.close } }.uniq

  def pause(pid)
    Process.kill(:STOP, pid)
    eventually { Dir.glob("/proc/#{pid}/task/*/stat").all? { File.read(_1)[/\) (\S)/, 1] == "T" } }
  end

  def begin_stop(server)
    server.signal(:TERM)
    eventually { server.admin("/ready").status == 503 }
  end

  def test_new_connections_are_refused_at_once_and_all_that_wait_are_answered
    server = new_server
    socket = server.path("socket")
    server.start("routes.ru", "-b", "unix://#{socket}")
    worker = server.worker["pid"]
    pause(worker)
    waiting = Array.new(300) { ask(server.port) } << ask(socket)
    begin_stop(server)
    assert_raises(Errno::ECONNREFUSED) { server.connect }
    assert_raises(Errno::ENOENT) { Client.new(socket) }
    Process.kill(:CONT, worker)
    assert_equal ["hello"], answers(waiting)
    assert_equal 0, server.exit_status
  end

  def test_the_port_is_free_for_the_next_server_during_the_drain
    server = start("routes.ru")
    busy = ask(server.port, "/wait?end")
    server.await_worker(busy_threads: 1)
    begin_stop(server)
    eventually("the port") do
      TCPServer.open("127.0.0.1", server.port) { true }
    rescue Errno::EADDRINUSE
      false
    end
    server.open_gate("end")
    assert_equal 200, busy.response.status
  end

  # As when TERM goes to every process, and the supervisor is the last to run.
  def test_a_connection_that_came_after_the_workers_had_stopped_is_answered
    server = start("routes.ru")
    worker = server.worker["pid"]
    pause(server.pid)
    server.signal(:TERM)
    Process.kill(:TERM, worker)
    eventually { !running?(worker) }
    waiting = [ask(server.port)]
    server.signal(:CONT)
    assert_equal ["hello"], answers(waiting)
    assert_equal 0, server.exit_status
  end

  # The first is silent, and the last has a body that is too large to stay in memory.
  def crowd(address)
    silent = Client.new(address).tap { (@clients ||= []) << _1 }
    upload = Client.new(address).tap { @clients << _1 }
    [silent, Array.new(50) { ask(address) } << upload.send_request("/", method: "POST", body: "x" * 150_000)]
  end

  def statuses(clients) = clients.map { |client| client.response.status.tap { client.close } }.uniq

  def test_clients_that_wait_for_a_first_boot_that_is_stopped_or_fails_get_503
    %w[0 1].product([0, 1]).each do |workers, exit_status|
      server = new_server
      socket = server.path("socket")
      rackup = server.write("config.ru", "warn 'booting'\nsleep 0.002 until File.exist?('gate-fail')\nraise 'no'")
      server.launch(rackup, "-w", workers, "-b", "unix://#{socket}").await_log(/booting/)
      silent, waiting = crowd(socket)
      exit_status.zero? ? server.signal(:TERM) : server.open_gate("fail")
      assert_equal [503], statuses(waiting)
      silent.close
      assert_equal exit_status, server.exit_status
    end
  end

  def test_with_one_process_clients_that_came_after_it_had_stopped_get_503
    server = start("routes.ru", "-w", "0")
    worker = server.worker["pid"]
    pause(server.pid)
    server.signal(:TERM)
    Process.kill(:TERM, worker)
    eventually { !running?(worker) }
    waiting = Array.new(50) { ask(server.port) }
    silent = connect(server)
    server.signal(:CONT)
    assert_equal [503], statuses(waiting)
    assert_equal [0, ""], [server.exit_status, silent.rest]
  end

  def test_a_port_that_systemd_holds_keeps_connections_for_the_next_server
    TCPServer.open("127.0.0.1", 0) do |socket|
      activation = { through: ["sh", "-c", 'LISTEN_PID=$$ LISTEN_FDS=1 exec "$@"', "sh"], 3 => socket }
      first = start("routes.ru", **activation)
      busy = ask(first.port, "/wait?end")
      first.await_worker(busy_threads: 1)
      idle = connect(first).tap { _1.request("/") }
      begin_stop(first)
      eventually { idle.request("/")["connection"] == "close" }
      waiting = [ask(first.port)]
      first.open_gate("end")
      assert_equal 200, busy.response.status
      [idle, busy].each(&:close)
      assert_equal 0, first.exit_status
      start_with(application('"next"'), **activation)
      assert_equal ["next"], answers(waiting)
    end
  end
end
