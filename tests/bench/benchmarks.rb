# frozen_string_literal: true

# Every benchmark and its targets. scripts/bench defines `benchmark`, `compare`, `build` and `seconds`.

WARM_UP_SECONDS = 2
STALL_ROUNDS = 5 # One preemption by the system spoils a run's worst stall, so stalls always get this many.
SOAK_SAMPLES = 120 # Ten minutes, at the default length of a load.
QUIET_SECONDS = 5
PEERS = ["Puma", "Iodine", "Pitchfork", "Pitchfork reforking"].freeze

def runtimes = [Runtime.prong(build), Runtime.interpreter, Runtime.yjit]
def servers = [Server.prong(build), Server.puma, Server.iodine, Server.pitchfork]
def reforking_pitchfork = Server.pitchfork("Pitchfork reforking", "refork_after [50, 100, 1000]")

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
  results = compare([Server.fixed_bytes, *servers]) do |side|
    side.serve("hello.ru") { |server| { "requests/s" => warm_load(server).rate } }
  end
  results.ratio "requests/s", "Prong", "Fixed bytes", at_least: 0.9
  results.ratio "requests/s", "Prong", "Puma", at_least: 3
  results.ratio "requests/s", "Prong", "Iodine", at_least: 1.1
  results.ratio "requests/s", "Prong", "Pitchfork"
end

def compare_application(workload, json_path, page_path)
  results = compare(servers) do |side|
    side.serve(workload) { |server| { "JSON/s" => warm_load(server, json_path).rate, "pages/s" => warm_load(server, page_path).rate } }
  end
  results.ratio "JSON/s", "Prong", "Puma", at_least: 2
  ["JSON/s", "pages/s"].each { |figure| results.ratio figure, "Prong", PEERS, at_least: 1.25 }
end

benchmark("shop", "a Sinatra application") { compare_application("shop.ru", "/products/7", "/page?tag=sale") }
benchmark("library", "a Roda application") { compare_application("library.ru", "/books/7", "/shelves/poetry?count=20") }

benchmark "cache", "latency while a large table turns over" do
  with_map = Server.prong(build, "Prong with Prong::Map")
  results = compare([with_map, *servers]) do |side|
    load = side.serve(side == with_map ? "cache_map.ru" : "cache.ru") { |server| warm_load(server) }
    { "p99 ms" => load.p99_ms, "requests/s" => load.rate }
  end
  results.ratio "p99 ms", "Prong", PEERS, at_most: 0.2
  results.ratio "p99 ms", with_map.name, PEERS
end

# Returns what the block does, while `count` threads each repeat `background`.
def beside(count, background)
  measuring = true
  threads = Array.new(count) { Thread.new { background.call while measuring } }
  yield
ensure
  measuring = false
  threads&.each(&:join)
end

# A shared processor's speed drifts by a tenth within seconds, so each second beside the clients follows one alone.
def cpu_share_kept(server, clients)
  shares = Array.new(seconds.ceil) do
    alone = Integer(server.get("/cpu"))
    beside(clients, -> { server.get("/io") }) { Integer(server.get("/cpu")) }.fdiv(alone)
  end
  Comparison.median(shares)
end

benchmark "convoy", "a request that waits, beside one and four that compute" do
  sides = [Server.prong(build), Server.prong(build, "Prong, fifo", "PRONG_GVL_POLICY" => "fifo"), Server.puma,
           Server.puma("Puma, 10 ms slices", "RUBY_THREAD_TIMESLICE" => "10"), Server.iodine]
  results = compare(sides) do |side|
    side.serve("convoy.ru", threads: 8, pinned: false) do |server|
      alone = median_latency(server, "/io", 1)
      one, four = [1, 4].map { |count| beside(count, -> { server.get("/cpu") }) { median_latency(server, "/io", seconds) } }
      { "alone ms" => alone, "beside 1 ms" => one, "beside 4 ms" => four, "slowdown by 1" => one / alone, "slowdown by 4" => four / alone }
    end
  end
  ["slowdown by 1", "slowdown by 4"].each { |figure| results.bound figure, "Prong", at_most: 1.5 }
  results.ratio "beside 1 ms", "Prong", "Puma"
  results.ratio "beside 1 ms", "Prong, fifo", "Puma"
end

