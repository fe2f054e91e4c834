# frozen_string_literal: true

# The application behind most end-to-end tests. With a Lint header, the same routes run behind Rack::Lint.
require "rack/lint"

TEXT = { "content-type" => "text/plain" }.freeze
EVENTS = []

def text(body, status = 200, headers = {}) = [status, TEXT.merge(headers), body.is_a?(String) ? [body] : body]

def await_gate(name)
  sleep 0.002 until File.exist?("gate-#{name}")
end

def recurse = recurse + 1

# A body that is neither an Array nor all at hand.
class Producer
  def initialize(name, &producer)
    @name = name
    @producer = producer
  end

  def each(&consumer) = @producer.call(consumer)

  def close = EVENTS << "closed #{@name}"
end

class FileBody < Producer
  def to_path = @name
end

class ListBody < Producer
  def initialize(name, list, &producer)
    super(name, &producer)
    @list = list
  end

  def to_ary = @list
end

routes = {
  "/" => ->(_env) { text("hello") },
  "/pid" => ->(_env) { text(Process.pid.to_s) },
  "/events" => ->(_env) { text(EVENTS.slice!(0..).join(",")) },
  "/variables" => ->(_env) { text(ENV.map { |name, value| "#{name}=#{value}\n" }.join + File.read("/proc/self/environ")) },
  "/echo" => ->(env) { text(env["rack.input"].read) },
  "/input" => ->(env) { text("#{env["CONTENT_LENGTH"]} #{env["rack.input"].gets.inspect} #{env["rack.input"].read(3).inspect}") },
  "/wait" => ->(env) { await_gate(env["QUERY_STRING"]) || text("waited in #{Process.pid}") },
  "/spin" => lambda { |env|
    100_000.times { _1 } until File.exist?("gate-#{env["QUERY_STRING"]}")
    text("spun")
  },
  "/large" => ->(env) { text(["x" * Integer(env["QUERY_STRING"]), "end"]) },
  "/status" => ->(env) { [Integer(env["QUERY_STRING"]), {}, ["body"]] },
  "/cookies" => ->(_env) { text("", 200, "set-cookie" => ["a=1", "b=2"]) },
  "/rack2" => ->(_env) { ["201", [["Set-Cookie", "a=1\nb=2"], ["X-Number", 7], ["Set-Cookie", "c=3"]], ["old"]] },
  "/injection" => ->(_env) { text("", 200, "a" => "1\revil: 1", "b" => "2\0", "c\r\nevil" => "3", "rack.private" => "4", "ok" => "5") },
  "/length" => ->(env) { text("12345", 200, "content-length" => env["QUERY_STRING"]) },
  "/parts" => ->(_env) { text(Producer.new("parts") { |out| ["a", "", "b"].each(&out) }) },
  "/proxy" => ->(_env) { text(Rack::BodyProxy.new(%w[a b]) { EVENTS << "closed proxy" }) },
  "/holes" => ->(env) { text(env["QUERY_STRING"] == "each" ? ["a", nil, "b"].each : ["a", nil, "b"]) },
  "/export" => lambda { |env|
    list = { "nil" => nil, "enumerator" => [].each, "sized" => %w[ab] }.fetch(env["QUERY_STRING"])
    body = ListBody.new("export", list) { |out| [out["a"], await_gate(env["QUERY_STRING"]), out["b"]] }
    text(body, 200, list.is_a?(Array) ? { "content-length" => "2" } : {})
  },
  "/at_once" => ->(_env) { text(Enumerator.new { raise "at once" }) },
  "/renamed" => lambda { |env|
    File.write("renamed", "mine")
    file = File.open("renamed").tap { _1.seek(env["QUERY_STRING"].to_i) }
    File.unlink("renamed")
    File.write("renamed", "your")
    text(file)
  },
  "/printed" => ->(_env) { text(->(stream) { [stream.puts("é"), stream.print(1, 2), stream.printf("%02d", 3), stream.close] }) },
  "/frozen" => ->(env) { text(env.select { |_, value| value.is_a?(String) && value.frozen? }.keys.sort.join(" ")) },
  "/offers" => ->(env) { text(env.keys.grep(/\Arack\./).sort.join(" ")) },
  "/after" => lambda { |env|
    env["rack.response_finished"] << ->(*) { EVENTS << "finished" }
    env["rack.after_reply"] << -> { raise "after" }
    env["rack.after_reply"] += [-> { EVENTS << "first" }, -> { [await_gate(env["QUERY_STRING"]), EVENTS << "second"] }]
    text(Rack::BodyProxy.new(["replied"]) { EVENTS << "closed" })
  },
  "/hang_up" => ->(env) { [env["rack.hijack"].call.tap { _1.write("bye") }.close, await_gate("hang_up")] && text([]) },
  "/gated" => ->(env) { text(Producer.new("gated") { |out| [out["first"], await_gate(env["QUERY_STRING"]), out["second"]] }) },
  "/endless" => ->(_env) { text(Producer.new("endless") { |out| loop { out["x" * 65_536] } }) },
  "/midway" => ->(_env) { text(Producer.new("midway") { |out| [out["a"], raise("midway")] }) },
  "/file" => ->(env) { text(FileBody.new(env["QUERY_STRING"]) { |out| out["not sent by sendfile"] }) },
  "/stream" => ->(_env) { text(->(stream) { [stream << "got ", stream.write(stream.read), stream.close] }) },
  "/later" => lambda { |env|
    text(->(stream) { Thread.new { [await_gate(env["QUERY_STRING"]), stream.write("later"), stream.close] } })
  },
  "/finished" => lambda { |env|
    %w[first second].each do |name|
      env["rack.response_finished"] << ->(_env, status, _headers, error) { EVENTS << "#{name} #{status.inspect} #{error.class}" }
    end
    env["QUERY_STRING"].empty? ? text("done") : raise("failed")
  },
  "/hints" => ->(env) { env["rack.early_hints"].call("link" => ["</a>", "</b>"]).then { text("hinted") } },
  "/hijack" => lambda { |env|
    socket = env["rack.hijack"].call
    Thread.new { [socket.write("raw #{socket.gets}"), socket.close] }
    text([])
  },
  "/peer" => ->(_env) { text([], 200, "rack.hijack" => ->(io) { [io.write([*io.peeraddr, io.remote_address.ip_port].join(" ")), io.close] }) },
  "/partial" => ->(_env) { text([], 200, "rack.hijack" => ->(io) { [io.write("partial"), io.close] }) },
  "/upgrade" => lambda { |env|
    [101, { "rack.protocol" => env["rack.protocol"].last }, ->(io) { [io.write(io.read(4).upcase), io.close] }]
  },
  "/stale" => lambda { |env|
    earlier = Thread.main[:hijack]
    Thread.main[:hijack] = env["rack.hijack"]
    text(earlier ? earlier.call.inspect : "kept")
  },
  "/fork" => lambda { |_env|
    child = fork { sleep }
    Process.kill(:TERM, child)
    text(Process.wait2(child).last.termsig.to_s)
  },
  "/orphan" => ->(_env) { text(fork { sleep }.to_s) },
  "/raise" => ->(_env) { raise "secret detail" },
  "/overflow" => ->(_env) { recurse },
  "/exit" => ->(_env) { exit },
  "/throw" => ->(_env) { throw :nothing },
  "/kill" => ->(_env) { Thread.current.kill },
  "/nil" => ->(_env) {},
  "/bad_status" => ->(_env) { [7, {}, []] },
  "/bad_headers" => ->(_env) { [200, nil, []] },
  "/bad_body" => ->(_env) { [200, {}, "text"] },
  "/bad_part" => ->(_env) { [200, {}, ["a", 7]] },
  "/interrupt_idle" => lambda { |_env|
    others = Thread.list.select { _1.name == "prong request" } - [Thread.current]
    text(others.each { _1.raise("meant for an earlier request") }.size.to_s)
  },
  "/secret" => lambda { |env|
    Thread.main[:secret] = env["QUERY_STRING"].reverse
    Thread.new { sleep }.name = "<b>\"odd\"\xFF".b
    text("kept")
  }
}
show_environment = ->(env) { text(env.filter_map { |name, value| "#{name}=#{value}\n".b if value.is_a?(String) }.join) }
plain = ->(env) { routes.fetch(env["PATH_INFO"], show_environment).call(env) }
linted = Rack::Lint.new(plain)

run ->(env) { (env["HTTP_LINT"] ? linted : plain).call(env) }
