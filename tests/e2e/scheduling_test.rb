# frozen_string_literal: true

require_relative "support/server"

# Who runs when: threads, the queue, and the choice of worker.
class SchedulingTest < ServerTest
  def test_runs_at_most_threads_requests_and_sheds_past_max_queue
    server = start("routes.ru", "-t", "2", set: { max_queue: 2 })
    clients = Array.new(4) { connect(server).send_request("/wait?all") }
    server.await_worker(busy_threads: 2, queued: 2)
    assert_equal 503, server.request("/").status
    server.open_gate("all")
    assert_equal [200] * 4, (clients.map { _1.response.status })
    server.await_worker(requests: 4, shed_requests: 1, busy_threads: 0, queued: 0)
  end

  def test_a_computing_request_does_not_hold_up_the_loop
    server = start("routes.ru", "-t", "2")
    spinning = connect(server).send_request("/spin?done")
    server.await_worker(busy_threads: 1)
    assert_equal "hello", server.request("/").body
    server.open_gate("done")
    assert_equal "spun", spinning.response.body
  end

  def test_an_interrupt_that_comes_after_its_request_never_reaches_the_next
    server = new_server
    server.start(server.write("config.ru", <<~RUBY), "-t", "1")
      run lambda { |env|
        if env["PATH_INFO"] == "/arm"
          Thread.new(Thread.current) do |target|
            sleep 0.001 until File.exist?("answered")
            target.raise("too late")
            File.write("raised", "")
          end
        end
        sleep 0.001
        [200, {}, ["whole"]]
      }
    RUBY
    assert_equal "whole", server.request("/arm").body
    server.await_worker(busy_threads: 0)
    server.write("answered", "")
    eventually { File.exist?(server.path("raised")) }
    assert_equal ["whole"] * 4, Array.new(4) { server.request("/").body }
  end

  def test_more_busy_clients_than_threads_are_served_in_turn
    server = start("routes.ru", "-t", "1")
    greedy = connect(server).send_request("/wait?first").send_request("/wait?second")
    server.await_worker(busy_threads: 1)
    modest = connect(server).send_request("/")
    server.await_worker(queued: 1)
    server.open_gate("first")
    assert_equal "hello", modest.response.body
    server.open_gate("second")
    assert_equal [200, 200], Array.new(2) { greedy.response.status }
  end

  def test_streams_past_max_streams_count_against_threads
    server = start("routes.ru", "-t", "1", set: { concurrent_streams: true, max_streams: 1 })
    clients = Array.new(3) { connect(server).send_request("/gated?all") }
    server.await_worker(streams: 1, busy_threads: 1, queued: 1)
    server.open_gate("all")
    assert_equal ["firstsecond"] * 3, (clients.map { _1.response.body })
  end

  def test_a_request_past_its_timeout_gets_503_and_its_worker_is_replaced
    server = start("routes.ru", set: { "timeout.request" => "300ms" })
    pid = server.worker["pid"]
    stream = connect(server).send_request("/gated?stream")
    head = stream.head
    assert_equal 503, server.request("/wait?never").status
    server.await_log(/routes.ru:\d+:in '.*await_gate'/)
    eventually { (server.serving_pids - [pid]).any? }
    server.open_gate("stream")
    assert_equal "firstsecond", stream.read_body(head).body
    stream.close
    eventually { !running?(pid) }
    refute_match(/timeout.drain/, server.log)
  end

  def test_a_stopped_worker_takes_no_connection_from_the_others
    server = start("routes.ru", "-w", "2")
    stopped, other = server.serving_pids
    Process.kill(:STOP, stopped)
    eventually { Dir["/proc/#{stopped}/task/*/stat"].all? { File.read(_1).include?(") T ") } }
    assert_equal [other.to_s], Array.new(6) { connect(server).request("/pid").body }.uniq
  end
end
