require_relative "../support/check"

# Around the sizes where a string outgrows its cell, and where copies start to share a buffer.
LENGTHS = [0, 1, 7, 8, 9, 16, 17, 24, 120, 232, 233, 487, 488, 489, 1000, 20_000].freeze

def sample(length) = ("abcdefghijk" * ((length / 11) + 1)).byteslice(0, length)

CHANGES = {
  append: ->(s) { s << "!" }, setbyte: ->(s) { s.setbyte(0, 33) unless s.empty? }, upcase: lambda(&:upcase!),
  insert: ->(s) { s.insert(s.size / 2, "!") }, chop: ->(s) { s.chop! && (s << "!") }, reverse: lambda(&:reverse!),
  shift: ->(s) { s.slice!(0) && (s << "!") }, clear: ->(s) { s.clear << "!" }, replace: ->(s) { s.replace("!") },
  tr: ->(s) { s.tr!("a-c", "!") }, succ: lambda(&:succ!), overwrite: ->(s) { s[0, 1] = "!" }
}.freeze

COPIES = {
  dup: lambda(&:dup), b: lambda(&:b), replace: ->(s) { String.new.replace(s) }, tail: ->(s) { s.byteslice((s.size / 9)..) },
  interned: ->(s) { (-s).dup }, key: ->(s) { { s => 1 }.keys[0].dup }
}.freeze

test "a change to a string or to its copy never shows in the other" do
  LENGTHS.product(COPIES.to_a, CHANGES.to_a) do |length, (how, copier), (what, change)|
    original = sample(length)
    copy = copier.call(original)
    change.call(copy)
    assert_equal sample(length), original, [length, how, what]
    copy = copier.call(original)
    change.call(original)
    assert_equal copier.call(sample(length)), copy, [length, how, what]
  end
end

test "a string can be joined with itself at every size" do
  LENGTHS.each do |length|
    text = sample(length)
    assert_equal text * 2, text.dup.then { it << it }
    assert_equal text * 3, text.dup.then { it.concat(it, it) }
    assert_equal text * 3, text.dup.then { it.append_as_bytes(it, it) }
    assert_equal text * 2, text.dup.then { it.prepend(it) }
    assert_equal text[0, length / 2] + text + text[(length / 2)..], text.dup.then { it.insert(length / 2, it) }
  end
end

test "the text of a symbol can be changed without changing the symbol" do
  LENGTHS.product(CHANGES.values) do |length, change|
    symbol = sample(length).to_sym
    assert_equal sample(length).tap(&change), symbol.to_s.tap(&change)
    assert_equal sample(length), symbol.name
  end
end

test "every change refuses a frozen string" do
  CHANGES.each_value { |change| assert_raises(FrozenError) { change.call(sample(20).freeze) } }
end

test "what is known of a string's validity stays true through any edit" do
  random = Random.new(1)
  pieces = ["a", " ", "\n", "é", "あ", "\xE3", "\x81\x82", "", "x" * 300]
  edits = [
    ->(s, piece) { s << piece }, ->(s, piece) { s.prepend(piece) }, ->(s, piece) { s.replace("#{s}#{piece}") },
    ->(s, piece) { s.replace(piece + s) }, ->(s, piece) { s[random.rand(s.size + 1), 2] = piece }, ->(s, _) { s.chop! },
    ->(s, _) { s.chomp! }, ->(s, _) { s.slice!(0, random.rand(400)) }, ->(s, _) { s.reverse! }, ->(s, _) { s.scrub! },
    ->(s, _) { s.setbyte(-1, random.rand(256)) unless s.empty? }, ->(s, piece) { s.delete_suffix!(piece) },
    ->(s, _) { s.replace(s.byteslice(random.rand(4)..-random.rand(1..4)) || "") }
  ]
  400.times do
    string = +""
    20.times do
      edits.sample(random:).call(string, pieces.sample(random:))
      fresh = string.bytes.pack("C*").force_encoding("UTF-8")
      assert_equal [fresh.ascii_only?, fresh.valid_encoding?, fresh.size], [string.ascii_only?, string.valid_encoding?, string.size]
    end
  end
end

test "interpolation prints numbers and symbols, and picks the encoding" do
  numbers = (0..18).flat_map { |power| [10**power, (10**power) - 1, -(10**power), 1 - (10**power)] }
  (numbers + [(2**62) - 1, -(2**62)]).each { |number| assert_equal "<".+(number.to_s).+(">"), "<#{number}>" }
  assert_equal "a é", [[:a, :é]].map { |plain, accented| "#{plain} #{accented}" }[0]
  assert_equal Encoding::UTF_8, "a#{'b'.b}".encoding
  assert_equal Encoding::BINARY, "a#{"\xFF".b}".encoding
  assert_raises(Encoding::CompatibilityError) { "é#{"\xFF".b}" }
end

test "interned strings stay unique while others around them die" do
  kept = Array.new(3000) { |i| -"interned #{i}" }.select.with_index { |_, i| i % 7 == 0 }
  GC.start
  GC.compact
  kept.each { |string| assert_same string, -string.dup }
  refute((-"same".b).equal?(-"same".dup))
end

test "sizes that cannot exist are refused" do
  assert_raises(ArgumentError) { "abc" * (2**62) }
  assert_raises(ArgumentError) { "abc".ljust((2**63) - 1, "é") }
end
