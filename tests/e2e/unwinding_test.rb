# frozen_string_literal: true

require_relative "support/server"

# What becomes of a request, a hijacked socket or a hook whose time is up.
class UnwindingTest < ServerTest
  parallelize_me!
  Minitest.parallel_executor = Minitest::Parallel::Executor.new(4)

  WAYS = %w[sleep spin read fiber].freeze
  HOOKS = %w[on_shutdown at_exit].freeze

  def marks(server) = server.log.scan(/^MARK (.*)/).flatten

  def marks_of(server, name) = marks(server).grep(/\A#{name} /) { _1.delete_prefix("#{name} ") }

  def unwound(*more) = ["began", "rescued Prong::RequestExpired", "ensured", *more, "finished with Prong::RequestExpired"]

  def begin_requests(server, names)
    clients = names.map { connect(server).send_request("/#{_1}") }
    names.each { server.await_log(/MARK #{_1} began/) }
    clients
  end

  def stop(server)
    server.signal(:TERM)
    assert_equal 0, server.exit_status
    assert_equal HOOKS, marks(server).last(2)
  end

  def test_an_expired_request_unwinds_before_its_worker_goes
    server = start("unwinding.ru", "-t", "5", set: { "timeout.request" => "1s" })
    clients = [*begin_requests(server, WAYS), connect(server).send_request("/recover")]
    assert_equal [[503, ""]] * 5, (clients.map { [_1.response.status, _1.rest] })
    server.await_log(/MARK at_exit/)
    WAYS.each { assert_equal unwound, marks_of(server, _1) }
    assert_equal [["closed"], HOOKS], [marks_of(server, "recover"), marks(server).last(2)]
    assert_match(%r{GET /sleep: .*unwinding.ru.*timeout.request \(Prong::RequestExpired\)}, server.log)
  end

  def test_the_exception_reaches_neither_the_clean_up_nor_the_next_request
    server = new_server
    server.start(server.write("config.ru", <<~RUBY), "-t", "1", set: { "timeout.request" => "500ms" })
      # Hides the exception from `call`, so that it is still undelivered when the request ends.
      run lambda { |env|
        next sleep(0.001) && [200, {}, ["whole"]] if env["PATH_INFO"] == "/"

        Thread.current[:mask] = Fiber.new { Thread.handle_interrupt(Object => :never) { Fiber.yield } }.tap(&:resume)
        sleep 0.002 until Thread.pending_interrupt?
        [200, {}, Rack::BodyProxy.new([]) { [Thread.current[:mask].resume, sleep(0.001), warn("MARK closed")] }]
      }
    RUBY
    late = connect(server).send_request("/late")
    server.await_worker(busy_threads: 1)
    assert_equal ["whole", 503], [server.request("/").body, late.response.status]
    server.await_log(/MARK closed/)
    refute_includes server.log, "RequestExpired"
  end

  def test_the_end_of_a_drain_unwinds_requests_and_bodies_before_the_hooks
    server = start("unwinding.ru", "-t", "5", set: { "timeout.drain" => "100ms" })
    *clients, feed = begin_requests(server, [*WAYS, "feed"])
    stop(server)
    assert_equal [503] * 4, (clients.map { _1.response.status })
    assert_equal ["x", false], feed.response.to_h.values_at(:body, :complete)
    WAYS.each { assert_equal unwound, marks_of(server, _1) }
    assert_equal unwound("closed"), marks_of(server, "feed")
  end

  def test_a_request_that_will_not_end_is_killed_and_one_that_cleans_up_is_left_alone
    server = start("unwinding.ru", set: { "timeout.drain" => "100ms" })
    begin_requests(server, %w[stubborn cleaning listing])
    stop(server)
    assert_equal [%w[began ensured], %w[began], %w[began ensured]], (%w[stubborn cleaning listing].map { marks_of(server, _1) })
  end

  def test_hijacked_sockets_and_open_streams_do_not_hold_a_stop
    server = start("unwinding.ru", set: { "timeout.drain" => "1h" })
    hijacked, open = %w[/hijack /open].map { connect(server).send_request(_1) }
    assert_equal ["held\n", 200, "open"], [hijacked.read_until("\n"), open.head.status, open.chunk]
    stop(server)
    assert_equal ["", nil], [hijacked.rest, open.chunk]
    refute_includes server.log, "RequestExpired"
  end

  def test_a_hook_that_hangs_does_not_cost_the_later_ones_their_turn
    server = start("unwinding.ru", set: { "timeout.drain" => "100ms" })
    server.write("hang", "")
    stop(server)
    assert_equal ["on_drain", *HOOKS], marks(server)
  end

  def test_the_molds_at_exit_gets_only_the_time_that_the_workers_have_left
    server = new_server
    server.start(server.write("config.ru", <<~RUBY), set: { "timeout.drain" => "100ms" })
      mold = Process.pid
      at_exit do
        warn "MARK mold began" if Process.pid == mold
        sleep 6
        warn "MARK mold ended" if Process.pid == mold
      end
      run ->(_env) { [200, {}, []] }
    RUBY
    server.signal(:TERM)
    server.await_log(/MARK mold began/)
    assert_equal [0, %w[began]], [server.exit_status, marks_of(server, "mold")]
    assert_match(/killing mold process \d+, which has run out of time/, server.log)
  end
end
