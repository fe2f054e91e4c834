# frozen_string_literal: true

require "etc"
require_relative "support/server"

# Behind Debian's nginx, with the configuration of docs/deploying.md. Under root, nginx's workers are another user.
class NginxTest < ServerTest
  NGINX = "/usr/sbin/nginx"
  DOCUMENTED = File.read(File.expand_path("../../docs/deploying.md", __dir__), encoding: "UTF-8")[/^```nginx\n(.*?)^```/m, 1]
  UPLOAD = Random.new(1).bytes(2_000_000)
  APPLICATION = <<~RUBY.freeze
    routes = Rack::Builder.parse_file(#{File.join(Server::APPS, "websocket.ru").inspect})
    run lambda { |env|
      env["rack.early_hints"]&.call("link" => "</a.css>; rel=preload") # As Rails does for each page.
      routes.call(env).tap { _1[1]["x-accel-buffering"] = "no" if env["PATH_INFO"] == "/sse" }
    }
  RUBY

  attr_reader :server

  def teardown
    Process.kill(:TERM, @nginx) && Process.wait(@nginx) if @nginx
    super
  end

  def boot(upstream = nil, *flags, **options)
    @server = new_server
    File.chmod(0o755, server.folder)
    server.start(server.write("config.ru", APPLICATION), *flags, **options)
    start_nginx(upstream ? "unix:#{server.path(upstream)}" : "127.0.0.1:#{server.port}")
  end

  def start_nginx(upstream)
    @front = server.path("front")
    folders = %w[client_body proxy fastcgi uwsgi scgi].map { "#{_1}_temp_path #{server.path(_1)};" }
    site = DOCUMENTED.sub("unix:/run/prong/app.sock", upstream).sub("listen 80", "listen unix:#{@front}")
    configuration = "daemon off; pid #{server.path("nginx.pid")}; events {} http { access_log off; #{folders.join(" ")}\n#{site}}"
    @nginx = Process.spawn(NGINX, "-e", server.path("nginx.log"), "-c", server.write("nginx.conf", configuration))
    eventually("nginx") { File.size?(server.path("nginx.pid")) }
  end

  def visit(target, **options) = server.request(target, port: @front, **options)

  def open_visit(target, **options) = Client.new(@front).send_request(target, **options).tap { (@clients ||= []) << _1 }

  def assert_serves_on_one_connection
    assert_equal ["hello"], Array.new(5) { visit("/").body }.uniq
    assert_equal [200, "5"], visit("/", method: "HEAD").then { [_1.status, _1["content-length"]] }
    assert_equal [204, 304, 500], %w[/status?204 /status?304 /raise].map { visit(_1).status }
    assert_equal ["ab", 3_000_003], [visit("/parts").body, visit("/large?3000000").body.bytesize]
    assert UPLOAD == visit("/echo", method: "POST", body: UPLOAD).body
    assert_equal %w[a=1 b=2], visit("/cookies").all("set-cookie")
    environment = visit("/a%20b?c", headers: { "Host" => "shop.example:8080" }).body.lines(chomp: true)
    assert_empty %w[SERVER_NAME=shop.example SERVER_PORT=8080 PATH_INFO=/a%20b HTTP_X_FORWARDED_PROTO=http] - environment
    assert_equal 1, server.worker["connections"]
  end

  def assert_streams
    events = open_visit("/sse?event")
    server.open_gate("event0")
    assert_equal [200, "data: 0\n\n"], [events.head.status, events.chunk]
    server.open_gate("event1")
    assert_equal ["data: 1\n\n", ""], [events.chunk, events.chunk]

    socket = open_visit("/websocket", headers: { "Upgrade" => "websocket", "Connection" => "Upgrade", "Sec-WebSocket-Key" => "key" })
    assert_equal 101, socket.head.status
    assert_equal "\x81\x02hi".b, socket.write("\x81\x82\0\0\0\0hi").read(4)
    socket.close
  end

  # nginx does not retry a POST, so one that met a closed connection would show as a 502.
  def assert_reloads_lose_nothing
    reloads = Thread.new { %w[/reload /refork].map { server.admin(_1, method: "POST", headers: server.authorized).status } }
    bodies = []
    bodies << visit("/echo", method: "POST", body: "order").body while reloads.alive? || bodies.empty?
    assert_equal [[200, 200], ["order"]], [reloads.value, bodies.uniq]
  end

  def assert_all_is_well
    assert_serves_on_one_connection
    assert_streams
    assert_reloads_lose_nothing
    assert_empty File.readlines(server.path("nginx.log")).grep(/\[(error|crit|alert|emerg)\]/)
  end

  def test_over_tcp
    boot
    assert_all_is_well
  end

  def test_over_a_unix_socket
    boot("app.sock", "-b", "unix://app.sock", umask: 0o077)
    assert_all_is_well
  end

  def test_a_umask_keeps_other_users_out
    skip "only root's nginx runs as another user" unless Process.euid.zero?
    boot("app.sock", "-b", "unix://app.sock?umask=0117")
    assert_equal 502, visit("/").status
    File.chown(nil, Etc.getgrnam("nogroup").gid, server.path("app.sock"))
    assert_equal "hello", visit("/").body
  end
end
