require_relative "../support/check"

PRONG = defined?(Prong)

def syntax_error(source)
  assert_raises(SyntaxError) { eval(source, TOPLEVEL_BINDING.dup, "broken.rb", 10) }
end

test "a syntax error gives its file, line and excerpt" do
  error = syntax_error("a = 1\nb = = 2\n")
  assert_equal "broken.rb", error.path
  assert_match(/\Abroken.rb:11: syntax errors? found\n/, error.message)
  assert_match("> 11 | b = = 2\n     |   ^ ", error.message)
end

test "an error anywhere in the source has a message" do
  source = "def a(b, c: 1)\n  [b, \"é\#{c}\", /x/].each { |d| <<~E }\n    t\n  E\nend"
  failures = (1...source.bytesize).count do |length|
    eval("proc { #{source.byteslice(0, length)}", binding, "cut.rb", 1)
  rescue SyntaxError => e
    e.message.b.start_with?("cut.rb:")
  end
  assert_equal source.bytesize - 1, failures
end

test "misplaced jumps and bad regexps are syntax errors" do
  ["break", "next", "redo", "retry", "class A; return; end", "class A; yield; end", "/(/", "/[b-a]/"].each do |source|
    assert_match("broken.rb:10", syntax_error(source).message)
  end
end

test "a syntax error in a script exits 1 before anything runs" do
  out, err, status = run_ruby("puts 1\n)")
  assert_equal ["", 1], [out, status.exitstatus]
  assert_match("-e:2: syntax error", err)
end

test "the parser's warnings follow $VERBOSE" do
  source = "def a; unused = 1; end; _ = {b: 1, b: 2}"
  counts = %w[-W0 -W1 -W2].map { |flag| run_ruby(source, flag)[1].scan("-e:1: warning: ").size }
  assert_equal [0, 1, 2], counts
end

test "a call is reported at the line of its name" do
  error = assert_raises(NoMethodError) { eval("1\n  .succ\n  .none(\n2\n)", binding, "chain.rb", 1) }
  assert_match("chain.rb:3:", error.backtrace.first)
end

def nest(opening, closing) = (opening * 100_000) + (closing * 100_000)

if PRONG
  test "nesting past the limit is an error, also on a fiber's small stack" do
    [nest("[", "]"), nest("-> { ", "}"), "1 => #{nest("[", "]")}", "1#{"+1" * 100_000}"].each do |source|
      attempt = lambda do
        eval(source)
      rescue SyntaxError, SystemStackError
        :refused
      end
      # The main thread's stack is as large as `ulimit -s` says, and a large one has room for the sum.
      assert_equal %i[refused refused], [Thread.new(&attempt).value, Fiber.new(&attempt).resume]
    end
  end

  test "too many values in one scope is a syntax error" do
    assert_match("too many variables", syntax_error("#{"@a," * 70_000} = nil").message)
  end
end

test "an excerpt has each faulty line once, two lines around it, and a divider where lines are left out" do
  assert_equal <<~TEXT, syntax_error("a\nb\nc\n1 1\nd\ne\nf\ng\nh\n'é' 2\ni").message
    broken.rb:13: syntax errors found
      11 | b
      12 | c
    > 13 | 1 1
         |   ^ unexpected integer, expecting end-of-input
      14 | d
      15 | e
      ~~~~~~
      17 | g
      18 | h
    > 19 | 'é' 2
         |     ^ unexpected integer, expecting end-of-input
      20 | i
  TEXT
  assert_equal 1, syntax_error("total = 1\nshown = (total +\n").message.scan("shown = (total +").size
end

test "a long faulty line is cut around its errors, and one that is not UTF-8 is left out" do
  assert_equal "> 10 | ... 1 # #{'é' * 13} ...\n", syntax_error("#{'1' * 40} 1 # #{'é' * 40}").message.lines[1]
  assert_equal "broken.rb:10: invalid multibyte character 0xFF", syntax_error("1; \xff").message.lines(chomp: true)[1]
end

test "an unknown encoding in a magic comment is shown in its place" do
  error = assert_raises(ArgumentError) { eval("# encoding: nope\n", nil, "a.rb", 1) }
  assert_equal "a.rb:1: unknown or invalid encoding in the magic comment\n> 1 | # encoding: nope\n    |             ^~~~\n", error.message
end
