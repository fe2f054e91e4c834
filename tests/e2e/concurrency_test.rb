# frozen_string_literal: true

require_relative "support/server"

# What counts against `threads`, and which queued requests are worth running.
class ConcurrencyTest < ServerTest
  LARGE = 24 << 20

  # Like a framework, it holds a connection from `call` until the body's `close`. Its pool has only one.
  APPLICATION = <<~RUBY.freeze
    def await_gate(env)
      sleep 0.002 until File.exist?("gate-\#{env["QUERY_STRING"]}")
    end

    buffer = +""
    runs = 0
    bodies = {
      "/" => ->(_env) { [(runs += 1).to_s] },
      "/slow" => ->(env) { [await_gate(env), sleep(0.02)] && [] },
      "/each" => ->(env) { Enumerator.new { |out| [out << "a", await_gate(env), out << "b"] } },
      "/call" => ->(env) { ->(stream) { [stream << "a", await_gate(env), stream << "b", stream.close] } },
      "/open" => ->(env) { ->(stream) { Thread.new { [await_gate(env), stream << "ab", stream.close] } } },
      "/large" => ->(env) { [buffer.clear << (env["QUERY_STRING"] * #{LARGE})] },
      "/file" => ->(env) { File.open(env["QUERY_STRING"]) }
    }
    is_taken = false
    run lambda { |env|
      raise "the pool is empty" if is_taken

      is_taken = true
      [200, {}, Rack::BodyProxy.new(bodies.fetch(env["PATH_INFO"]).call(env)) { is_taken = false }]
    }
  RUBY

  def server = @server ||= serve("-t", "1")

  def serve(...) = new_server.then { _1.start(_1.write("config.ru", APPLICATION), ...) }

  def test_a_body_that_streams_runs_beside_no_other_request
    %w[each call].each do |kind|
      stream = connect.send_request("/#{kind}?#{kind}")
      assert_equal [200, "a"], [stream.head.status, stream.chunk]
      other = connect.send_request("/")
      server.await_worker(busy_threads: 1, queued: 1, streams: 0)
      server.open_gate(kind)
      assert_equal ["b", 200], [stream.chunk, other.response.status]
    end
  end

  def test_an_open_stream_gives_its_thread_up_once_the_application_has_cleaned_up
    stream = connect.send_request("/open?open")
    head = stream.head
    assert_equal 200, server.request("/").status
    server.open_gate("open")
    assert_equal "ab", stream.read_body(head).body
  end

  def test_so_does_a_slow_download_which_later_requests_cannot_change
    clients = %w[a b].map { |letter| connect.send_request("/large?#{letter}").then { [_1, _1.head] } }
    server.await_worker(busy_threads: 0, streams: 2)
    assert_equal 200, server.request("/").status
    assert_equal [LARGE, LARGE], (clients.zip(%w[a b]).map { |(client, head), letter| client.read_body(head).body.count(letter) })
  end

  def test_a_file_keeps_its_thread_only_where_the_application_counts_on_being_alone
    { "1" => { busy_threads: 1, queued: 1 }, "2" => { busy_threads: 0, streams: 1 } }.each do |threads, figures|
      own = serve("-t", threads)
      File.truncate(own.write("file", ""), LARGE)
      client = connect(own).send_request("/file?file")
      head = client.head
      connect(own).send_request("/") if figures[:queued]
      own.await_worker(**figures)
      assert_equal LARGE, client.read_body(head).body.bytesize
    end
  end

  def test_queued_requests_whose_clients_have_left_are_dropped_and_counted
    @server = new_server
    server.start(server.write("config.ru", APPLICATION), "-t", "1", "-b", "unix://#{server.path("socket")}", set: { access_log: "-" })
    connect.send_request("/slow?slow")
    server.await_worker(busy_threads: 1)
    closed, reset, pipelined, local = [connect, connect, connect, Client.new(server.path("socket"))].each { _1.send_request("/") }
    server.await_worker(queued: 4)
    patient = connect.send_request("/")
    server.await_worker(queued: 5)
    reset.socket.setsockopt(Socket::Option.linger(true, 0))
    [closed, reset, pipelined.send_request("/"), local].each(&:close)
    server.open_gate("slow")
    assert_equal "1", patient.response.body
    server.await_worker(requests: 2, abandoned_requests: 4, queued: 0, connections: 2)
    assert_match(/^prong_abandoned_requests_total\S* 4$/, server.admin("/metrics").body)
    server.await_log(/status=499/)
  end

  def test_so_are_those_that_waited_for_a_worker_to_start
    @server = new_server
    slow_start = 'Prong.after_fork { [await_gate("QUERY_STRING" => "boot"), sleep(1.1)] if File.exist?("slow") }'
    server.start(server.write("config.ru", "#{slow_start}\n#{APPLICATION}"), "-t", "1")
    server.write("slow", "")
    pid = server.worker["pid"]
    Process.kill(:KILL, pid)
    eventually { !running?(pid) }
    connect.send_request("/").close
    patient = connect.send_request("/")
    server.open_gate("boot")
    assert_equal "1", patient.response.body
    server.await_worker(abandoned_requests: 1)
  end

  def test_a_client_that_closes_only_its_sending_half_is_answered
    client = connect.send_request("/slow?half").send_request("/")
    client.socket.close_write
    server.open_gate("half")
    assert_equal [200, 200], Array.new(2) { client.response.status }
  end
end
