# frozen_string_literal: true

# Requests and hooks that outstay their time. Each step leaves a mark in the log.
def mark(text) = warn("MARK #{text}")

def guarded(name)
  mark "#{name} began"
  yield
rescue => e
  mark "#{name} rescued #{e.class}"
  raise
ensure
  sleep 0.05
  mark "#{name} ensured"
end

def closing(name, body) = Rack::BodyProxy.new(body) { sleep(0.05) && mark("#{name} closed") }

routes = {
  "/" => ->(_env) { sleep(0.001) && ["whole"] },
  "/sleep" => ->(_env) { guarded("sleep") { sleep } },
  "/spin" => ->(_env) { guarded("spin") { loop { 1000.times { _1 } } } },
  "/read" => ->(_env) { guarded("read") { IO.pipe { |reader, _writer| reader.read } } },
  "/fiber" => ->(_env) { guarded("fiber") { Enumerator.new { sleep }.next } },
  "/feed" => ->(_env) { closing("feed", Enumerator.new { |out| guarded("feed") { (out << "x") && sleep } }) },
  "/stubborn" => lambda { |_env|
    guarded("stubborn") do
      sleep
    rescue StandardError
      retry
    end
  },
  "/recover" => lambda do |_env|
    sleep
  rescue Prong::RequestExpired
    closing("recover", ["late"])
  end,
  "/cleaning" => ->(_env) { Rack::BodyProxy.new([].each) { guarded("cleaning") { sleep } } },
  "/listing" => ->(_env) { Rack::BodyProxy.new([]) { guarded("listing") { sleep } } },
  "/hijack" => ->(env) { (Thread.main[:held] = env["rack.hijack"].call).write("held\n") && [] },
  "/open" => ->(_env) { ->(stream) { stream.write("open") } }
}

Prong.on_drain { sleep if File.exist?("hang") }
Prong.on_drain { mark "on_drain" }
Prong.on_shutdown { sleep if File.exist?("hang") }
Prong.on_shutdown { mark "on_shutdown" }
Prong.after_fork { at_exit { mark "at_exit" } }

run lambda { |env|
  env["rack.response_finished"] << ->(*, error) { mark "#{env["PATH_INFO"][1..]} finished with #{error.class}" if error }
  [200, {}, routes.fetch(env["PATH_INFO"]).call(env)]
}
