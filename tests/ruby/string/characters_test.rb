require_relative "../support/check"

# Each method is compared with the same operation on an Array of characters.
ALPHABETS = {
  "US-ASCII" => "ab ", "UTF-8" => "a é\u{3042}\u{1F600}", "ISO-8859-1" => "a é", "UTF-16LE" => "a \u{6100}\u{1F600}",
  "UTF-32LE" => "a \u{6100}", "EUC-JP" => "a あい", "Windows-31J" => "a \\表ソ"
}.freeze

def each_sample
  random = Random.new(2)
  ALPHABETS.each do |encoding, alphabet|
    letters = alphabet.chars.map { it.encode(encoding) }
    [1, 2, 5, 9, 30, 150, 700].each do |size|
      characters = Array.new(size) { letters.sample(random:) }
      yield characters.join, characters, random
    end
  end
end

def joined(characters) = characters&.map(&:b)&.join&.b

test "counting, listing and reversing" do
  each_sample do |string, characters|
    assert_equal characters.size, string.size
    assert_equal characters, string.chars
    assert_equal characters, string.each_char.to_a
    assert_equal string.bytes, string.each_byte.to_a
    assert_equal characters.map(&:ord), string.codepoints
    assert_equal characters.reverse.join, string.reverse
    assert_equal joined(characters[0...-1]), string.chop.b
  end
end

test "slicing by index, length and range" do
  each_sample do |string, characters, random|
    15.times do
      first, second = Array.new(2) { random.rand((-string.size - 2)..(string.size + 2)) }
      assert_equal characters[first], string[first]
      [[first, second], [first..second], [first...second], [first..], [..second]].each do |arguments|
        assert_equal joined(characters[*arguments]), string[*arguments]&.b, arguments
        assert_equal joined(characters.dup.tap { it.slice!(*arguments) }), string.dup.tap { it.slice!(*arguments) }.b
      end
    end
  end
end

test "a search finds only whole characters" do
  each_sample do |string, characters, random|
    5.times do
      wanted = characters.sample(random:)
      assert_equal characters.index(wanted), string.index(wanted)
      # CRuby misses matches when it searches some other multibyte encodings backwards.
      assert_equal characters.rindex(wanted), string.rindex(wanted) if string.encoding == Encoding::UTF_8
      assert_equal characters.last == wanted, string.end_with?(wanted)
      assert_equal string, string.partition(wanted).join
      assert_equal string, string.rpartition(wanted).join
    end
  end
  assert_equal 3000, "#{'ab' * 1500}abc".index("abc")
  assert_nil "表".encode("Windows-31J").index("\\")
  refute "é".start_with?("\xC3")
  assert_raises(IndexError) { "é".byteindex("a", 1) }
end

test "count, delete, squeeze and tr" do
  each_sample do |string, characters, random|
    from, to = Array.new(2) { characters.sample(random:) }
    literal = "\\".encode(from.encoding) + from
    assert_equal characters.count(from), string.count(literal)
    assert_equal joined(characters - [from]), string.delete(literal).b
    assert_equal characters.chunk_while { |left, right| left == right }.map(&:first).join, string.squeeze
    assert_equal characters.map { it == from ? to : it }.join, string.tr(literal, to)
  end
  assert_equal "*e**o", "hello".tr("^aeiou", "*")
  assert_equal "h*o", "hello".tr_s("el", "*")
  assert_equal "カキク", "かきく".tr("ぁ-ん", "ァ-ン")
  assert_equal 2, "a-b^c".count("\\^\\-")
  assert_raises(ArgumentError, 'invalid range "z-a" in string transliteration') { "a".count("z-a") }
end

test "each byte sequence is valid UTF-8 exactly when it is the shortest form of a code point" do
  edges = [0x00, 0x7f, 0x80, 0x8f, 0x90, 0x9f, 0xa0, 0xbf, 0xc0]
  [0xc0, 0xc1, 0xc2, 0xdf, 0xe0, 0xe1, 0xed, 0xef, 0xf0, 0xf1, 0xf4, 0xf5].product(edges, edges) do |lead, second, rest|
    length = [0xc0, 0xe0, 0xf0].count { lead >= it } + 1
    bytes = [lead, second, rest, rest].first(length)
    code = bytes.drop(1).inject(lead & (0x7f >> length)) { |sum, byte| (sum << 6) | (byte & 0x3f) }
    valid = code <= 0x10ffff && !code.between?(0xd800, 0xdfff) && [code].pack("U").bytes == bytes
    assert_equal valid, bytes.pack("C*").force_encoding("UTF-8").valid_encoding?, bytes
  end
end

test "any bytes in any encoding can be counted, shown and scrubbed" do
  random = Random.new(3)
  Encoding.list.each do |encoding|
    5.times do
      string = random.bytes(random.rand(12)).force_encoding(encoding)
      assert_equal string.b, joined(string.chars)
      assert_equal string.size, string.chars.size
      assert string.scrub.valid_encoding?
      assert string.inspect.valid_encoding?
      assert_equal string.b, string.b.dump.undump
    end
  end
end
