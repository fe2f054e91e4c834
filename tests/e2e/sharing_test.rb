# frozen_string_literal: true

require_relative "support/load"

# Warming up, reforking and recycling.
class SharingTest < ServerTest
  include UnderLoad

  COUNTER = ["($count += 1).to_s", "$count = 0"].freeze

  def refork(server) = server.admin("/refork", method: "POST", headers: server.authorized)

  def await_generation(server, number) = eventually { server.stats["workers"].map { _1["generation"] }.uniq == [number] }

  def descriptors(server) = [server.stats["mold_pid"], server.worker["pid"]].map { Dir.children("/proc/#{_1}/fd").size }

  def test_warmup_runs_in_the_mold_and_a_failing_path_stops_nothing
    server = start_with(<<~'RUBY', set: { warmup: "/a?x=1,/fail,/b" })
      require "rack/lint"
      use Rack::Lint
      seen = []
      run lambda { |env|
        raise "cold" if env["PATH_INFO"] == "/fail"
        seen << "#{env["PATH_INFO"]} #{env["QUERY_STRING"]} #{Process.pid}" if env["prong.warmup"]
        [200, {}, [seen.join(",")]]
      }
    RUBY
    mold = server.stats["mold_pid"]
    assert_equal "/a x=1 #{mold},/b  #{mold}", server.request("/").body
    assert server.await_log(%r{warmup /fail: .*cold})
  end

  def test_a_refork_passes_on_a_workers_heap_and_nothing_else_of_it
    server = start_with(application(*COUNTER))
    before = descriptors(server)
    molds = (1..3).map do |generation|
      assert_equal generation.to_s, server.request("/").body
      mold = server.stats["mold_pid"]
      assert_equal({ "generation" => generation }, refork(server).json)
      await_generation(server, generation)
      mold
    end
    assert_equal before, descriptors(server)
    eventually { molds.none? { File.exist?("/proc/#{_1}") } }
    Process.kill(:KILL, server.worker["pid"])
    assert_equal "4", server.request("/").body
    assert_equal server.pid.to_s, File.read("/proc/#{server.stats["mold_pid"]}/status")[/^PPid:\s*(\d+)/, 1]
  end

  def test_reforks_by_count_signal_and_command_lose_no_request
    server = start_with(application(*COUNTER), "-w", "2", set: { refork_after: "5,10" })
    under_load(server) do
      await_generation(server, 2)
      server.signal(:USR2)
      await_generation(server, 3)
      assert_equal 0, server.command("refork", "--admin", "127.0.0.1:#{server.admin_port}").last
    end
    assert_equal 4, server.stats["generation"]
  end

  def test_only_the_last_mold_finalizes_what_the_workers_inherited
    server = start_with(application('hold("served")', <<~'RUBY'))
      def farewell(name) = proc { puts "finalized #{name} in #{Process.pid}" }
      def hold(name) = name.dup.tap { ObjectSpace.define_finalizer(($held ||= []).push(Object.new).last, farewell(name)) }
      hold("booted")
    RUBY
    server.request("/")
    old = [server.stats["mold_pid"], server.worker["pid"]]
    refork(server)
    eventually { old.none? { running?(_1) } }
    mold = server.stats["mold_pid"]
    server.signal(:TERM)
    assert_equal 0, server.exit_status
    assert_equal ["booted in #{mold}", "served in #{mold}"], server.log.scan(/^finalized (.*)/).flatten.sort
  end

  def test_a_refork_that_fails_or_is_refused_changes_nothing
    server = start_with(application('(sleep 0.01 until File.exist?("gate-end"); "done")', <<~RUBY))
      Prong.before_fork { raise "not now" if File.exist?("gate-end") }
    RUBY
    busy = connect(server).send_request("/", headers: { "Connection" => "close" })
    server.await_worker(busy_threads: 1)
    first = Thread.new { refork(server) }
    server.await_log(/reforking from worker 0/)
    assert_match(/reforking/, refork(server).json["error"])
    server.open_gate("end")
    assert_equal "done", busy.response.body
    busy.close
    assert_match(/without forking/, first.value.json["error"])
    assert_equal ["done", 0], [server.request("/").body, server.stats["generation"]]
  end

  def test_a_burst_goes_back_to_the_system_once_the_worker_is_quiet
    burst = '($kept = env["QUERY_STRING"].empty? ? nil : Array.new(4000) { "x" * 16_000 }).to_a.size.to_s'
    server = start_with(application(burst), "-w", "1")
    heap_mib = -> { JSON.parse(server.admin("/gc/stat").body).dig("workers", 0, "stat", "heap_bytes") >> 20 }
    before = heap_mib.call
    assert_equal "4000", server.request("/?keep").body
    assert_operator heap_mib.call, :>, before + 50
    assert_equal "0", server.request("/").body
    eventually("the pages' return") { heap_mib.call < before + 10 }
  end

  def test_swollen_workers_are_replaced_one_at_a_time
    server = start_with(application('($ballast ||= "x" * 20_000_000)[0]', <<~RUBY), "-w", "3", set: { max_private_memory: "16MiB" })
      Prong.after_fork { sleep 0.02 }
    RUBY
    first = server.serving_pids
    under_load(server) do
      eventually do
        states = server.stats["workers"].map { _1["state"] }
        assert_operator states.count("retiring"), :<=, 1
        assert_operator states.count("retiring") + states.count("serving"), :>=, 3
        (first - server.serving_pids).size >= 2
      end
    end
    assert server.await_log(/reached max_private_memory/)
  end
end
