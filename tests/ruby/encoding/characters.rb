# What an encoding makes of each of its byte sequences and of each Unicode character, as lines of text.
module Characters
  # CRuby converts these, and Prong refuses to.
  REFUSED = %w[Big5-UAO CP951 GB12345 IBM720 macCroatian macGreek macRomania macTurkish UTF8-DoCoMo SJIS-DoCoMo
               UTF8-KDDI SJIS-KDDI UTF8-SoftBank SJIS-SoftBank ISO-2022-JP-KDDI stateless-ISO-2022-JP
               stateless-ISO-2022-JP-KDDI].freeze
  # Between these, a character does not go through Unicode.
  FAMILIES = [%w[EUC-JP Shift_JIS ISO-2022-JP], %w[CP51932 CP50220 CP50221]].freeze

  module_function

  def converter?(source, destination)
    Encoding::Converter.new(source, destination)
  rescue Encoding::ConverterNotFoundError
    false
  end

  def converted = (Encoding.list.map(&:name) - REFUSED).select { converter?(it, "UTF-8") }.sort

  def single_byte?(name) = !name.match?(/UTF|CESU|JP|JIS|31J|Big5|GB|EUC|CP(949|950|951|5\d{4})/i)

  def product(*ranges) = ranges[0].to_a.product(*ranges.drop(1).map(&:to_a)).map { it.pack("C*") }

  # Every character of the encoding, and the bytes just outside them.
  def sequences(name)
    bytes = product(0..0xff)
    case name
    when /UTF-(16|32)|CESU/ then product([0, 0x11, 0xd8, 0xdc, 0xed, 0xff], [0, 0x10, 0xa0, 0xd8, 0xfe], [0, 0x80, 0xdc], [0, 0xd8, 0xdc])
    when "UTF8-MAC" then decomposed
    when /2022|5022/ then shifted(bytes - product(0x80..0x92))
    when /EUC-J|eucJP|51932/ then bytes + product(0x8e..0xff, 0xa0..0xff) + product([0x8f], 0xa0..0xff, 0xa0..0xff)
    when "GB18030" then bytes + product(0x80..0xff, 0x3f..0xff) + product([*0x81..0x85, 0x95, 0xe3], 0x30..0x39, 0x81..0xfe, 0x30..0x39)
    else single_byte?(name) ? bytes : bytes + product(0x80..0xff, 0x3f..0xff)
    end
  end

  def shifted(bytes)
    ["\e(I", "\e(J", "\x0e", "\e", "\e(", "\e$", "\e$B", "\e$B0"].product(bytes).map { it.join.b } +
      product(0x21..0x7e, 0x21..0x7e).map { "\e$B".b + it }
  end

  def decomposed
    [*0xc0..0x33ff, *0xac00..0xacff, *0xf900..0xfb4f].pack("U*").chars.filter_map do |character|
      parts = character.unicode_normalize(:nfd)
      [parts.b, "#{parts}\u0301".b, "#{character}\u0301".b] if parts != character
    end.flatten
  end

  # The bytes that it converts to, or "U" or "I" and the bytes that are undefined or invalid.
  def outcome(text, destination)
    text.encode(destination).unpack1("H*")
  rescue Encoding::UndefinedConversionError => e
    "U#{e.error_char.unpack1("H*")}"
  rescue Encoding::InvalidByteSequenceError => e
    "I#{e.error_bytes.unpack1("H*")}#{"?" if e.incomplete_input?}"
  end

  def decodings(name, destination = "UTF-8")
    sequences(name).map do |bytes|
      text = bytes.force_encoding(name)
      "#{name} #{destination} #{text.unpack1("H*")} #{outcome(text, destination)}"
    end
  end

  # Only the characters that it has.
  def encodings(name, ranges)
    newline = "\n".encode(name).b
    codepoints = ranges.flat_map(&:to_a) - [10, 0x85]
    text = codepoints.flat_map { [it, 10] }.pack("U*").encode(name, undef: :replace, replace: "").b
    text.split(newline).each_with_index.filter_map do |bytes, index|
      "UTF-8 #{name} #{codepoints[index].to_s(16)} #{bytes.unpack1("H*")}" unless bytes.empty?
    end
  end

  # Random runs of kana, marks and others, which a converter with state must get right in pieces too.
  def runs(name)
    random = Random.new(1)
    Array.new(300) do
      pieces = Array.new(6) { "ｶﾊｳｱﾞﾟ日①a\né"[random.rand(11)] }
      converter = Encoding::Converter.new("UTF-8", name, undef: :replace)
      "UTF-8 #{name} #{pieces.join.unpack1("H*")} #{(pieces.map { converter.convert(it).b }.join + converter.finish.b).unpack1("H*")}"
    end
  end

  def transcript(name, ranges)
    relatives = FAMILIES.find { it.include?(name) }.to_a - [name]
    lines = ["UTF-8", *relatives].flat_map { decodings(name, it) }
    lines += runs(name) if relatives.any?
    name.match?(/UTF-(16|32)/) ? lines : lines + encodings(name, ranges)
  end
end
