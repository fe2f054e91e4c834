# The harness of tests/ruby. It asks little of the core library, so that it still runs when much is broken, and it
# runs unchanged on CRuby, which is the oracle. Each test runs as soon as it is defined.
module Check
  # Not a StandardError, so that a bare `rescue` in the code under test cannot swallow it.
  class Failure < Exception # rubocop:disable Lint/InheritException
  end

  @passed = 0
  @failed = 0
  @assertions = 0

  def self.run(name)
    before = @assertions
    yield
    raise Failure, "the test asserts nothing" if @assertions == before

    @passed += 1
  rescue Exception => e
    raise if Process.pid != PID

    @failed += 1
    STDOUT.puts "FAILED: #{name}", "  #{e.class}: #{e.message}"
    (e.backtrace || []).first(12).each { |line| STDOUT.puts "    #{line}" }
  end

  # The block gives the message, so that a passing assertion inspects nothing.
  def self.verify(condition)
    @assertions += 1
    raise Failure, yield unless condition

    true
  end

  def self.finish
    return if Process.pid != PID

    STDOUT.puts "#{@passed} passed, #{@failed} failed"
    exit 1 if @failed > 0
  end

  PID = Process.pid
end

at_exit { Check.finish }

def test(name, &body)
  Check.run(name, &body)
end

def assert(value, message = nil)
  Check.verify(value) { message || "expected a true value, got #{value.inspect}" }
end

def refute(value, message = nil)
  Check.verify(!value) { message || "expected a false value, got #{value.inspect}" }
end

def assert_equal(expected, actual, message = nil)
  Check.verify(expected == actual) { "expected #{expected.inspect}, got #{actual.inspect} #{message}" }
end

def assert_same(expected, actual)
  Check.verify(expected.equal?(actual)) { "expected the very object #{expected.inspect}, got #{actual.inspect}" }
end

def assert_nil(actual)
  Check.verify(nil.equal?(actual)) { "expected nil, got #{actual.inspect}" }
end

# The pattern is a Regexp, or a String that the text must include.
def assert_match(pattern, text)
  found = String === pattern ? text.include?(pattern) : pattern.match?(text)
  Check.verify(found) { "expected #{text.inspect} to match #{pattern.inspect}" }
end

# Returns the exception. The message is the whole String, or a Regexp.
def assert_raises(klass, message = nil)
  yield
rescue Check::Failure
  raise
rescue klass => e
  Check.verify(message.nil? || message === e.message) { "expected the message #{message.inspect}, got #{e.message.inspect}" }
  e
else
  Check.verify(false) { "expected #{klass}, but nothing was raised" }
end

# Runs the source with -e in a new process of this Ruby, and returns [stdout, stderr, Process::Status].
# With a source of nil, the flags are the whole command line.
def run_ruby(source, *flags, env: {}, stdin: "")
  flags += ["-e", source] if source
  child_in, input = IO.pipe
  output, child_out = IO.pipe
  errors, child_err = IO.pipe
  pid = Process.spawn(env, File.readlink("/proc/self/exe"), *flags, in: child_in, out: child_out, err: child_err)
  [child_in, child_out, child_err].each(&:close)
  readers = [output, errors].map { |pipe| Thread.new { pipe.read } }
  input.write(stdin) unless stdin.empty?
  input.close
  readers.map(&:value) << Process.wait2(pid)[1]
ensure
  [input, output, errors].each { |pipe| pipe&.close }
end
