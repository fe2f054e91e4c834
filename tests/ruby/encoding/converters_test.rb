# Each converter must do what CRuby 4.0's does with every character, or not exist. tests/fuzz/converter_transcript.rb
# shows where one differs, and CRuby prints a new digest in this test's failure.
require "digest"
require_relative "../support/check"
require_relative "characters"

# The blocks in which the encodings of one byte have characters.
FEW = [0..0x6ff, 0xe00..0xeff, 0x1e00..0x1eff, 0x2000..0x26ff, 0xe000..0xe0ff, 0xf700..0xffff].freeze
MANY = [0..0xd7ff, 0xe000..0xffff, 0x20000..0x2ffff].freeze

def digest_of(names, ranges)
  names.each_with_object(Digest::SHA256.new) { |name, digest| digest << Characters.transcript(name, ranges).join("\n") }.to_s[0, 16]
end

SINGLE_BYTE, MULTIBYTE = Characters.converted.partition { Characters.single_byte?(it) }

test "the encodings of one byte convert as on CRuby" do
  assert_equal "eb597ca312162866", digest_of(SINGLE_BYTE, FEW)
end

{
  "Big5" => "20427bc1a7111881",
  "Big5-HKSCS" => "636310db7a13118b",
  "CESU-8" => "5f9d34a5d86ffde8",
  "CP50220" => "7ff85dcab3817b67",
  "CP50221" => "45d7fe9c4f6a3281",
  "CP51932" => "fcaf3e4b91e5ae61",
  "CP949" => "4eeb4c8345356fa3",
  "CP950" => "637031b50e105f09",
  "EUC-JIS-2004" => "380dee081178b906",
  "EUC-JP" => "edef572f2ccddfdd",
  "EUC-KR" => "198bd099dfd8102e",
  "GB18030" => "ddde7e74e1ef01cf",
  "GB2312" => "4d51cd4841b61d7a",
  "GBK" => "797bd7a1e7bbdd0b",
  "ISO-2022-JP" => "872df59855524b1d",
  "Shift_JIS" => "9b1ccd692b351e63",
  "UTF-16" => "4ac6670a15534620",
  "UTF-16BE" => "4cbe3243633153f3",
  "UTF-16LE" => "d1ebc4afac6a7ff7",
  "UTF-32" => "4eda8e6f3cb7b313",
  "UTF-32BE" => "3188b380a6e6927e",
  "UTF-32LE" => "4fe90f659f778726",
  "UTF8-MAC" => "18877567a1750fe2",
  "Windows-31J" => "01de9ec5aa2b4abb",
  "eucJP-ms" => "fea7eb613ea1378d"
}.each do |name, digest|
  # Under GC stress, which makes this take minutes, one of each kind stands for the rest.
  next if ENV["PRONG_GC_STRESS"] && !%w[CP50220 UTF-16 UTF8-MAC].include?(name)

  test "#{name} converts as on CRuby" do
    assert_equal digest, digest_of([name], name.match?(/HKSCS|2004|18030/) ? MANY : MANY.first(2))
  end
end

test "no encoding is converted by a near relative" do
  assert_equal 25, MULTIBYTE.size
  %w[EUC-TW macCentEuro Windows-1258].each { refute Characters.converter?(it, "UTF-8") }
  Characters::REFUSED.each { |name| refute Characters.converter?(name, "UTF-8") || Characters.converter?("UTF-8", name) } if defined?(Prong)
end

test "CP51932 and its relatives have NEC's and IBM's characters" do
  assert_equal "①纊髙", "\xAD\xA1\xF9\xA1\xFC\xE2".encode("UTF-8", "CP51932")
  assert_equal "\xFC\xE2\xF9\xF5".b, "髙﨑".encode("CP51932").b
  assert_equal "\e$B|byu-!\e(B", "髙﨑①".encode("CP50221").b
  assert_equal "\e$B%,F|\e(B", "ｶﾞ日".encode("CP50220").b
end

test "an error names the step that failed" do
  error = assert_raises(Encoding::UndefinedConversionError) { "ｱ".encode("ISO-2022-JP") }
  assert_equal '"\x8E\xB1" to stateless-ISO-2022-JP in conversion from UTF-8 to EUC-JP to stateless-ISO-2022-JP to ISO-2022-JP', error.message
  assert_equal "&#xFF71;", "ｱ".encode("ISO-2022-JP", xml: :text).b
  assert_equal [[Encoding::Shift_JIS, Encoding::EUC_JP]], Encoding::Converter.search_convpath("Shift_JIS", "EUC-JP")
end
