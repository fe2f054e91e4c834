# frozen_string_literal: true

require_relative "support/extension"

def encoding_struct(encoding) = c(:rb_to_encoding, "l:v", encoding)

# As an extension does through RSTRING_PTR, with no word to the VM.
def write_at(string, offset, text)
  c(:memcpy, "l:lsl", Probe.word_of("s", string) + offset, text, text.bytesize)
end

test "each way of making a string gives its own encoding" do
  {
    rb_str_new: Encoding::BINARY, rb_str_new_static: Encoding::BINARY, rb_usascii_str_new: Encoding::US_ASCII,
    rb_utf8_str_new: Encoding::UTF_8, rb_utf8_str_new_static: Encoding::UTF_8
  }.each do |name, encoding|
    string = c(name, "v:sl", "a\0bc", 3)
    assert_equal ["a\0b", encoding, false], [string, string.encoding, string.frozen?]
  end
  assert_equal Encoding::EUC_JP, c(:rb_enc_str_new, "v:sll", "a", 1, encoding_struct("EUC-JP")).encoding
  assert_equal Encoding::BINARY, c(:rb_enc_str_new, "v:sll", "a", 1, 0).encoding
  assert_raises(ArgumentError) { c(:rb_str_new, "v:sl", "a", -1) }
  assert_raises(ArgumentError) { c(:rb_str_new_cstr, "v:s", nil) }
end

test "a string made from NULL is zeroed, and takes writes" do
  [3, 5000].each do |length|
    string = c(:rb_utf8_str_new, "v:sl", nil, length)
    write_at(string, 0, "é")
    assert_equal "é#{"\0" * (length - 2)}", string
    refute string.ascii_only?
  end
end

test "bytes written past the length survive growth, until the length is set" do
  [[2, 9], [2, 3000], [100, 3000], [3000, 100_000]].each do |room, more|
    text = "x" * room
    string = c(:rb_str_buf_new, "v:l", room)
    write_at(string, 0, text)
    c(:rb_str_modify_expand, "0:vl", string, more)
    assert c(:rb_str_capacity, "l:v", string) >= more
    write_at(string, room, "y")
    c(:rb_str_set_len, "0:vl", string, room + 1)
    # CRuby drops them when it moves a short string out of its own slot.
    assert_equal "#{text}y", string if defined?(Prong) || room > 1000
  end
end

test "resizing keeps the start, and forgets what was known of the bytes" do
  string = +"abc"
  assert string.ascii_only?
  c(:rb_str_resize, "v:vl", string, 2000)
  write_at(string, 3, "é")
  assert_equal "abcé", c(:rb_str_resize, "v:vl", string, 5)
  assert_equal 4, string.size
  refute c(:rb_str_resize, "v:vl", string, 4).valid_encoding?
  assert_raises(FrozenError) { c(:rb_str_resize, "v:vl", "abc", 1) }
end

test "a change to a copy leaves its source alone" do
  [10, 600, 5000].product(%i[rb_str_dup rb_str_new_shared rb_str_resurrect]) do |length, name|
    source = "a" * length
    copy = c(name, "v:v", source)
    c(:rb_str_modify, "0:v", copy)
    write_at(copy, 0, "b")
    c(:rb_str_resize, "v:vl", c(name, "v:v", source), 3)
    assert_equal ["a" * length, "b#{'a' * (length - 1)}"], [source, copy]
  end
end

test "a copy keeps the class, unless it is resurrected" do
  string = Class.new(String).new("a")
  assert_equal string.class, c(:rb_str_dup, "v:v", string).class
  assert_equal string.class, c(:rb_str_new_frozen, "v:v", string).class
  assert_equal String, c(:rb_str_resurrect, "v:v", string).class
end

test "appending" do
  assert_equal "abc", c(:rb_str_cat, "v:vsl", +"a", "bcd", 2)
  assert_equal "aé", c(:rb_str_concat, "v:vv", +"a", 0xe9)
  assert_equal "aé", c(:rb_enc_str_buf_cat, "v:vsll", "a".b, "é", 2, encoding_struct("UTF-8"))
  assert_equal "ab".encode("UTF-16LE"), c(:rb_str_buf_cat_ascii, "v:vs", "a".encode("UTF-16LE"), "b")
  assert_raises(Encoding::CompatibilityError) { c(:rb_str_append, "v:vv", +"é", "\xff".b) }
  assert_raises(FrozenError) { c(:rb_str_cat, "v:vsl", "a", "b", 1) }
end

test "a locked string refuses every change, but is otherwise as it was" do
  string = +"abc"
  c(:rb_str_locktmp, "v:v", string)
  [-> { string << "d" }, -> { string.setbyte(0, 1) }, -> { string.clear }, -> { string.replace("x") }].each do |change|
    assert_raises(RuntimeError) { change.call }
  end
  string.instance_variable_set(:@note, 1)
  assert_equal "abcd", string.clone << "d"
  assert (+string).equal?(string)
  c(:rb_str_unlocktmp, "v:v", string)
  assert_equal "abcd", string << "d"
