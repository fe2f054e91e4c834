# frozen_string_literal: true

require "rubygems/package"
require "zlib"
require_relative "support/server"

# Projects whose gems a Gemfile chooses.
class BundleTest < ServerTest
  # Compiling the real puma would take a minute, so its stand-in has an extension that is only touched.
  EXTCONF = <<~'RUBY'
    File.write("Makefile", "sitearchdir = #{RbConfig::CONFIG['sitearchdir']}\nall clean:\ninstall:\n\ttouch $(sitearchdir)/native_half.so\n")
  RUBY

  def test_a_bundle_that_cruby_installed_in_the_project
    server = new_server
    cache = File.dirname(server.write("vendor/cache/.keep", ""))
    %w[base64 logger mustermann rack-3 rack-protection rack-session ruby2_keywords sinatra tilt].each { repack(_1, cache) }
    pack_with_extension("puma", "6.6.0", cache)
    server.write("Gemfile", %(source "https://rubygems.org"\ngem "sinatra"\ngem "puma", require: false\n))
    install_bundle(server)
    lock = File.read(server.path("Gemfile.lock"))
    server.write("views/page.erb", "<b><%= params[:name] %></b>")
    server.write("app.rb", <<~RUBY)
      Bundler.require
      require "json"
      get("/page") { erb :page }
      get("/json") { JSON.generate(Sinatra::Base.instance_method(:call).source_location.first(1)) }
      get("/puma") { require "puma" }
      error(LoadError) { env["sinatra.error"].message }
    RUBY
    server.start(server.write("config.ru", %(require "./app"\nrun Sinatra::Application\n)), env: { "HOME" => server.folder })

    assert_equal "<b>a</b>", server.request("/page?name=a").body
    assert_includes server.request("/json").json.first, server.path("vendor/bundle")
    assert_match %r{puma-6\.6\.0/.*it is not a shared library}, server.request("/puma").body
    assert_equal lock, File.read(server.path("Gemfile.lock"))
  end

  def test_precompiled_gems_work_in_each_worker_of_a_sealed_heap
    server = new_server
    server.start("precompiled.ru", "-w", "2", env: { "GEM_PATH" => Server::GEMS })
    2.times do
      4.times { assert_equal [%w[one two], "two", [[2]], [1, 2, 3]], server.request("/").json }
      assert_equal 0, server.command("refork", "--admin", "127.0.0.1:#{server.admin_port}").last
    end
  end

  def test_a_rack_2_application
    server = new_server
    server.start("rack2.ru", env: { "GEM_PATH" => Server::GEMS, "BUNDLE_GEMFILE" => server.write("Gemfile", 'gem "rack", "~> 2.2"') })
    first = server.request("/")
    assert_equal ["2.2 1 0 0", %w[a b rack.session]], [first.body, first.all("set-cookie").map { _1[/[^=]*/] }]
    [10, 300_000].each do |size|
      headers = { "Cookie" => first.all("set-cookie").last[/[^;]*/], "Accept-Encoding" => "gzip" }
      assert_equal "2.2 2 #{size} #{size}", Zlib.gunzip(server.request("/", method: "POST", body: "a" * size, headers:).body)
    end
  end

  private

  def install_bundle(server)
    server.write(".bundle/config", %(BUNDLE_PATH: "vendor/bundle"\n))
    # The Bundler that came with this Ruby: a newer one that someone has installed may not run on it.
    bundler = Gem::Specification.find_all_by_name("bundler").min_by(&:version)
    environment = server.environment.merge("HOME" => server.folder, "BUNDLER_VERSION" => bundler.version.to_s)
    output, status = Open3.capture2e(environment, RbConfig.ruby, bundler.bin_file("bundle"), "install", "--local", chdir: server.folder)
    assert status.success?, output
  end

  def repack(name, cache)
    specification = Gem::Specification.load(Dir.glob("#{Server::GEMS}/specifications/#{name}{-[0-9],.}*").first)
    specification.files = Dir.glob("lib/**/*.rb", base: specification.gem_dir)
    specification.executables = []
    specification.extra_rdoc_files = []
    pack(specification, specification.gem_dir, cache)
  end

  def pack_with_extension(name, version, cache)
    Dir.mktmpdir do |folder|
      Dir.mkdir("#{folder}/lib")
      files = { "lib/#{name}.rb" => 'require "native_half"', "extconf.rb" => EXTCONF }
      files.each { |path, text| File.write("#{folder}/#{path}", text) }
      specification = Gem::Specification.new(name, version) { _1.files = files.keys }
      specification.extensions = ["extconf.rb"]
      pack(specification, folder, cache)
    end
  end

  def pack(specification, folder, cache)
    Gem::DefaultUserInteraction.use_ui(Gem::SilentUI.new) do
      Dir.chdir(folder) { Gem::Package.build(specification, true, false, "#{cache}/#{specification.file_name}") }
    end
  end
end
