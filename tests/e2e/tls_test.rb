# frozen_string_literal: true

require_relative "support/tls"

# What is particular to TLS. streaming_test.rb runs over it too.
class TlsTest < ServerTest
  VERSIONS = { "TLSv1.2" => OpenSSL::SSL::TLS1_2_VERSION, "TLSv1.3" => OpenSSL::SSL::TLS1_3_VERSION }.freeze
  GET = "GET / HTTP/1.1\r\nHost: h\r\n\r\n"

  def server = TlsServer.shared("routes.ru")

  def start_tls(...) = TlsServer.new.tap { (@servers ||= []) << _1 }.start(...)

  def secure(to = server, *port, **options) = to.connect(*port, **options).tap { (@clients ||= []) << _1 }

  def test_speaks_both_versions_and_tells_the_application
    VERSIONS.each do |name, version|
      client = secure(max_version: version, alpn_protocols: %w[h2 http/1.1])
      assert_equal [name, "http/1.1"], [client.socket.ssl_version, client.socket.alpn_protocol]
      variables = client.request("/env", headers: { "Lint" => 1, "Connection" => "close" }).body.lines(chomp: true)
      assert_empty ["rack.url_scheme=https", "HTTPS=on", "SERVER_PORT=443"] - variables
      assert_empty client.rest
    end
    assert_match(/^rack.url_scheme=http$/, Client.new(server.port).request("/env").body)
  end

  def test_refuses_old_versions_weak_ciphers_and_plain_text
    assert_raises(OpenSSL::SSL::SSLError) { secure(security_level: 0, min_version: :TLS1, max_version: :TLS1_1) }
    server.await_log(/TLS with 127.0.0.1 failed: unsupported protocol/)
    assert_raises(OpenSSL::SSL::SSLError) { secure(max_version: :TLS1_2, ciphers: "ECDHE-ECDSA-AES128-SHA") }
    response = Client.new(server.tls_port).request("/")
    assert_equal [400, "Bad Request: this port speaks https:// only", true], [response.status, response.body, response.complete]
  end

  def test_a_broken_record_costs_only_its_connection
    broken = secure
    broken.socket.to_io.write("\x17\x03\x03\x00\x20#{"x" * 32}")
    assert_raises(OpenSSL::SSL::SSLError) { broken.rest }
    assert_equal "hello", server.request("/").body
  end

  def test_a_stalled_handshake_times_out
    assert_empty Client.new(start_tls("routes.ru", set: { "timeout.head" => "100ms" }).tls_port).write("\x16\x03\x01").rest
  end

  def test_a_request_that_times_out_is_answered_and_logged
    own = start_tls("routes.ru", set: { "timeout.request" => "100ms", access_log: "-" })
    late = secure(own)
    assert_equal [503, ""], [late.request("/wait?never").status, late.rest]
    assert own.await_log(%r{ path="/wait" status=503$})
  end

  def test_requests_survive_any_division_into_records_and_packets
    assert_equal ["hello"] * 3000, secure.write(GET * 3000).then { |client| Array.new(3000) { client.response.body } }
    relay = TCPServer.new("127.0.0.1", 0)
    pump = Thread.new do
      near = relay.accept
      far = TCPSocket.new("127.0.0.1", server.tls_port)
      far.setsockopt(:TCP, :NODELAY, true)
      Thread.new { IO.copy_stream(far, near) }.report_on_exception = false
      near.each_char { |byte| [far.write(byte), sleep(0.0001)] }
    end
    pump.report_on_exception = false
    client = secure(server, relay.addr[1])
    GET.scan(/.{1,9}/m) { client.write(_1) }
    assert_equal "hello", client.response.body
  ensure
    relay&.close
  end

  def test_another_worker_resumes_a_session
    own = start_tls("routes.ru")
    sessions = VERSIONS.values.to_h { |version| [version, secure(own, max_version: version).tap { _1.request("/") }.socket.session] }
    first = own.request("/pid").body
    Process.kill(:KILL, Integer(first))
    eventually { !running?(first) }
    sessions.each do |version, session|
      client = secure(own, max_version: version, session:)
      refute_equal first, client.request("/pid").body
      assert_predicate client.socket, :session_reused?
    end
  end

  def test_a_reload_renews_the_certificate_on_both_ports_unless_it_is_broken
    own = start_tls("routes.ru")
    admin = ["--admin", "ssl://127.0.0.1:#{own.admin_port}"]
    names = -> { [own.tls_port, own.admin_port].map { secure(own, _1).socket.peer_cert.subject.to_s } }
    own.write("certificate.pem", "half written")
    output, status = own.command("reload", *admin)
    assert_match(/tls.certificate: cannot read/, output)
    assert_equal [1, ["/CN=localhost"] * 2], [status, names.call]
    Identity.new("renewed").install(own)
    assert_equal 0, own.command("reload", *admin).last
    eventually { names.call == ["/CN=renewed"] * 2 }
    @clients.each(&:close)
    assert_equal 0, own.command("stop", *admin).last
  end

  # 127.1 is loopback to the resolver, and another machine by its spelling.
  def test_a_client_checks_the_certificate_of_another_machine
    remote = ["stats", "--admin", "ssl://127.1:#{server.admin_port}"]
    other = server.write("other.pem", Identity.new.certificate.to_pem)
    assert_match(/cannot trust 127.1: /, server.command(*remote).first)
    assert_match(/cannot trust 127.1: /, server.command(*remote, "--set", "tls.certificate=#{other}").first)
    assert_equal 0, server.command(*remote, "--set", "tls.certificate=certificate.pem").last
  end

  def test_a_dump_streams_from_the_admin_port
    response = server.admin("/objectspace/dump", headers: server.authorized)
    assert_equal [200, true], [response.status, response.complete]
  end

  def test_start_up_names_what_is_wrong_with_the_files
    own = new_server
    identity = Identity.new
    good = identity.install(own)
    {
      { "tls.key" => "" } => /needs both tls.certificate and tls.key/,
      { "tls.key" => "absent.pem" } => /tls.key: .* absent.pem: No such file/,
      { "tls.certificate" => "key.pem" } => /tls.certificate: cannot read a PEM certificate from key.pem/,
      { "tls.key" => own.write("locked", identity.key.to_pem(OpenSSL::Cipher.new("aes-128-cbc"), "secret")) } => /has a passphrase/,
      { "tls.key" => own.write("foreign", Identity.new.key.to_pem) } => /foreign is not the key of/,
      { "tls.key" => own.write("rsa", OpenSSL::PKey::RSA.new(1024).to_pem) } => /rsa is not the key of/
    }.each do |change, message|
      settings = good.merge(change).map { |key, value| "--set=#{key}=#{value}" }
      output, status = own.command("serve", "#{Server::APPS}/routes.ru", "-b", "ssl://127.0.0.1:0", "--admin", "off", *settings)
      assert_match message, output
      assert_equal 1, status
    end
  end

  def test_a_key_that_a_reload_could_not_read_fails_the_start
    skip "only root can change its user" unless Process.euid.zero?
    own = new_server
    own.launch("routes.ru", "-b", "ssl://127.0.0.1:0", set: { user: "nobody", **Identity.new.install(own) })
    assert_equal 1, own.exit_status
    assert_match(/tls.key: .* Permission denied/, own.log)
  end

  def test_listens_on_ipv6
    skip "this machine has no IPv6 loopback" if Socket.ip_address_list.none?(&:ipv6_loopback?)
    own = start_tls("routes.ru", "-b", "ssl://[::1]:0")
    output, = Open3.capture2("curl", "-sk", "--noproxy", "*", "#{own.log[%r{https://\[::1\]:\d+}]}/env")
    assert_empty ["REMOTE_ADDR=::1", "SERVER_NAME=[::1]"] - output.lines(chomp: true)
  end
end
