require_relative "../support/check"

test "a MatchData keeps the subject as it was, short or long" do
  [1, 127, 128, 129, 5000].each do |length|
    subject = "#{'é' * length}abc"
    match = subject.match(/(a)(x)?b/)
    subject.replace("changed").upcase!
    assert_equal ["ab", "a", nil, "c", length], [*match, match.post_match, match.begin(0)]
    assert_equal "#{'é' * length}abc", match.string
    assert match.string.frozen?
  end
end

test "the global variables follow the last match, which match? leaves alone" do
  "one two three" =~ /(t)(w)(x)?o/
  "other".match?(/o/)
  assert_equal ["two", "one ", " three", "w", "t"], [$&, $`, $', $+, Regexp.last_match(1)]
  "miss" =~ /x/
  assert_equal [nil, nil], [$~, $1]
end

test "positions count characters" do
  assert_equal 2, "éé1" =~ /\d/
  assert_equal [[3, 4], [6, 7]], (/\d/.match("éé1é2", -2).then { [_1.offset(0).map(&:pred), _1.byteoffset(0).map(&:pred)] })
  refute(/\z/.match?("ab", 3))
end

test "searching backwards, \\G stays where the search began" do
  assert_equal [nil, 3, 2], ["abcabc".rindex(/\Ga/, 4), "abcabc".rindex(/a\G/, 4), "ééé".rindex(/\G./, 2)]
end

test "a comment outside ASCII fixes the encoding" do
  regexp = Regexp.new("a # é\n", Regexp::EXTENDED)
  assert_equal [Encoding::UTF_8, regexp], [regexp.encoding, regexp.dup]
end

test "templates" do
  assert_equal "a[cb|bc|a|d|\\|\\z|]d", "abcd".sub(/(b)(c)/, '[\2\1|\0|\`|\\\'|\\\\|\z|\7]')
  assert_equal "<b>", "b".sub(/(?<n>b)/, '<\k<n>\1>')
  assert_raises(IndexError) { "b".sub(/b/, '\k<n>') }
end

test "gsub steps over a whole character after an empty match" do
  assert_equal "-é-日-", "é日".gsub(//, "-")
  assert_equal "-é-日-", "é日".gsub("", "-")
  assert_equal ["", "bb", "", ""], "ébbé".scan(/b*/)
end

test "gsub with a block, a Hash or neither" do
  matches = []
  assert_equal "A1B2", ("a1b2".gsub(/[a-z]/) { |letter| letter.upcase.tap { matches << $~ } })
  assert_equal [0, 2], (matches.map { _1.begin(0) })
  assert_equal "&lt;", "<>".gsub(/[<>]/, "<" => "&lt;")
  assert_equal %w[a b], "ab".gsub(/./).to_a
  assert_equal [nil, "b", /\./], [(+"a").sub!("x", ""), (+"a").gsub!("a", "b"), ".".sub(".") { break $~.regexp }]
end

test "changing the string from the block is an error" do
  %i[gsub gsub! scan].each do |name|
    subject = +"abc"
    assert_raises(RuntimeError, "string modified") { subject.send(name, /./) { subject << "more" } }
  end
end

test "encodings" do
  assert_raises(ArgumentError, "invalid byte sequence in UTF-8") { "\xff" =~ /a/ }
  assert_raises(Encoding::CompatibilityError) { "\xff".b =~ /é/ }
  assert_equal 1, "a\xff".b =~ /[\x80-\xff]/n
  assert_equal "caf\xE9".b, "caf\xE9 \x81".dup.force_encoding("Windows-1252")[/[[:alpha:]]+/].b
  %w[EUC-JP Shift_JIS UTF-16LE].each do |name|
    subject, pattern, expected = ["aソ表b", "表.", "表b"].map { _1.encode(name) }
    assert_equal [expected, 2], [subject[Regexp.new(pattern)], $~.begin(0)]
  end
  assert_equal "ソ".encode("Shift_JIS"), "ソ".encode("Shift_JIS").gsub("\\", "")
end

test "a regexp as text" do
  assert_equal ["/a\\/b/mi", "(?i-mx:a)", "(?-mix:(?i:a)(b))"], [Regexp.new("a/b", "im").inspect, /(?i:a)/.to_s, /(?i:a)(b)/.to_s]
  assert_equal(/a\.b|(?i-mx:c)/, Regexp.union("a.b", /c/i))
  every = (0..127).map(&:chr).join
  assert_equal every, every[/#{Regexp.escape(every)}/x]
end

test "a character that folds to several matches them, and they match it" do
  {"ss" => %w[ß ẞ ſS], "ß" => %w[ss SS ẞ], "sss" => %w[ßs sß], "s{2}" => %w[ß], "ß+" => %w[ssßSS], "[ßa]" => %w[SS ẞ],
   "[ß-à]+" => %w[àss], "office" => %w[oﬃce Oﬀice ofﬁce], "ﬃ" => %w[FFI ﬀi], "ﬅ" => %w[ﬆ st], "İ" => %W[i\u0307],
   "ᾳ" => %w[ΑΙ ᾼ], "mississippi" => %w[Mißißippi]}.each do |source, subjects|
    [source, "#{source}(?~a){0}"].product(subjects) do |pattern, subject|
      assert Regexp.new("\\A#{pattern}\\z", "i").match?(subject), "/#{pattern}/i on #{subject}"
    end
  end
  [/s/i, /ss/, /ss+/i, /s[s]/i, /s(?-i)s/i, /[^ß]/i].each { refute it.match?("ß"), it.inspect }
end

test "superscripts and fractions of Latin-1 are words to \\b, but not in a class" do
  "²³¹¼½¾".each_char do |character|
    assert_equal [0, 2], "m#{character} ".enum_for(:scan, /\b/).map { $~.begin(0) }
    assert_equal [true, false, false], [/(?u)\w/, /(?u)[\w]/, /[[:word:]]/].map { it.match?(character) }
  end
  refute(/\b/.match?("⁴"))
end

test "a loop goes on after an empty iteration that set a group" do
  assert_equal ["", "", ""], /(?:()|())*\1\2/.match("").to_a
  assert_equal ["aa", ""], /(?:\1a|())*/.match("aa").to_a
  assert_equal ["b", "", "", "", nil, "", nil], /(?:()|()|()|(x)|()|())*\2b\5/.match("b").to_a
  assert_equal [0, 0], /(?:()|a)*b/.match("ab").offset(1)
  assert_equal ["aa", ""], /(a*)*/.match("aab").to_a
end