end

test "parts are by characters or by bytes" do
  (-7..7).to_a.product([-1, 0, 2, 9]) do |start, count|
    assert_equal ["héllo"[start, count]], [c(:rb_str_substr, "v:vll", "héllo", start, count)]
  end
  assert_equal "é", c(:rb_str_subseq, "v:vll", "héllo", 1, 2)
  assert_equal 3, c(:rb_str_offset, "l:vl", "héllo", 2)
  assert_equal ["hé...", "..", "héllo!"], [5, 2, 6].map { c(:rb_str_ellipsize, "v:vl", "héllo!", _1) }
end

test "a C string has no NUL inside" do
  slot = ->(object) { [Probe.word_of("v", object)].pack("Q") }
  assert_equal "abc", c(:rb_string_value_cstr, "s:s", slot.call("abc"))
  assert_raises(ArgumentError) { c(:rb_string_value_cstr, "s:s", slot.call("a\0c")) }
  assert_raises(TypeError) { c(:rb_string_value_cstr, "s:s", slot.call(1)) }
end

test "interned strings are those of String#-@" do
  assert c(:rb_enc_interned_str, "v:sll", "shared", 6, encoding_struct("UTF-8")).equal?(-"shared")
  assert c(:rb_str_to_interned_str, "v:v", +"shared").equal?(-"shared")
end

test "symbols are found without being made" do
  utf8 = encoding_struct("UTF-8")
  name = "never_#{Process.pid}"
  2.times { assert_equal [nil], [c(:rb_check_symbol_cstr, "v:sll", name, name.size, utf8)] }
  assert_equal :é, c(:rb_intern3, "i:sll", "é", 2, utf8)
  assert_equal :é, c(:rb_check_id_cstr, "i:sll", "é", 2, utf8)
  assert_raises(EncodingError) { c(:rb_intern3, "i:sll", "\xff", 1, utf8) }
  assert_equal "size", c(:rb_id2name, "s:i", :size)
  assert_equal :size=, c(:rb_id_attrset, "i:i", :size)
end

test "each name is of one kind" do
  kinds = { const: %i[Abc Éa], local: %i[abc _1 é], instance: [:@a], class: [:@@a], global: %i[$a $!], attrset: [:a=] }
  kinds.each do |kind, names|
    names.each { |name| assert_equal [kind], kinds.keys.reject { c(:"rb_is_#{_1}_id", "n:i", name).zero? } }
  end
end

test "regexps search, and matches give their groups" do
  regexp = c(:rb_reg_new, "v:sll", "(b)(x)?", 7, Regexp::IGNORECASE)
  assert_equal [2, -1], ["éB", "a"].map { c(:rb_reg_search, "l:vvll", regexp, _1, 0, 0) }
  match = regexp.match("aBc")
  assert_equal ["B", "B", nil, nil, "B", nil], [0, 1, 2, 3, -2, -9].map { c(:rb_reg_nth_match, "v:lv", _1, match) }
  assert_equal [true, false, nil], [1, 2, 3].map { c(:rb_reg_nth_defined, "v:lv", _1, match) }
  assert_equal %w[a c B], %w[pre post last].map { c("rb_reg_match_#{_1}", "v:v", match) }
  assert_raises(RegexpError) { c(:rb_reg_regcomp, "v:v", "(") }
end

test "Marshal" do
  assert_equal [1, "é"], c(:rb_marshal_load, "v:v", c(:rb_marshal_dump, "v:vv", [1, "é"], nil))
end

test "helpers for C strings" do
  used = [0].pack("Q")
  assert_equal [0xfe, 2], [c(:ruby_scan_hex, "l:sls", "fEg", 3, used), used.unpack1("Q")]
  assert_equal [1.5, 0.0, 0.0], %w[1.5x inf nan].map { c(:ruby_strtod, "d:sl", _1, 0) }
  room = "." * 5
  assert_equal [6, "abc\0."], [c(:strlcpy, "l:ssl", room, "abcdef", 4), room]
  assert_equal RUBY_VERSION, c(:ruby_strdup, "s:l", Probe.address_of("ruby_version"))
end

test "PRIsVALUE gives to_s, or with a plus inspect" do
  assert_equal 'a "a" NilClass', c(:rb_sprintf, "v:svvv", "%li\v %+li\v %+li\v", "a", "a", NilClass)
end

test "rb_sprintf spells infinities and NaN as Ruby does" do
  assert_equal ["i -Inf", "i  Inf", "i  NaN"], [-Float::INFINITY, Float::INFINITY, Float::NAN].map { c(:rb_sprintf, "v:sd", "i %4.0f", it) }
end
