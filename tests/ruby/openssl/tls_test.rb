require_relative "support"

SSL = OpenSSL::SSL

def round_trip(socket, text = "ping") = socket.tap { it.write(text) }.read(text.bytesize)

test "bytes of any length cross both versions whole, while the heap is compacted" do
  %i[TLS1_2 TLS1_3].each do |version|
    TLS.serve do |port|
      socket = TLS.dial(port, TLS.client_context(max_version: version)).connect
      assert_equal ["TLSv1.#{version[-1]}", TLS::SERVER[0], 0], [socket.ssl_version, socket.peer_cert, socket.verify_result]
      GC.compact
      [1, 16_384, 16_385, 3_000_000].each do |length|
        bytes = Random.new(length).bytes(length)
        writer = Thread.new { socket.write(bytes) }
        assert bytes == socket.read(length)
        writer.join
      end
      socket.close
    end
  end
end

test "a wrong certificate is refused, with the reason" do
  TLS::WRONG.each do |reason, identity|
    TLS.serve(TLS.server_context(identity)) { |port| assert_raises(SSL::SSLError, reason) { TLS.dial(port).connect } }
  end
  assert_equal [], OpenSSL.errors
end

test "calls that must not block say what they wait for" do
  TLS.serve do |port|
    socket = TLS.dial(port)
    socket.wait_readable until socket.connect_nonblock(exception: false) == socket
    assert_equal :wait_readable, socket.read_nonblock(1, exception: false)
    assert IO::WaitReadable === assert_raises(SSL::SSLErrorWaitReadable) { socket.read_nonblock(1) }
    assert_equal 2, socket.write_nonblock("ab")
    buffer = +"é"
    socket.wait_readable while socket.read_nonblock(1, buffer, exception: false) == :wait_readable
    assert_equal ["a", Encoding::UTF_8, 1], [buffer, buffer.encoding, socket.pending]
  end
end

test "every wait blocks the thread, and ends with a timeout or a close" do
  silent = TCPServer.new("127.0.0.1", 0)
  assert_raises(Timeout::Error) { Timeout.timeout(0.02) { TLS.dial(silent.addr[1]).connect } }
  TLS.serve(TLS.server_context, proc { sleep }) do |port|
    socket = TLS.dial(port).connect
    assert_raises(Timeout::Error) { Timeout.timeout(0.02) { socket.read(1) } }
    assert_raises(Timeout::Error) { Timeout.timeout(0.05) { loop { socket.syswrite("x" * 16_384) } } }
    socket.timeout = 0.02
    assert_raises(IO::TimeoutError) { socket.read(1) }
    socket.timeout = nil
    reader = Thread.new { assert_raises(IOError) { socket.read(1) } }
    Thread.pass until reader.status == "sleep"
    socket.io.close
    assert reader.value
  end
end

test "a proper close is the end of the stream, and a cut is an error" do
  TLS.serve(TLS.server_context, proc { it.write("all") }) { |port| assert_equal "all", TLS.dial(port).connect.read }
  TLS.serve(TLS.server_context, proc { it.io.close }) do |port|
    assert_raises(SSL::SSLError, /unexpected eof/) { TLS.dial(port).connect.read }
  end
end

test "the server chooses a certificate by name, and a protocol" do
  other = TLS.issue("Other", issuer: TLS::AUTHORITY, names: "DNS:*.other.test")
  choose = ->(offer) { offer.last }
  by_name = ->((_, name)) { TLS.server_context(other, alpn_select_cb: choose) if name.end_with?(".test") }
  TLS.serve(TLS.server_context(servername_cb: by_name, alpn_select_cb: choose)) do |port|
    socket = TLS.dial(port, TLS.client_context(alpn_protocols: %w[h2 http/1.1]), name: "a.other.test").connect
    assert_equal [other[0], "http/1.1"], [socket.peer_cert, socket.alpn_protocol]
    assert_equal TLS::SERVER[0], TLS.dial(port).connect.peer_cert
    assert_raises(SSL::SSLError, /hostname mismatch/) { TLS.dial(port, name: "a.b.other.test").connect }
  end
