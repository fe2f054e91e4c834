# frozen_string_literal: true

require "etc"
require "fileutils"

# CRuby 4.0 and its servers, installed under the user's cache folder on first use.
module Peers
  CACHE = File.join(ENV.fetch("XDG_CACHE_HOME") { File.expand_path("~/.cache") }, "prong")
  PREFIX = File.join(CACHE, "cruby")
  GEMS = File.join(CACHE, "peer-gems")
  VENDOR = File.expand_path("../../../vendor", __dir__)
  TEST_GEMS = File.join(VENDOR, "test-gems")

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

  def environment
    { "GEM_HOME" => GEMS, "GEM_PATH" => [TEST_GEMS, GEMS, File.join(PREFIX, "lib/ruby/gems/4.0.0")].join(":") }
  end

  # The command that starts a server, with YJIT and the very rack that Prong loads.
  def command(name)
    path = File.join(GEMS, "bin", name)
    install(name) unless File.exist?(path)
    [ruby, "--yjit", "-I", File.join(VENDOR, "rack"), path]
  end

  # Installs gems that a workload needs and that have to be compiled.
  def provide(*names)
    names.each { |name| install(name) if Dir.glob("#{name}-[0-9]*.gemspec", base: File.join(GEMS, "specifications")).empty? }
  end

  def versions
    rubies = Dir.glob("conda-meta/ruby-[0-9]*", base: PREFIX).map { |record| record[/ruby-[\d.]+/] }
    rubies + Dir.glob("{puma,pitchfork,iodine,pg,sequel_pg,sqlite3}-[0-9]*", base: File.join(GEMS, "gems"))
  end

  def install(name)
    warn "Installing #{name} in #{GEMS}"
    build = environment.merge("PATH" => "#{toolchain}:#{ENV.fetch("PATH")}", "MAKEFLAGS" => "-j#{Etc.nprocessors}")
    system(build, ruby, File.join(PREFIX, "bin/gem"), "install", "--no-document", "--conservative",
           "--install-dir", GEMS, name, out: :err) or abort "could not install #{name}"
  end

  def toolchain
    folder = File.join(CACHE, "toolchain")
    FileUtils.mkdir_p(folder)
    TOOLS.each { |name, tool| FileUtils.ln_sf("/usr/bin/#{tool}", File.join(folder, "#{Etc.uname[:machine]}-conda-linux-gnu-#{name}")) }
    folder
  end
end
