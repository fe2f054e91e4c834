require_relative "../support/check"
require "bigdecimal"
require "bigdecimal/util"

random = Random.new(7)
samples = Array.new(120) { BigDecimal("#{random.rand(1..10**random.rand(1..30)) * [1, -1].sample(random:)}e#{random.rand(-25..10)}") }

test "exact arithmetic and order agree with Rational" do
  samples.each_cons(2) do |left, right|
    %i[+ - * % remainder div <=>].each do |operator|
      assert_equal left.to_r.send(operator, right.to_r), left.send(operator, right).to_r, "#{left} #{operator} #{right}"
    end
  end
end

test "rounding agrees with Rational" do
  samples.product([-2, 0, 3]) do |number, places|
    exact = number.to_r
    assert_equal [exact.floor(places), exact.ceil(places), exact.truncate(places)],
                 [number.floor(places), number.ceil(places), number.truncate(places)].map(&:to_r)
    %i[up down even].each { |half| assert_equal exact.round(places, half:), number.round(places, half:).to_r }
  end
  assert_equal %w[0.2e1 0.3e1 0.2e1], (%i[half_down half_up banker].map { |mode| BigDecimal("2.5").round(0, mode).to_s })
end

test "a result with few digits is the exact one, rounded" do
  samples.each_cons(2) do |left, right|
    assert_equal (left + right).mult(1, 5), left.add(right, 5)
    assert (left.div(right, 9).to_r / (left.to_r / right.to_r) - 1).abs <= 5r / 10**9
  end
  assert_equal BigDecimal("1e999999999"), BigDecimal("1e999999999").add(1, 10)
end

test "text and Marshal keep the number" do
  samples.each do |number|
    assert_equal [number] * 3, [BigDecimal(number.to_s), number.to_s("F").to_d, Marshal.load(Marshal.dump(number))]
  end
  assert_equal "+1 234.567 8", BigDecimal("1234.5678").to_s("+3F")
  ["", "1x", "1__0", "e5"].each { |text| assert_raises(ArgumentError) { BigDecimal(text) } }
  assert_nil BigDecimal("x", exception: false)
end

test "NaN and the infinities follow the fiber's modes" do
  assert_equal [true, 1, false], [(BigDecimal::INFINITY * 0).nan?, (BigDecimal::INFINITY + 1).infinite?, BigDecimal::NAN < 1]
  BigDecimal.save_exception_mode do
    BigDecimal.mode(BigDecimal::EXCEPTION_NaN, true)
    assert_raises(FloatDomainError) { BigDecimal::INFINITY * 0 }
  end
  assert_equal 0, BigDecimal.mode(BigDecimal::EXCEPTION_ALL)
end

test "a Float keeps at most sixteen digits" do
  assert_equal %w[0.3 122.8658315404674 0.1 19.99], [0.1 + 0.2, 122.86583154046748, 0.1, 19.99].map { BigDecimal(it, 0).to_s("F") }
end

test "any text is a number that agrees with Rational, or an ArgumentError" do
  random = Random.new(1)
  3000.times do
    text = Array.new(random.rand(1..6)) { ["1", "0", "9" * 19, "_", ".", "e1", "e-", "-", " ", "é"].sample(random:) }.join
    next if text.match?(/e-?[\d_]{4}/)

    assert_equal Rational(text.sub(/\.(?!\d)/, "").sub(/(?<!\d)\./, "0.").delete("_").strip), BigDecimal(text).to_r if BigDecimal(text, exception: false)
  end
end

test "a number is still one after compaction, and with a singleton class" do
  number = BigDecimal("#{"12" * 20}.5")
  number.singleton_class
  GC.compact
  assert_equal ["#{"24" * 19}25.0", true], [(number + number).to_s("F"), number > 1]
end

test "a Float that reads as a decimal tie goes to the even digit" do
  { [123.455, 5] => "123.46", [123.445, 5] => "123.44", [0.15, 1] => "0.2", [-2.675, 3] => "-2.68" }.each do |arguments, text|
    assert_equal BigDecimal(text), BigDecimal(*arguments)
  end
end

test "rounding up gives zero far below the place, as CRuby's words of nine digits make it" do
  { ["1e-9", 2] => "0.01", ["1e-10", 2] => "0", ["-1e-10", 9] => "-1e-9", ["1e-19", 9] => "0", ["0.1", -1] => "0", ["1", -9] => "1e9" }
    .each { |(number, places), rounded| assert_equal BigDecimal(rounded), BigDecimal(number).round(places, :up) }
  assert_equal BigDecimal("0.01"), BigDecimal("1e-40").ceil(2)
end
