# Only Prong loads RubyGems lazily, so most of this does not hold on CRuby.
require_relative "../support/gems"

test "RubyGems is loaded by the first require that needs it" do
  Dir.mktmpdir do |home|
    install(home, "plain", "1.0", { "plain.rb" => "p :old" })
    install(home, "plain", "2.0", { "plain.rb" => "p :new" })
    env = { "GEM_HOME" => home, "GEM_PATH" => home }
    assert_equal [%("rubygems"\n:new\nnil\n), ""], run_ruby("p autoload?(:Gem); require 'plain'; p autoload?(:Gem)", env:).first(2)
    assert_equal [":old\n", ""], run_ruby("gem 'plain', '< 2'; require 'plain'", "-w", env:).first(2)
    assert_match "cannot load such file -- plain", run_ruby("require 'plain'", "--disable-gems", env:)[1]
  end
end

test "the engine is CRuby's wherever a file lies, and however the constant is read" do
  Dir.mktmpdir do |folder|
    source = "p [RUBY_ENGINE, Object.const_get(:RUBY_ENGINE), eval('RUBY_ENGINE'), Ruby::ENGINE].uniq, RUBY_ENGINE_VERSION == RUBY_VERSION"
    install(home = "#{folder}/gems/4.0.0", "plain", "1.0", { "plain.rb" => source })
    ["#{home}/gems/plain-1.0/lib", "#{folder}/vendor/plain/lib"].each do |path|
      FileUtils.mkdir_p(path)
      File.write("#{path}/plain.rb", source)
      assert_equal %(["ruby"]\ntrue\n), run_ruby("require 'plain'", "-I", path).first
    end
  end
end

test "Prong is told from CRuby by its module and its description" do
  assert_equal "constant prong\n", run_ruby("puts [defined?(Prong), RUBY_DESCRIPTION.split.first].join(' ')", "--disable-gems").first
end

test "a gem that looks for its extension in a second place is still told why it cannot load" do
  Dir.mktmpdir do |home|
    retrying = "begin; require_relative 'fast/4.0/core'; rescue LoadError; require ARGV[0]; end"
    install(home, "fast", "1.0", { "fast.rb" => retrying, "fast/4.0/core.so" => "" })
    { "fast/core" => "it is not a shared library", "fast/other" => "cannot load such file" }.each do |second, message|
      assert_match message, run_ruby(nil, "-e", "require 'fast'", second, env: { "GEM_PATH" => home })[1].lines.first
    end
  end
end

test "an installed gem is never mixed with the copy of it that is already loaded" do
  Dir.mktmpdir do |home|
    install(home, "rack", "99.0", { "rack.rb" => "p :installed", "rack/utils.rb" => "p :installed" })
    install(home, "site", "1.0", { "site.rb" => "require 'rack/utils'" }, needs: { "rack" => ">= 3" })
    install(home, "picky", "1.0", { "picky.rb" => "" }, needs: { "rack" => ">= 99" })
    env = { "GEM_HOME" => home, "GEM_PATH" => home }
    assert_equal [":installed\n", ""], run_ruby("require 'site'", env:).first(2)
    assert_equal ["1\n", ""], run_ruby("gem 'rack', '99.0'; p Gem.find_files('rack/{utils,lint}.rb').size", env:).first(2)
    shipped = "gem 'rack', '< 99'; require 'rack'"
    assert_equal ["", ""], run_ruby("#{shipped}; require 'site'", env:).first(2)
    assert_match(/rack-3\S+ conflicts|already activated rack-3/, run_ruby("#{shipped}; require 'picky'", env:)[1])
  end
end

test "a newer installed gem, or any installed Rack, comes before the copy that ships with Prong" do
  Dir.mktmpdir do |home|
    { "logger" => "99.0", "net-http" => "99.0", "open-uri" => "99.0", "csv" => "0.1", "json" => "99.0", "rack" => "2.0" }.each do |name, version|
      install(home, name, version, { "#{name.sub('net-', 'net/')}.rb" => "puts '#{name}'" })
    end
    install(home, "logger", "100.0", { "logger.rb" => "puts 'newest'" })
    install(home, "ostruct", "99.0", { "ostruct.rb" => "puts 'unusable'" }, needs: { "absent" => ">= 0" })
    requires = "%w[csv json logger net/http open-uri rack ostruct].each { require it }"
    env = { "GEM_HOME" => home, "GEM_PATH" => home }
    ["", "Gem"].each { |first| assert_equal ["newest\nnet-http\nopen-uri\nrack\n", ""], run_ruby("#{first}; #{requires}", env:).first(2) }
    assert_equal %("rubygems"\n), run_ruby("require 'csv'; p autoload?(:Gem)", env:).first
    assert_equal ["logger\n", ""], run_ruby("gem 'logger', '< 100'; require 'logger'", env:).first(2)
    assert_equal ["", ""], run_ruby("require 'logger'", "--disable-gems", env:).first(2)
    File.write(env["BUNDLE_GEMFILE"] = "#{home}/Gemfile", "")
    assert_equal ["", ""], run_ruby("require 'bundler/setup'; require 'open-uri'", env:).first(2)
  end
end

