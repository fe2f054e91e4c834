# frozen_string_literal: true

require "openssl"
require_relative "server"

# A key and its self-signed certificate, made afresh so that none is ever committed.
class Identity
  attr_reader :key, :certificate

  def initialize(name = "localhost", expiry: Time.now + 3600)
    @key = OpenSSL::PKey::EC.generate("prime256v1")
    @certificate = OpenSSL::X509::Certificate.new
    @certificate.version = 2
    @certificate.subject = @certificate.issuer = OpenSSL::X509::Name.new([["CN", name]])
    @certificate.public_key = @key
    @certificate.not_before = expiry - 7200
    @certificate.not_after = expiry
    @certificate.sign(@key, "SHA256")
  end

  # Writes both files into the server's folder, and returns the settings that name them.
  def install(server)
    { "tls.certificate" => server.write("certificate.pem", @certificate.to_pem), "tls.key" => server.write("key.pem", @key.to_pem) }
  end
end

# A Client over TLS. An end without close_notify raises.
class TlsClient < Client
  def initialize(port, session: nil, **parameters)
    super(port)
    context = OpenSSL::SSL::SSLContext.new
    parameters.each { |name, value| context.public_send("#{name}=", value) }
    @socket = OpenSSL::SSL::SSLSocket.new(@socket, context)
    @socket.sync_close = true
    @socket.session = session if session
    @socket.connect
  end

  private

  def fill
    until (bytes = @socket.read_nonblock(1 << 20, exception: false)) != :wait_readable
      @socket.to_io.wait_readable(PATIENCE) or raise "the server sent nothing for #{PATIENCE} s"
    end
    @buffer << bytes if bytes
  end
end

# A Server with TLS on a second application port, and on its admin port.
class TlsServer < Server
  def start(rackup, *flags, set: {}, **options)
    super(rackup, "-b", "ssl://127.0.0.1:0", "--admin", "ssl://127.0.0.1:0", *flags, set: Identity.new.install(self).merge(set), **options)
  end

  def tls_port = @tls_port ||= Integer(log[/listening on https:\S+:(\d+)$/, 1])

  def admin_port = @admin_port ||= Integer(await_log(/admin port on https:\S+:(\d+)/)[1])

  def connect(port = tls_port, **options) = TlsClient.new(port, **options)

  def request(target, port: tls_port, **options)
    client = connect(port)
    client.request(target, **options)
  ensure
    client&.close
  end
end
