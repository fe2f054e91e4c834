require_relative "../support/check"

$VERBOSE = nil

# Each row is a pattern, a subject, and the groups of the match or nil.
def check_matches(rows)
  rows.each do |source, subject, *groups|
    assert_equal groups, Regexp.new(source).match(subject).to_a, "for /#{source}/ on #{subject.inspect}"
  end
end

test "escapes that PCRE2 spells differently" do
  check_matches [
    ['\h+', "xfF9g", "fF9"], ['\v', "\n\v", "\v"], ['\u00e9\u{61 62}+', "éabb", "éabb"], ['\xc3\xa9', "é", "é"],
    ['\cA\C-b\101\0', "\1\2A\0", "\1\2A\0"], ['\Q.', "Qx", "Qx"], ['\pL', "pL", "pL"], ['[\b]', "b\b", "\b"]
  ]
end

test "options govern the rest of their group" do
  check_matches [
    ["a(?i)b|c", "aC", "aC"], ["a(?i)b|c", "c"], ["(?m:.)", "\n", "\n"], ["(?i:a(?-i:b))", "AB Ab", "Ab"],
    ["(?x) a + # comment\n b", "aab", "aab"], ["(?x)[ ]", " ", " "], ["a(?#comment)*", "aa", "aa"]
  ]
end

test "intervals" do
  check_matches [
    ["a{,2}", "aaa", "aa"], ["a{1,2}+", "aaaaa", "aaaaa"], ["a{2}?b", "b", "b"], ["a{,}", "a{,}", "a{,}"],
    ["a{1,2}?", "aa", "a"], ["a{70000}", "a" * 70_000, "a" * 70_000], ["^*a", "a", "a"]
  ]
end

test "nested classes and intersections, in ASCII and other text" do
  ["", "é"].each do |prefix|
    check_matches [
      ["[a-z&&[^aeiou]]+", "#{prefix}abcde", "bcd"], ['[^\W_]+', "#{prefix}_k9_", "k9"], ["[]a]+", "#{prefix}]a", "]a"],
      ['(?i)[^\W_]+', "#{prefix}_Ks_", "Ks"], ["[a-c-e]+", "#{prefix}d-e", "-e"], ["[[:^alpha:][x]]+", "#{prefix}a1x", "1x"]
    ]
  end
end

test "POSIX brackets and word boundaries are Unicode, and the shorthands are ASCII" do
  check_matches [
    ["[[:alpha:]]+", "1éa", "éa"], ['\w+', "éa", "a"], ['\d', "٣"], ["[[:digit:]]", "٣", "٣"], ['\s', "\u3000"],
    ['\ba', "éa"], ['(?a)\ba', "éa", "a"], ['(?u)\w+', "éa", "éa"], ['\b.+?\b', "हिन्दी x", "हिन्दी"]
  ]
end

test "properties" do
  check_matches [
    ['\p{Han}+', "、日本a", "日本"], ['\p{Uppercase_Letter}', "aÉ", "É"], ['\p{^L}\P{^N}', "a-1", "-1"],
    ['\p{In Cyrillic}', "aж", "ж"], ['\p{Emoji_Presentation}', "1😀", "😀"], ['(?i)\p{Lu}', "a", "a"],
    ['\p{XID_Start}', "1a", "a"]
  ]
end

test "a grapheme is one emoji or one joined sequence" do
  clusters = ["😀", "😀", "👩🏽\u200D🚀", "🇯🇵", "🇯🇵", "e\u0301", "\r\n", "❤\uFE0F"]
  assert_equal clusters, clusters.join.scan(/\X/)
end

test "names, repeated and with hyphens, stop plain groups from capturing" do
  assert_equal({ "a-b" => "y" }, Regexp.new("(x)(?<a-b>y)").match("xy").named_captures)
  assert_equal "b", /(?<n>a)|(?<n>b)/.match("b")[:n]
  check_matches [['(?:(?<n>a)|(?<n>b))\k<n>', "abb", "bb", nil, "b"]]
end

