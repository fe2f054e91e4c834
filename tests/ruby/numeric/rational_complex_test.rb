require_relative "../support/check"

test "rationals form a field, in lowest terms" do
  random = Random.new(3)
  100.times do
    left, right = Array.new(2) { Rational(random.rand((-2**66)..(2**66)) | 1, random.rand(1..(2**random.rand(70)))) }
    assert_equal left, left + right - right
    assert_equal left, left * right / right
    [left + right, left * right].each { |result| assert_equal 1, result.numerator.gcd(result.denominator) }
    assert_equal left, Rational(left.to_s)
    assert_equal left.to_f, left.to_f.to_r.to_f
  end
end

test "rationals from text and floats" do
  assert_equal [Rational(-3, 2), Rational(1, 80), Rational(1200)], ["-1.5", "1.25e-2", "1_200/1"].map { |text| Rational(text) }
  assert_equal [Rational(3, 10), Rational(1, 3), Rational(22, 7)], [0.3.rationalize, 0.333.rationalize(0.01), 3.14.rationalize(0.01)]
  assert_raises(ArgumentError) { Rational("1/") }
  assert_raises(ZeroDivisionError) { Rational("1/0") }
  assert_equal Rational(1), "1/x".to_r
end

test "rationals round" do
  assert_equal [4, -4, -3, Rational(67, 100)], [3.5r.round, -3.5r.floor, -3.5r.truncate, Rational(2, 3).round(2)]
end

test "complex arithmetic stays exact" do
  assert_equal Complex(-5, 10), Complex(1, 2) * Complex(3, 4)
  assert_equal "((11/25)+(2/25)*i)", (Complex(1, 2) / Complex(3, 4)).inspect
  assert_equal [Complex(-7, -24), 5.0], [Complex(1, 2)**4, Complex(3, 4).abs]
  assert_raises(RangeError) { Complex(1, 2).to_i }
  refute Complex(1, 2).respond_to?(:<)
end

test "complex numbers from text" do
  assert_equal ["1+2i", "0-1i", "1/2+0.5i", "3+0i"], ["1+2i", "-i", "1/2+5e-1j", "3"].map { |text| Complex(text).to_s }
  assert_nil Complex("1+", exception: false)
end

test "both survive Marshal" do
  numbers = [Rational(2**70, 3), Complex(1.5, Rational(1, 2))]
  assert_equal numbers, Marshal.load(Marshal.dump(numbers))
end
