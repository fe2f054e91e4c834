# frozen_string_literal: true

require_relative "support/load"
require_relative "support/tls"
require_relative "../ruby/support/postgres"

# Answers each request with its path and the number of its connection, over TCP, TLS and a Unix socket.
class Backend
  attr_reader :environment

  def initialize(server)
    identity = Identity.new
    context = OpenSSL::SSL::SSLContext.new.tap { _1.add_certificate(identity.certificate, identity.key) }
    @listeners = [TCPServer.new("127.0.0.1", 0), UNIXServer.new(server.path("backend.sock")),
                  OpenSSL::SSL::SSLServer.new(TCPServer.new("127.0.0.1", 0), context)]
    @environment = { "BACKEND_PORT" => @listeners[0].addr[1].to_s, "BACKEND_PATH" => @listeners[1].path,
                     "BACKEND_TLS_PORT" => @listeners[2].addr[1].to_s }
    @threads = @listeners.map { |listener| Thread.new { loop { Thread.new(listener.accept) { answer(_1) } } } }
  end

  def close
    @threads.each(&:kill).each(&:join)
    @listeners.each(&:close)
  end

  private

  def answer(socket)
    while (head = socket.gets("\r\n\r\n"))
      body = "#{head.split[1]} on #{socket.object_id}"
      socket.write("HTTP/1.1 200 OK\r\ncontent-length: #{body.size}\r\n\r\n#{body}")
    end
  rescue SystemCallError, OpenSSL::SSL::SSLError
    nil
  ensure
    socket.close
  end
end

