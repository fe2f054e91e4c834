# frozen_string_literal: true

require_relative "support/server"

# Connections, request bodies, limits and timeouts. tests/server/parser_test.c covers the grammar.
class HttpTest < ServerTest
  CHUNKED = "POST /echo HTTP/1.1\r\nHost: h\r\nTransfer-Encoding: chunked\r\n\r\n"

  def server = Server.shared("routes.ru", set: { "limit.body" => "8MiB", "limit.spool" => "4MiB" })

  def impatient = Server.shared("routes.ru", set: %w[head silence keep_alive].to_h { ["timeout.#{_1}", "150ms"] })

  def test_keeps_connections_alive_and_closes_when_asked
    client = connect
    3.times { assert_equal "hello", client.request("/").body }
    assert_equal "close", client.request("/", headers: { "Connection" => "close" })["connection"]
    assert_empty client.rest
  end

  def test_http_1_0_closes_unless_it_asks_otherwise
    client = connect.write("GET / HTTP/1.0\r\nConnection: keep-alive\r\n\r\nGET /parts HTTP/1.0\r\n\r\n")
    assert_equal "keep-alive", client.response["connection"]
    response = client.response
    assert_equal ["ab", nil], [response.body, response["transfer-encoding"]]
  end

  def test_answers_pipelined_requests_in_order
    client = connect
    client.write(Array.new(200) { "#{CHUNKED}#{_1.to_s.size};x=y\r\n#{_1}\r\n0\r\nTrailer: 1\r\n\r\n" }.join)
    client.socket.close_write
    assert_equal Array.new(200, &:to_s), Array.new(200) { client.response.body }
  end

  def test_a_request_that_arrives_during_another_waits_its_turn
    client = connect.send_request("/wait?pipelined")
    server.await_worker(busy_threads: 1)
    client.send_request("/")
    assert_equal "hello", server.request("/").body
    server.open_gate("pipelined")
    assert_match(/waited/, client.response.body)
    assert_equal "hello", client.response.body
  end

  def test_the_body_of_a_head_or_get_is_never_a_request
    client = connect
    smuggled = "GET /raise HTTP/1.1\r\nHost: h\r\n\r\n"
    assert_equal 200, client.request("/", method: "HEAD", body: smuggled).status
    2.times { assert_equal "hello", client.request("/", body: smuggled).body }
  end

  def test_a_malformed_request_gets_400_and_ends_the_connection
    client = connect.write("GET / HTTP/1.1\r\nHost: h\r\n\r\nGET / HTTP/1.1\r\nBad Name: 1\r\n\r\nGET / HTTP/1.1\r\nHost: h\r\n\r\n")
    assert_equal [200, 400], [client.response.status, client.response.status]
    assert_empty client.rest
  end

  def test_continues_promptly_or_refuses_before_the_upload
    expect = { "Expect" => "100-continue" }
    client = connect.send_request("/echo", method: "PUT", headers: { **expect, "Content-Length" => 2 })
    assert_equal 100, client.response.status
    assert_equal "hi", client.write("hi").response.body
    assert_equal 413, client.request("/echo", method: "PUT", headers: { **expect, "Content-Length" => 9 << 20 }).status
  end

  def test_each_limit_has_its_status_and_names_its_setting
    {
      "limit.target" => [414, "/#{"a" * 40_000}", {}],
      "limit.head" => [431, "/", { "A" => "a" * 300_000 }],
      "limit.headers" => [431, "/", Array.new(1001) { ["A#{_1}", 1] }.to_h],
      "limit.body" => [413, "/", { "Content-Length" => 9 << 20 }],
      "limit.spool" => [413, "/", { "Content-Length" => 5 << 20 }]
    }.each do |setting, (status, target, headers)|
      response = server.request(target, headers:)
      assert_equal status, response.status
      assert_includes response.body, setting
      server.await_log(/#{status}: .* #{setting}$/)
    end
  end

  def test_bodies_on_both_sides_of_the_spool_threshold_arrive_whole
    client = connect
    [0, 1, 128 << 10, (128 << 10) + 1, 3 << 20].each do |size|
      body = Random.new(size).bytes(size)
      assert body == client.request("/echo", method: "POST", body:).body, "#{size} bytes"
      assert body == client.write("#{CHUNKED}#{"#{size.to_s(16)}\r\n#{body}\r\n" if size > 0}0\r\n\r\n").response.body
    end
    eventually { server.stats["spool_bytes"].zero? }
  end

  def test_the_spool_is_bounded_has_no_files_and_survives_a_killed_worker
    own = start("routes.ru", set: { "limit.spool" => "1MiB" })
    upload = "#{CHUNKED}#{(1 << 20).to_s(16)}\r\n#{"x" * 700_000}"
    connect(own).write(upload)
    eventually { own.stats["spool_bytes"] == 700_000 }
    assert_equal 413, connect(own).write(upload).response.status
    Process.kill(:KILL, own.worker["pid"])
    eventually { own.stats["spool_bytes"].zero? }
    assert_empty Dir.children(own.folder).grep(/body/)
  end

  def test_a_spool_that_cannot_be_written_fails_that_upload_alone
    own = start("routes.ru", env: { "TMPDIR" => "/nonexistent" })
    assert_equal 507, own.request("/echo", method: "POST", body: "x" * 200_000).status
    assert_equal "small", own.request("/echo", method: "POST", body: "small").body
  end

  def test_slow_and_idle_clients_hold_no_thread
    200.times { connect }
    200.times { connect.write("POST /echo HTTP/1.1\r\nHost: h\r\nContent-Length: 2\r\n\r\n1") }
    unread = Array.new(4) { connect.send_request("/large?5000000") }
    assert_equal "hello", server.request("/").body
    assert_equal [5_000_003] * 4, (unread.map { _1.response.body.size })
  end

  def test_stalled_clients_time_out
    silent = connect(impatient)
    idle = connect(impatient).send_request("/")
    head = connect(impatient).write("GET / HT")
    body = connect(impatient).write("#{CHUNKED}5\r\nab")
    connect(impatient).send_request("/endless")
    assert_match(/timeout.head/, head.response.body)
    assert_match(/timeout.silence/, body.response.body)
    assert_equal [200, "", ""], [idle.response.status, idle.rest, silent.rest]
    assert impatient.await_log(/read nothing for timeout.silence/)
  end

  def test_an_upload_that_keeps_moving_outlives_the_head_timeout
    own = start("routes.ru", set: { "timeout.head" => "200ms" })
    client = connect(own).write("#{CHUNKED}1\r\na\r\n")
    assert_equal 408, connect(own).write("GET").response.status
    assert_equal "ab", client.write("1\r\nb\r\n0\r\n\r\n").response.body
  end

  def test_running_out_of_descriptors_passes
    own = start("routes.ru", rlimit_nofile: 48)
    clients = Array.new(60) { connect(own) }
    own.await_log(/cannot accept a connection: Too many open files/)
    clients.each(&:close)
    assert_equal "hello", own.request("/").body
  end

  def test_listens_on_unix_sockets_and_replaces_only_a_stale_one
    own = new_server
    UNIXServer.new(own.path("app.sock")).close
    own.start("routes.ru", "-b", "unix://app.sock")
    assert_match(/^REMOTE_ADDR=127.0.0.1$/, own.request("/env", port: own.path("app.sock")).body)
    output, status = own.command("serve", "#{Server::APPS}/routes.ru", "-b", "unix://app.sock", "--admin", "off")
    assert_equal ["prong: bind: cannot listen on unix://app.sock: Address already in use\n", 1], [output, status]
  end
end
