require_relative "../support/check"
require_relative "random_patterns"
require "strscan"
require "timeout"

$VERBOSE = nil
PRONG = defined?(Prong)

def offsets(regexp, subject)
  match = regexp.match(subject)
  match && Array.new(match.size) { |group| match.byteoffset(group) }
end

# PCRE2 has no absence operator, so one that is never run sends the whole pattern to the backtracker.
test "PCRE2, its JIT and the backtracker agree on seeded patterns" do
  random = RandomPatterns.new(2026)
  250.times do
    source = random.pattern
    subjects = Array.new(16) { random.subject }
    translated = Regexp.new(source)
    backtracked = Regexp.new("(?:#{source})(?~a){0}")
    subjects.each do |subject|
      assert_equal offsets(translated, subject), offsets(backtracked, subject), "for /#{source}/ on #{subject.inspect}"
    end
  rescue RegexpError
    raise if PRONG
  end
end

test "machine code tries every start of an atomic group" do
  assert_equal [1], Array.new(30) { "11Éé" =~ /(?>[^a]+?)(\Sé+?){1,2}?/ }.uniq
end

test "a loop may be as long as its subject" do
  [40_000, 600_000].each do |length|
    assert_equal "b", ("ab" * (length / 2)).match(/\A(a|b)*\z/)[1]
  end
end

test "a pattern that backtracks exponentially still gives its answer" do
  subject = "a" * 2000
  [/^(a+)+$/, /(a|aa)*\d/, /^(a*?)*b?$/, /(?=(?:a|a)*$)a/, /(?>a|aa)*(a|a)*\d/].each do |regexp|
    refute regexp.match?("#{subject}!"), regexp.inspect
  end
  assert_equal 2001, "#{subject}!aab" =~ /(?:a|aa)+b/
end

test "a match is found wherever it is in a long subject" do
  ["x", "é"].product([0, 4000, 4095, 4096, 4097, 29_999]).each do |filler, index|
    subject = "#{filler * index}needle#{filler * (30_000 - index)}"
    assert_equal [index] * 3, [subject =~ /ne+dle/, subject.index(/(?<!e)n/), subject.rindex(/N[ae]/i)]
    assert_nil subject.index(/\Gneedle/, index + 1)
  end
end

test "a search backwards finds its match behind many starts that fail" do
  [["a", "UTF-8"], ["ж", "UTF-8"], ["ж", "KOI8-R"], ["ж", "EUC-JP"]].each do |letter, encoding|
    subject = "#{letter * 3}B#{letter * 600}".encode(encoding)
    found = ["+B", "+(?i:b)", "+b", "+(?=B)", "*(?<=B)"].map { subject.rindex(Regexp.new("#{letter}#{it}".encode(encoding))) }
    assert_equal [2, 2, nil, 2, 4], found, "in #{encoding}"
  end
end

test "Timeout ends a long search backwards" do
  assert_raises(Timeout::Error) { Timeout.timeout(0.005) { "b#{'a' * 3_000_000}".rindex(/a+[bc]/) } }
end

test "a pattern may be larger than PCRE2 can hold" do
  words = Array.new(9000) { |number| "word#{number}!" }
  assert_equal ["word8999!", "word12!"], "a word8999! word9000! word12!".scan(Regexp.union(words))
end

test "a timeout ends a match that cannot be linear" do
  regexp = Regexp.new('^(a*)*\1$', timeout: 0.01)
  refute Regexp.linear_time?(regexp)
  assert_raises(Regexp::TimeoutError, "regexp match timeout") { regexp.match?("#{'a' * 100}!") }
end

if PRONG
  test "repeats that multiply past the limit are refused" do
    assert_raises(RegexpError, /\Apattern too large/) { /(?:(?:ab){9999}){9999}/.match?("ab") }
  end
end

test "patterns with no choice in them agree with the backtracker, from every start" do
  random = Random.new(7)
  atoms = ["a", "b", "A", " ", '\n', '\w', '\s', '\S', "[ab]", "[^a]", ".", "(?m:.)", "(?i:a)", "(?i:k)", "[[:alpha:]]"]
  counts = ["", "", "*", "+", "?", "{2}", "{1,2}"]
  anchors = ["^", "$", '\A', '\z', '\Z', '\b', '\B']
  letters = ["a", "a", "b", "A", " ", "\n", "é", "\u212a"]
  300.times do
    source = Array.new(1 + random.rand(4)) do
      term = random.rand(4).zero? ? anchors.sample(random:) : atoms.sample(random:) + counts.sample(random:)
      random.rand(5).zero? ? "(#{term})" : term
    end.join
    pair = [Regexp.new(source), Regexp.new("(?:#{source})(?~a){0}")]
    8.times do |round|
      subject = Array.new(random.rand(7)) { letters.first(round.even? ? 6 : 8).sample(random:) }.join
      start = random.rand(subject.size + 1)
      found = pair.map do |regexp|
        scanner = StringScanner.new(subject).tap { it.pos = subject[0, start].bytesize }
        [offsets(regexp, subject), subject.index(regexp, start), scanner.check(regexp), scanner.captures, scanner.check_until(regexp)]
      end
      assert_equal found.last, found.first, "for /#{source}/ on #{subject.inspect} from #{start}"
    end
  end
end

test "regexps that are spelt alike keep their own options, encoding and timeout" do
  2.times do
    assert_equal [nil, 0], [Regexp.new("a") =~ "A", Regexp.new("a", "i") =~ "A"]
    assert_equal [Encoding::UTF_8, Encoding::ISO_8859_1], [Regexp.new("é"), Regexp.new("é".dup.force_encoding("ISO-8859-1"))].map(&:encoding)
    assert_equal [1.0, nil], [Regexp.new("b", timeout: 1), Regexp.new("b")].map(&:timeout)
  end
  twins = Array.new(600) { |number| Array.new(2) { Regexp.new("(?<n>#{number})x") }.last }
  GC.start
  twins.each_with_index { |regexp, number| assert_equal number.to_s, regexp.match("a#{number}x")[:n] }
end
