require_relative "support"
require "tmpdir"
$LOAD_PATH.concat(Dir["#{ENV.fetch("PRONG_TEST_GEMS")}/gems/{redis-client,connection_pool}-*/lib"])
require "redis-client"

# Debian's redis-server, on loopback, with one port in the clear and one for TLS.
class Redis
  attr_reader :port, :tls_port

  def initialize(folder)
    @folder = folder
    listeners = Array.new(2) { TCPServer.new("127.0.0.1", 0) }
    @port, @tls_port = listeners.map { it.addr[1] }
    listeners.each(&:close)
  end

  def files(identity)
    %w[cert key].zip(identity).flat_map do |kind, content|
      path = "#{@folder}/#{identity[0].serial}.#{kind}"
      File.write(path, content.to_pem)
      ["tls-#{kind}-file", path]
    end
  end

  def start
    settings = [*files(TLS::SERVER), "bind", "127.0.0.1", "port", port, "tls-port", tls_port, "tls-auth-clients", "no",
                "dir", @folder, "save", "", "hz", 100]
    @pid = spawn("redis-server", *settings.each_slice(2).flat_map { |name, value| ["--#{name}", value.to_s] }, out: File::NULL)
    Timeout.timeout(30) do
      plain.call("PING")
    rescue RedisClient::CannotConnectError
      sleep 0.01
      retry
    end
  end

  def stop
    Process.kill(:KILL, @pid)
    Process.wait(@pid)
  end

  def plain(**) = RedisClient.new(host: "127.0.0.1", port:, timeout: 30, **)
  def secure_settings = { host: "127.0.0.1", port: tls_port, timeout: 30, ssl: true, ssl_params: { cert_store: TLS::STORE } }
  def secure(**) = RedisClient.new(**secure_settings, **)
  def clients(**) = [plain(**), secure(**)]
end

Dir.mktmpdir do |folder|
  redis = Redis.new(folder)
  redis.start

  test "values, pipelines, transactions and errors, in the clear and over TLS" do
    bytes = Random.new(1).bytes(1_000_000)
    redis.clients.each do |client|
      client.call("FLUSHALL")
      client.call("MSET", "text", "héllo", "bytes", bytes)
      assert ["héllo", bytes, nil] == client.call("MGET", "text", "bytes", "absent")
      assert_equal [*1..500], client.pipelined { |pipeline| 500.times { pipeline.call("INCR", "count") } }
      assert_equal [1, { "a" => "1" }], client.multi { [it.call("HSET", "hash", "a", 1), it.call("HGETALL", "hash")] }
      assert_raises(RedisClient::WrongTypeError) { client.call("LPOP", "text") }
    end
  end

  test "a blocked command lets other threads run, and a timeout ends it" do
    redis.clients.each do |client|
      waiting = Thread.new { client.blocking_call(30, "BLPOP", "queue", 0) }
      Thread.pass until waiting.status == "sleep"
      redis.secure.call("RPUSH", "queue", "job")
      assert_equal %w[queue job], waiting.value
      client.read_timeout = 0.02
      assert_raises(RedisClient::ReadTimeoutError) { client.call("BLPOP", "never", 0) }
      client.read_timeout = 30
      assert_raises(Timeout::Error) { Timeout.timeout(0.02) { client.blocking_call(false, "BLPOP", "never", 0) } }
      client.close
      assert_equal "PONG", client.call("PING")
    end
  end

  test "a pool serves threads, and a subscriber hears over TLS" do
    subscriber = redis.secure.pubsub
    subscriber.call("SUBSCRIBE", "news")
    assert_equal ["subscribe", "news", 1], subscriber.next_event(30)
    pool = RedisClient.config(**redis.secure_settings).new_pool(size: 3, timeout: 30)
    Array.new(6) { |number| Thread.new { pool.call("PUBLISH", "news", number) } }.each(&:join)
    assert_equal %w[0 1 2 3 4 5], Array.new(6) { subscriber.next_event(30).last }.sort
  end

  if defined?(Prong)
    test "a child gets a connection of its own, and leaves its parent's alone" do
      redis.clients.each do |client|
        id = client.call("CLIENT", "ID")
        assert Process.wait2(fork { exit!(client.call("CLIENT", "ID") != id) })[1].success?
        assert_equal id, client.call("CLIENT", "ID")
      end
    end
  end

  test "a wrong certificate is refused" do
    TLS::WRONG.each do |reason, identity|
      redis.plain.call("CONFIG", "SET", *redis.files(identity))
      assert_raises(RedisClient::CannotConnectError, reason) { redis.secure.call("PING") }
    end
  end

  test "clients reconnect when the server has been killed and started again" do
    redis.plain.call("CONFIG", "SET", *redis.files(TLS::SERVER))
    clients = redis.clients(reconnect_attempts: 1).each { it.call("PING") }
    redis.stop
    redis.start
    assert_equal %w[PONG PONG], clients.map { it.call("PING") }
  end
ensure
  redis&.stop
end