end

test "a server can demand a client's certificate" do
  client = TLS.issue("Client", issuer: TLS::AUTHORITY)
  context = TLS.server_context(verify_mode: SSL::VERIFY_PEER | SSL::VERIFY_FAIL_IF_NO_PEER_CERT, cert_store: TLS::STORE)
  TLS.serve(context, proc { it.write(it.peer_cert.subject.to_s) }) do |port|
    assert_equal "/CN=Client", TLS.dial(port, TLS.client_context(cert: client[0], key: client[1])).connect.read
    assert_equal "/CN=Client", TLS.dial(port, TLS.client_context(client_cert_cb: proc { client })).connect.read
    assert_raises(SSL::SSLError, /certificate required/) { TLS.dial(port).connect.read }
  end
end

test "a session is resumed, also from its PEM, and the cache tells of its removal" do
  sessions = []
  removed = []
  context = TLS.client_context(session_cache_mode: SSL::SSLContext::SESSION_CACHE_CLIENT,
                               session_new_cb: proc { |_, session| sessions << session },
                               session_remove_cb: proc { |_, session| removed << session.id })
  TLS.serve do |port|
    first = TLS.dial(port, context).connect
    round_trip(first)
    second = TLS.dial(port).tap { it.session = SSL::Session.new(sessions.last.to_pem) }.connect
    assert_equal [false, true], [first.session_reused?, second.session_reused?]
    context.flush_sessions(Time.now + 86_400)
    assert_equal sessions.map(&:id).sort, removed.sort
  end
end

test "a callback may collect, throw or time out, and the next connection works" do
  TLS.serve do |port|
    connect = ->(&callback) { TLS.dial(port, TLS.client_context(verify_callback: callback)).connect }
    kept = nil
    assert_equal "ping", round_trip(connect.call { |passed, context| (kept = context) && GC.compact && passed })
    assert_raises(RuntimeError, /out of scope/) { kept.error }
    assert_raises(SSL::SSLError, /certificate rejected/) { connect.call { false } }
    if defined?(Prong) # CRuby swallows both.
      assert_equal :out, catch(:leave) { connect.call { throw :leave, :out } }
      assert_raises(Timeout::Error) { Timeout.timeout(0.05) { connect.call { sleep } } }
    end
    assert_equal "ping", round_trip(TLS.dial(port).connect)
  end
end

test "threads share a context that none has set up, and dropped sockets are closed" do
  context = TLS.client_context
  ended = Queue.new
  TLS.serve(TLS.server_context, proc { |socket| socket.write(socket.read(4)) && ended.push(socket.io.wait_readable) }) do |port|
    assert_equal ["ping"] * 8, Array.new(8) { Thread.new { round_trip(TLS.dial(port, context).connect) } }.map(&:value)
    Timeout.timeout(30) { GC.start || Thread.pass while ended.empty? }
  end
end

test "a child can take over its parent's connection" do
  TLS.serve do |port|
    socket = TLS.dial(port).connect
    assert Process.wait2(fork { exit!(round_trip(socket) == "ping") })[1].success?
  end
end

if defined?(Prong)
  test "a child that closes or frees its parent's connection leaves the session alone" do
    TLS.serve do |port|
      sockets = Array.new(3) { TLS.dial(port).connect }
      child = fork do
        sockets[1].close
        sockets.clear
        GC.start
        exit!(round_trip(TLS.dial(port).connect) == "ping")
      end
      assert Process.wait2(child)[1].success?
      assert_equal ["ping"] * 3, sockets.map { round_trip(it) }
    end
  end

  test "a callback cannot enter its own connection" do
    TLS.serve do |port|
      socket = TLS.dial(port, TLS.client_context(keylog_cb: proc { |own, _| own.syswrite("x") }))
      assert_raises(SSL::SSLError, /in use by one of its callbacks/) { socket.connect }
    end
  end
end
