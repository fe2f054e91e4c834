# frozen_string_literal: true

require_relative "support/server"

# The access log, and both logs' behaviour on a disk or a pipe that fails them.
class LogTest < ServerTest
  TIMES = %w[queue service running gvl_wait blocked gc].map { "#{_1}_ns" }

  def lines(server, count, name = "access")
    eventually("#{count} lines in #{name}") do
      found = File.exist?(server.path(name)) ? File.readlines(server.path(name), encoding: "UTF-8") : []
      found if found.size >= count && found.last.end_with?("\n")
    end
  end

  def test_text_keeps_a_clients_bytes_inside_their_quotes_and_leaves_out_the_query
    server = start("routes.ru", set: { access_log: "access" })
    server.request("/status?201", headers: { "User-Agent" => "a\" status=1 \\\té\xFF" })
    line = lines(server, 1).first
    assert_match(/\A\S+Z worker 0\[\d+\]: peer="127.0.0.1" method="GET" host="localhost" path="\/status" status=201 body_bytes=4 /, line)
    assert_match(/ #{TIMES.map { "#{_1}=\\d+" }.join(" ")} /, line)
    assert line.end_with?(%( user_agent="a\\" status=1 \\\\\\x09é\\xFF"\n)), line
  end

  def test_json_has_a_line_for_every_outcome_and_none_for_the_admin_port
    server = new_server.launch("routes.ru", set: { access_log: "access", "log.format": "json" })
    port = Integer(server.await_log(/listening on http:[^"]*:(\d+)".*"ready: /m)[1])
    Client.new(Integer(server.log[/admin port on http:\S+:(\d+)/, 1])).request("/health")
    server.write("file", "12345678")
    requests = { "/" => [200, 5], "/file?file" => [200, 8], "/parts" => [200, 2], "/raise" => [500, 0], "/partial" => [200, 0],
                 "/#{"\"" * 9000}" => nil, "/a b" => [400, nil] }
    entries = requests.each_with_index.map do |(target, expected), index|
      server.request(target, port:, headers: { "X-Request-Id" => "\xFF\"", "User-Agent" => "\xFF" * 9000 })
      JSON.parse(lines(server, index + 1).last).tap { assert_equal expected, _1.values_at("status", "body_bytes") if expected }
    end
    assert_equal ["worker 0", "/", "\uFFFD\""], entries.first.values_at("role", "path", "request_id")
    assert_operator entries.first["running_ns"], :>, 0
    assert_equal entries.first["service_ns"], entries.first.values_at("running_ns", "gvl_wait_ns", "blocked_ns").sum
    server.await_log(/secret detail/)
    assert_includes server.log.lines.map { JSON.parse(_1)["message"] }.join, "secret detail"
  end

  def test_usr1_reopens_and_a_stop_loses_no_line
    server = start("routes.ru", "-w", "2", set: { access_log: "access" })
    clients = Array.new(4) { connect(server) }
    clients.each { _1.request("/") }
    lines(server, 4)
    File.rename(server.path("access"), server.path("rotated"))
    server.signal(:USR1)
    total = 4
    total += clients.each { _1.request("/") }.size until File.exist?(server.path("access"))
    total += clients.each { _1.request("/") }.each(&:close).size
    server.signal(:TERM)
    server.exit_status
    assert_equal total, %w[access rotated].sum { File.readlines(server.path(_1)).size }
  end

  def test_a_log_that_cannot_be_opened_fails_the_start
    server = new_server.launch("routes.ru", set: { access_log: "absent/access" })
    assert_equal 1, server.exit_status
    assert_match(%r{access_log: cannot open the log \S+/absent/access: No such file}, server.log)
  end

  def test_a_full_disk_drops_and_counts
    server = start("routes.ru", set: { access_log: "/dev/full" })
    30.times { assert_equal "hello", server.request("/").body }
    server.signal(:TERM)
    server.exit_status
    assert_equal 30, server.log.scan(/(\d+) lines of the access log were dropped: No space left/).sum { Integer(_1.first) }
  end

  def test_a_stalled_pipe_stalls_no_request_and_every_line_is_written_or_counted
    reader, writer = IO.pipe
    server = new_server
    rackup = server.write("loud.ru", "run ->(env) { Prong::Server.log('x' * 2000); [200, {}, []] }")
    server.launch(rackup, set: { access_log: "-" }, %i[out err] => writer)
    writer.close
    client = Client.new(Integer(reader.each_line.find { _1.include?("listening on") }[/\d+$/]))
    1500.times { assert_equal 200, client.request("/#{"x" * 2000}").status }
    client.close
    server.signal(:TERM)
    log = reader.read
    { "the access log" => / status=200 /, "this log" => /: x{2000}$/ }.each do |name, line|
      dropped = log.scan(/(\d+) lines of #{name} were dropped/).sum { Integer(_1.first) }
      assert_operator dropped, :>, 0
      assert_equal 1500, dropped + log.scan(line).size, name
    end
  end
end
