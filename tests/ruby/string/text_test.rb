require_relative "../support/check"

test "split" do
  assert_equal %w[a b], " a \t b\n".split
  assert_equal ["a", "b  c "], " a b  c ".split(" ", 2)
  assert_equal ["a\0b"], "a\0b".split
  assert_equal ["a", ""], "a ".split(" ", -1)
  assert_equal ["", "a", "", "b"], ",a,,b,,".split(",")
  assert_equal ["a", "", ""], "a,,".split(",", -1)
  assert_equal %w[é bc], "ébc".split("", 2)
  assert_equal %w[a b c], "a b c".split(/\s*/)
  assert_equal %w[a - b + c], "a-b+c".split(/(-)|(\+)/)
  assert_raises(ArgumentError) { "\xFF,".split(",") }
end

test "lines" do
  assert_equal %W[a\r\n b\n c], "a\r\nb\nc".lines
  assert_equal %w[a b c], "a\r\nb\nc".lines(chomp: true)
  assert_equal %W[a\nb\n\n c], "a\nb\n\n\n\nc".lines("")
  assert_equal %w[a-- b], "a--b".each_line("--").to_a
  assert_equal 2, "a\nb".encode("UTF-16LE").lines.size
end

test "a block that changes the string does not disturb the iteration" do
  { each_char: [], each_line: [], each_codepoint: [], each_grapheme_cluster: [], split: ["\n"] }.each do |name, arguments|
    string = "é\n" * 300
    expected = string.to_enum(name, *arguments).to_a
    seen = []
    string.public_send(name, *arguments) do |item|
      seen << item
      string.clear if name != :split
    end
    assert_equal expected, seen
  end
end

test "an argument that changes the string while it is converted causes no stray access" do
  [[:[], 500, 9], [:byteslice, 500, 9], [:slice!, 500, 9], [:getbyte, 500], [:index, "a", 500]].each do |name, *arguments|
    string = "a" * 1000
    number = Object.new
    number.define_singleton_method(:to_int) { string.clear && 500 }
    assert_nil string.public_send(name, *arguments.map { it == 500 ? number : it })
  end
end

test "trimming and padding" do
  assert_equal "é", "\0 \té\n\0".strip
  assert_equal "b", "aabcc".strip("ac")
  assert_equal(["a", "a", "a", "a\n"], ["a\n", "a\r\n", "a\r", "a\n\r"].map(&:chomp))
  assert_equal "a", "a\r\n\n".chomp("")
  assert_nil "a".dup.delete_prefix!("b")
  assert_equal "éxaéxé", "a".center(6, "éx")
  assert_raises(ArgumentError, "zero width padding") { "a".rjust(3, "") }
end

test "ASCII case mapping changes letters and nothing else, at every alignment" do
  bytes = (0..255).to_a
  8.times do |offset|
    string = bytes.drop(offset).pack("C*")
    assert_equal string.tr("a-z", "A-Z"), string.upcase
    assert_equal string.tr("A-Z", "a-z"), string.downcase
    assert_equal string.tr("a-zA-Z", "A-Za-z"), string.swapcase
  end
end

test "Unicode case mapping" do
  assert_equal "STRASSE É", "straße é".upcase
  assert_equal "Ssa", "ßA".capitalize
  assert_equal "İı", "iI".swapcase(:turkic)
  assert_equal "éA", "éa".upcase(:ascii)
  assert "Maße".casecmp?("MASSE")
  assert_equal "É".encode("ISO-8859-1"), "é".encode("ISO-8859-1").upcase
  assert_raises(ArgumentError) { "\xFFé".upcase }
end

test "succ and upto" do
  { "az" => "ba", "zz" => "aaa", "a9" => "b0", "Zz" => "AAa", "1.9" => "2.0", "a-9" => "a-10", "-" => ".", "" => "",
    "\xFF".b => "\x01\x00".b }.each { |before, after| assert_equal after, before.succ }
  assert_equal %w[9 10 11], "9".upto("11").to_a
  assert_equal %w[ay az], "ay".upto("ba", true).to_a
end

test "inspect and dump" do
  assert_equal '"a\n\e\u0000\u007F\"\#{ # \xFF"', "a\n\e\0\x7F\"\#{ # \xFF".inspect
  assert_equal '"\u00E9\u{1F600}\x00"', "é\u{1F600}\0".dump
  assert_equal "é".encode("UTF-16LE"), "é".encode("UTF-16LE").dump.undump
  ['"\u12"', '"\x', '"a', 'a"', '"\u{110000}"', '"a".b'].each { |text| assert_raises(RuntimeError) { text.undump } }
end

test "a symbol is quoted only where its literal needs it" do
  %w[a A a? a! a= @a @@a $a $1 $~ $-w [] []= <=> ** +@ !].each { |name| assert_equal ":#{name}", name.to_sym.inspect }
  ["", "9a", "a b", "a?b", "@", "@1", "@a?", "$", "$01", "=", "&&", "a\n"].each do |name|
    assert_equal ":#{name.inspect}", name.to_sym.inspect
  end
end

test "grapheme clusters and normalisation" do
  clusters = ["e\u0301", "\r\n", "\u{1F1EF}\u{1F1F5}", "\u{1F468}\u200D\u{1F469}", "\xFF", "a"]
  assert_equal clusters, clusters.join.grapheme_clusters
  assert_equal "é", "e\u0301".unicode_normalize
  assert_equal "fi", "\uFB01".unicode_normalize(:nfkd)
  refute "é".unicode_normalized?(:nfd)
end

test "crypt hashes with the system's library" do
  assert_equal "abxxB7HlIeckU", "a".crypt("ab")
end
