# frozen_string_literal: true

require_relative "support/server"

# The Rack environment, and every kind of response.
class RackTest < ServerTest
  def server = @server || Server.shared("routes.ru")

  def setup = server.request("/events")

  def linted(target, headers: {}, **options) = server.request(target, headers: { "Lint" => 1, **headers }, **options)

  def variables(response) = response.body.lines(chomp: true).to_h { _1.split("=", 2) }

  def environment(head) = variables(connect.write("#{head}\r\nLint: 1\r\n\r\n").response)

  def assert_events(*expected)
    seen = []
    eventually("the events") { seen.concat(server.request("/events").body.split(",")).size >= expected.size }
    assert_equal expected, seen
  end

  def test_describes_the_request
    expected = {
      "REQUEST_METHOD" => "PROPFIND", "SCRIPT_NAME" => "", "PATH_INFO" => "/a;b%20[]|é".b, "QUERY_STRING" => "q=1?2",
      "REQUEST_URI" => "/a;b%20[]|é?q=1?2".b, "SERVER_NAME" => "example.org", "SERVER_PORT" => "8080",
      "SERVER_PROTOCOL" => "HTTP/1.1", "REMOTE_ADDR" => "127.0.0.1", "HTTP_HOST" => "example.org:8080",
      "rack.url_scheme" => "http", "CONTENT_TYPE" => "a/b", "CONTENT_LENGTH" => "0", "HTTP_COOKIE" => "a=1; b=2",
      "HTTP_ACCEPT" => "x, y", "HTTP_LINT" => "1", "REQUEST_PATH" => "/a;b%20[]|é".b, "GATEWAY_INTERFACE" => "CGI/1.2",
      "SERVER_SOFTWARE" => server.command("--version").first.chomp
    }
    assert_equal expected, environment("PROPFIND /a;b%20[]|é?q=1?2 HTTP/1.1\r\nHost: example.org:8080\r\n" \
                                       "content-type: a/b\r\nContent-Length: 0\r\nCookie: a=1\r\nAccept: x\r\n" \
                                       "cookie: b=2\r\nACCEPT: y")
  end

  def test_only_strings_that_are_frozen_on_puma_are_frozen
    assert_equal "GATEWAY_INTERFACE SCRIPT_NAME SERVER_PORT SERVER_SOFTWARE rack.url_scheme", server.request("/frozen").body
  end

  def test_offers_what_puma_does_and_no_early_hints
    offers = %w[after_reply errors hijack hijack? input multiprocess multithread response_finished run_once url_scheme version]
    assert_equal offers.map { "rack.#{_1}" }, server.request("/offers").body.split
  end

  def test_a_proxy_can_vouch_for_tls
    {
      "h\r\nX-Forwarded-Proto: https, http" => %w[https 443], "h:81\r\nX-Forwarded-Scheme: https" => %w[https 81],
      "h\r\nX-Forwarded-Ssl: on" => %w[https 443], "h\r\nX-Forwarded-Proto: http" => %w[http 80],
      "h\r\nX_Forwarded_Proto: https" => %w[http 80]
    }.each do |rest, expected|
      2.times { assert_equal expected, environment("GET /env HTTP/1.1\r\nHost: #{rest}").values_at("rack.url_scheme", "SERVER_PORT") }
    end
  end

  def test_the_script_name_comes_from_the_environment
    assert_equal "/shop", variables(start("routes.ru", env: { "SCRIPT_NAME" => "/shop" }).request("/env"))["SCRIPT_NAME"]
  end

  def test_every_form_of_target_passes_lint
    keys = %w[PATH_INFO QUERY_STRING HTTP_HOST SERVER_NAME SERVER_PORT SERVER_PROTOCOL]
    {
      "GET http://there/p?q=1 HTTP/1.1\r\nHost: here" => %w[/p q=1 there there 80 HTTP/1.1],
      "OPTIONS * HTTP/1.1\r\nHost: [::1]:81" => ["*", "", "[::1]:81", "[::1]", "81", "HTTP/1.1"],
      "GET /p?#{"q" * 12_000}#fragment HTTP/1.0" => ["/p", "q" * 12_000, nil, "localhost", "80", "HTTP/1.0"]
    }.each { |head, expected| assert_equal expected, environment(head).values_at(*keys) }
  end

  def test_an_underscore_never_overrides_a_dash
    found = environment("GET /env HTTP/1.1\r\nHost: h\r\nX_Forwarded_For: evil\r\nX-Forwarded-For: real\r\n" \
                        "X-Forwarded_For: evil\r\nContent_Length: 9\r\nContent_Type: evil\r\nApi_Key: mine\r\nApi_Key: too\r\n#{"L" * 300}: long")
    assert_equal ["real", "mine, too", "long"], found.values_at("HTTP_X_FORWARDED_FOR", "HTTP_API_KEY", "HTTP_#{"L" * 300}")
    assert_empty found.keys.grep(/CONTENT/)
  end

  def test_a_header_name_that_came_before_keeps_its_own_key
    names = Array.new(90) { |number| "#{number % 10}X#{number / 10}-same-Z" }
    2.times do
      found = environment("GET /env HTTP/1.1\r\nHost: h\r\n#{names.map { "#{_1}: #{_1}" }.join("\r\n")}\r\nA_B: evil\r\nA-B: real")
      assert_equal [*names, "real"], found.values_at(*names.map { "HTTP_#{_1.upcase.tr("-", "_")}" }, "HTTP_A_B")
    end
  end

  def test_a_chunked_request_has_a_length_and_no_trailers
    client = connect.write("POST /env HTTP/1.1\r\nHost: h\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nab\r\n0\r\nA: 1\r\n\r\n")
    assert_equal ["2", nil, nil], variables(client.response).values_at("CONTENT_LENGTH", "HTTP_TRANSFER_ENCODING", "HTTP_A")
  end

  def test_each_kind_of_input_passes_lint
    assert_equal " nil nil", linted("/input").body
    assert_equal '7 "a\\n" "bcd"', linted("/input", method: "POST", body: "a\nbcdef").body
    assert_equal '200002 "a\\n" "bbb"', linted("/input", method: "POST", body: "a\n#{"b" * 200_000}").body
  end

  def test_repeated_headers_get_a_line_each
    assert_equal %w[a=1 b=2], linted("/cookies").all("set-cookie")
    old = server.request("/rack2")
    assert_equal [201, %w[a=1 b=2 c=3], "7"], [old.status, old.all("set-cookie"), old["x-number"]]
  end

  def test_a_header_cannot_break_out
    assert_equal %w[content-type ok content-length date], server.request("/injection").fields.map(&:first)
  end

  def test_responses_without_a_body_leave_the_connection_usable
    client = connect
    [["/status?204", "GET"], ["/status?304", "GET"], ["/parts", "HEAD"], ["/stream", "HEAD"]].each do |target, method|
      response = client.request(target, method:)
      assert_equal [nil, nil], [response["content-length"], response["transfer-encoding"]]
    end
    assert_equal "hello", client.request("/").body
    assert_events "closed parts"
  end

  def test_a_head_gets_the_length_of_a_body_that_is_at_hand
    path = server.write("measured", "1234567")
    client = connect
    assert_equal %w[5 2 7 3], (["/", "/proxy", "/file?#{path}", "/length?3"].map { client.request(_1, method: "HEAD")["content-length"] })
    assert_equal "hello", client.request("/").body
    assert_events "closed proxy", "closed #{path}"
  end

  def test_a_body_streams_unless_its_to_ary_gives_the_length
    %w[nil enumerator sized].each do |kind|
      client = connect.send_request("/export?#{kind}")
      read = client.head["content-length"] ? -> { client.read(1) } : -> { client.chunk }
      assert_equal "a", read.call
      server.open_gate(kind)
      assert_equal "b", read.call
      assert_events "closed export"
    end
  end

  def test_odd_bodies_are_sent_as_puma_sends_them
    { "/holes" => "ab", "/holes?each" => "ab", "/renamed" => "mine", "/renamed?1" => "ine", "/printed" => "é\n1203".b }.each do |target, body|
      assert_equal body, server.request(target).body, target
    end
  end

  def test_bodies_are_closed_once
    parts = linted("/parts")
    assert_equal ["ab", "chunked", true], [parts.body, parts["transfer-encoding"], parts.complete]
    assert_events "closed parts"
    proxy = linted("/proxy")
    assert_equal %w[ab 2], [proxy.body, proxy["content-length"]]
    assert_events "closed proxy"
  end

  def test_a_wrong_length_or_a_failure_midway_ends_the_connection
    { "/length?3" => ["123", true], "/length?9" => ["12345", false], "/midway" => ["a", false] }.each do |target, expected|
      client = connect
      response = client.request(target)
      assert_equal [*expected, ""], [response.body, response.complete, client.rest]
    end
    assert_raises(Errno::ECONNRESET) { connect.write("GET /midway HTTP/1.0\r\n\r\n").response }
    assert_events "closed midway", "closed midway"
  end

  def test_any_failure_is_a_plain_500_and_service_goes_on
    pid = server.request("/pid").body
    %w[raise overflow exit throw kill kill kill kill nil bad_status bad_headers bad_body bad_part at_once].each do |route|
      response = server.request("/#{route}?password")
      assert_equal [500, "Internal Server Error\n"], [response.status, response.body], route
    end
    assert_equal pid, server.request("/pid").body
    assert server.await_log(%r{GET /raise: .*routes.ru:\d+.*secret detail})
    refute_includes server.log, "password"
  end

  def test_an_interrupt_never_reaches_a_later_request
    assert_operator server.request("/interrupt_idle").body.to_i, :>=, 2
    clients = Array.new(3) { connect.send_request("/wait?interrupted") }
    server.await_worker(busy_threads: 3)
    server.open_gate("interrupted")
    assert_equal [200] * 3, (clients.map { _1.response.status })
  end

  def test_parts_are_sent_as_they_come_and_streams_can_hold_no_request_thread
    @server = start("routes.ru", set: { concurrent_streams: true })
    clients = Array.new(8) { connect.send_request("/gated?streams") }
    assert_equal [[200, "first"]] * 8, (clients.map { [_1.head.status, _1.chunk] })
    server.await_worker(streams: 8, busy_threads: 0)
    assert_equal "hello", server.request("/").body
    server.open_gate("streams")
    assert_equal [["second", ""]] * 8, (clients.map { [_1.chunk, _1.chunk] })
    assert_events(*["closed gated"] * 8)
  end

  def test_a_client_that_leaves_stops_the_producer
    client = connect.send_request("/endless")
    client.head
    client.close
    assert_events "closed endless"
    server.await_worker(streams: 0, busy_threads: 0)
    refute_includes server.log, "/endless"
  end

  def test_a_body_with_a_path_is_sent_from_its_file
    contents = Random.new(1).bytes(6 << 20)
    path = server.write("download", contents)
    client = connect
    assert contents == client.request("/file?#{path}").body
    assert_equal "not sent by sendfile", client.request("/file?missing").body
    assert_events "closed #{path}", "closed missing"
  end

  def test_a_streaming_body_reads_writes_and_may_outlive_its_call
    assert_equal "got input", linted("/stream", method: "POST", body: "input").body
    client = connect.send_request("/later?later")
    response = client.head
    server.open_gate("later")
    assert_equal %w[later hello], [client.read_body(response).body, client.request("/").body]
  end

  def test_finished_callbacks_run_in_reverse_whatever_happened
    linted("/finished")
    assert_events "second 200 NilClass", "first 200 NilClass"
    server.request("/finished?fail")
    assert_events "second nil RuntimeError", "first nil RuntimeError"
  end

  def test_after_reply_callbacks_run_in_order_once_the_client_has_its_answer
    assert_equal "replied", server.request("/after?after").body
    server.open_gate("after")
    assert_events "closed", "first", "second", "finished"
  end

  def test_a_hijacked_socket_closes_while_its_request_runs_on
    assert_equal "bye", connect.send_request("/hang_up").rest
  ensure
    server.open_gate("hang_up")
  end

  def test_early_hints_precede_the_response_except_on_http_1_0
    @server = start("routes.ru", set: { early_hints: true })
    client = connect
    hints = client.request("/hints", headers: { "Lint" => 1 })
    assert_equal [103, %w[</a> </b>], "hinted"], [hints.status, hints.all("link"), client.response.body]
    assert_equal 200, client.write("GET /hints HTTP/1.0\r\n\r\n").response.status
  end

  def test_a_hijacker_gets_the_socket_and_what_was_read_ahead
    assert_equal "raw ahead\n", connect.write("GET /hijack HTTP/1.1\r\nHost: h\r\nLint: 1\r\n\r\nahead\n").rest
    assert_equal "partial", linted("/partial").body
    client = connect
    upgrade = client.request("/upgrade", headers: { "Connection" => "Upgrade", "Upgrade" => "other, shout" })
    assert_equal [101, "shout", "Upgrade"], [upgrade.status, upgrade["upgrade"], upgrade["connection"]]
    assert_equal "PING", client.write("ping").rest
  end

  def test_a_handle_is_dead_after_its_request
    client = connect
    assert_equal [200, 500], Array.new(2) { client.request("/stale").status }
    assert server.await_log(/the request has ended \(IOError\)/)
  end
end
