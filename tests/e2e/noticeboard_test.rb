# frozen_string_literal: true

require "cgi"
require_relative "support/server"
require_relative "../ruby/support/postgres"

# The example in conf/noticeboard, on each database.
module NoticeboardTests
  PASSWORD = "correct horse"
  WRITERS = 3

  # A browser: it keeps its cookie, and posts a form with the token that the page gave it.
  class Visitor
    attr_accessor :server, :cookie

    def initialize(server) = @server = server

    def get(path, **headers) = remember(@server.request(path, headers: { "Cookie" => @cookie, **headers }))
    def token(page, index = 0) = CGI.unescapeHTML(get(page).body.scan(/name="_csrf" value="([^"]*)"/).fetch(index).first)
    def submit(page, **fields) = post(page, _csrf: token(page), **fields)

    def post(path, **fields)
      headers = { "Cookie" => @cookie, "Content-Type" => "application/x-www-form-urlencoded" }
      remember(@server.request(path, method: "POST", headers:, body: fields.map { |name, text| "#{name}=#{CGI.escape(text)}" }.join("&")))
    end

    def remember(response)
      @cookie = response["set-cookie"][/[^;]*/] if response["set-cookie"]
      response
    end
  end

  def test_a_user_registers_posts_and_logs_in_again
    ada = register(server = serve)
    assert_match(/; httponly; samesite=lax/i, Visitor.new(server).get("/login")["set-cookie"])
    assert_equal 303, ada.submit("/mine", text: %[<script>"é" & ');--</script>]).status
    front = ada.get("/")
    assert_includes front.body, "&lt;script&gt;&quot;é&quot; &amp; &#39;);--&lt;/script&gt;".b
    assert_equal 304, ada.get("/", "If-None-Match" => front["etag"]).status
    ada.submit("/mine", text: "second")
    assert_includes ada.get("/", "If-None-Match" => front["etag"]).body, "second"

    assert_refusals(ada)

    stolen = ada.dup
    assert_equal 303, ada.post("/logout", _csrf: ada.token("/mine", 1)).status
    assert_equal %w[/login /login], [ada, stolen].map { _1.get("/mine")["location"] }
    assert_equal 422, ada.submit("/login", name: "ada", password: "#{PASSWORD}!").status
    assert_equal 303, ada.submit("/login", name: "ada", password: PASSWORD).status
    assert_includes ada.get("/mine").body, "second"
  end

  def test_no_committed_notice_is_lost_to_a_reload_or_a_kill
    ada = register(server = serve)
    outcomes = writing(ada) do |progress|
      server.signal(:HUP)
      server.await_log(/generation 1 serves/)
      progress.call
    end
    assert_equal [303], outcomes.values.uniq

    outcomes.merge!(writing(ada) do |progress|
      workers = server.serving_pids.each { Process.kill(:KILL, _1) }
      eventually { (server.serving_pids - workers).size == workers.size }
      progress.call
      Process.kill(:KILL, -server.pid)
    end)

    ada.server = serve
    assert_equal 303, ada.submit("/mine", text: "after").status
    assert_kept outcomes
  end

  private

  def serve = start("noticeboard.ru", "-w", "2", env: { "GEM_PATH" => Server::GEMS, "DATABASE_URL" => database_url, "SESSION_SECRET" => nil })

  def register(server)
    Visitor.new(server).tap { assert_equal 303, _1.submit("/register", name: "ada", password: PASSWORD).status }
  end

  def assert_refusals(ada)
    stranger = Visitor.new(ada.server)
    assert_equal 403, ada.post("/mine", text: "no token").status
    assert_equal 403, ada.post("/mine", _csrf: stranger.token("/login"), text: "another's token").status
    assert_equal [400, 404], [ada.post("/mine", "%": "").status, ada.get("/nowhere").status]
    assert_equal [422] * 4, [" ", "a" * 501, "a\0b", "\xFF"].map { ada.submit("/mine", text: _1).status }
    assert_includes stranger.submit("/register", name: "ada", password: PASSWORD).body, "That name is taken"
    assert_includes stranger.submit("/register", name: %("><b>), password: PASSWORD).body, %(value="&quot;&gt;&lt;b&gt;")
    assert_includes stranger.submit("/register", name: "bob", password: "a" * 73).body, "10 to 72 bytes"
  end

  # Posts from several threads while the block runs, and returns each text's status, or nil where no answer came. The
  # block is given a way to wait until more posts have succeeded.
  def writing(visitor)
    token = visitor.token("/mine")
    outcomes = {}
    running = true
    writers = Array.new(WRITERS) do
      Thread.new(visitor.dup) do |writer|
        while running
          text = SecureRandom.hex
          outcomes[text] = attempt { writer.post("/mine", _csrf: token, text:).status }
          sleep 0.01
        end
      end
    end
    progress = lambda do
      wanted = outcomes.values.count(303) + (4 * WRITERS)
      eventually("more posts") { outcomes.values.count(303) >= wanted }
    end
    progress.call
    yield progress
    outcomes
  ensure
    running = false
    writers&.each(&:join)
  end

  def attempt
    yield
  rescue SystemCallError, EOFError
    nil
  end

  # Every acknowledged notice is there once, and no transaction is half done.
  def assert_kept(outcomes)
    revision, *texts = query(<<~RUBY).lines(chomp: true)
      Sequel.connect(ARGV[0]) { |db| puts db[:board].get(:revision), db[:notices].select_map(:text) }
    RUBY
    assert_empty outcomes.select { |_, status| status == 303 }.keys - texts
    assert_equal [texts.size, texts], [Integer(revision), texts.uniq]
  end

  def query(source, url = database_url)
    output, status = Open3.capture2e({ "GEM_PATH" => Server::GEMS }, "#{Server::PROGRAM}-ruby", "-rsequel", "-e", source, url)
    assert status.success?, output
    output
  end
end

class NoticeboardOnSqliteTest < ServerTest
  include NoticeboardTests

  def database_url = @database_url ||= "sqlite://#{new_server.path("noticeboard.sqlite3")}"
end

class NoticeboardOnPostgresTest < ServerTest
  include NoticeboardTests

  # A schema is much quicker to make than a database.
  def database_url
    @database_url ||= begin
      schema = "test_#{SecureRandom.hex(4)}"
      system("#{Postgres::PROGRAMS}/psql", "-XqAt", "-c", "CREATE SCHEMA #{schema}", Postgres.shared.url, exception: true)
      "#{Postgres.shared.url}?search_path=#{schema}"
    end
  end

  def test_it_recovers_when_the_database_restarts_or_crashes
    ada = register(server = serve)
    workers = server.serving_pids
    outcomes = writing(ada) do |progress|
      %i[INT QUIT].each do |signal|
        Postgres.shared.stop(signal)
        down = ada.get("/")
        assert_equal [503, "1"], [down.status, down["retry-after"]]
      ensure
        Postgres.shared.start
        progress.call
      end
    end
    assert_empty outcomes.values - [303, 503]
    assert_kept outcomes
    assert_equal workers, server.serving_pids
  end
end
