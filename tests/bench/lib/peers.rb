# frozen_string_literal: true

require "etc"
require "fileutils"

# CRuby 4.0 and its servers, installed under the user's cache folder on first use.
module Peers
  CACHE = File.join(ENV.fetch("XDG_CACHE_HOME") { File.expand_path("~/.cache") }, "prong")
  PREFIX = File.join(CACHE, "cruby")
  GEMS = File.join(CACHE, "peer-gems")
  TEST_GEMS = File.expand_path("../../../vendor/test-gems", __dir__)

  # conda-forge's Ruby calls its own toolchain by these names to build extensions. The system's serves as well.
  TOOLS = { "cc" => "gcc", "gcc" => "gcc", "c++" => "g++", "ar" => "ar" }.freeze

  module_function

  def ruby
    path = File.join(PREFIX, "bin/ruby")
    return path if File.exist?(path)

    warn "Installing CRuby 4.0 in #{PREFIX}"
    installed = system("micromamba", "create", "--quiet", "--yes", "--prefix", PREFIX,
                       "--override-channels", "--channel", "conda-forge", "ruby=4.0")
    abort "CRuby 4.0 comes from conda-forge, which needs micromamba on the PATH" if installed.nil?
    abort "micromamba could not install CRuby 4.0" unless installed
    path
  end

  # The pinned gems come first, so that both sides load the same rack and Sinatra.
  def environment
    { "GEM_HOME" => GEMS, "GEM_PATH" => [TEST_GEMS, GEMS, File.join(PREFIX, "lib/ruby/gems/4.0.0")].join(":") }
  end

  # The command that starts a server, with YJIT.
  def command(name)
    path = File.join(GEMS, "bin", name)
    install(name) unless File.exist?(path)
    [ruby, "--yjit", path]
  end

  def version(name)
    Dir.glob("#{name}-[0-9]*", base: File.join(GEMS, "gems")).max.to_s.delete_prefix("#{name}-")
  end

  def install(name)
    warn "Installing #{name} in #{GEMS}"
    build = environment.merge("PATH" => "#{toolchain}:#{ENV.fetch("PATH")}", "MAKEFLAGS" => "-j#{Etc.nprocessors}")
    system(build, ruby, File.join(PREFIX, "bin/gem"), "install", "--no-document", "--conservative",
           "--bindir", File.join(GEMS, "bin"), name, out: :err) or abort "could not install #{name}"
  end

  def toolchain
    folder = File.join(CACHE, "toolchain")
    FileUtils.mkdir_p(folder)
    TOOLS.each { |name, tool| FileUtils.ln_sf("/usr/bin/#{tool}", File.join(folder, "#{Etc.uname[:machine]}-conda-linux-gnu-#{name}")) }
    folder
  end
end
