# frozen_string_literal: true

# Ordinarily the clock decides how soon hot code is compiled. These tests and their children must not depend on that.
if defined?(Prong) && ENV["PRONG_JIT_DETERMINISTIC"] != "1"
  exec({ "PRONG_JIT_DETERMINISTIC" => "1" }, File.readlink("/proc/self/exe"), $PROGRAM_NAME, *ARGV)
end

require_relative "check"

JIT_MODES = {
  off: { "PRONG_JIT" => "off" },
  on: { "PRONG_JIT" => "on", "PRONG_JIT_STRESS" => "0" },
  stress: { "PRONG_JIT" => "on", "PRONG_JIT_STRESS" => "1" }
}.freeze

# Calls the block until whatever it runs has been compiled, and returns its last result.
def warm
  result = nil
  1500.times { result = yield }
  result
end

def run_in_mode(mode, source, env: {})
  output, errors, status = run_ruby(nil, "-W0", "-", env: JIT_MODES.fetch(mode).merge(env), stdin: source)
  assert status.success?, "with the JIT #{mode}: #{status.inspect}: #{errors}"
  output
end
