require_relative "../support/check"

# Around each width where the representation or the algorithm changes.
EDGES = [0, 31, 32, 53, 62, 63, 64, 128].flat_map { |bits| [-1, 0, 1].map { |delta| (1 << bits) + delta } }
                                        .flat_map { |number| [number, -number] }.uniq

def each_pair
  random = Random.new(1)
  200.times do
    yield EDGES.sample(random:), EDGES.sample(random:)
    yield random.rand(1 << random.rand(1..200)) - random.rand(1 << 70), random.rand(1 << random.rand(1..130)) - 9
  end
end

test "division is floored, and undoes multiplication" do
  each_pair do |left, right|
    next if right == 0

    quotient, modulo = left.divmod(right)
    assert_equal left, (quotient * right) + modulo
    assert modulo == 0 || ((modulo < 0) == (right < 0) && modulo.abs < right.abs)
    assert_equal [quotient, modulo], [left / right, left % right]
    assert_equal left, left * right / right
    assert_equal left.abs % right.abs * (left <=> 0), left.remainder(right)
  end
end

test "a result that fits a machine word is the same object as its literal" do
  assert_same 5, (1 << 80) + 5 - (1 << 80)
  assert_same(-4_611_686_018_427_387_904, -(1 << 62))
  assert_equal 1 << 62, -(1 << 62) / -1
  assert_equal({ (1 << 70) => 1 }, { (2**70) => 1 })
end

test "bit operations act on two's complement" do
  each_pair do |left, right|
    assert_equal left + right, (left & right) + (left | right)
    assert_equal (left | right) - (left & right), left ^ right
    count = right.abs % 140
    assert_equal left * (2**count), left << count
    assert_equal left / (2**count), left >> count
    assert_equal (left >> count) & 1, left[count]
  end
  assert_equal [0, 0, 8, 8, 65], [0, -1, 255, -256, 2**64].map(&:bit_length)
  assert_equal [0b110, 0b11], [0b11010[2, 3], 0b11010[3..]]
end

test "text in any base reads back" do
  each_pair do |left, right|
    base = 2 + (right % 35)
    assert_equal left, Integer(left.to_s(base), base)
    assert_equal left.abs.to_s(base).chars.reverse.map { |digit| digit.to_i(base) }, left.abs.digits(base)
  end
end

test "Integer() takes Ruby's literals and nothing else" do
  assert_equal [255, -5, 8, 1000, 12], ["0xff", " -0b101\n", "010", "1_000", "0d12"].map { |text| Integer(text) }
  ["", "1__0", "_1", "1_", "0x", "0x_1", "08", "1 1", "+-1", "1.5", "1\0"].each do |text|
    assert_raises(ArgumentError) { Integer(text) }
    assert_nil Integer(text, exception: false)
  end
  assert_equal [1, 0, 12], ["1__0", "x", "12abc"].map(&:to_i)
end

test "comparison with a Float is exact" do
  assert_equal [1, 0, -1], [(2**53) + 1 <=> 2.0**53, 2**64 <=> 2.0**64, (2**64) - 1 <=> 2.0**64]
  assert 10**400 < Float::INFINITY
  assert_nil(2**64 <=> Float::NAN)
end

test "conversion to Float rounds to the nearest, ties to even" do
  assert_equal [0, 0, 4096, 8192], [2047, 2048, 2049, 6144].map { |extra| ((2**64) + extra).to_f.to_i - (2**64) }
  assert_equal [0.1, 5.0e-324], [(10**400).fdiv(10**401), 1.fdiv(2**1074)]
end

test "powers, roots and divisors" do
  assert_equal [1, Rational(1, 8), -1, 445], [0**0, 2**-3, (-1)**((2**70) + 1), 4.pow(13, 497)]
  assert_equal (10**20) - 1, Integer.sqrt((10**40) - 1)
  assert_equal [2**64, 15 * (2**65)], (3 * (2**64)).gcdlcm(-5 * (2**65))
end

test "results that cannot fit in memory are refused" do
  assert_raises(ArgumentError, "exponent is too large") { 10**(2**40) }
  assert_raises(RangeError, "shift width too big") { 1 << (2**70) }
  assert_raises(ZeroDivisionError) { (2**70) % 0 }
end

test "rounding to tens follows the rule for ties" do
  assert_equal [30, 20, 20, -30, 40], [25.round(-1), 25.round(-1, half: :even), 25.round(-1, half: :down), -25.round(-1),
                                       35.round(-1, half: :even)]
  assert_equal [-20, -10, -10, 0], [-11.floor(-1), -11.ceil(-1), -19.truncate(-1), 5.round(-1_000_000)]
end

test "an unknown operand is asked to coerce" do
  operand = Struct.new(:number) { def coerce(other) = [other, number] }.new(4)
  assert_equal [7, -1, 12, true, -1, 0], [3 + operand, 3 - operand, 3 * operand, 3 < operand, 3 <=> operand, 3 & operand]
  assert_raises(TypeError, "1.5 can't be coerced into Integer") { 1 & 1.5 }
  assert_equal 3, 7.remainder(operand)
  assert_raises(TypeError, "nil can't be coerced into Integer") { 1 + nil }
  assert_raises(ArgumentError, "comparison of Integer with String failed") { 1 < "2" }
end

test "iterators" do
  assert_equal [[0, 1], [2, 3], [3, 2], [1, 4, 7]], [2.times, 2.upto(3), 3.downto(2), 1.step(8, 3)].map(&:to_a)
  assert_equal [0, 2, 0, 3], [(1 - 2).times, 2.upto(3), 3.downto(4), 1.step(8, 3)].map(&:size)
end

test "chr" do
  assert_equal [Encoding::US_ASCII, Encoding::BINARY], [65.chr.encoding, 200.chr.encoding]
  assert_equal "€", 0x20ac.chr("UTF-8")
  [-> { 256.chr }, -> { -1.chr }, -> { 0xd800.chr("UTF-8") }].each { |call| assert_raises(RangeError, &call) }
end

test "square roots and modular powers of small Integers agree with those of large ones" do
  [1, 2, 2**26 - 1, 2**26, 2**26 + 1, 2**31 - 1].each do |root|
    assert_equal [root - 1, root], [Integer.sqrt(root * root - 1), Integer.sqrt(root * root)]
  end
  [0, 1, 7, 2**62 - 1, -3].product([0, 1, 77], [1, 10, 2**62 - 57, -9]) do |base, exponent, modulus|
    assert_equal base**exponent % modulus, base.pow(exponent, modulus)
  end
end
