require_relative "../support/check"

test "raise builds its exception from each form of arguments" do
  assert_raises(RuntimeError) { raise }
  assert_raises(RuntimeError, "text") { raise "text" }
  assert_equal ["a:1"], assert_raises(IOError, "text") { raise IOError, "text", ["a:1"] }.backtrace
  assert_equal 1, assert_raises(KeyError) { raise KeyError, key: 1 }.key
  assert_raises(TypeError) { raise 1 }
  assert_equal __LINE__, assert_raises(IOError) { raise IOError }.backtrace_locations.first.lineno
end

test "the cause is the current exception unless one is given" do
  inner = IOError.new
  chain = lambda do |**options|
    assert_raises(RuntimeError) do
      raise inner
    rescue IOError
      raise "outer", **options
    end
  end
  assert_same inner, chain.call.cause
  assert_nil chain.call(cause: nil).cause
  assert_raises(ArgumentError, "circular causes") { raise inner, cause: chain.call }
end

test "full_message shows frames and causes in either order" do
  cause = IOError.new("inner").tap { |error| error.set_backtrace(["c:3"]) }
  error = assert_raises(RuntimeError) { raise RuntimeError, "one\ntwo", ["a:1", "b:2"], cause: }
  assert_equal "a:1: one (RuntimeError)\ntwo\n\tfrom b:2\nc:3: inner (IOError)\n", error.full_message(highlight: false)
  assert_equal "Traceback (most recent call last):\nc:3: inner (IOError)\n\t1: from b:2\na:1: one (RuntimeError)\ntwo\n",
               error.full_message(highlight: false, order: :bottom)
  assert_equal "\e[1minner (\e[1;4mIOError\e[m\e[1m)\e[m", cause.detailed_message(highlight: true)
  assert_equal '#<RuntimeError: "one\ntwo">', error.inspect
end

test "error numbers map to classes" do
  assert_equal "No such file or directory - x", Errno::ENOENT.new("x").message
  assert_equal [Errno::ENOENT, 2], (SystemCallError.new("x", 2).then { |error| [error.class, error.errno] })
  assert_same Errno::EAGAIN, Errno::EWOULDBLOCK
  assert_equal SystemCallError, SystemCallError.new(99_999).class
end

test "subclasses keep their details" do
  assert_equal [:a, 1], (NameError.new("m", :a, receiver: 1).then { |error| [error.name, error.receiver] })
  assert_equal [1], NoMethodError.new("m", :a, [1]).args
  assert_raises(ArgumentError) { KeyError.new.key }
  assert_equal [1, false], (SystemExit.new(false).then { |error| [error.status, error.success?] })
  assert_equal [15, "SIGTERM"], (SignalException.new(:TERM).then { |error| [error.signo, error.message] })
end

test "at_exit blocks run last first, and may change the status" do
  out, err, status = run_ruby("at_exit { p $!; exit 3 }; at_exit { at_exit { p 2 }; p 1 }; raise 'no'", "--disable-gems")
  assert_equal ["1\n2\n#<RuntimeError: no>\n", "-e:1:in '<main>': no (RuntimeError)\n", 3], [out, err, status.exitstatus]
  _, err, status = run_ruby("abort 'why'", "--disable-gems")
  assert_equal ["why\n", 1], [err, status.exitstatus]
end

test "warn goes through Warning.warn, by category" do
  out, err, = run_ruby(<<~RUBY, "--disable-gems")
    warn "a", ["b"], uplevel: 0
    warn "hidden", category: :deprecated
    def Warning.warn(message, category: nil) = p([message, category])
    warn "c", category: :experimental
    $VERBOSE = nil
    warn "silent"
  RUBY
  assert_equal [%(["c\\n", :experimental]\n), "-e:1: warning: a\nb\n"], [out, err]
end

test "Kernel#warn names its keywords, so loading prism leaves it private" do
  assert_equal [%i[rest msgs], %i[key uplevel], %i[key category]], method(:warn).parameters
  assert_equal ["false\n", ""], run_ruby("require 'prism'; p Object.new.respond_to?(:warn)").first(2)
end
