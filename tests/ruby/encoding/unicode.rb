# What String and Regexp make of Unicode's characters, and of the letters of the encodings of one byte, as lines of text.
module UnicodeTranscript
  # The planes that have characters, without the long runs of ideographs and syllables.
  CHARACTERS = [*0x80..0x33ff, *0x9f00..0xacff, *0xd700..0xd7ff, *0xf900..0x13fff, *0x16000..0x16fff, *0x18700..0x1fbff,
                *0x2b700..0x2b7ff, *0x2eb00..0x2eeff, *0x31300..0x313ff, *0x33400..0x334ff, *0xe0000..0xe01ff].pack("U*").freeze
  PROPERTIES = %w[Alpha Alnum Word Upper Lower Digit Punct Graph Print Assigned Cn C L Ll Lu Lo M Mn Mc S So Cased Han
                  Latin Common Emoji Emoji_Presentation Extended_Pictographic ID_Continue Garay Kawi In_Kaktovik_Numerals].freeze
  # A few of each kind that the rules for clusters and for normalisation tell apart, old and recent.
  MIXTURE = [0x0a, 0x0d, 0x20, 0x41, 0x65, 0xe9, 0x264, 0x295, 0x301, 0x323, 0x363, 0x600, 0x897, 0x903, 0x915, 0x937, 0x94d,
             0x1100, 0x1161, 0x11a8, 0x1acf, 0x1c89, 0x1c8a, 0x200c, 0x200d, 0x2605, 0x2764, 0xa7cb, 0xac00, 0xac01, 0xfe0f,
             0x10d40, 0x10d50, 0x10d70, 0x105d2, 0x307, 0x113c2, 0x113c5, 0x113c9, 0x1171e, 0x1611e, 0x16d63, 0x16d67,
             0x1ccd6, 0x1e030, 0x1f1e9, 0x1f1ea, 0x1f3fd, 0x1f468, 0x1fae8, 0x2ebf0, 0x50000].pack("U*").chars.freeze
  PATTERNS = [/\X/, /\p{L}+/, /\P{L}+/, /[^\p{L}]*\p{M}/, /[[:^alpha:]A]+/, /\p{Ll}{2,}/, /\p{L}+?\P{L}/, /\p{Mn}++./,
              /[^[:print:]]/, /[[:graph:]]+/, /.\b/, /\B./, /(?<=\p{L})\P{Nd}/, /(?<!\p{So})./, /[\p{L}&&\P{Ll}]+/,
              /\p{ExtPict}?\u200d/, /[\p{Cn}\d]+/, /\u{10d50}|\u0264/i, /[^\u1c89]+/i, /[\u{10d60}-\u{10d7f}]/i, /([\u1c89\u{10d50}]).*\1/i].freeze

  module_function

  def line(*items) = items.flatten.map { it.b.unpack1("H*") }.join(" ")

  def mixtures
    random = Random.new(1)
    Array.new(3000) { Array.new(random.rand(1..7)) { MIXTURE[random.rand(MIXTURE.size)] }.join }
  end

  def cases
    CHARACTERS.each_char.filter_map do |text|
      mapped = [text.upcase, text.downcase, text.capitalize, text.swapcase, text.downcase(:fold)]
      line(text, mapped) unless mapped.all?(text)
    end
  end

  def inspection = CHARACTERS.each_char.map { line(it, it.inspect) }
  def successors = CHARACTERS.each_char.map { line(it, it.succ, "a#{it}".succ) }
  def clusters = mixtures.map { line(it.grapheme_clusters) } + CHARACTERS.each_char.map { line("a#{it}#{it}".grapheme_clusters) }
  def normalization = (CHARACTERS.chars + mixtures).map { |text| line(text, %i[nfc nfd nfkc nfkd].map { text.unicode_normalize(it) }) }
  def properties = PROPERTIES.map { |name| "#{name} #{line(CHARACTERS.scan(/\p{#{name}}+/).map { it[0] + it[-1] })}" }
  def patterns = PATTERNS.product(mixtures).map { |pattern, text| "#{pattern.source.b.dump} #{line(text, text.gsub(pattern) { "<#{it}>" })}" }

  def legacy
    names = %w[ISO-8859-1 ISO-8859-3 ISO-8859-5 ISO-8859-7 ISO-8859-9 KOI8-R Windows-1251 Windows-1252 Windows-1256 IBM437]
    names.product([*0x80..0xff]).map do |name, byte|
      text = byte.chr(name)
      "#{name} #{line(text, text.succ, "z#{text}".succ, text.upcase, text.downcase, text.swapcase)}"
    end
  end

  TOPICS = %w[cases inspection successors clusters normalization properties patterns legacy].freeze
end

Encoding.default_external = Encoding::UTF_8
