# frozen_string_literal: true

require "json"
require "open3"
require_relative "peers"

# One side of a comparison of scripts. The command is a block, so that a side left out is never installed.
class Runtime
  WORKLOADS = File.expand_path("../workloads", __dir__)

  # Runs the workload, then prints what only the process itself can tell.
  DRIVER = <<~'RUBY'
    load ARGV.shift
    peak = File.readlines("/proc/self/status").find { |line| line.start_with?("VmHWM") }.split[1]
    puts %({"heap_pages":#{GC.stat(:heap_allocated_pages)},"peak_kib":#{peak}})
  RUBY

  def self.prong(build, name = "Prong", environment = {}) = new(name) { [environment, File.join(build, "prong-ruby")] }
  def self.interpreter = new("CRuby") { [{}, Peers.ruby] }
  def self.yjit(environment = {}) = new("YJIT") { [environment, Peers.ruby, "--yjit"] }

  attr_reader :name

  def initialize(name, &command)
    @name = name
    @command = command
  end

  def output(*arguments, environment: {})
    own, *command = @command.call
    out, err, status = Open3.capture3(own.merge(environment), *command, *arguments)
    raise BenchError, "#{name} failed (#{status}):\n#{err}" unless status.success?

    out
  end

  # The JSON that the workload prints, with heap_pages and peak_kib added.
  def run(workload, *arguments)
    lines = output("-e", DRIVER, File.join(WORKLOADS, workload), *arguments.map(&:to_s)).lines
    lines.map { |line| JSON.parse(line, symbolize_names: true) }.reduce(:merge)
  end
end