benchmark "convoy-cpu", "the rounds that a computing request keeps, beside one and sixteen clients of one that waits" do
  results = compare([Server.prong(build), Server.prong(build, "Prong, fifo", "PRONG_GVL_POLICY" => "fifo")]) do |side|
    side.serve("convoy.ru", threads: 20, pinned: false) do |server|
      server.get("/cpu")
      { "kept beside 1" => cpu_share_kept(server, 1), "kept beside 16" => cpu_share_kept(server, 16) }
    end
  end
  results.bound "kept beside 1", "Prong", at_least: 0.85
  results.bound "kept beside 16", "Prong"
end

benchmark "convoy-wait", "whether /threads shows fifo's convoy as waiting for the GVL" do
  results = compare([Server.prong(build, "Prong, fifo", "PRONG_GVL_POLICY" => "fifo")]) do |side|
    side.serve("convoy.ru", threads: 8, pinned: false) do |server|
      waited_ms = -> { server.worker("/threads")["threads"].sum { |thread| thread["gvl_wait_ns"] } / 1e6 }
      beside(1, -> { server.get("/cpu") }) do
        before = waited_ms.call
        deadline = RunningServer.now + seconds
        times = server.latencies("/io") { RunningServer.now < deadline }
        waited = waited_ms.call - before
        { "/io ms" => times.sum / times.size, "gvl_wait ms" => waited / times.size, "share shown" => waited / times.sum }
      end
    end
  end
  results.bound "share shown", "Prong, fifo", at_least: 0.9
end

# The timings have no switch, so their code is timed alone and set against the time of a request.
def timing_cost_ns
  Dir.mktmpdir("prong-bench") do |folder|
    program = File.join(folder, "timings")
    system("gcc", "-O2", "-D_GNU_SOURCE", "-I.", "-o", program, "tests/bench/workloads/timings.c", "server/figures/histogram.c",
           "vm/thread/timeline.c", chdir: TOP) or raise BenchError, "timings.c does not compile"
    Float(IO.popen([program], &:read))
  end
end

benchmark "admin", "what the timings, and a scrape of /metrics every second, cost a Sinatra application" do
  results = compare([Server.prong(build)]) do |side|
    side.serve("shop.ru") do |server|
      before = warm_load(server, "/products/7").rate
      scraped = beside(1, -> { server.admin("/metrics") && sleep(1) }) { server.load(seconds, "/products/7").rate }
      plain = (before + server.load(seconds, "/products/7").rate) / 2
      cost = timing_cost_ns
      { "requests/s" => plain, "scraped" => scraped, "scrape %" => 100 * (1 - scraped / plain),
        "timings ns" => cost, "timings %" => 100 * cost * plain / 1e9 }
    end
  end
  ["scrape %", "timings %"].each { |figure| results.bound figure, "Prong", at_most: 2 }
end

benchmark "dump", "the slowest request and the slowest /stats while a large heap is dumped under load" do
  results = compare([Server.prong(build)]) do |side|
    side.serve("catalog.ru", pinned: false) do |server|
      stats_seconds = []
      time_stats = lambda do
        sleep 0.1
        started = RunningServer.now
        server.admin("/stats")
        stats_seconds << RunningServer.now - started
      end
      beside(1, -> { server.discard_dump }) { beside(1, time_stats) { server.load(seconds) } }
      { "request ms" => server.worker("/stats").values_at("queue_time", "service_time").sum { |times| times["max_ns"] } / 1e6,
        "/stats ms" => stats_seconds.max * 1000 }
    end
  end
  results.bound "request ms", "Prong", at_most: 90
  results.bound "/stats ms", "Prong", at_most: 50
end

benchmark "catalog", "the memory of eight workers that read a large heap" do
  results = compare([*servers, reforking_pitchfork]) do |side|
    side.serve("catalog.ru", workers: 8, pinned: false) do |server|
      server.load_until(150_000)
      { "PSS MiB" => server.pss_mib }
    end
  end
  results.ratio "PSS MiB", "Prong", PEERS, at_most: 1 / 3.0
end

benchmark "shop-memory", "the memory of eight workers that serve a Sinatra application" do
  reforking = Server.prong(build, "Prong reforking", {}, ["--set", "refork_after=50,100,1000"])
  results = compare([reforking, *servers, reforking_pitchfork]) do |side|
    side.serve("shop.ru", workers: 8, pinned: false) do |server|
      ["/page?tag=sale", "/products/7"].each { |path| server.load_until(30_000, path) }
      { "PSS MiB" => server.pss_mib }
    end
  end
  results.ratio "PSS MiB", "Prong reforking", PEERS, at_most: 0.75
  results.ratio "PSS MiB", "Prong", PEERS
end

