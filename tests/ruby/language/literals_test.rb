require_relative "../support/check"

test "numbers of every kind" do
  assert_equal [1 << 32, -(1 << 62), 1 << 64], [4_294_967_296, -4_611_686_018_427_387_904, 0x1_0000_0000_0000_0000]
  assert_equal [Rational(3, 2), Complex(0, 2), Complex(0, Rational(1, 2))], [1.5r, 2i, 0.5ri]
  assert_equal ["1.0e+300", "-0.0"], [1e300.to_s, -0.0.to_s]
end

test "each evaluation of a literal gives a new object" do
  makers = [-> { "a" }, -> { "a" "b" }, -> { [] }, -> { [1, 2, 3, 4, 5] }, -> { { a: 1, b: 2 } }]
  makers.each do |maker|
    size = maker.call.size
    maker.call.clear
    assert_equal size, maker.call.size
    refute maker.call.equal?(maker.call)
  end
end

test "constant literals are one frozen object" do
  [-> { "a".freeze }, -> { -"a" }, -> { 1..2 }, -> { /a/ }].each do |maker|
    assert_same maker.call, maker.call
    assert maker.call.frozen?
  end
end

test "searching a literal array" do
  other = "c"
  assert_equal [true, false, true], [%w[a b].include?("b"), ["a", 1, :c].include?(other), ["a", other].include?("c")]
end

test "frozen_string_literal freezes all but interpolations" do
  source = %(# frozen_string_literal: true\n["a", "a" "b", "a\#{1}", __FILE__].map(&:frozen?))
  assert_equal [true, true, false, true], eval(source)
end

test "the command line sets the default for string literals" do
  source = %(print "a".frozen?, eval("# frozen_string_literal: false\\n'a'").frozen?)
  assert_equal "truefalse", run_ruby(source, "--enable=frozen-string-literal").first
  assert_equal "", run_ruby('"a" << "b"', "--disable=frozen-string-literal", "-W:deprecated")[1]
  assert_match("will be frozen", run_ruby('"a" << "b"', "-W:deprecated")[1])
end

test "literals take the source's encoding unless an escape forces one" do
  source = %(# encoding: iso-8859-1\n[__ENCODING__, "a".encoding, "\#{1}".encoding, "\\u00e9".encoding, :a.encoding])
  assert_equal %w[ISO-8859-1 ISO-8859-1 ISO-8859-1 UTF-8 US-ASCII], eval(source).map(&:name)
  assert_equal Encoding::BINARY, eval(%(# encoding: us-ascii\n"\\xff")).encoding
  assert_raises(ArgumentError) { eval("# encoding: none-such\n1", binding, __FILE__, __LINE__) }
end

test "interpolation" do
  @field = 1
  odd = Object.new
  def odd.to_s = nil
  assert_equal "1 a  [1]", "#@field #{:a} #{nil} #{[1]}"
  assert_match(/\A#<Object/, "<#{odd}"[1..])
  assert_equal :a1, :"a#{@field}"
  assert_equal [/0/, /0/], Array.new(2) { |i| /#{i}/o }
  assert_equal "a\n  1\n", <<~TEXT
    a
      #{@field}
  TEXT
end

test "backticks call the method" do
  shell = Object.new
  def shell.`(command) = "ran #{command}"
  assert_equal ["ran a", "ran 1"], shell.instance_eval { [`a`, `#{1}`] }
end

test "an empty double splat leaves no element" do
  empty = {}
  assert_equal [[1], [1, { a: 1 }]], [[1, **empty], [1, **{ a: 1 }]]
end

test "literals and calls longer than a frame" do
  x = 1
  count = 1000
  assert_equal [x] * count, eval("[#{"x," * count}]")
  assert_equal [x] * count, eval("[].push(#{"x," * count})")
  assert_equal "1-" * count, eval(%("#{"\#{x}-" * count}"))
  pairs = Array.new(count) { |i| "k#{i}: x" }.join(",")
  assert_equal [count, count], eval("[{#{pairs}}.size, {}.merge(#{pairs}).size]")
end
