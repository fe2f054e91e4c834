# Certificates and a loopback server for the tests of TLS.
require_relative "../support/check"
require "openssl"
require "timeout"

module TLS
  module_function

  def key = OpenSSL::PKey::EC.generate("prime256v1")

  # Returns [certificate, key]. Without an issuer it is an authority's own.
  def issue(name, issuer: nil, names: "DNS:localhost,IP:127.0.0.1", valid: (Time.now - 60)..(Time.now + 3600))
    own_key = key
    certificate = OpenSSL::X509::Certificate.new
    issuer_certificate, issuer_key = issuer || [certificate, own_key]
    certificate.version = 2
    certificate.serial = OpenSSL::BN.rand(64)
    certificate.subject = OpenSSL::X509::Name.parse("/CN=#{name}")
    certificate.issuer = issuer_certificate.subject
    certificate.public_key = own_key
    certificate.not_before = valid.begin
    certificate.not_after = valid.end
    extension = issuer ? ["subjectAltName", names] : ["basicConstraints", "CA:TRUE", true]
    certificate.add_extension(OpenSSL::X509::ExtensionFactory.new(issuer_certificate, certificate).create_extension(*extension))
    [certificate.sign(issuer_key, "SHA256"), own_key]
  end

  def context(**settings) = OpenSSL::SSL::SSLContext.new.tap { |made| settings.each { |name, value| made.send(:"#{name}=", value) } }
  def server_context(identity = SERVER, **) = context(cert: identity[0], key: identity[1], **)
  def client_context(**settings) = OpenSSL::SSL::SSLContext.new.tap { it.set_params(cert_store: STORE, **settings) }

  def echo(socket) = loop { socket.write(socket.readpartial(65_536)) }

  # Yields the port of a server that gives each connection to `handler`.
  def serve(context = server_context, handler = method(:echo))
    listener = TCPServer.new("127.0.0.1", 0)
    server = OpenSSL::SSL::SSLServer.new(listener, context)
    server.start_immediately = false
    threads = []
    acceptor = Thread.new { loop { threads << Thread.new(server.accept) { |socket| attend(socket, handler) } } }
    yield listener.addr[1]
  ensure
    acceptor&.kill&.join
    threads&.each(&:kill)&.each(&:join)
    listener&.close
  end

  def attend(socket, handler)
    handler.call(socket.accept)
  rescue OpenSSL::SSL::SSLError, IOError, SystemCallError
    nil # The tests look at the client's side.
  ensure
    socket.close
  end

  def dial(port, context = client_context, name: "localhost")
    OpenSSL::SSL::SSLSocket.new(TCPSocket.new("127.0.0.1", port), context, sync_close: true).tap { it.hostname = name }
  end

  AUTHORITY = issue("Authority")
  SERVER = issue("Server", issuer: AUTHORITY)
  STORE = OpenSSL::X509::Store.new.add_cert(AUTHORITY[0])
  # Each with the reason for refusing it.
  WRONG = {
    /unable to get local issuer/ => issue("Server", issuer: issue("Stranger")),
    /certificate signature failure/ => issue("Server", issuer: issue("Authority")),
    /self.signed certificate/ => issue("localhost"),
    /has expired/ => issue("Server", issuer: AUTHORITY, valid: (Time.now - 120)..(Time.now - 60)),
    /not yet valid/ => issue("Server", issuer: AUTHORITY, valid: (Time.now + 3600)..(Time.now + 7200)),
    /hostname/ => issue("localhost", issuer: AUTHORITY, names: "DNS:other.test,IP:127.0.0.2")
  }.freeze
end