benchmark "soak", "a worker's memory during ten minutes of turning a table over, and after a burst" do
  results = compare([Server.prong(build)], rounds: 1) do |side|
    side.serve("soak.ru") do |server|
      sizes = Array.new(SOAK_SAMPLES) { server.load(seconds).then { server.worker_mib("VmRSS") } }
      early, late = sizes.drop(SOAK_SAMPLES / 3).each_slice(SOAK_SAMPLES / 3).map(&:max)
      server.get("/burst")
      burst = server.worker_mib("VmRSS")
      sleep QUIET_SECONDS
      rested = server.worker_mib("VmRSS")
      { "plateau MiB" => late, "last third / second" => late / early, "burst MiB" => burst, "rested / plateau" => rested / late }
    end
  end
  results.bound "last third / second", "Prong", at_most: 1.02
  results.bound "rested / plateau", "Prong", at_most: 1.1
end

benchmark "deploy", "twenty reloads and twenty reforks under load, and a killed worker" do
  results = compare([Server.prong(build)], rounds: 1) do |side|
    requests, errors = side.serve("hello.ru", workers: 2, pinned: false) do |server|
      server.tally_while { ([:HUP] * 20 + [:USR2] * 20).each.with_index(1) { |name, number| server.advance(name, number) } }
    end
    revivals = Array.new(STALL_ROUNDS) { side.serve("shop.ru", pinned: false) { |server| server.revival_ms("/products/7") } }
    { "requests" => requests, "errors" => errors, "revival ms" => Comparison.median(revivals) }
  end
  results.bound "errors", "Prong", at_most: 0
  results.bound "revival ms", "Prong", at_most: 100
end

benchmark "tls", "requests over kept-alive TLS connections" do
  results = compare([Server.prong(build), Server.puma]) do |side|
    side.serve("hello.ru", tls: true) { |server| { "requests/s" => warm_load(server).rate } }
  end
  results.ratio "requests/s", "Prong", "Puma", at_least: 2
end

benchmark "crowd", "throughput beside 10,000 idle and 1,000 trickling connections" do
  results = compare([Server.prong(build, "Prong", "PRONG_TIMEOUT_KEEP_ALIVE" => "1h")]) do |side|
    side.serve("hello.ru") do |server|
      alone = warm_load(server).rate
      before = server.worker_mib("VmRSS")
      Crowd.gather(server.port, idle: 10_000, trickling: 1000) do
        beside = server.load(seconds).rate
        raise BenchError, "the server dropped some of the crowd" if server.worker("/stats").fetch("connections") < 11_000

        { "alone/s" => alone, "beside/s" => beside, "kept" => beside / alone, "growth MiB" => server.worker_mib("VmRSS") - before }
      end
    end
  end
  results.bound "kept", "Prong", at_least: 0.8
end

benchmark "transfer", "a worker's growth during a 1 GiB upload and download" do
  Tempfile.create("prong-upload") do |upload|
    upload.truncate(1 << 30)
    { "plain" => false, "TLS" => true }.each do |kind, tls|
      results = compare([Server.prong(build)], rounds: 1) do |side|
        side.serve("transfer.ru", tls:) do |server|
          before = server.worker_mib("VmRSS")
          started = RunningServer.now
          sizes = [server.curl("/", "-T", upload.path).first, server.curl("/?1024").last]
          raise BenchError, "only #{sizes.inspect} bytes moved" unless sizes.all?(upload.size)

          { "#{kind} growth MiB" => server.worker_mib("VmHWM") - before, "seconds" => RunningServer.now - started }
        end
      end
      results.bound "#{kind} growth MiB", "Prong", at_most: 16
    end
  end
end

benchmark "churn", "short-lived objects" do
  results = compare(runtimes) { |side| { "ns/object" => side.run("churn.rb")[:ns_per_object] } }
  results.ratio "ns/object", "Prong", "CRuby", at_most: 1
  results.ratio "ns/object", "Prong", "YJIT", at_most: 0.5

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
    # One depth takes Prong 50 ms, in which the processor's speed can drift by more than the target allows.
    runs = Array.new(side.name == "Prong" ? 7 : 1) { side.run("cvar.rb").values_at(:depth_1, :depth_30, :depth_100) }
    times = runs.transpose.map { |samples| Comparison.median(samples) }
    ["ns at 1", "ns at 30", "ns at 100"].zip(times).to_h.merge("slowest / fastest" => times.max.fdiv(times.min))
  end
  results.bound "slowest / fastest", "Prong", at_most: 1.2
  results.ratio "ns at 100", "Prong", "CRuby", at_most: 1
  results.ratio "ns at 100", "Prong", "YJIT", at_most: 0.25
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

