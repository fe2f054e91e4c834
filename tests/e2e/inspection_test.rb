# frozen_string_literal: true

require "zlib"
require_relative "support/server"

# The admin port's instruments, and the commands that call them.
class InspectionTest < ServerTest
  ODD_NAME = "<img src=x>\"\\\n\uFFFD"

  def server = Server.shared("inspected.ru", "-w", "2")

  def single = Server.shared("inspected.ru")

  def ask(target, of: single, **headers) = of.admin(target, headers: of.authorized.merge(headers))

  def act(target, of: single) = of.admin(target, method: "POST", headers: of.authorized)

  def first_row(response) = response.json.dig("workers", 0)

  def command(*arguments) = single.command(*arguments, "--admin", "127.0.0.1:#{single.admin_port}")

  def while_hogging
    hog = connect(single).send_request("/hog?#{name}")
    single.await_worker(busy_threads: 1)
    yield
  ensure
    single.open_gate(name)
    hog.response
  end

  def test_a_request_s_time_is_split_into_parts_that_add_up
    own = start("inspected.ru")
    %w[/sleep /collect].each { own.request(_1) }
    own.await_worker(requests: 2)
    times = own.worker.select { |key, _| key.end_with?("_time") }
    assert_equal [2] * 6, (times.values.map { _1["histogram"].values.sum })
    totals = times.transform_values { _1["total_ns"] }
    assert_equal totals["service_time"], totals.values_at("running_time", "gvl_wait_time", "blocked_time").sum
    assert_includes 1..totals["running_time"], totals["gc_time"]
    assert_operator totals["blocked_time"], :>, 0
  end

  def test_backtraces_name_each_thread_s_request_without_its_query
    while_hogging do
      threads = nil
      hog = eventually { (threads = first_row(ask("/threads/backtraces"))["threads"]).find { _1["backtrace"].any?(/hog/) } }
      assert_equal %w[GET /hog], hog["request"].values_at("method", "path")
      assert_includes hog["backtrace"], "odd;\"\n\uFFFD.rb:1:in 'hog'"
      assert_nil threads.find { _1["name"] == ODD_NAME }.fetch("request")
    end
  end

  def test_a_worker_in_a_long_c_call_still_shows_its_figures_and_its_request
    own = start("inspected.ru", set: { "timeout.silence" => "300ms" })
    connect(own).send_request("/stuck")
    own.await_worker(busy_threads: 1)
    row = eventually { first_row(ask("/threads/backtraces", of: own)).then { _1 if _1&.key?("error") } }
    assert_equal ["/stuck"], (row["threads"].filter_map { _1.dig("request", "path") if _1["state"] == "running" })
  end

  def test_a_profile_is_folded_stacks_of_the_holder
    while_hogging do
      profile = eventually { ask("/profile?seconds=0.05").body.force_encoding("UTF-8").then { _1 if _1.include?("hog") } }
      assert_empty profile.lines.grep_v(/\A[^;]+(;[^;]+:\d+\))* \d+\n\z/)
      assert_includes profile, ";hog (odd?\"?\uFFFD.rb:1)"
    end
  end

  def test_a_trace_covers_each_thread_s_whole_time
    tracer = Client.new(single.admin_port).send_request("/threads/trace?seconds=0.1", headers: single.authorized)
    single.request("/sleep") until tracer.socket.wait_readable(0)
    trace = tracer.response.json
    slices, names = trace["traceEvents"].partition { _1["ph"] == "X" }
    assert_includes names.map { _1.dig("args", "name") }, ODD_NAME
    assert_empty slices.map { _1["name"] } - %w[running waiting blocked]
    slices.group_by { _1["tid"] }.each_value { |own| assert_in_delta 100_000, own.sum { _1["dur"] }, 0.01 }
  ensure
    tracer&.close
  end

  def test_a_thread_that_ends_leaves_the_trace
    own = new_server
    own.start(own.write("config.ru", 'run ->(_env) { Thread.new {}.join && [200, {}, []] }'))
    lasting = own.admin("/threads").json.dig("workers", 0, "threads").map { _1["id"] }
    last_states = eventually("a trace with a thread's whole life") do
      tracer = Client.new(own.admin_port).send_request("/threads/trace?seconds=0.1", headers: own.authorized)
      own.request("/") until tracer.socket.wait_readable(0)
      slices = tracer.response.json["traceEvents"].select { _1["ph"] == "X" && !lasting.include?(_1["tid"]) }
      tracer.close
      # The end of the trace may find the latest one in any state.
      slices.group_by { _1["tid"] }.sort[...-1].map { |_, own_slices| own_slices.last["name"] }.then { _1 if _1.any? }
    end
    assert_equal ["running"], last_states.uniq
  end

  def test_a_leak_shows_in_counts_retainers_and_allocation_sites
    assert_equal true, first_row(act("/objectspace/trace/start"))["tracing"]
    single.request("/leak")
    assert_equal false, first_row(act("/objectspace/trace/stop"))["tracing"]
    assert_includes ask("/objectspace/counts").body, '"Shop::Leak"'
    assert_includes ask("/objectspace/retainers?class=Shop%3A%3ALeak").body, "LEAKS"
    assert_operator ask("/objectspace/dump").body.lines.grep(/"type":"STRUCT".*"file":"[^"]*inspected\.ru"/).size, :>=, 100
    assert_equal [404], (%w[Nothing %FF%22].map { ask("/objectspace/retainers?class=#{_1}").status }.uniq)
  end

  def test_reading_stacks_borrows_no_frames_from_the_last_thread_to_run
    own = start("inspected.ru")
    act("/objectspace/trace/start", of: own)
    own.request("/thread")
    eventually { first_row(own.admin("/threads"))["threads"].all? { _1["name"] && _1["state"] == "blocked" } }
    assert_equal 200, ask("/threads/backtraces", of: own).status
    own.request("/sleep")
    stacks = first_row(ask("/threads/backtraces", of: own))["threads"].select { _1["request"].nil? && _1["name"] == "prong request" }
    assert_equal [[]], stacks.map { _1["backtrace"] }.uniq
  end

  def test_a_profile_ends_with_its_worker_even_after_a_refork
    own = start("inspected.ru", set: { "timeout.silence" => "600s" })
    profiler = Client.new(own.admin_port).send_request("/profile?seconds=60", headers: own.authorized)
    pid = own.serving_pids.first
    eventually { Dir["/proc/#{pid}/task/*/comm"].any? { File.read(_1) == "prong stacks\n" } }
    assert_equal [409, 200], [ask("/profile", of: own).status, act("/refork", of: own).status]
    assert_equal 502, profiler.response.status
  ensure
    profiler&.close
  end

  def test_collections_run_in_the_chosen_workers_and_show_among_the_pauses
    assert_equal [0, 1], (act("/gc/start", of: server).json["workers"].map { _1["index"] })
    assert_equal [1], (act("/gc/compact?worker=1", of: server).json["workers"].map { _1["index"] })
    pauses = server.admin("/gc/pauses").json["workers"]
    assert_equal [false, true], (pauses.map { |worker| worker["recent"].any? { _1["kind"] == "compact" } })
    assert_includes pauses.first["recent"].map { _1.values_at("kind", "reason") }, %w[full request]
  end

  def test_a_stopped_worker_gives_an_error_and_does_not_act_later
    own = start("inspected.ru", set: { "timeout.silence" => "300ms" })
    pid = own.serving_pids.first
    Process.kill(:STOP, pid)
    assert_equal 504, act("/gc/compact", of: own).status
    Process.kill(:CONT, pid)
    eventually { act("/objectspace/trace/stop", of: own).status == 200 }
    assert_empty first_row(own.admin("/gc/pauses"))["recent"].select { _1["kind"] == "compact" }
  end

  def test_a_dump_is_compressed_only_when_that_is_accepted
    packed = ask("/objectspace/dump", "Accept-Encoding" => "br, GZIP;q=0.5")
    assert_equal "gzip", packed["content-encoding"]
    assert JSON.parse(Zlib.gunzip(packed.body).lines.last).key?("type")
    assert_nil ask("/profile?seconds=0.001", "Accept-Encoding" => "gzip; q=0.0, br")["content-encoding"]
  end

  def test_counters_survive_a_worker_s_replacement
    own = start("inspected.ru")
    counters = -> { own.admin("/metrics").body.b.scan(/^(prong_(?!thread)\w+_(?:total|count|sum|bucket)\S*) (\S+)$/).to_h.transform_values(&:to_f) }
    %w[/leak /collect /sleep].each { own.request(_1) }
    own.await_worker(requests: 3)
    before = counters.call
    Process.kill(:KILL, own.serving_pids.first)
    eventually { counters.call['prong_worker_starts_total{worker="0"}'] == 2 }
    own.request("/")
    own.await_worker(requests: 1)
    after = counters.call
    assert_equal [4, 4], after.values_at('prong_requests_total{worker="0"}', 'prong_request_gc_seconds_count{worker="0"}')
    assert_empty(before.select { |series, number| after.fetch(series) < number })
  end

  def test_the_commands_print_figures_and_save_dumps
    assert_match(/REQ\/S.*\n +0 +#{single.serving_pids.first} serving /, command("top").first)
    assert_equal 0, command("dump", "heap.json.gz", "--values").last
    assert_includes Zlib.gunzip(File.binread(single.path("heap.json.gz"))), '"/collect"'
    assert_equal 0o600, File.stat(single.path("heap.json.gz")).mode & 0o777

    single.write("kept.json", "earlier")
    assert_match(/no such worker/, command("dump", "kept.json", "--worker", "7").first)
    assert_equal ["earlier"], (Dir[single.path("kept*")].map { File.read(_1) })
  end
end
