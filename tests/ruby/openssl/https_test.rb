require_relative "support"
require "net/http"
require "open-uri"
require "tempfile"

# Answers each request with its first line and its body.
WEB = proc do |socket|
  while (head = socket.gets("\r\n\r\n"))
    body = head.lines.first.chomp + socket.read(head[/^content-length: (\d+)/i, 1].to_i)
    sleep if body.include?("/stall")
    socket.write("HTTP/1.1 200 OK\r\nContent-Length: #{body.bytesize}\r\n\r\n#{body}")
  end
end

# The name is checked, and the address is always loopback's.
def https(port, name: "localhost", **, &) = Net::HTTP.start(name, port, nil, ipaddr: "127.0.0.1", use_ssl: true, **, &)

authority = Tempfile.new.tap { it.write(TLS::AUTHORITY[0].to_pem) }.tap(&:flush)

test "net/http keeps a connection alive, by name and by address" do
  TLS.serve(TLS.server_context, WEB) do |port|
    %w[localhost 127.0.0.1].each do |name|
      https(port, name:, ca_file: authority.path) do |http|
        assert_equal "GET /a HTTP/1.1", http.get("/a").body
        assert http.post("/b", "x" * 100_000, "content-type" => "text/plain").body == "POST /b HTTP/1.1#{"x" * 100_000}"
      end
    end
  end
end

test "open-uri reads over TLS" do
  TLS.serve(TLS.server_context, WEB) do |port|
    assert_equal "GET /c HTTP/1.1", URI("https://127.0.0.1:#{port}/c").read(ssl_ca_cert: authority.path, proxy: nil)
  end
end

test "net/http refuses a wrong certificate, by name and by address" do
  TLS::WRONG.each do |reason, identity|
    TLS.serve(TLS.server_context(identity), WEB) do |port|
      %w[localhost 127.0.0.1].each do |name|
        assert_raises(OpenSSL::SSL::SSLError, reason) { https(port, name:, cert_store: TLS::STORE) { it.get("/") } }
      end
    end
  end
end

test "by default it trusts the system's bundle as it was named at the require, and nothing else" do
  TLS.serve(TLS.server_context, WEB) do |port|
    source = <<~RUBY
      require "net/http"
      require "openssl"
      ENV.delete("SSL_CERT_FILE")
      get = proc { Net::HTTP.start("127.0.0.1", #{port}, nil, use_ssl: true) { it.get("/").code } rescue $!.class }
      puts Array.new(2) { Thread.new(&get) }.map(&:value).uniq
    RUBY
    assert_equal "200\n", run_ruby(source, env: { "SSL_CERT_FILE" => authority.path })[0]
    assert_equal "OpenSSL::SSL::SSLError\n", run_ruby(source, env: { "SSL_CERT_FILE" => nil })[0]
  end
end

test "its timeouts cover the handshake and the response" do
  silent = TCPServer.new("127.0.0.1", 0)
  assert_raises(Net::OpenTimeout) { https(silent.addr[1], cert_store: TLS::STORE, open_timeout: 0.05) }
  TLS.serve(TLS.server_context, WEB) do |port|
    assert_raises(Net::ReadTimeout) { https(port, cert_store: TLS::STORE, read_timeout: 0.05, max_retries: 0) { it.get("/stall") } }
  end
end
