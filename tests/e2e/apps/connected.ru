# Clients that are opened while the application loads, or on first use, with no hook. BACKEND_* say where they go.
require "net/http"
require "openssl"

PORT = Integer(ENV.fetch("BACKEND_PORT"))
LOCK = Mutex.new

def ask(socket, path)
  socket.write("GET #{path} HTTP/1.1\r\n\r\n")
  socket.read(socket.gets("\r\n\r\n")[/length: (\d+)/, 1].to_i)
rescue Errno::EPIPE
  "EPIPE, then #{socket.read.inspect}"
end

def secure_client
  Net::HTTP.start("127.0.0.1", ENV.fetch("BACKEND_TLS_PORT"), nil, use_ssl: true, verify_mode: OpenSSL::SSL::VERIFY_NONE, keep_alive_timeout: 600)
end

SOCKETS = { "tcp" => TCPSocket.new("127.0.0.1", PORT), "unix" => UNIXSocket.new(ENV.fetch("BACKEND_PATH")),
            "shared" => Prong.share(TCPSocket.new("127.0.0.1", PORT)), "read_ahead" => TCPSocket.new("127.0.0.1", PORT) }.freeze
SOCKETS["read_ahead"].write("GET /secret HTTP/1.1\r\n\r\n")
SOCKETS["read_ahead"].gets
HTTP = { "boot" => Net::HTTP.start("127.0.0.1", PORT, nil, keep_alive_timeout: 600), "tls" => secure_client }
HTTP.each_value { it.get("/") }

# Like a library that says goodbye in the child, which must not reach the parent's peer.
Process.singleton_class.prepend(Module.new { def _fork = super.tap { |pid| SOCKETS["unix"].shutdown if pid.zero? } })
at_exit { puts "the owner got #{ask(SOCKETS["unix"], "/own")}" if Process.pid == OWNER }
OWNER = Process.pid

run(lambda do |env|
  _, kind, name = env["PATH_INFO"].split("/")
  answer = LOCK.synchronize do
    next ask(SOCKETS.fetch(name), env["PATH_INFO"]) if kind == "socket"

    client = HTTP[name] ||= Net::HTTP.start("127.0.0.1", PORT, nil, keep_alive_timeout: 600)
    # Net::HTTP never repeats a POST, so this works only if it finds the connection closed beforehand.
    "#{client.post(env["PATH_INFO"], "", "content-type" => "text/plain").body} in #{Process.pid}"
  end
  [200, {}, [answer]]
end)
