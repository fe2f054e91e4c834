require_relative "../support/check"

def significant_digits(text) = text.sub(/e.*/, "").delete("-.").sub(/\A0+/, "").sub(/0+\z/, "")

test "printing gives the shortest text that reads back, and the nearest such" do
  random = Random.new(2)
  (random.bytes(8 * 300).unpack("D*") + Array.new(100) { random.rand(10**6) / 1000.0 }).select(&:finite?).each do |number|
    shortest = (0..16).lazy.map { |decimals| format("%.*e", decimals, number) }.find { |text| text.to_f == number }
    assert_equal significant_digits(shortest), significant_digits(number.to_s)
    assert_equal number, Float(number.to_s)
  end
end

test "powers of two, whose lower neighbour is closer, read back" do
  -1074.step(1023, 7) { |exponent| assert_equal 2.0**exponent, (2.0**exponent).to_s.to_f }
end

test "the notation depends on the magnitude" do
  assert_equal %w[0.0001 1.0e-05 100.0 100000000000000.0 1.0e+15 -0.0 5.0e-324 1.7976931348623157e+308 -Infinity NaN],
               [1e-4, 1e-5, 1e2, 1e14, 1e15, -0.0, 5e-324, Float::MAX, -Float::INFINITY, Float::NAN].map(&:to_s)
end

test "Float() is strict and to_f is lenient" do
  assert_equal [1000.5, 0.5, 1.0, 12.0, -0.01], ["1_000.5", ".5", "1.", "0x1.8p3", " -1e-2 "].map { |text| Float(text) }
  ["", ".", "1e", "1__0", "1_e1", "NaN", "Infinity", "1.0x", "0x"].each { |text| assert_nil Float(text, exception: false) }
  assert_equal [1.0, 1.0, 0.0, 0.0], ["1e", "1__0", "0x10", "inf"].map(&:to_f)
end

test "rounding treats a float as the decimal that was written" do
  assert_equal [2.68, 5.02, 0.29, 291.4, 0.08], [2.675.round(2), 5.015.round(2), 0.29.floor(2), 291.39999999999998.floor(4),
                                                0.071.ceil(2)]
  assert_equal [3, 2, 2, -3], [2.5.round, 2.5.round(half: :even), 2.5.round(half: :down), -2.5.round]
  assert_equal [1200, 10**20], [1234.5.round(-2), 1e20.round]
  assert_raises(FloatDomainError, "NaN") { Float::NAN.round }
end

test "the modulo takes the divisor's sign" do
  assert_equal [0.5, -0.5, [-4, 0.5], -1.5], [-7.5 % 2, 7.5 % -2, -7.5.divmod(2), -7.5.remainder(2)]
end

test "stepping does not accumulate error" do
  assert_equal [11, 2.0], [1.0.step(2.0, 0.1).to_a.size, 1.0.step(2.0, 0.1).to_a.last]
end

test "Math checks its domain and takes huge integers" do
  assert_equal [3.0, 3.0, 2000.0, 120.0], [Math.sqrt(9), Math.cbrt(27), Math.log2(2**2000), Math.gamma(6)]
  assert_raises(Math::DomainError, /out of domain - sqrt/) { Math.sqrt(-1) }
  assert_raises(TypeError) { Math.sin("1") }
end

test "Comparable" do
  assert_equal [2, 1.5, 3], [1.clamp(2, 3), 1.5.clamp(1..), 9.clamp(..3)]
  assert_raises(ArgumentError) { 1.clamp(3, 2) }
  assert "b".between?("a", "c")
end
