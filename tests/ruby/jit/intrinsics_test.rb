# frozen_string_literal: true

require_relative "../support/jit"

NUMBERS = [0, 1, -1, 7, -7, 62, 63, 64, (2**53) + 1, (2**62) - 1, -(2**62), 2**62, 2**70, 0.0, -0.0, 1.5, -2.5, 2.0**53,
           2.0**62, 2.0**-255, 1e300, 1e-300, Float::INFINITY, Float::NAN].freeze

def outcome
  yield.inspect
rescue StandardError => e
  "#{e.class}: #{e.message}"
end

# The builtin itself answers a public_send. Each round goes further from what the code was compiled for.
def assert_like_builtin(name, usual, cases, argument: nil)
  parameters = %w[a b c].first(usual.size)
  arguments = argument ? [argument.inspect] : parameters.drop(1)
  compiled = eval("->(#{parameters.join(", ")}) { a.#{name}(#{arguments.join(", ")}) }")
  150.times { outcome { compiled.call(*usual.map(&:dup)) } }
  2.times do
    cases.each do |values|
      mine, theirs = Array.new(2) { values.map(&:clone) }
      expected = outcome { theirs[0].public_send(name, *theirs.drop(1), *argument) }
      assert_equal [expected, theirs.inspect], [outcome { compiled.call(*mine) }, mine.inspect], "#{name} of #{values}"
    end
  end
end

test "arithmetic and comparison hold at the edges of small integers and floats" do
  [[3, 2], [3, 2.5], [2.5, 3], [2.5, 1.5]].product(%w[+ - * / % < <= > >= == != ===]) do |usual, name|
    assert_like_builtin(name, usual, NUMBERS.product(NUMBERS + [nil]).sample(150, random: Random.new(1)))
  end
end

test "so do they with a constant operand" do
  [1, 4, 7, -4, 0, 0.5].product(%w[+ - * / % <]) do |argument, name|
    assert_like_builtin(name, [9], NUMBERS.zip, argument:)
  end
end

test "bit operations hold for long and negative shifts" do
  integers = NUMBERS.grep(Integer)
  %w[& | ^ << >> []].each { |name| assert_like_builtin(name, [5, 2], integers.product([0, 1, -1, 61, 62, 63, 64, -70])) }
end

test "so do the methods that take no argument" do
  [3, 2.5].product(%w[-@ ~ abs succ pred zero? positive? negative? even? odd? to_f to_i nil? ! class itself]) do |usual, name|
    assert_like_builtin(name, [usual], NUMBERS.zip)
  end
end

test "a square root raises for a negative number, and has no negative zero" do
  root = ->(number) { Math.sqrt(number) }
  warm { root.call(2.0) + root.call(2) }
  NUMBERS.each { |number| assert_equal(outcome { Math.public_send(:sqrt, number) }, outcome { root.call(number) }) }
end

test "arrays hold outside their bounds, frozen and shared" do
  arrays = [[], [1, 2, 3], [1, 2, 3, 4].freeze, Array.new(100, 1)[1..]]
  indexes = [0, 2, 3, 5, -1, -3, -4, 1.5, nil]
  %w[[] at].each { |name| assert_like_builtin(name, [[1, 2], 1], arrays.product(indexes)) }
  assert_like_builtin("[]=", [[1, 2], 1, 0], arrays.product(indexes, [:x]))
  %w[<< push].each { |name| assert_like_builtin(name, [[1], 1], arrays.product([1, "x"])) }
  %w[first last size empty? to_a pop].each { |name| assert_like_builtin(name, [[1]], arrays.zip) }
end

test "pushing in a loop grows an array, and leaves its copies alone" do
  fill = ->(array, count) { count.times { |index| array << index.to_s } && array }
  warm { fill.call([], 9) }
  assert_equal (0...5000).map(&:to_s), fill.call([], 5000)
  whole = Array.new(200, 0)
  part = fill.call(whole[0, 100], 3)
  assert_equal [[0] * 200, [0, "0", "1", "2"]], [whole, part.last(4)]
  assert_raises(FrozenError) { fill.call([].freeze, 1) }
end

test "strings hold for any encoding and any argument" do
  strings = ["", +"abc", "abc", +"é€", "\xff".b, +"\xff"]
  %w[== != + <<].each { |name| assert_like_builtin(name, [+"a", "b"], strings.product(strings + [nil, 233, :abc])) }
  %w[size bytesize empty? to_s].each { |name| assert_like_builtin(name, ["a"], strings.zip) }
  assert_like_builtin("getbyte", ["abc", 1], strings.product([0, 2, 3, -1, -4, 1.5]))
  assert_like_builtin("setbyte", [+"abc", 1, 65], strings.product([0, 3, -1], [65, 255, 256, -1]))
end

test "a byte that is set changes neither a copy nor what the string is known to be" do
  set = ->(string, byte) { string.setbyte(0, byte) }
  buffer = "a" * 1000
  warm { set.call(buffer, 98) }
  copy = buffer.dup
  assert buffer.ascii_only?
  set.call(buffer, 255)
  assert_equal [false, false, "b"], [buffer.ascii_only?, buffer.valid_encoding?, copy[0]]
end

test "hashes hold with defaults, identity and keys that run Ruby" do
  key = Struct.new(:part) { def hash = part.hash }.new(1)
  hashes = [{}, { 1 => 2, key => 3 }, { 1 => 2 }.freeze, Hash.new(7), Hash.new { |_, name| [name] }, {}.compare_by_identity]
  %w[[] key? fetch].each { |name| assert_like_builtin(name, [{ 1 => 2 }, 1], hashes.product([1, "a", key])) }
  assert_like_builtin("[]=", [{}, 1, 1], hashes.product([1, "a", key], [5]))
end

test "a Struct's members hold when it is frozen" do
  point = Struct.new(:x, :y)
  assert_like_builtin("y", [point.new(1, 2)], [[point.new(3, 4)], [point.new(5).freeze]])
  write = ->(target) { target.y = "new" }
  assert_equal([nil, "new"], warm { point.new.tap(&write).to_a })
  assert_raises(FrozenError) { write.call(point.new.freeze) }
end

test "tests of class follow modules that are included later" do
  klass = Class.new
  mixin = Object.const_set(:LaterMixin, Module.new { def greet = 1 })
  object = klass.new
  tests = -> { [object.is_a?(LaterMixin), object.respond_to?(:greet), object.instance_of?(klass), String === object] }
  assert_equal([false, false, true, false], warm(&tests))
  klass.include(mixin)
  assert_equal [true, true, true, false], tests.call
end
