# frozen_string_literal: true

# Prints the CPU nanoseconds of what a service does beside its database: decimals, dates, tokens, HTTPS and Redis.
# Its servers are other processes, on loopback, so their time is not counted.
# usage: services.rb [REGEXP]
%w[bcrypt bigdecimal bigdecimal/util date json jwt net/http openssl redis-client time tmpdir].each { require it }

SAMPLE_SECONDS = 0.02
SAMPLES = 4
OPERATIONS = <<~'RUBY'.lines(chomp: true)
  BigDecimal("12345.67")
  "12345.67".to_d
  BigDecimal(1200)
  BigDecimal(19.99, 10)
  PRICE.to_s
  PRICE.to_s("F")
  PRICE + RATE
  PRICE - RATE
  PRICE * RATE
  PRICE * 3
  PRICE / RATE
  PRICE.round(1)
  PRICE.round(1, :half_even)
  PRICE <=> RATE
  PRICE > 0
  PRICE == RATE
  PRICE.hash
  PRICE.to_i
  PRICE.to_f
  WIDE + PRICE
  WIDE * WIDE
  WIDE.round(2).to_s("F")
  Date.new(2024, 5, 17)
  Date.new(2024, 5, 30).year
  Date.strptime("2024-05-17", "%Y-%m-%d")
  Date.parse("2024-05-17")
  Date.iso8601("2024-05-17")
  Date._parse("2024-05-17 09:30:15.123456+02")
  DateTime.parse("2024-05-17 09:30:15")
  DAY.to_s
  DAY.strftime("'%Y-%m-%d'")
  DAY + 30
  Time.parse("2024-05-17 09:30:15.123456 +0200")
  Time.iso8601("2024-05-17T09:30:15Z")
  Time.strptime("2024-05-17 09:30:15", "%Y-%m-%d %H:%M:%S")
  Time.new("2024-05-17 09:30:15.123456", in: "UTC")
  Time.utc(2024, 5, 17, 9, 30, 15, 123_456)
  Time.local(2024, 5, 17, 9, 30, 15)
  MOMENT.strftime("'%Y-%m-%d %H:%M:%S.%6N%z'")
  MOMENT.iso8601(3)
  MOMENT.to_date
  JWT.encode(CLAIMS, SECRET, "HS256")
  JWT.decode(TOKENS["HS256"], SECRET, true, algorithm: "HS256")
  JWT.encode(CLAIMS, RSA, "RS256")
  JWT.decode(TOKENS["RS256"], RSA, true, algorithm: "RS256")
  JWT.encode(CLAIMS, CURVE, "ES256")
  JWT.decode(TOKENS["ES256"], CURVE, true, algorithm: "ES256")
  RSA.public_key
  JWT::JWK.new(JWK).verify_key
  BCrypt::Password.create("secret", cost: 4)
  KEPT_ALIVE.get("/")
  https { it.get("/") }
  REDIS.call("GET", "key")
  SECURE_REDIS.call("GET", "key")
  SECURE_REDIS.pipelined { |pipeline| 100.times { pipeline.call("GET", "key") } }
RUBY

PRICE = BigDecimal("12345.67")
RATE = BigDecimal("0.0825")
WIDE = BigDecimal("1234567890123456789012.3456789012")
DAY = Date.new(2024, 5, 17)
MOMENT = Time.at(1_715_938_215, 123_456, :usec)
CLAIMS = { sub: "4417", scope: "orders", exp: Time.now.to_i + 3600 }.freeze
SECRET = "s" * 32
RSA = OpenSSL::PKey::RSA.new(2048)
CURVE = OpenSSL::PKey::EC.generate("prime256v1")
JWK = JWT::JWK.new(RSA).export
TOKENS = { "HS256" => SECRET, "RS256" => RSA, "ES256" => CURVE }.to_h { |name, key| [name, JWT.encode(CLAIMS, key, name)] }
CERTIFICATE = OpenSSL::X509::Certificate.new.tap do |made|
  made.subject = made.issuer = OpenSSL::X509::Name.parse("/CN=127.0.0.1")
  made.not_before = Time.now - 60
  made.not_after = Time.now + 3600
  made.public_key = CURVE
  made.sign(CURVE, "SHA256")
end
STORE = OpenSSL::X509::Store.new.add_cert(CERTIFICATE)

def cpu_time = Process.clock_gettime(Process::CLOCK_PROCESS_CPUTIME_ID)

def nanoseconds(operation)
  runner = eval("->(runs) { while (runs -= 1) >= 0 do kept = (#{operation}) end; kept }")
  sample = ->(runs) { cpu_time.then { |started| runner.call(runs).then { cpu_time - started } } }
  runs = 1
  runs *= 3 while sample.call(runs) < SAMPLE_SECONDS
  Array.new(SAMPLES) { sample.call(runs) }.min * 1e9 / runs
end

def serve_https(listener)
  server = OpenSSL::SSL::SSLServer.new(listener, OpenSSL::SSL::SSLContext.new.add_certificate(CERTIFICATE, CURVE))
  loop do
    Thread.new(server.accept) do |socket|
      socket.setsockopt(:TCP, :NODELAY, true)
      socket.write("HTTP/1.1 200 OK\r\nContent-Length: 1000\r\n\r\n#{"x" * 1000}") while socket.gets("\r\n\r\n")
      socket.close
    end
  end
end

def start_redis(folder, port, tls_port)
  File.write("#{folder}/identity", CERTIFICATE.to_pem + CURVE.to_pem)
  spawn(*%W[redis-server --bind 127.0.0.1 --port #{port} --tls-port #{tls_port} --tls-auth-clients no --dir #{folder}
            --tls-cert-file #{folder}/identity --tls-key-file #{folder}/identity], out: File::NULL)
end

def https(&) = Net::HTTP.start("127.0.0.1", WEB_PORT, nil, use_ssl: true, cert_store: STORE, &)

folder = Dir.mktmpdir
listeners = Array.new(3) { TCPServer.new("127.0.0.1", 0) }
WEB_PORT, port, tls_port = listeners.map { it.addr[1] }
listeners.drop(1).each(&:close)
servers = [fork { serve_https(listeners[0]) }, start_redis(folder, port, tls_port)]
begin
  KEPT_ALIVE = https.tap { it.keep_alive_timeout = 600 }
  REDIS = RedisClient.new(host: "127.0.0.1", port:, reconnect_attempts: [0.1] * 50).tap { it.call("SET", "key", "x" * 100) }
  SECURE_REDIS = RedisClient.new(host: "127.0.0.1", port: tls_port, ssl: true, ssl_params: { cert_store: STORE })
  puts JSON.generate(times: OPERATIONS.grep(Regexp.new(ARGV.fetch(0, ""))).to_h { [it, nanoseconds(it)] })
ensure
  servers.each { Process.kill(:KILL, it) && Process.wait(it) }
  FileUtils.remove_entry(folder)
end
