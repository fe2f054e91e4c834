# frozen_string_literal: true

require_relative "support/tls"

# Whatever keeps a connection busy for long, in plain text and again over TLS.
module StreamingTests
  MASK = [1, 2, 3, 4].freeze

  def server = self.class::SERVER.shared("websocket.ru")

  def start_own(*arguments, **options) = self.class::SERVER.new.tap { (@servers ||= []) << _1 }.start(*arguments, **options)

  def masked(text)
    length = text.size < 126 ? [128 | text.size].pack("C") : [254, text.size].pack("Cn")
    "\x82".b + length + [*MASK, *text.bytes.each_with_index.map { |byte, i| byte ^ MASK[i % 4] }].pack("C*")
  end

  def read_frame(client)
    opcode, length = client.read(2).bytes
    [opcode & 15, client.read(length == 126 ? client.read(2).unpack1("n") : length)]
  end

  # The key and its answer are those of RFC 6455.
  def open_websocket(to = server)
    client = connect(to).send_request("/websocket", headers: { "Upgrade" => "websocket", "Sec-WebSocket-Key" => "dGhlIHNhbXBsZSBub25jZQ==" })
    assert_equal "s3pPLMBiTxaQ9kYGzzhZRbK+xOo=", client.head["sec-websocket-accept"]
    client
  end

  def test_websockets_outnumber_threads_and_see_their_clients_leave
    clients = Array.new(6) { open_websocket }
    clients.zip([1, 125, 126, 1000, 16_385, 40_000]).each do |client, size|
      message = Random.new(size).bytes(size)
      assert [2, message] == read_frame(client.write(masked(message))), "#{size} bytes"
    end
    clients.each(&:close)
    events = +""
    eventually { (events << server.request("/events").body).scan("websocket ended").size == 6 }
  end

  def test_a_drain_hook_can_say_goodbye_on_a_hijacked_socket
    own = start_own("websocket.ru")
    client = open_websocket(own)
    own.signal(:TERM)
    assert_equal [[8, ""], ""], [read_frame(client), client.rest]
  end

  def test_every_kind_of_hijack_gets_what_was_read_ahead_and_ends_cleanly
    assert_equal "raw early\n", connect.write("GET /hijack HTTP/1.1\r\nHost: h\r\n\r\nearly\n").rest
    assert_equal "partial", connect.request("/partial").body
    client = connect.send_request("/upgrade", headers: { "Upgrade" => "shout" })
    assert_equal [101, "PING"], [client.head.status, client.write("ping").rest]
  end

  def test_a_hijacked_socket_names_its_client
    client = connect
    port = client.socket.to_io.local_address.ip_port
    assert_equal "AF_INET #{port} 127.0.0.1 127.0.0.1 #{port}", client.request("/peer").body
  end

  def test_events_arrive_one_at_a_time_after_their_head
    client = connect.send_request("/sse?event")
    assert_equal "text/event-stream", client.head["content-type"]
    2.times do |number|
      server.open_gate("event#{number}")
      assert_equal "data: #{number}\n\n", client.chunk
    end
    assert_equal ["", "hello"], [client.chunk, client.request("/").body]
  end

  def test_bodies_of_every_size_arrive_whole_in_both_directions
    client = connect
    [1, 16_383, 16_384, 16_385, 65_536, 65_537, 6 << 20].each do |size|
      body = Random.new(size).bytes(size)
      assert body == client.request("/echo", method: "POST", body:).body, "#{size} bytes echoed"
      assert body == client.request("/file?#{server.write("sent", body)}").body, "#{size} bytes from a file"
    end
  end

  def test_a_client_that_does_not_read_holds_the_producer_back_and_stops_it_by_leaving
    client = connect.send_request("/endless")
    client.head
    server.await_worker(busy_threads: 1)
    assert_equal "hello", server.request("/").body
    client.close
    eventually { server.request("/events").body.include?("closed endless") }
  end

  def test_large_bodies_pass_in_bounded_memory
    own = start_own("#{Server::APPS}/../../bench/workloads/transfer.ru", env: { "ASAN_OPTIONS" => "#{ENV["ASAN_OPTIONS"]}:quarantine_size_mb=1" })
    peak = -> { Integer(File.read("/proc/#{own.worker["pid"]}/status")[/^VmHWM:\s*(\d+)/, 1]) << 10 }
    client = connect(own)
    client.request("/?1")
    before = peak.call
    client.send_request("/", method: "PUT", headers: { "Content-Length" => 48 << 20 })
    48.times { client.write("x" * (1 << 20)) }
    assert_equal (48 << 20).to_s, client.response.body
    client.send_request("/?48").head
    assert_equal 48 << 20, Array.new(48) { client.read(1 << 20).bytesize }.sum
    assert_operator peak.call - before, :<, 16 << 20
  end
end

class PlainStreamingTest < ServerTest
  SERVER = Server
  include StreamingTests
end

class TlsStreamingTest < ServerTest
  SERVER = TlsServer
  include StreamingTests
end
