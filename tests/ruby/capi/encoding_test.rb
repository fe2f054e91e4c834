# frozen_string_literal: true

require_relative "support/extension"

def encoding_struct(encoding) = c(:rb_to_encoding, "l:v", encoding)

# Calls a function that takes the start and end of some bytes, and then the given words.
def over(name, result, text, *words)
  start = Probe.word_of("s", text)
  c(name, "#{result}:ll#{'l' * words.size}", start, start + text.bytesize, *words)
end

test "every encoding has one struct, with its name and index" do
  Encoding.list.each do |encoding|
    struct = encoding_struct(encoding)
    assert_equal encoding, c(:rb_enc_from_encoding, "v:l", struct)
    assert_equal struct, c(:rb_enc_from_index, "l:l", c(:rb_enc_find_index, "n:s", encoding.name))
    assert_equal encoding.name, c(:ruby_strdup, "s:l", Probe.read("l", struct + 8))
  end
  assert_equal 0, c(:rb_find_encoding, "l:v", "none")
  assert_raises(ArgumentError) { encoding_struct("none") }
end

test "a struct has the longest and shortest character" do
  { "BINARY" => [1, 1], "UTF-8" => [4, 1], "UTF-16LE" => [4, 2], "UTF-32BE" => [4, 4], "EUC-JP" => [3, 1],
    "Shift_JIS" => [2, 1], "GB18030" => [4, 1] }.each do |name, lengths|
    assert_equal lengths, [Probe.read("l", encoding_struct(name) + 16)].pack("Q").unpack("ii")
  end
end

test "a character is measured, or said to be invalid or short of so many bytes" do
  utf8 = encoding_struct("UTF-8")
  { "a" => 1, "€" => 3, "\xff" => -1, "\xe2" => -3, "\xe2\x82" => -2, "\xe2a" => -1 }.each do |text, length|
    assert_equal length, over(:rb_enc_precise_mbclen, "n", text, utf8)
  end
  assert_equal 0x20ac, over(:rb_enc_codepoint_len, "n", "€", 0, utf8)
  assert_raises(ArgumentError) { over(:rb_enc_codepoint_len, "n", "\xff", 0, utf8) }
  assert_equal 3, over(:rb_enc_strlen, "l", "a€\xff", utf8)
end

test "setting an encoding forgets what was known of the bytes" do
  string = "é".b
  assert string.valid_encoding?
  refute c(:rb_enc_associate, "v:vl", string, encoding_struct("US-ASCII")).valid_encoding?
  assert_equal "é", c(:rb_enc_associate_index, "v:vl", string, c(:rb_utf8_encindex, "n:"))
  assert_raises(FrozenError) { c(:rb_enc_associate_index, "v:vl", "a", 0) }
  assert_raises(EncodingError) { c(:rb_enc_associate_index, "v:vl", +"a", 999) }
end

test "a string that does not convert is returned as it is" do
  latin = encoding_struct("ISO-8859-1")
  assert_equal "é".encode("ISO-8859-1"), c(:rb_str_conv_enc, "v:vll", "é", 0, latin)
  assert_equal "é", c(:rb_str_conv_enc, "v:vll", "\xe9".b, latin, encoding_struct("UTF-8"))
  ["€", "\xff".b].each { assert c(:rb_str_export_to_enc, "v:vl", _1, latin).equal?(_1) }
  assert_equal "?", c(:rb_str_conv_enc_opts, "v:vlllv", "€", 0, latin, Encoding::Converter::UNDEF_REPLACE, nil)
  assert_raises(Encoding::UndefinedConversionError) { c(:rb_str_encode, "v:vvlv", "€", Encoding::ISO_8859_1, 0, nil) }
end

test "a converter takes its input in pieces" do
  converter = c(:rb_econv_open, "l:ssl", "UTF-8", "UTF-16BE", 0)
  GC.start
  pieces = ["a\xc3", "\xa9"].map { c(:rb_econv_str_convert, "v:lvl", converter, _1, Encoding::Converter::PARTIAL_INPUT) }
  assert_equal "aé".encode("UTF-16BE").b, pieces.join
  assert_raises(Encoding::InvalidByteSequenceError) { c(:rb_econv_str_convert, "v:lvl", converter, "\xff", 0) }
  c(:rb_econv_close, "0:l", converter)
  assert_equal 0, c(:rb_econv_open, "l:ssl", "UTF-8", "none", 0)
end
