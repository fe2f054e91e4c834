# frozen_string_literal: true

require "yaml"
require_relative "runtime"

# The benchmarks of a checkout of github.com/ruby/ruby-bench, and how to time one.
class RubyBench
  HARNESS = File.expand_path("../ruby_bench", __dir__)

  # The least seconds and iterations of one run, half of which are its warm-up.
  LENGTHS = { short: [1, 2], full: [10, 10] }.freeze

  # Large files that a checkout may lack.
  DATA_FILES = { "lobsters" => "db/production.sqlite3", "protoboeuf" => "encoded_msgs.bin", "protoboeuf-encode" => "encoded_msgs.bin" }.freeze

  Entry = Struct.new(:name, :script, :traits) do
    def folder = File.dirname(script)
    def bundled? = File.read(script).include?("use_gemfile")
    def category = traits.fetch("category", "other")
  end

  def initialize(checkout, length)
    @checkout = File.expand_path(checkout)
    @seconds, @iterations = LENGTHS.fetch(length)
    raise BenchError, "#{@checkout} is not a checkout of ruby-bench: it has no benchmarks.yml" unless File.exist?(index)
  end

  def entries
    YAML.safe_load_file(index).sort.map { |name, traits| Entry.new(name, script_of(name), traits) }
  end

  # Why no side runs it, or nil.
  def obstacle(entry)
    return "measures Ractors" if entry.traits["ractor_only"]

    data = DATA_FILES[entry.name]
    return "the checkout lacks its #{data}" if data && !File.exist?(File.join(entry.folder, data))

    "its gems are missing: run bundle install in #{entry.folder}" if entry.bundled? && !installed?(entry)
  end

  # The CPU milliseconds of one warm iteration.
  def measure(entry, side)
    environment = { "BENCH_SECONDS" => @seconds.to_s, "BENCH_ITERATIONS" => @iterations.to_s, "LC_ALL" => "C.UTF-8" }
    # YJIT waits for a method's thirtieth call and cannot enter a running loop. The small programs call theirs once an
    # iteration, so a run would end before it compiled them.
    flags = side.name == "YJIT" && !entry.bundled? ? ["--yjit-call-threshold=1"] : []
    JSON.parse(side.output(*flags, "-I", HARNESS, entry.script, environment:).lines.last).fetch("ms")
  end

  private

  def index = File.join(@checkout, "benchmarks.yml")

  def script_of(name)
    ["#{name}.rb", "#{name}/benchmark.rb", "#{name.sub("-", "/")}.rb"]
      .map { |path| File.join(@checkout, "benchmarks", path) }.find { |path| File.exist?(path) } or
      raise BenchError, "benchmarks.yml lists #{name}, which has no script"
  end

  def installed?(entry)
    (@installed ||= Hash.new do |known, folder|
      known[folder] = system(Peers.ruby, "-rbundler/setup", "-e", "", chdir: folder, %i[out err] => File::NULL)
    end)[entry.folder]
  end
end
