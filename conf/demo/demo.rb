# frozen_string_literal: true

# A Rack application whose routes make the collector and the GVL visible. It needs no gems.
module Demo
  PAGE = File.read(File.join(__dir__, "index.html"), encoding: "UTF-8").freeze

  # Built before the fork, so every worker reads the same sealed pages.
  CATALOG = Array.new(50_000) { |number| "Entry #{number} of the shared catalog" }.freeze

  GC_KEYS = %i[minor_gc_count major_gc_count heap_live_slots old_objects total_allocated_objects].freeze
  MOST_RETAINED = 1_000_000

  ROUTES = {
    "/" => :page, "/hello" => :hello, "/status" => :status, "/garbage" => :garbage, "/retain" => :retain,
    "/release" => :release, "/cpu" => :cpu, "/io" => :io, "/ticks" => :ticks
  }.freeze

  Souvenir = Struct.new(:number, :label)

  @souvenirs = []

  class << self
    def call(env)
      route = ROUTES[env["PATH_INFO"]]
      route ? send(route) : [404, { "content-type" => "text/plain" }, ["Try #{ROUTES.keys.join(" ")}\n"]]
    end

    def suggestions
      url = Prong.urls.first or return "The demo loads."
      lines = ["curl #{url}/garbage", "wrk -t1 -c16 -d5s #{url}/hello", "curl #{url}/cpu & curl #{url}/io"]
      lines << "# the dashboard, in a browser: #{Prong.admin_url}/" if Prong.admin_url
      lines += %w[stats gc/stat threads].map { |path| "curl #{Prong.admin_url}/#{path}" } if Prong.admin_url
      if Prong.admin_token_file
        lines << %(curl -sH "Authorization: Bearer $(cat #{Prong.admin_token_file})" #{Prong.admin_url}/objectspace/dump | head)
      end
      "\nThe demo is at #{url}/ and Ctrl-C stops it. In another terminal, try:\n\n#{lines.map { "  #{_1}\n" }.join}\n"
    end

    private

    def page = [200, { "content-type" => "text/html; charset=utf-8" }, [PAGE]]

    def hello = [200, { "content-type" => "text/plain" }, ["Hello from Prong\n"]]

    def status = report(retained: @souvenirs.size, **GC.stat.slice(*GC_KEYS))

    # Short-lived objects: minor collections alone reclaim them.
    def garbage = measured { 200_000.times { CATALOG.sample.upcase } }

    # Long-lived objects: they turn old, and show in a heap dump as Demo::Souvenir.
    def retain
      measured do
        count = [100_000, MOST_RETAINED - @souvenirs.size].min
        count.times { |number| @souvenirs << Souvenir.new(number, "souvenir #{number}") }
      end
    end

    def release
      measured do
        @souvenirs = []
        GC.start
      end
    end

    # Holds the GVL for a second.
    def cpu
      deadline = now + 1
      rounds = 0
      rounds += 1 while 1000.times.sum { _1 * _1 } && now < deadline
      report(rounds:)
    end

    # Needs the GVL ten times, briefly. Beside /cpu, anything over 10 ms was spent waiting for it.
    def io = measured { 10.times { sleep 0.001 } }

    def ticks
      body = lambda do |stream|
        5.times do |tick|
          stream.write("data: tick #{tick} from process #{Process.pid}\n\n")
          sleep 0.5
        end
      ensure
        stream.close
      end
      [200, { "content-type" => "text/event-stream", "cache-control" => "no-store" }, body]
    end

    def now = Process.clock_gettime(Process::CLOCK_MONOTONIC)

    def measured
      before = GC.stat
      started = now
      yield
      elapsed_ms = ((now - started) * 1000).round(1)
      after = GC.stat
      report(elapsed_ms:, minor_collections: after[:minor_gc_count] - before[:minor_gc_count],
             major_collections: after[:major_gc_count] - before[:major_gc_count], retained: @souvenirs.size)
    end

    def report(**figures)
      members = { pid: Process.pid, **figures }.map { |name, number| %("#{name}": #{number}) }
      [200, { "content-type" => "application/json" }, ["{#{members.join(", ")}}\n"]]
    end
  end
end
