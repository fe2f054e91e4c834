# Which library runs for a gem that has an extension. An empty file stands for a binary: the attempt to load it shows.
require_relative "../support/gems"

def install_compiled(home, name, version, files, binary, api: "4.0.0")
  install(home, name, version, files, extensions: ["extconf.rb"])
  mark_built(home, api, "#{name}-#{version}", binary => "")
end

def run_bundled(source, env) = run_ruby("require 'bundler/setup'; #{source}", env:)

def run_bundle_install(env, source = "")
  run_ruby(%(ARGV.replace(%w[install --quiet]); load Gem.activate_bin_path("bundler", "bundle", ">= 0.a"); #{source}), env:)
end

def prong_check(project, env)
  File.write("#{project}/config.ru", "Bundler.require\nrun ->(_) { [200, {}, []] }")
  program = File.join(File.dirname(File.readlink("/proc/self/exe")), "prong")
  [IO.popen(env, [program, "check", "#{project}/config.ru"], chdir: project, err: %i[child out], &:read), $?.exitstatus]
end

test "a compiled extension is found in the folder of a shared or a static CRuby" do
  %w[4.0.0 4.0.0-static].each do |api|
    with_project do |project, home|
      install_compiled(home, "fast", "1.0", { "fast.rb" => "require 'core'" }, "core.so", api:)
      assert_match "/#{api}/fast-1.0/core.so: it is not a shared", run_bundled("Bundler.require", lock(project, { "fast" => "1.0" }))[1]
    end
  end
end

test "another version's own extension comes before a built-in library, in C or in Ruby" do
  Dir.mktmpdir do |home|
    { "stringio" => "stringio", "date" => "date_core", "zlib" => "zlib", "io-console" => "io/console", "erb" => "erb/escape" }.each do |name, feature|
      install_compiled(home, name, "99.0", {}, "#{feature}.so")
      error = run_ruby("gem '#{name}', '99.0'; require '#{feature}'", env: { "GEM_PATH" => home })[1]
      assert_match "#{name}-99.0/#{feature}.so: it is not a shared", error
    end
  end
end

test "a version that a built-in library stands in for keeps its own Ruby files" do
  Dir.mktmpdir do |home|
    own = "require 'strscan'; p [StringScanner::Version, StringScanner.new('ab').restsize]"
    install_compiled(home, "strscan", "3.1.5", { "own.rb" => own }, "strscan.so")
    assert_equal [%(["3.1.5", 2]\n), ""], run_ruby("require 'own'", env: { "GEM_PATH" => home }).first(2)
  end
end

test "a dependency gets the built-in library, not an older installed version" do
  Dir.mktmpdir do |home|
    install_compiled(home, "stringio", "3.0.1", {}, "stringio.so")
    install(home, "plain", "1.0", { "plain.rb" => "require 'stringio'; puts StringIO::VERSION" }, needs: { "stringio" => ">= 0" })
    assert_equal ["3.2.0\n", ""], run_ruby("require 'plain'", env: { "GEM_PATH" => home }).first(2)
  end
end

test "a locked version that is not installed is an error, and so is one that comes after the built-in library" do
  with_project do |project, home|
    env = lock(project, { "stringio" => "99.0" })
    assert_match "stringio-99.0", run_bundled("", env)[1]
    install_compiled(home, "stringio", "99.0", {}, "stringio.so")
    assert_match "already activated stringio 3.2.0", run_ruby("require 'stringio'; require 'bundler/setup'", env:)[1]
    assert_match "already activated stringio-3.2.0", run_ruby("require 'stringio'; gem 'stringio', '99.0'", env: { "GEM_PATH" => home })[1]
  end
end

test "Bundler loads no built-in library before it has chosen the versions" do
  with_project do |project, _|
    source = "p Prong::Gems::BUILT_IN.keys.select { Prong::Gems.built_in_loaded?(it) }"
    assert_equal ["[]\n", ""], run_bundled(source, lock(project, { "json" => "2.18.0" })).first(2)
  end
end

test "a child of a bundled program is told of no file of Prong's, since it may be CRuby" do
  with_project do |project, _|
    source = "p ENV.values_at('RUBYOPT', 'RUBYLIB', 'BUNDLER_SETUP'); system(RbConfig.ruby, '-e', 'p Bundler.definition.specs.map(&:name).sort')"
    expected = %(["-rbundler/setup", "", "bundler/setup"]\n["bundler", "json"]\n)
    assert_equal [expected, ""], run_bundled("$stdout.sync = true; #{source}", lock(project, { "json" => "2.18.0" })).first(2)
  end
end

test "the version that ships with Prong is never fetched or compiled" do
  with_project do |project, _|
    env = lock(project, { "bcrypt" => "3.1.22" })
    install(env["GEM_PATH"] = "#{project}/system", "bundler", "99.0", { "bundler.rb" => "abort 'switched'" })
    out, err, = run_bundle_install(env, "Bundler.require; p BCrypt::Engine.generate_salt(4)[2]")
    assert_equal %("a"\n), out, err
    assert_equal [], Dir.glob("#{project}/vendor/**/*.gem*")
  end
end

test "a source gem needs CRuby, and Prong under its name will not do" do
  with_project do |project, _|
    %w[extconf.rb vendor/cache/.keep bin/.keep].each { write_file("#{project}/#{it}", "") }
    run_ruby(<<~RUBY)
      Dir.chdir(#{project.dump})
      require "rubygems/package"
      Gem::Package.build(Gem::Specification.new("fast", "1.0") { it.extensions = ["extconf.rb"] }, true, false, "vendor/cache/fast-1.0.gem")
    RUBY
    File.symlink(File.readlink("/proc/self/exe"), "#{project}/bin/ruby")
    env = lock(project, { "fast" => "1.0" }).merge("PATH" => "#{project}/bin")
    message = "fast-1.0 has an extension to compile, which needs CRuby 4.0"
    assert_match message, run_bundle_install(env)[1]
    assert_match message, run_ruby(nil, "-S", "gem", "install", "--local", "-i", "#{project}/gems", "#{project}/vendor/cache/fast-1.0.gem", env:)[1]
  end
end

test "prong check lists every gem that cannot load, and fails only for one that is needed" do
  with_project do |project, home|
    %w[first second].each { install_compiled(home, it, "1.0", { "#{it}.rb" => "require '#{it}_core'" }, "#{it}_core.so") }
    install_compiled(home, "lazy", "1.0", { "lazy.rb" => "autoload :Core, 'core'" }, "core.so")
    install_compiled(home, "tolerant", "1.0", { "tolerant.rb" => "begin; require 'fast'; rescue LoadError; end" }, "fast.so")

    output, status = prong_check(project, lock(project, { "first" => "1.0", "second" => "1.0", "json" => "2.18.0" }))
    assert_equal [1, %w[first second]], [status, output.scan(/^(\w+) 1.0: \S+ cannot load: it is not a shared/).flatten]
    assert_match "json 2.18.0: Prong's built-in library stands in", output

    output, status = prong_check(project, lock(project, { "lazy" => "1.0" }))
    assert_equal [1, true], [status, output.include?("needs gems that cannot load: lazy")], output

    options = { "first" => ", require: false", "second" => ", group: :test" }
    output, status = prong_check(project, lock(project, { "first" => "1.0", "second" => "1.0", "tolerant" => "1.0" }, options))
    assert_equal [0, 3], [status, output.scan("cannot load").size], output
  end
end
