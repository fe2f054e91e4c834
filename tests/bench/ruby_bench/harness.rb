# frozen_string_literal: true

# The harness that ruby-bench's scripts find when this folder is on the load path. It starts no other program, so every
# side does the same work. The last line that it prints is the result, as JSON.

Random.srand(1337)

def make_shareable(object, copy: false) = Ractor.make_shareable(object, copy: copy)

def use_gemfile(extra_setup_cmd: nil)
  require "bundler"
  Bundler.setup
  system(extra_setup_cmd, exception: true) if extra_setup_cmd
end

# Children count, because some benchmarks fork.
def harness_cpu_seconds
  times = Process.times
  Process.clock_gettime(Process::CLOCK_PROCESS_CPUTIME_ID) + times.cutime + times.cstime
end

# The first half of the iterations is the warm-up, and the result is the median of the rest.
def run_benchmark(_iterations_hint, **)
  least_seconds = Float(ENV.fetch("BENCH_SECONDS", 2))
  least_iterations = Integer(ENV.fetch("BENCH_ITERATIONS", 2))
  times = []
  until times.size >= least_iterations && times.sum >= least_seconds
    started = harness_cpu_seconds
    yield
    times << (harness_cpu_seconds - started)
  end
  measured = times.drop(times.size / 2).sort
  median = (measured[(measured.size - 1) / 2] + measured[measured.size / 2]) / 2
  at_exit { puts %({"ms":#{(median * 1000).round(3)},"iterations":#{times.size}}) }
end