test "CRuby's default gems count as installed" do
  assert_equal ["true\n", ""], run_ruby("gem 'psych'; gem 'minitest'; gem 'zlib'; p require('zlib')", env: { "GEM_PATH" => "" }).first(2)
end

test "a missing file is a plain LoadError whatever has become of the load path and the features" do
  ["$:.clear", "Gem; $\".clear", "$:.select! { it.end_with?('stdlib') }"].each do |change|
    assert_match(/cannot load such file -- \w+ \(LoadError\)/, run_ruby("#{change}; require 'absent'")[1])
  end
end

test "a failed require is blamed on its caller, with RubyGems loaded too" do
  assert_equal ["-e:1"], run_ruby("Gem; require 'absent'")[1].scan(/(\S+):in '/).flatten.uniq
end

test "a bundle that another CRuby installed is used, with its extensions put off until they are required" do
  Dir.mktmpdir do |project|
    home = "#{project}/vendor/bundle/ruby/3.1.0"
    install(home, "plain", "1.0", { "plain.rb" => "p :plain" })
    install(home, "fast", "1.0", { "fast.rb" => "require 'fast/core'", "fast/core.so" => "" }, extensions: ["extconf.rb"])
    mark_built(home, "3.1.0", "fast-1.0")
    File.write("#{project}/Gemfile", <<~RUBY)
      source "https://rubygems.org"
      ruby "3.1.2"
      gem "fast", require: false
      gem "plain", platforms: :mri
      gem "stringio"
    RUBY
    File.write("#{project}/Gemfile.lock", <<~TEXT)
      GEM
        remote: https://rubygems.org/
        specs:
          fast (1.0)
          plain (1.0)
          stringio (3.2.0)

      PLATFORMS
        ruby

      DEPENDENCIES
        fast
        plain
        stringio

      RUBY VERSION
         ruby 3.1.2p20

      BUNDLED WITH
         2.6.0
    TEXT
    lock = File.read("#{project}/Gemfile.lock")
    install(home, "bundler", "2.6.0", { "bundler.rb" => "abort 'switched'" })
    env = { "BUNDLE_GEMFILE" => "#{project}/Gemfile", "BUNDLE_PATH" => "vendor/bundle", "HOME" => project }
    out, err, = run_ruby("require 'bundler/setup'; Bundler.require; p StringIO.new('a').read; require 'fast'", env:)
    assert_equal %(:plain\n"a"\n), out, err
    assert_equal lock, File.read("#{project}/Gemfile.lock")
    assert_match "The Gemfile asks for ruby 3.1.2", err
    assert_match %r{fast-1\.0/lib/fast/core\.so: it (is not a shared library|was built for Ruby 3.1)}, err
  end
end

test "a builtin class is still there after its first use overflowed the stack" do
  source = "def deep; deep; rescue SystemStackError; Process::Status; end; p deep"
  assert_equal "Process::Status\n", run_ruby(source)[0]
end

test "the gems that CRuby loads at start are there when mentioned" do
  assert_equal ["nil\n", ""], run_ruby("p ErrorHighlight.spot((absent rescue $!), backtrace_location: nil)").first(2)
  assert_equal [%("constant"\n), ""], run_ruby("p defined?(DidYouMean::Correctable)", "-w").first(2)
  assert_equal ["", ""], run_ruby("require 'did_you_mean'", "-w").first(2)
end

test "a detailed message has did_you_mean's suggestions, once" do
  { "[].frist" => "first", "{ name: 1 }.fetch(:nam)" => ":name", "Strng" => "String", "require 'loger'" => "logger" }.each do |source, word|
    assert_equal ["Did you mean?  #{word}"], run_ruby(source)[1].scan(/Did you mean.*/)
  end
  assert_equal "1", run_ruby(<<~RUBY).first
    class Missing < KeyError; def detailed_message(**) = "\#{super}!"; end
    print Missing.new("a", receiver: { name: 1 }, key: :nam).detailed_message.count("!")
  RUBY
  %w[--disable-did_you_mean --disable-gems].each { |flag| refute run_ruby("[].frist", flag)[1].include?("Did you mean") }
end

test "what RubyGems loads at start needs no require" do
  { "RbConfig::CONFIG.class" => "Hash", "Monitor.new.mon_locked?" => "false", "MonitorMixin.class" => "Module" }.each do |source, shown|
    assert_equal [shown, ""], run_ruby("print #{source}", "-w").first(2)
  end
end

test "force_activate adds a gem and what it needs to a bundle" do
  Dir.mktmpdir do |project|
    install("#{project}/home", "outer", "1.0", { "outer.rb" => "require 'inner'" }, needs: { "inner" => "< 2" })
    %w[1.5 2.0].each { install("#{project}/home", "inner", it, { "inner.rb" => "print #{it}" }) }
    File.write("#{project}/Gemfile", "")
    assert_equal ["1.5", ""], run_ruby(<<~RUBY).first(2)
      ENV.update("GEM_HOME" => "#{project}/home", "BUNDLE_GEMFILE" => "#{project}/Gemfile")
      Gem.clear_paths
      require "bundler/setup"
      Gem::BUNDLED_GEMS.force_activate("outer")
      require "outer"
    RUBY
  end
end
