# frozen_string_literal: true

# Every benchmark and its targets. scripts/bench defines `benchmark`, `compare`, `build` and `seconds`.

WARM_UP_SECONDS = 2
STALL_ROUNDS = 5 # One preemption by the system spoils a run's worst stall, so stalls always get this many.
PEERS = ["Puma", "Iodine", "Pitchfork", "Pitchfork reforking"].freeze

def runtimes = [Runtime.prong(build), Runtime.interpreter, Runtime.yjit]
def servers = [Server.prong(build), Server.puma, Server.iodine, Server.pitchfork]

def warm_load(server, path = "/")
  server.load([WARM_UP_SECONDS, seconds].min, path)
  server.load(seconds, path)
end

def median_latency(server, path, duration)
  deadline = RunningServer.now + duration
  Comparison.median(server.latencies(path) { RunningServer.now < deadline })
end

def compare_stalls(workload, kind, *size)
  results = compare([Runtime.prong(build), Runtime.yjit], rounds: STALL_ROUNDS) do |side|
    run = side.run(workload, kind, *size)
    { "#{kind} stall ms" => run[:worst_us] / 1000.0, "total ms" => run[:total_ms], "peak MiB" => run[:peak_kib] / 1024.0 }
  end
  results.bound "#{kind} stall ms", "Prong", at_most: 1
  results
end

benchmark "hello", "the server's own cost per request" do
  results = compare(servers) { |side| side.serve("hello.ru") { |server| { "requests/s" => warm_load(server).rate } } }
  results.ratio "requests/s", "Prong", "Puma", at_least: 2
  results.ratio "requests/s", "Prong", "Iodine", at_least: 1.1
  results.ratio "requests/s", "Prong", "Pitchfork"
end

benchmark "shop", "a Sinatra application" do
  results = compare(servers) do |side|
    side.serve("shop.ru") do |server|
      { "JSON/s" => warm_load(server, "/products/7").rate, "pages/s" => warm_load(server, "/page?tag=sale").rate }
    end
  end
  results.ratio "JSON/s", "Prong", "Puma", at_least: 2
  ["JSON/s", "pages/s"].each { |figure| results.ratio figure, "Prong", PEERS, at_least: 1.25 }
end

benchmark "cache", "latency while a large table turns over" do
  with_map = Server.prong(build, "Prong with Prong::Map")
  results = compare([with_map, *servers]) do |side|
    load = side.serve(side == with_map ? "cache_map.ru" : "cache.ru") { |server| warm_load(server) }
    { "p99 ms" => load.p99_ms, "requests/s" => load.rate }
  end
  results.ratio "p99 ms", "Prong", PEERS, at_most: 0.2
  results.ratio "p99 ms", with_map.name, PEERS
end

benchmark "convoy", "a request that waits, beside one that computes" do
  sides = [Server.prong(build), Server.puma, Server.puma("Puma, 10 ms slices", "RUBY_THREAD_TIMESLICE" => "10"), Server.iodine]
  results = compare(sides) do |side|
    side.serve("convoy.ru", threads: 8, pinned: false) do |server|
      alone = median_latency(server, "/io", 1)
      measuring = true
      computer = Thread.new { server.latencies("/cpu") { measuring } }
      beside = median_latency(server, "/io", seconds)
      measuring = false
      computer.join
      { "alone ms" => alone, "beside ms" => beside, "slowdown" => beside / alone }
    end
  end
  results.bound "slowdown", "Prong", at_most: 1.5
  results.ratio "beside ms", "Prong", "Puma"
end

benchmark "catalog", "the memory of eight workers that read a large heap" do
  results = compare([*servers, Server.pitchfork("Pitchfork reforking", "refork_after [50, 100, 1000]")]) do |side|
    side.serve("catalog.ru", workers: 8, pinned: false) do |server|
      server.load_until(150_000)
      { "PSS MiB" => server.pss_mib }
    end
  end
  results.ratio "PSS MiB", "Prong", PEERS, at_most: 1 / 3.0
end

benchmark "churn", "short-lived objects" do
  results = compare(runtimes) { |side| { "ns/object" => side.run("churn.rb")[:ns_per_object] } }
  results.ratio "ns/object", "Prong", "CRuby", at_most: 1
  results.ratio "ns/object", "Prong", "YJIT", at_most: 1

  heap = compare([Runtime.prong(build)], rounds: 1) do |side|
    million, billion = [10**6, 10**9].map { |count| side.run("churn.rb", count) }
    { "pages at 1e6" => million[:heap_pages], "pages at 1e9" => billion[:heap_pages], "minors" => billion[:minor],
      "majors" => billion[:major], "heap growth" => billion[:heap_pages].fdiv(million[:heap_pages]) }
  end
  heap.bound "heap growth", "Prong", at_most: 1
  heap.bound "majors", "Prong", at_most: 0
end

benchmark "cvar", "class variables under 1, 30 and 100 modules" do
  results = compare([*runtimes, Runtime.prong(build, "Prong uncached", "PRONG_VM_CVAR_CACHE" => "off")]) do |side|
    times = side.run("cvar.rb").values_at(:depth_1, :depth_30, :depth_100)
    ["ns at 1", "ns at 30", "ns at 100"].zip(times).to_h.merge("slowest / fastest" => times.max.fdiv(times.min))
  end
  results.bound "slowest / fastest", "Prong", at_most: 1.2
  results.ratio "ns at 100", "Prong", "CRuby", at_most: 1
  results.ratio "ns at 100", "Prong", "YJIT"
  results.ratio "ns at 100", "Prong uncached", "Prong"
end

{ "pause" => 250_000, "pause-large" => 2_500_000 }.each do |name, entries|
  benchmark name, "the worst stall while a table of #{entries} entries is overwritten" do
    %w[buffers records].each do |kind|
      results = compare_stalls("pause.rb", kind, entries)
      results.ratio "total ms", "Prong", "YJIT", at_most: 1
      results.ratio "peak MiB", "Prong", "YJIT", at_most: 1
    end
  end
end

benchmark "shapes", "the worst stall in a deep tree, a long list, 10,000 fibers and a weak map" do
  %w[tree list fibers weak].each do |kind|
    results = compare_stalls("shapes.rb", kind)
    ["total ms", "peak MiB"].each { |figure| results.ratio figure, "Prong", "YJIT" }
  end
end

benchmark "startup", "the time of -e 1" do
  results = compare([Runtime.prong(build), Runtime.interpreter]) do |side|
    times = Array.new(20) do
      started = RunningServer.now
      side.output("-e", "1")
      RunningServer.now - started
    end
    { "ms" => Comparison.median(times) * 1000 }
  end
  results.ratio "ms", "Prong", "CRuby", at_most: 0.5
end
