# frozen_string_literal: true

# The command line of scripts/bench, and the words that benchmarks.rb is written in.
require "optparse"
require "tempfile"
require_relative "lib/comparison"
require_relative "lib/crowd"
require_relative "lib/ruby_bench"
require_relative "lib/runtime"
require_relative "lib/score_table"
require_relative "lib/server"

TOP = File.expand_path("../..", __dir__)
OPTIONS = { rounds: 3, seconds: 5, only: //, pick: // }
BENCHMARKS = {}

def build = File.expand_path(OPTIONS.fetch(:build, File.join(TOP, "build")))
def seconds = OPTIONS[:seconds]
def benchmark(name, summary, &body) = BENCHMARKS[name] = [summary, body]

def chosen(sides) = sides.select { |side| OPTIONS[:only].match?(side.name) }
def compare(sides, rounds: OPTIONS[:rounds], &measure) = Comparison.new(chosen(sides), rounds, &measure)

def run_benchmark(name)
  summary, body = BENCHMARKS.fetch(name)
  puts "\n#{name}: #{summary}"
  body.call
  true
rescue BenchError, SystemCallError => e
  puts "  FAILED: #{e.message}"
  false
end

require_relative "benchmarks"
require_relative "database_benchmark"
require_relative "extension_benchmark"

parser = OptionParser.new("usage: scripts/bench [OPTIONS] [#{BENCHMARKS.keys.join("|")}]...") do |flags|
  flags.on("--rounds N", /\A[1-9]\d*\z/, "times to measure each side (default: 3)", &:to_i)
  flags.on("--seconds N", /\A[1-9]\d*\z/, "length of each load (default: 5)", &:to_i)
  flags.on("--only REGEXP", Regexp, "run only the sides whose name matches")
  flags.on("--build FOLDER", "measure the programs there, without building")
  flags.on("--checkout FOLDER", "ruby-bench: your checkout of github.com/ruby/ruby-bench")
  flags.on("--pick REGEXP", Regexp, "ruby-bench: run only the benchmarks whose name matches")
  flags.on("--short", "ruby-bench: one round of brief runs") { OPTIONS[:rounds] = 1 }
end
begin
  parser.parse!(into: OPTIONS)
rescue OptionParser::ParseError => e
  abort "#{e.message}\n#{parser.help}"
end
unknown = ARGV - BENCHMARKS.keys
abort "no benchmark is called #{unknown.join(", ")}\n#{parser.help}" unless unknown.empty?
exit 1 unless OPTIONS[:build] || system(File.join(TOP, "scripts/build"), build)

$stdout.sync = true
puts "#{File.read("/proc/cpuinfo")[/^model name\s*: (.*)/, 1]}, #{Etc.nprocessors} cores; medians of #{OPTIONS[:rounds]} rounds"
everything = BENCHMARKS.keys - (OPTIONS[:checkout] ? [] : ["ruby-bench"])
outcomes = (ARGV.empty? ? everything : ARGV).map { |name| run_benchmark(name) }
puts "\nPeers installed: #{Peers.versions.join(", ")}"
exit outcomes.all?
