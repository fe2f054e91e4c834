require_relative "../support/check"
require_relative "../support/scratch"
require "socket"

test "a TCP conversation" do
  TCPServer.open("127.0.0.1", 0) do |server|
    assert_equal :wait_readable, server.accept_nonblock(exception: false)
    echo = Thread.new { server.accept.then { |peer| peer.write(peer.read.upcase) && peer.close } }
    TCPSocket.open("127.0.0.1", server.addr[1]) do |client|
      client.setsockopt(:TCP, :NODELAY, true)
      assert client.getsockopt(Socket::IPPROTO_TCP, Socket::TCP_NODELAY).bool
      assert_equal ["AF_INET", server.addr[1], "127.0.0.1", "127.0.0.1"], client.peeraddr
      client.write("ping")
      client.close_write
      assert_equal "PING", client.read
      assert_nil client.recv(1)
    end
    echo.join
  end
end

test "a refused connection names the address" do
  silent = Addrinfo.tcp("127.0.0.1", 0).bind
  port = silent.local_address.ip_port
  assert_raises(Errno::ECONNREFUSED, /127\.0\.0\.1.*#{port}/) { TCPSocket.new("127.0.0.1", port) }
  assert_raises(Errno::EADDRINUSE) { Socket.new(:INET, :STREAM).bind(silent.local_address) }
  silent.close
end

test "datagrams keep their bounds and their sender" do
  UDPSocket.open do |receiver|
    receiver.bind("127.0.0.1", 0)
    UDPSocket.open do |sender|
      ["one", "", "three"].each { |text| sender.send(text, 0, "127.0.0.1", receiver.addr[1]) }
      assert_equal ["one", ""], [receiver.recv(10), receiver.recv(10)]
      assert_equal ["thr", ["AF_INET", sender.addr[1], "127.0.0.1", "127.0.0.1"]], receiver.recvfrom(3)
    end
  end
end

test "a Unix socket carries a descriptor" do
  in_scratch_folder do
    File.write("note", "passed")
    UNIXServer.open("door") do |server|
      UNIXSocket.open("door") { |client| File.open("note") { |file| client.send_io(file) } }
      peer = server.accept
      received = peer.recv_io
      assert_equal %w[passed door], [received.read, server.path]
      [peer, received].each(&:close)
    end
  end
end

test "addresses" do
  assert_equal "#<Addrinfo: [::1]:80 TCP>", Addrinfo.tcp("::1", 80).inspect
  assert_equal [80, "127.0.0.1"], Socket.unpack_sockaddr_in(Socket.sockaddr_in(80, "127.0.0.1"))
  assert Addrinfo.ip("::ffff:127.0.0.1").ipv6_to_ipv4.ipv4_loopback?
  assert_raises(Socket::ResolutionError) { Addrinfo.getaddrinfo("name", 80, nil, nil, nil, Socket::AI_NUMERICHOST) }
  assert_raises(SocketError, "unknown socket domain: NOPE") { Socket.new(:NOPE, :STREAM) }
  assert_raises(ArgumentError, /too long/) { Socket.sockaddr_un("x" * 200) }
end

# CRuby gives back a socket that is not connected.
return unless defined?(Prong)

test "connecting to a full backlog waits for room" do
  in_scratch_folder do
    Addrinfo.unix("door").listen(1) do |server|
      clients = Thread.new { Array.new(5) { UNIXSocket.new("door") } }
      Thread.pass until clients.stop?
      5.times { server.accept[0].close }
      assert_equal ["door"] * 5, (clients.value.map { |client| client.peeraddr[1].tap { client.close } })
    end
  end
end