test "a call keeps its captures" do
  check_matches [
    ['(?<d>\d){0}\g<d>-\g<d>', "1-2", "1-2", "2"], ['(\w)\g<1>\1', "aba abb", "abb", "b"],
    ['(?<p>\((?:[^()]|\g<p>)*\))', "x(a(b))", "(a(b))", "(a(b))"], ['<(\w)\g<0>?>', "<a<b>>", "<a<b>>", "b"],
    ['\A(?<a>|.|(?<b>.)\g<a>\k<b+0>)\z', "reer", "reer", "reer", "e"]
  ]
end

test "assertions, conditions and absence" do
  check_matches [
    ["(?<=(?:a|bc))d", "bcd", "d"], ['\n^', "a\n"], ['a\Kb', "ab", "b"], ["(a)?(?(1)b|c)", "c", "c", nil],
    ['/\*(?~\*/)\*/', "/* a */ b */", "/* a */"], ["(?~a+b)", "caab", "caa"], ['(a\1?){2}', "aaaa", "aa", "a"]
  ]
end

test "a look-ahead's first character may be the one that the match requires" do
  check_matches [["(?=a)b?a", "xa1", "a"], ["(?=a)日*?a", "日a1", "a"], ["[a&&a]b?", "éa1", "a"]]
end

test "a repeat gives characters back past an atomic group that is empty" do
  check_matches [["b*(?>(?:ac)?)b", "bb", "bb"], ["b+(?:ac)*+b", "bb", "bb"], ["b{1,3}(ac)?+b", "bb", "bb", nil]]
end

test "a call after a look-ahead has the last capture" do
  check_matches [['(?=a(b))\w?\g<1>', "ab", "ab", "b"], ['(?=.(\w))\g<1>', "ab", "a", "a"]]
end

test "an invalid pattern names its fault" do
  {
    "(a" => "end pattern with unmatched parenthesis", "a)" => "unmatched close parenthesis", "[a" => "premature end of char-class",
    "[z-a]" => "empty range in char class", "*" => "target of repeat operator is not specified", "(?z)" => "undefined group option",
    '\2(a)' => "invalid backref number/name", '\k<x>' => "undefined name <x> reference", '\xff' => "invalid multibyte escape",
    "(?<=a+)" => "invalid pattern in look-behind", '(?<a>\g<a>)' => "never ending recursion", '\u{110000}' => "invalid Unicode range",
    '\p{nope}' => "invalid character property name {nope}", "a{100001}" => "too big number for repeat range"
  }.each do |source, complaint|
    assert_raises(RegexpError, "#{complaint}: /#{source}/") { Regexp.new(source) }
  end
end

test "deep nesting is refused" do
  ["(" * 5000, "[" * 5000, "(?i)" * 5000].each do |source|
    assert_raises(RegexpError, /\Aparse depth limit over/) { Regexp.new(source) }
  end
end

test "any text is a pattern or a RegexpError" do
  random = Random.new(7)
  pieces = ["(", ")", "(?", "[", "]", "\\", "{", "}", "<", ">", *"|*+?^$.-:=!~&,12akgpuxé".chars]
  outcomes = Array.new(3000) do
    Regexp.new(Array.new(random.rand(9)) { pieces.sample(random:) }.join).match?("a1é k")
  rescue RegexpError
    :invalid
  end
  assert_equal 3, outcomes.uniq.size
end

test "a source is the caller's to change" do
  pattern = /a b/x
  assert_equal ["ab", "a b"], [Regexp.new("a b").source.delete!(" "), pattern.source]
end

test "an interpolated part whose escapes are not ASCII decides the encoding" do
  { /[\xC2-\xDF]/n => Encoding::BINARY, '\303'.b => Encoding::BINARY, '\xC2'.encode("ISO-8859-1") => Encoding::ISO_8859_1 }.each do |part, encoding|
    assert_equal encoding, /a#{part}+/.encoding
    assert_raises(RegexpError, /encoding mismatch/) { /é#{part}/ }
  end
  ['\x41'.b, '\\\\xC2'.b].each { |part| assert_equal Encoding::US_ASCII, /a#{part}/.encoding }
end
