require_relative "../support/check"

test "every name finds its encoding" do
  Encoding.list.each { |encoding| encoding.names.each { assert_same encoding, Encoding.find(it.swapcase) } }
  assert_same Encoding::Windows_31J, Encoding::CP932
  assert_raises(ArgumentError, "unknown encoding name - nope") { Encoding.find("nope") }
end

test "joining strings of two encodings" do
  assert_equal Encoding::BINARY, ("a" + "\xFF".b).encoding
  assert_equal Encoding::UTF_8, ("a".b << "é").encoding
  assert_raises(Encoding::CompatibilityError, "incompatible character encodings: UTF-8 and BINARY (ASCII-8BIT)") do
    "é" + "\xFF".b
  end
  assert_equal "a".b, "a"
  refute "é".b == "é"
  assert_equal 1, { "a".b => 1 }["a"]
end

test "text survives a round trip through each family of encodings" do
  { "aé€\u{1F600}" => %w[UTF-16BE UTF-16LE UTF-32BE UTF-32LE UTF-16 UTF-32 GB18030 CESU-8 UTF8-MAC],
    "aé€" => %w[Windows-1252 ISO-8859-15], "aя" => %w[KOI8-R IBM866], "abc" => %w[IBM037],
    "a\\日本語b" => %w[EUC-JP Shift_JIS Windows-31J ISO-2022-JP], "a中" => %w[GBK Big5], "a한" => %w[EUC-KR] }.each do |text, names|
    names.each { |name| assert_equal text, text.encode(name).encode("UTF-8"), name }
  end
  assert_equal [0x80], "€".encode("Windows-1252").bytes
  assert_equal "\e$BF|\e(B".b, "日".encode("ISO-2022-JP").b
end

test "errors name the character and the step" do
  error = assert_raises(Encoding::UndefinedConversionError, "U+20AC from UTF-8 to ISO-8859-1") { "€".encode("ISO-8859-1") }
  assert_equal "€", error.error_char
  error = assert_raises(Encoding::InvalidByteSequenceError, '"\xE3" followed by "a" on UTF-8') { "\xE3a".encode("UTF-16LE") }
  assert_equal ["\xE3".b, "a", false], [error.error_bytes, error.readagain_bytes, error.incomplete_input?]
  assert_raises(Encoding::UndefinedConversionError, '"\xFF" from ASCII-8BIT to UTF-8') { "\xFF".b.encode("UTF-8") }
  assert_raises(Encoding::ConverterNotFoundError) { "é".encode("nope") }
end

test "options of encode" do
  assert_equal "a??", "a€\xFF".encode("US-ASCII", invalid: :replace, undef: :replace)
  assert_equal "a", "a\xFF".encode("UTF-8", invalid: :replace, replace: "")
  assert_equal "EUR", "€".encode("US-ASCII", fallback: { "€" => "EUR" })
  assert_equal '"&lt;&quot;&#x20AC;"', '<"€'.encode("US-ASCII", xml: :attr)
  assert_equal "a\nb\nc\n", "a\r\nb\rc\n".encode(newline: :universal)
  assert_equal "é\r\n", "é\n".encode(crlf_newline: true)
end

test "scrub replaces each longest invalid run" do
  assert_equal "a??b?", "a\xE3\x81\xFFb\xF0\x9F".scrub("?")
  assert_equal "<e381>a", "\xE3\x81a".scrub { "<#{it.unpack1('H*')}>" }
end

test "a converter gives the same bytes however its input and output are cut" do
  text = "a日本\r\n語b\r" * 3
  %w[UTF-16 UTF-16LE EUC-JP ISO-2022-JP].product([1, 2, 5], [1, 3, 100]) do |name, input_size, output_size|
    converter = Encoding::Converter.new("UTF-8", name, newline: :universal)
    output = +""
    text.bytes.each_slice(input_size) do |bytes|
      input = bytes.pack("C*")
      nil while converter.primitive_convert(input, output, nil, output_size, partial_input: true) == :destination_buffer_full
    end
    assert_equal text.encode(name, newline: :universal), output << converter.finish
  end
end

test "a converter goes on after an error" do
  converter = Encoding::Converter.new("UTF-8", "ISO-8859-1")
  input = +"\xF1abc"
  output = +""
  assert_equal :invalid_byte_sequence, converter.primitive_convert(input, output)
  assert_equal [:invalid_byte_sequence, "UTF-8", "ISO-8859-1", "\xF1".b, "a"], converter.primitive_errinfo
  converter.insert_output("?")
  assert_equal [:finished, "?abc"], [converter.primitive_convert(input, output), output]
end

test "UTF-8 is judged alike wherever a character falls among the blocks" do
  valid = ["\u0080", "\u07ff", "\u0800", "\ud7ff", "\ue000", "\u{10000}", "\u{10ffff}"]
  broken = ["\x80", "\xC1\xBF", "\xC2", "\xE0\x9F\xBF", "\xED\xA0\x80", "\xE2\x82", "\xF0\x8F\xBF\xBF", "\xF0\x90\x80",
            "\xF4\x90\x80\x80", "\xF5\x80\x80\x80", "\xFF", "\xC2\x80\x80"]
  [0, *56..64, *121..128].product([0, 1, 70], valid + broken) do |before, after, piece|
    text = "é#{"a" * before}".b << piece.b << ("a" * after)
    assert_equal valid.include?(piece), text.force_encoding("UTF-8").valid_encoding?, "#{piece.inspect} after #{before}"
  end
end
