require_relative "../support/check"

def hex(bytes) = bytes.unpack1("H*")

test "sizes, signs and byte orders" do
  assert_equal "ff0102020100000001feffffffffffffff", hex([-1, 258, 258, 1, -2].pack("c n v l> q<"))
  assert_equal [-1, 255, 65_534, -2, (2**64) - 1], ["ffff fffe fffe ffffffffffffffff".delete(" ")].pack("H*").unpack("cCS>s>Q")
  assert_equal "3fc00000000000000000f83f", hex([1.5, 1.5].pack("gE"))
  assert_equal [1, nil, nil], "\1".unpack("C3")
end

test "text, bits and digits" do
  assert_equal "ab\0ab ab\0a", %w[ab ab ab ab].pack("a3A3Z*a")
  assert_equal ["a", "b \0", "c"], "a \0b \0c\0d".unpack("A3a3Z*")
  assert_equal "a005f001", hex(%w[101 101 f H].pack("B*b*H h"))
end

test "seeded values survive each directive" do
  random = Random.new(5)
  60.times do |length|
    bytes = random.bytes(length * 3 / 2)
    %w[m m0 m9 u u9 M M5 a*].each { |format| assert_equal bytes, [bytes].pack(format).unpack1(format).b, format }
    %w[B* b* H* h* C*].each { |format| assert_equal bytes, bytes.unpack(format).pack(format), format }
    numbers = [random.rand(2**(length * 3)), random.rand(2**(length / 2 + 1))]
    assert_equal numbers, numbers.pack("wU").unpack("wU")
  end
end

test "strict base64 refuses what the lenient kind skips" do
  ["YQ", "YQ=", "YR==", "Y Q==", "YQ==\n", "YWJ="].each do |text|
    assert_raises(ArgumentError, "invalid base64") { text.unpack1("m0") }
    assert_match(/\Aab?\z/, text.unpack1("m"))
  end
end

test "the result's encoding, a buffer and an offset" do
  assert_equal %w[UTF-8 US-ASCII ASCII-8BIT], [[233].pack("U"), ["a"].pack("m"), [1, 2].pack("CU")].map { _1.encoding.name }
  buffer = +"ab"
  assert_same buffer, [buffer, 33].pack("a*C", buffer:)
  assert_equal ["abab!", 33], [buffer, buffer.unpack1("C", offset: 4)]
end

test "only a pointer that pack made is followed" do
  assert_equal ["text"], ["text"].pack("p").unpack("p")
  assert_raises(ArgumentError, "no associated pointer") { [1234].pack("J").unpack("p") }
end

test "bad templates" do
  assert_raises(ArgumentError, "unknown pack directive 'y' in 'Cy'") { [1].pack("Cy") }
  assert_raises(ArgumentError, "too few arguments") { [1].pack("CC") }
  assert_raises(RangeError, "pack length too big") { "".unpack("a#{'9' * 30}") }
  %w[x2 X @2].each { |format| assert_raises(ArgumentError, /outside of string/) { "a".unpack(format) } }
end

test "any bytes unpack under any template, or raise ArgumentError" do
  random = Random.new(6)
  letters = "aAZbBhHcCsSlLqQnNvVUwmMudfxX@pP".chars
  outcomes = Array.new(2000) do
    format = Array.new(3) { letters.sample(random:) + ["", "*", "0", "3", "40"].sample(random:) }.join
    random.bytes(random.rand(20)).unpack(format).class
  rescue ArgumentError
    ArgumentError
  end
  assert_equal [ArgumentError, Array], outcomes.uniq.sort_by(&:name)
end
