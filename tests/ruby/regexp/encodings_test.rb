require_relative "../support/check"
require_relative "random_patterns"
require "strscan"

$VERBOSE = nil

def regexp_in(encoding, source, options = 0) = Regexp.new(source.encode(encoding), options)
def scan_in(encoding, source, text, options = 0) = text.encode(encoding).scan(regexp_in(encoding, source, options)).map { it.encode("UTF-8") }

test "a single-byte encoding has classes, whether or not the pattern is ASCII" do
  assert_equal %w[Zoë Müller], scan_in("Windows-1252", "[[:alpha:]]+", "Zoë, Müller €")
  assert_equal %w[Zoë €], scan_in("Windows-1252", "[[:upper:]][[:lower:]]+|€", "Zoë, müller €")
  assert_equal %w[мир], scan_in("Windows-1251", '\bмир\b', "примирение, мир")
  assert_equal %w[Ж], scan_in("KOI8-R", '\p{Upper}', "жЖ")
  assert_equal %w[Zo], scan_in("ISO-8859-1", '\w+', "Zoë")
  assert_equal ["\u00a0 "], scan_in("ISO-8859-15", '\s+', "a\u00a0 b")
  assert_equal %w[Zo], scan_in("IBM437", "[[:alpha:]]+", "Zoë")
end

test "a single-byte encoding has case" do
  assert_equal %w[ÉTÉ été], scan_in("ISO-8859-1", "été", "ÉTÉ été ete", "i")
  assert_equal %w[ПРИвет], scan_in("KOI8-R", "[привет]+", "ПРИвет!", "i")
  assert_equal %w[x], scan_in("ISO-8859-2", "[^ł]", "Łxł", "i")
  assert_equal %w[Straße STRASSE], scan_in("Windows-1252", "strasse", "Straße STRASSE", "i")
  assert regexp_in("ISO-8859-7", '(λ)\1', "i").match?("λΛ".encode("ISO-8859-7"))
end

test "a range in a multibyte encoding follows that encoding's order" do
  %w[Shift_JIS Windows-31J EUC-JP].each do |encoding|
    assert_equal %w[一 腕], scan_in(encoding, "[亜-腕]", "一あ腕弌")
    assert_raises(RegexpError, /empty range/) { regexp_in(encoding, "[一-亜]") }
  end
  assert_equal %w[𠀁], scan_in("GB18030", "[𠀀-𠀂]", "中𠀁𠀃")
end

test "a multibyte encoding has words, and a Japanese one has scripts and case" do
  %w[Shift_JIS EUC-JP].each do |encoding|
    assert_equal %w[a表、], scan_in(encoding, "[[:word:]]+", "a表、 ")
    assert_equal %w[a], scan_in(encoding, "[[:alpha:]]+", "a表")
    assert_equal %w[ひら 漢 カナ], scan_in(encoding, '\p{Hiragana}+|\p{Katakana}+|\p{Han}', "ひら漢カナ")
    assert_equal %w[ａЖ Ａж], scan_in(encoding, "ａж", "ａЖ Ａж", "i")
    assert_raises(RegexpError, /invalid character property name/) { regexp_in(encoding, '\p{L}') }
  end
end

test "the second byte of a character is never taken for ASCII" do
  assert_equal [], scan_in("Shift_JIS", '\\\\|A', "表ソア")
  assert_equal %w[表], scan_in("Shift_JIS", "(?#表)[表ゾ]", "表\\]")
  assert_equal %w[b], scan_in("Shift_JIS", '(?<=\x95\x5c)b', "\\b表b")
  assert_equal ["表".encode("Shift_JIS")], regexp_in("Shift_JIS", "(?<表>.)").names
end

test "a look-behind steps back over any characters" do
  random = Random.new(3)
  {"Shift_JIS" => "aA\\ｱﾞ表ソ亜漾、", "EUC-JP" => "aｱ亜é丂", "GB18030" => "a0é中𠀀ß丂", "GBK" => "a@中丂亐", "Big5" => "a\\功中"}.each do |encoding, letters|
    40.times do
      text = Array.new(12) { letters.chars.sample(random:) }.join
      found = text.encode(encoding).scan(regexp_in(encoding, "(?<=(.)(.))")).map { |pair| pair.map { it.encode("UTF-8") } }
      assert_equal text.chars.each_cons(2).to_a, found, "in #{encoding}"
    end
  end
end

test "seeded patterns match in every form of Unicode as in UTF-8" do
  random = RandomPatterns.new(12, letters: RandomPatterns::LETTERS + ["\r", "\u0301", "😀"])
  60.times do |round|
    source = "#{['', '\X', '\R?'][round % 3]}#{random.pattern}"
    subjects = Array.new(6) { random.subject }
    %w[UTF-16LE UTF-16BE UTF-32LE CESU-8].product(subjects) do |encoding, subject|
      found = regexp_in(encoding, source).match(subject.encode(encoding))
      expected = Regexp.new(source).match(subject)
      assert_equal [expected&.begin(0), expected&.to_a], [found&.begin(0), found&.to_a&.map { it&.encode("UTF-8") }],
                   "for /#{source}/ on #{subject.inspect} in #{encoding}"
    end
  rescue RegexpError
    raise if defined?(Prong)
  end
  assert_equal ["e#{"\u0301" * 40}", "x"], scan_in("UTF-16LE", '\X', "e#{"\u0301" * 40}x")
end

test "one regexp serves subjects in several encodings by turns" do
  regexp = /[[:word:]]+/
  scanners = %w[UTF-8 Windows-1251 KOI8-R EUC-JP GB18030].map { StringScanner.new("да, нет".encode(it)) }
  %w[да нет].each do |word|
    assert_equal [word], scanners.each { it.skip(/, /) }.map { it.scan(regexp).encode("UTF-8") }.uniq
  end
end

test "a pattern that is tied to the end finds the same match in a long subject" do
  sources = ['\n\z', '.\Z', '(?:ж|aж)\z', 'a?ж{1,3}\n?\z', '(?<=a)ж+\Z', 'a\Kж\Z', 'b|\z', '\R\z', '(a)?ж\Z\n', 'ж\Z|\n\z']
  %w[UTF-8 Windows-1251 Shift_JIS EUC-JP UTF-16BE].product(sources, ["aж\n", "aжжж", "\r\n"]) do |encoding, source, tail|
    subject = ("жжaж\nb" * 20 + tail).encode(encoding)
    unhurried = regexp_in(encoding, "#{source}|(?!)")
    assert_equal unhurried.match(subject)&.offset(0), regexp_in(encoding, source).match(subject)&.offset(0), "/#{source}/ in #{encoding}"
  end
  assert_equal [nil, 99], [StringScanner.new("a" * 100).match?(/a\z/), ("a" * 100).rindex(/a\z/)]
end
