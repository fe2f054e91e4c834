require_relative "../support/check"
require "digest"

test "integers" do
  { ["%5d|%-5d|%05d|%+d|% d", 1, 2, -3, 4, 5] => "    1|2    |-0003|+4| 5",
    ["%#x %#o %#b %X", 255, 8, 2, 2**64] => "0xff 010 0b10 10000000000000000",
    ["%x %b %o %08x %+x", -255, -5, -8, -1, -255] => "..f01 ..1011 ..70 ..ffffff -ff",
    ["%.3d|%6.3d|%d|%d", 7, -7, "0x10", 2.9] => "007|  -007|16|2" }.each do |arguments, expected|
    assert_equal expected, format(*arguments)
  end
end

test "floats" do
  assert_equal "1.50|  -1.5|001.5|1.500000e+00|1e+20|0x1.8p+0", format("%.2f|%6.1f|%05.1f|%e|%g|%a", 1.5, -1.5, 1.5, 1.5, 1e20, 1.5)
  assert_equal "  Inf|-Inf|NaN|-0.0|2|0.12", format("%05f|%f|%f|%.1f|%.0f|%.2f", 1 / 0.0, -1 / 0.0, 0 / 0.0, -0.0, 2.5, 0.125)
  assert_equal "0.33333333333333333333 100000000000000000001.0", format("%.20f %.1f", Rational(1, 3), (10**20) + 1)
end

test "fixed notation rounds the exact value" do
  random = Random.new(7)
  300.times do
    number = random.rand * (10**random.rand(-3..9))
    decimals = random.rand(7)
    assert_equal number.to_r.round(decimals, half: :even), format("%.*f", decimals, number).to_r
  end
end

test "text is measured in characters" do
  assert_equal "  é|éa |€|nil|100%", format("%3s|%-3.2s|%c|%p|100%%", "é", "éab", 0x20ac, nil)
end

test "arguments by number and by name" do
  assert_equal ["b a", "  1", "1.0 x"], ["%2$s %1$s" % %w[a b], "%*d" % [3, 1], "%<a>.1f %{b}" % { a: 1, b: :x }]
  assert_equal :b, assert_raises(KeyError, "key<b> not found") { format("%<b>s", { a: 1 }) }.key
end

test "a malformed format is an ArgumentError" do
  ["%", "%y", "%1$s %s", "%<a", "%5-d", "%.1.2f", "%99999999999d", "%d %d %d", "%0$d"].each do |text|
    assert_raises(ArgumentError) { format(text, 1, 2) }
  end
end

test "random formats and numerals raise only the documented errors" do
  random = Random.new(8)
  pieces = ["%", "%", "%", *"dxobsfegcp+- #0.*$<>{}129_/i@".chars, "é", "\0"]
  500.times do
    text = Array.new(random.rand(1..6)) { pieces.sample(random:) }.join
    results = [text.to_i, text.to_f, text.to_c, Integer(text, exception: false), Float(text, exception: false)]
    assert results.compact.all?(Numeric)
    assert_equal String, format(text, 3, -40, 5.5).class
  rescue ArgumentError, ZeroDivisionError
    next
  end
end

test "a decimal tie goes to the even digit, whichever side of it the Float lies" do
  assert_equal "2.68 5.02 5.02 -0.2 1.6 1.2346e+02 123.46", format("%.2f %.2f %.2f %.1f %.1f %.4e %.5g", 2.675, 5.015, 5.025, -0.15, 1.1 * 1.5, 123.455, 123.455)
  random = Random.new(3)
  500.times do
    digits = random.rand(1..10**random.rand(1..11))
    exponent = random.rand(-40..40)
    decimals = random.rand(0..12)
    even = digits + digits % 2
    assert_equal "#{even}e#{exponent}".to_r, format("%.*e", digits.to_s.size - 1, "#{digits}.5e#{exponent}".to_f).to_r
    assert_equal "#{even}e#{-decimals}".to_r, format("%.*f", decimals, "#{digits}.5e#{-decimals}".to_f).to_r
  end
end

test "near ties round as CRuby rounds them, whatever the size of the number" do
  {
    ["%.2g", 1.05] => "1.0", ["%.2g", 105.0] => "1.0e+02", ["%.2g", 2.05] => "2", ["%#.3g", 999.5] => "1.00e+03",
    ["%a", 5e-324] => "0x1p-1074", ["%.0a", 1.9] => "0x1p+1", ["%#.1A", 0.0] => "0X0.0P+0"
  }.each { |arguments, text| assert_equal text, format(*arguments) }
  random = Random.new(7)
  texts = Array.new(20_000) do
    count = random.rand(1..15)
    digits = [random.rand(10**(count - 1)...10**count), 10**(count - 1), (10**count) - 1].sample(random:)
    exponent = random.rand([-8..3, -25..25, -335..290].sample(random:))
    number = "#{digits}5e#{exponent}".to_f
    number = number.public_send(%i[itself next_float prev_float].sample(random:))
    format("%1$.#{count - 1}e %1$.#{count}g %1$#.#{count}g %1$.#{[-exponent - 1, 0].max}f %1$.#{count % 13}a", number)
  end
  assert_equal "78851779d798d070ab9587f55934c39e", Digest::MD5.hexdigest(texts.join("\n")) # CRuby 4.0's.
end