benchmark "boot", "the time from starting shop.ru to its first response" do
  results = compare([Server.prong(build), Server.puma]) { |side| { "ms" => side.serve("shop.ru", &:boot_ms) } }
  results.ratio "ms", "Prong", "Puma", at_most: 1
end

benchmark "operations", "the CPU time of the core library's common operations" do
  times = {}
  results = compare([Runtime.prong(build), Runtime.interpreter], rounds: 1) do |side|
    times[side.name] = side.run("operations.rb")[:times]
    { "geometric mean ns" => Math.exp(times[side.name].values.sum { |time| Math.log(time) } / times[side.name].size) }
  end
  results.ratio "geometric mean ns", "Prong", "CRuby", at_most: 1
  next unless times.size == 2

  slow = times["Prong"].to_h { |name, time| [name, time / times["CRuby"][name]] }.select { |_, ratio| ratio > 1.5 }
  puts "  #{slow.size} of #{times["Prong"].size} operations take over 1.5 times as long as on CRuby"
  slow.sort_by { |_, ratio| -ratio }.each { |name, ratio| puts format("  %6.2f  %s", ratio, name) }
end

benchmark "growth", "the operations whose CPU time grows faster than their input, and faster than on CRuby" do
  ours, theirs = [Runtime.prong(build), Runtime.interpreter].map { |side| side.run("growth.rb")[:times] }
  steep = ->((small, large)) { large > 0.03 && (large > 8 * small || large >= 2) }
  found = ours.select { |name, times| steep.call(times) && times.last > 2 * theirs[name].last }
  puts "  #{found.size} of #{ours.size} operations. Seconds at n and 4n, on Prong and on CRuby:"
  found.each { |name, times| puts format("  %6.3f %6.3f  %6.3f %6.3f  %s", *times, *theirs[name], name) }
end

benchmark "services", "the CPU time of decimals, dates, tokens, HTTPS and Redis" do
  Peers.install("bcrypt") if Dir.glob("gems/bcrypt-*", base: Peers::GEMS).empty?
  sides = [Runtime.prong(build, "Prong", "GEM_PATH" => Peers::TEST_GEMS), Runtime.yjit(Peers.environment)]
  rounds = Array.new(OPTIONS[:rounds]) { sides.map { |side| side.run("services.rb")[:times] } }
  puts format("  %10s %10s %6s", "Prong ns", "YJIT ns", "ratio")
  rounds[0][0].each_key do |name|
    ours, theirs = rounds.transpose.map { |times| Comparison.median(times.map { |round| round[name] }) }
    puts format("  %10d %10d %6.2f  %s", ours, theirs, ours / theirs, name)
  end
end

benchmark "holds", "the longest that a builtin keeps a waking thread waiting, in CPU milliseconds" do
  holds = Array.new(OPTIONS[:rounds]) { Runtime.prong(build).run("holds.rb")[:holds] }
  medians = holds.first.keys.to_h { |name| [name, Comparison.median(holds.map { |round| round[name] })] }
  medians.sort_by { |_, time| -time }.each { |name, time| puts format("  %6.1f  %s", time, name) }
end

benchmark "ruby-bench", "the CPU time of a warm iteration of each of ruby-bench's programs" do
  checkout = OPTIONS.fetch(:checkout) { raise BenchError, "name your checkout of github.com/ruby/ruby-bench with --checkout" }
  suite = RubyBench.new(checkout, OPTIONS[:short] ? :short : :full)
  sides = chosen([Runtime.prong(build), Runtime.yjit, Runtime.prong(build, "JIT off", "PRONG_JIT" => "off"), Runtime.interpreter])
  pairings = [ScoreTable::Pairing.new("Prong", "YJIT", 1.2, 0.7), ScoreTable::Pairing.new("JIT off", "CRuby", 1.2)]
  table = ScoreTable.new(sides.map(&:name), pairings)
  left_out, runnable = suite.entries.select { |entry| OPTIONS[:pick].match?(entry.name) }.partition { |entry| suite.obstacle(entry) }
  failures = runnable.filter_map do |entry|
    table.add(entry.name, entry.category, Comparison.alternate(sides, OPTIONS[:rounds]) { |side| suite.measure(entry, side) })
    nil
  rescue BenchError => e
    "#{entry.name}: #{e.message.lines.first(2).join}"
  end
  table.print_summary
  left_out.each { |entry| puts "  Left out: #{entry.name}: #{suite.obstacle(entry)}" }
  raise BenchError, "the means leave out\n#{failures.join}" if failures.any?
end
