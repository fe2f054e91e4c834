# frozen_string_literal: true

require_relative "support/server"

# The admin port: its figures, its dumps, and who may have them.
class AdminTest < ServerTest
  FIGURES = %w[/stats /gc/stat /gc/heap /gc/pauses /gc/constants /vm/stat /threads].freeze
  DUMP = "/objectspace/dump"

  def server = Server.shared("routes.ru", "-w", "2")

  def first_worker(path) = server.admin(path).json.dig("workers", 0)

  def test_every_listed_figure_answers_for_each_worker_or_for_one
    listed = server.admin("/").json["endpoints"].reject { _1["needs_token"] }.map { _1["path"] }
    assert_equal ["/", "/health", "/ready", *FIGURES, "/metrics"], listed
    FIGURES.each do |path|
      assert_equal server.serving_pids, (server.admin(path).json["workers"].map { _1["pid"] })
      assert_equal [1], (server.admin("#{path}?worker=1").json["workers"].map { _1["index"] })
    end
  end

  def test_figures_follow_the_work
    own = start("routes.ru")
    allocated = -> { own.admin("/gc/stat").json.dig("workers", 0, "stat", "total_allocated_objects") }
    before = allocated.call
    client = connect(own)
    50.times { client.request("/env") }
    client.request("/raise")
    own.await_worker(requests: 51, failed_requests: 1)
    worker = own.worker
    assert_operator allocated.call, :>, before
    assert_includes 1..worker.dig("service_time", "max_ns"), worker.dig("service_time", "p50_ns")
    assert_equal worker.dig("memory", "rss_bytes"), worker["memory"].values_at("shared_bytes", "private_bytes").sum
    assert_operator worker.dig("memory", "shared_bytes"), :>, 0
  end

  def test_heap_and_vm_figures_have_their_keys
    assert_operator first_worker("/gc/heap")["size_classes"].sum { _1["used_slots"] }, :>, 1000
    assert_kind_of Integer, first_worker("/gc/constants").dig("constants", "RVALUE_SIZE")
    assert_kind_of Integer, first_worker("/vm/stat").dig("stat", "global_cvar_state")
    assert_equal %w[id name state state_ns priority running_ns gvl_wait_ns blocked_ns gc_ns cpu_ns preemptions],
                 first_worker("/threads")["threads"].first.keys
  end

  def test_figures_answer_while_every_worker_is_stopped
    pids = server.serving_pids.each { Process.kill(:STOP, _1) }
    assert_equal [200], [*FIGURES, "/metrics"].map { server.admin(_1).status }.uniq
    age = first_worker("/stats")["age_ns"]
    eventually("the age to grow") { first_worker("/stats")["age_ns"] > age }
  ensure
    pids.each { Process.kill(:CONT, _1) }
  end

  def test_mistakes_get_an_error_that_says_what_is_accepted
    {
      ["/nope", "GET"] => [404, %r{GET / lists}], ["/stats", "POST"] => [405, /GET/], ["/stop", "GET"] => [405, /POST/],
      ["/stats?worker=2", "GET"] => [404, /no such worker/], ["/stats?worker=-1", "GET"] => [400, /worker=N/],
      ["/health?\xFF", "GET"] => [400, /no parameters/], ["#{DUMP}?values=yes", "GET"] => [400, /values=0\|1/],
      ["#{DUMP}?worker=99999999999999999999", "GET"] => [404, /no such worker/],
      ["/gc/start?worker=2", "POST"] => [404, /no such worker/], ["/threads/trace?worker=2", "GET"] => [404, /no such worker/],
      **["", "0", "60.1", "-1", "1e1", ".5", "0.0000000001"].to_h { [["/profile?seconds=#{_1}", "GET"], [400, /at most 60/]] },
      **["", "A%00", "A%4", "A%zz", "A" * 256].to_h { [["/objectspace/retainers?class=#{_1}", "GET"], [400, /class=NAME/]] }
    }.each do |(target, method), (status, message)|
      response = server.admin(target.b, method:, headers: server.authorized)
      assert_equal status, response.status, target
      assert_match message, response.json["error"]
    end
  end

  def test_dumps_and_actions_need_the_exact_token
    token = server.token
    guarded = server.admin("/").json["endpoints"].map { _1["path"] } - ["/", "/health", "/ready", "/metrics", *FIGURES]
    [nil, "Bearer", "Bearer #{token.chop}", "Bearer #{token}0", "Basic #{token}", token].each do |credentials|
      guarded.product(%w[GET HEAD POST OPTIONS]).each do |path, method|
        response = server.admin(path, method:, headers: { "Authorization" => credentials })
        assert_equal [401, "Bearer"], [response.status, response["www-authenticate"]]
      end
    end
    assert_equal 0o600, File.stat(server.path("admin-#{server.admin_port}.token")).mode & 0o777
    refute_includes server.log, token
  end

  def test_figures_are_open_only_to_a_loopback_host
    %w[localhost LOCALHOST:1 127.0.0.1 127.9.9.9:2 [::1]:3].each do |host|
      assert_equal 200, server.admin("/stats", headers: { "Host" => host }).status, host
    end
    ["example.org", "localhost.example.org", "127.0.0.1.example.org", ""].each do |host|
      headers = { "Host" => host }
      assert_equal [401, 401, 200, 200], (%w[/ /stats /health /ready].map { server.admin(_1, headers:).status })
      assert_equal 200, server.admin("/stats", headers: headers.merge(server.authorized)).status
    end
  end

  def test_figures_are_not_open_to_another_site_s_page
    statuses = ["http://localhost", "http://localhost:1", "http://example.org", "null"].map do |origin|
      server.admin("/stats", headers: { "Origin" => origin }).status
    end
    assert_equal [200, 401, 401, 401], statuses
  end

  def test_a_given_token_is_used_and_kept_from_the_application
    own = new_server
    file = own.write("secret", "from-the-file\r\n")
    own.start("routes.ru", set: { "admin.token_file" => file }, env: { "PRONG_ADMIN_TOKEN" => "from-the-variable" })
    accepts = ->(target, token) { target.admin("/", headers: { "Host" => "h", "Authorization" => "bearer #{token}" }).status == 200 }
    assert_equal [true, false], [accepts[own, "from-the-variable"], accepts[own, "from-the-file"]]
    refute_includes own.request("/variables").body, "from-the-variable"
    assert accepts[start("routes.ru", set: { "admin.token_file" => file }), "from-the-file"]
    assert_equal 1, new_server.launch("routes.ru", set: { "admin.token_file" => own.write("empty", "\n") }).exit_status
  end

  def test_a_dump_is_json_lines_with_no_contents_unless_asked
    own = start("routes.ru")
    own.request("/secret?drowssap")
    dump = own.admin(DUMP, headers: own.authorized)
    assert dump.complete
    assert_empty %w[ROOT STRING CLASS] - dump.body.lines.map { JSON.parse(_1)["type"] }
    refute_match(/drowssap|"password"/, dump.body)
    assert_includes own.admin("#{DUMP}?values=1", headers: own.authorized).body, '"password"'
    assert_includes own.admin("/threads").json.dig("workers", 0, "threads").map { _1["name"] }, "<b>\"odd\"\uFFFD"
  end

  def test_a_stalled_dump_holds_up_nothing_and_a_cut_one_shows
    own = new_server
    own.start(own.write("config.ru", "KEPT = Array.new(4000) { _1.to_s * 1000 }\nrun ->(_env) { [200, {}, []] }"))
    dumpers = -> { File.read("/proc/#{own.pid}/task/#{own.pid}/children").split.map(&:to_i) - [own.stats["mold_pid"]] }
    begin_dump = -> { Client.new(own.admin_port).send_request("#{DUMP}?values=1", headers: own.authorized) }

    leaving = begin_dump.call.tap(&:head)
    assert_equal [200, 409], [own.request("/").status, own.admin(DUMP, headers: own.authorized).status]
    leaving.close
    own.await_log(/abandoned a heap dump/)
    eventually { dumpers.call.empty? }

    cut = begin_dump.call
    head = cut.head
    Process.kill(:KILL, eventually { dumpers.call.first })
    refute cut.read_body(head).complete
    cut.close
  end
end
