# frozen_string_literal: true

require "zlib"
require_relative "support/server"

# Unmodified Sinatra and Roda, from the pinned test gems.
class FrameworksTest < ServerTest
  PAGE = "<h1>&lt;é&gt;</h1><i>0</i><i>1</i><i>2</i>".b

  def server = Server.shared("frameworks.ru", env: { "GEM_PATH" => Server::GEMS })

  def test_a_gemfile_beside_the_application_decides_what_it_can_load
    own = new_server
    own.write("site/Gemfile", 'gem "roda"')
    own.start(own.write("site/config.ru", <<~'RUBY'), env: { "GEM_PATH" => Server::GEMS })
      found = %w[roda sinatra/base].select do |feature|
        require feature
      rescue LoadError
        false
      end
      run ->(_env) { [200, {}, found] }
    RUBY
    assert_equal "roda", own.request("/").body
  end

  def test_the_shop_gives_the_same_bytes_as_on_cruby
    shop = File.expand_path("../bench/workloads/shop.ru", __dir__)
    targets = %w[/products/0 /products/499 /products/500 /page /page?tag=rare /page?tag=%3C%C3%A9 /missing]
    expected, status = Open3.capture2({ "GEM_PATH" => Server::GEMS, "RACK_ENV" => "production" }, RbConfig.ruby, "-rrack", "-e", <<~RUBY, shop, *targets)
      site = Rack::MockRequest.new(Rack::Builder.parse_file(ARGV.shift))
      print Marshal.dump(ARGV.map { |target| site.get(target).then { [_1.status, _1.content_type, _1.body.b] } })
    RUBY
    assert status.success?
    own = start(shop, env: { "GEM_PATH" => Server::GEMS })
    assert_equal Marshal.load(expected), targets.map { |target| own.request(target).then { [_1.status, _1["content-type"], _1.body] } }
  end

  %w[sinatra roda].each do |site|
    define_method("test_#{site}_renders_a_template_plain_and_gzipped") do
      assert_equal PAGE, server.request("/#{site}/page/%3C%C3%A9%3E").body
      assert_equal PAGE, Zlib.gunzip(server.request("/#{site}/page/%3C%C3%A9%3E", headers: { "Accept-Encoding" => "gzip" }).body).b
      assert_equal 404, server.request("/#{site}/missing").status
    end

    define_method("test_#{site}_speaks_json") do
      response = server.request("/#{site}/json", method: "POST", body: '{"numbers": [1, 2.5, "é"]}',
                                                 headers: { "Content-Type" => "application/json" })
      assert_equal({ "doubled" => [2, 5.0, "éé"] }, response.json)
    end

    define_method("test_#{site}_keeps_a_session_in_a_cookie") do
      cookie = nil
      visits = Array.new(3) do
        response = server.request("/#{site}/visits", headers: { "Cookie" => cookie })
        cookie = response["set-cookie"][/[^;]*/]
        response.body
      end
      assert_equal %w[1 2 3], visits
      assert_equal "1", server.request("/#{site}/visits", headers: { "Cookie" => cookie.sub(/(=.{20}).{4}/, '\1AAAA') }).body
    end

    define_method("test_#{site}_takes_small_and_large_uploads") do
      [10, 300_000].each do |size|
        contents = Random.new(size).bytes(size)
        body = "--edge\r\nContent-Disposition: form-data; name=\"file\"; filename=\"a.bin\"\r\n\r\n#{contents}\r\n--edge--\r\n"
        response = server.request("/#{site}/upload", method: "POST", body:,
                                                     headers: { "Content-Type" => "multipart/form-data; boundary=edge" })
        assert_equal "a.bin #{contents.sum}", response.body
      end
    end
  end
end
