require_relative "../support/check"
require "strscan"

test "scanning is anchored, and searching is not" do
  scanner = StringScanner.new("été = 0x1f;-12")
  assert_nil scanner.scan(/=/)
  assert_equal ["été", 5, 3], [scanner.scan(/[[:alpha:]]+/), scanner.pos, scanner.charpos]
  assert_equal [" =", 3, "été "], [scanner.check_until("="), scanner.skip_until(/= /), scanner.pre_match]
  assert_equal [31, ";", -12, true], [scanner.scan_integer(base: 16), scanner.getch, scanner.scan_integer, scanner.eos?]
end

test "the text before the position counts only with a fixed anchor" do
  results = [false, true].map do |fixed_anchor|
    scanner = StringScanner.new("ab", fixed_anchor:).tap(&:getch)
    [scanner.check(/\Ab/), scanner.check(/(?<=a)b/)]
  end
  assert_equal [["b", nil], [nil, "b"]], results
end

test "captures outlive other matches, and are copied by dup" do
  scanner = StringScanner.new("key=value")
  scanner.scan(/(?<name>\w+)=(?<missing>\d)?/)
  copy = scanner.dup
  "other" =~ /(o)(t)(h)/
  assert_equal [{ "name" => "key", "missing" => nil }, "value"], [scanner.named_captures, scanner.post_match]
  scanner.scan(/(v)(a)/)
  assert_equal [%w[v a], "key"], [scanner.captures, copy[1]]
  assert_raises(IndexError) { scanner[:name] }
end

test "unscan needs a match" do
  scanner = StringScanner.new("ab")
  scanner.scan("a")
  assert_equal 0, scanner.unscan.pos
  assert_raises(StringScanner::Error) { scanner.unscan }
end

test "the string may shrink or grow underneath" do
  scanner = StringScanner.new(+"abcdef")
  scanner.scan(/(a)bc(d)/)
  scanner.string.replace("a")
  assert_equal ["a", nil, nil, "", 0, nil], [scanner[1], scanner[2], scanner.scan(//), scanner.rest, scanner.rest_size, scanner.getch]
  assert_equal "z", (scanner << "bcdz").scan(/./)
end

test "a position inside a character is safe" do
  scanner = StringScanner.new("日a")
  scanner.get_byte
  assert_equal [nil, 3], [scanner.scan(/a/), scanner.skip_until(/a/)]
end