class InheritedConnectionTest < ServerTest
  def setup
    @server = new_server
    @backend = Backend.new(@server)
  end

  def teardown
    super
    @backend.close
  end

  def serve(*flags) = @server.start("connected.ru", *flags, env: @backend.environment)

  # For each worker, the backend's connection that its client used.
  def connections_by_worker(name)
    seen = {}
    clients = []
    eventually("both workers to answer") do
      clients << @server.connect # Open connections steer the next one to the other worker.
      connection, pid = clients.last.request("/http/#{name}").body.match(%r{\A/http/#{name} on (\d+) in (\d+)\z}).captures
      seen[Integer(pid)] = connection
      (@server.serving_pids - seen.keys).empty?
    end
    seen
  ensure
    clients.each(&:close)
  end

  def test_each_worker_reconnects_after_the_boot_and_after_a_refork
    serve("-w", "2")
    connections = %w[boot tls lazy].flat_map { connections_by_worker(_1).values }
    assert_equal 0, @server.command("refork", "--admin", "127.0.0.1:#{@server.admin_port}").last
    connections += %w[boot tls lazy].flat_map { connections_by_worker(_1).values }
    assert_operator connections.size, :>=, 12
    assert_equal connections.uniq, connections
    assert_equal @backend.environment.values.sort, @server.log.scan(/the connection to (?:127.0.0.1:)?(\S+) stays/).flatten.sort
  end

  def test_a_worker_finds_sockets_closed_and_their_owner_does_not
    serve
    %w[tcp unix read_ahead].each { assert_equal 'EPIPE, then ""', @server.request("/socket/#{_1}").body }
    assert_match %r{\A/socket/shared on \d+\z}, @server.request("/socket/shared").body
    @server.signal(:TERM)
    assert_equal 0, @server.exit_status
    assert_match %r{the owner got /own on \d+}, @server.log
  end

  def test_with_no_workers_the_sockets_of_the_boot_go_on_working
    serve("-w", "0")
    %w[tcp unix].each { assert_match %r{\A/socket/#{_1} on \d+\z}, @server.request("/socket/#{_1}").body }
    refute_match(/stays with this process/, @server.log)
  end
end

class InheritedFileTest < ServerTest
  include UnderLoad

  def test_a_worker_reads_from_its_own_position_and_writes_at_the_common_one
    server = start_with(application("FILES.map { it.sysread(1) }.join.tap { OUTPUT.syswrite(it) }", <<~RUBY))
      FILES = %w[deleted shared locked].map { |name| File.write(name, "0123") && File.open(name).tap { it.sysread(1) } }
      File.delete("deleted")
      Prong.share(FILES[1])
      FILES[2].flock(File::LOCK_SH)
      OUTPUT = File.open("output", "w")
    RUBY
    assert_equal "111", server.request("/").body
    first = server.worker["pid"]
    Process.kill(:TERM, first)
    eventually { !running?(first) }
    assert_equal %w[122 111122], [server.request("/").body, File.read(server.path("output"))]
  end
end

class SequelForkTest < ServerTest
  include UnderLoad

  def check(url, options = "{}")
    server = start_with(application("DB[:items].sum(:price).to_s", <<~RUBY), "-w", "2", env: { "GEM_PATH" => Server::GEMS })
      require "sequel"
      DB = Sequel.connect(#{url.inspect}, #{options})
      DB.create_table!(:items) { Integer :price }
      Prong.before_fork { DB[:items].insert(price: 1) }
    RUBY
    assert_equal ["1"] * 4, Array.new(4) { connect(server).request("/").body }
    @clients.each(&:close)
    under_load(server) { 2.times { assert_equal 0, server.command("refork", "--admin", "127.0.0.1:#{server.admin_port}").last } }
    assert_equal "3", server.request("/").body
    server.log
  end

  def test_a_sqlite_file = refute_match(/Writable sqlite/, check("sqlite://items.db", "keep_reference: false"))

  def test_sqlite_in_memory = assert_match(/its own copy of a SQLite database/, check("sqlite:/"))

  def test_postgresql = refute_match(/PG::/, check(Postgres.shared.url))
end

class ApplicationForkTest < ServerTest
  def server = Server.shared("forking.ru", set: { access_log: "access.log" })

  def test_a_child_has_nothing_of_the_servers
    connect.request("/")
    eventually { File.size?(server.path("access.log")) }
    nothing = { "descriptors" => [], "threads" => 1, "figures" => false, "sum" => 6 }
    assert_equal %w[boot before_fork after_fork request thread popen daemon].to_h { [_1, nothing] }, server.request("/inventories").json
  end

  def test_a_child_that_returns_to_the_server_ends_there
    server = start("forking.ru")
    assert_equal 1, connect(server).send_request("/return", headers: { "Connection" => "close" }).rest.scan("once").size
    assert_equal "7", server.request("/exit").body
    server.signal(:TERM)
    assert_equal 0, server.exit_status
    hooks = %w[before_fork after_fork on_drain on_shutdown]
    assert_equal [*hooks, "boot", "request"].sort, server.log.scan(/^(\w+): the child ended with 0$/).flatten.sort
    assert_equal hooks, server.log.scan(/^(\w+): the child left with 7$/).flatten
    assert_equal hooks, server.log.scan(/^(\w+): the last hook ran$/).flatten
    assert_match(/^at_exit ran in the child$/, server.log)
  end

  # The collector steers by its figures, and the parent's are in memory that it goes on changing.
  def test_a_child_starts_with_the_collectors_figures_as_they_were_at_the_fork
    assert_equal "20", server.request("/collections").body
  end

  def test_signals_raise_in_a_child_as_in_any_program
    %w[TERM INT QUIT HUP USR1 USR2].each { assert_equal _1, server.request("/signal?#{_1}").body }
  end

  def test_a_child_keeps_the_applications_sockets
    assert_equal "from the child\n", server.request("/own").body
    assert_equal "from the child", server.request("/hijack").body
    assert_match(/belongs to the parent/, server.request("/late_hijack").body)
  end
end

class SingleProcessTest < ServerTest
  include UnderLoad

  PRELUDE = <<~'RUBY'
    raise "broken" if File.exist?("broken")
    LOADER = Process.pid
    JOBS = Queue.new
    Thread.new { loop { JOBS.pop.push("done") } }
    %i[before_fork after_fork on_shutdown].each { |hook| Prong.send(hook) { print "hook #{hook}\n" } }
    at_exit { print "hook at_exit\n" }
  RUBY

  def serve(**options) = start_with(application('[Queue.new.tap { JOBS << it }.pop, env["rack.multiprocess"], LOADER].join(" ")', PRELUDE), "-w", "0", **options)

  def loader(server) = Integer(server.request("/").body[/\Adone false (\d+)\z/, 1])

  def control(server, command) = server.command(command, "--admin", "127.0.0.1:#{server.admin_port}")

  def test_the_process_that_loaded_the_application_serves_it
    server = serve
    assert_equal [loader(server)], server.serving_pids
    assert_equal [200, 1], [server.admin("/ready").status, control(server, "refork").last]
    server.signal(:TTIN)
    server.await_log(/not scaling/)
    server.signal(:TERM)
    assert_equal 0, server.exit_status
    assert_equal %w[before_fork after_fork on_shutdown at_exit], server.log.scan(/^hook (\w+)/).flatten
    refute_match(/will not exist in the workers/, server.log)
  end

  def test_it_is_reloaded_and_replaced
    server = serve
    first = loader(server)
    under_load(server) do
      server.write("broken", "")
      assert_equal [1, first], [control(server, "reload").last, loader(server)]
      File.delete(server.path("broken"))
      assert_equal 0, control(server, "reload").last
    end
    eventually { !running?(first) }
    second = loader(server)
    Process.kill(:KILL, second)
    server.await_log(/worker process #{second} was killed by SIGKILL/)
    assert_equal 3, [first, second, loader(server)].uniq.size
  end

  def test_it_serves_until_its_replacement_does
    server = serve(set: { max_requests: 20 })
    first = loader(server)
    under_load(server) { eventually { !running?(first) } }
    refute_equal first, loader(server)
  end
end
