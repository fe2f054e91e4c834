require_relative "../support/check"

test "inspect writes a symbol key bare only where that reads back" do
  assert_equal '{a: 1, b?: 2, "c=": 3, "+": 4, "d e": 5, "@f": 6, "g" => 7}',
               { a: 1, b?: 2, "c=": 3, "+": 4, "d e": 5, "@f": 6, "g" => 7 }.inspect
end

test "cyclic hashes print, compare and hash" do
  first, second = Array.new(2) { {}.tap { |hash| hash[:self] = hash } }
  assert_equal "{self: {...}}", first.inspect
  assert_equal first, second
  assert_equal first.hash, { self: second }.hash
end

test "defaults come from a value, a block or a subclass, and fetch ignores them" do
  [Hash.new(2), Hash.new { |_, key| key * 2 }, Class.new(Hash) { def default(key) = key + 1 }.new].each do |hash|
    assert_equal [2, [2], 2, 2], [hash[1], hash.values_at(1), hash.dig(1), hash.merge({})[1]]
    error = assert_raises(KeyError, "key not found: 1") { hash.fetch(1) }
    assert_equal [hash, 1], [error.receiver, error.key]
  end
end

test "each gives a pair, which a block may take apart and a lambda may not" do
  seen = []
  { a: 1 }.each { |pair| seen << pair }.each { |key, value| seen << key << value }.each { |*all| seen << all }
  assert_equal [[:a, 1], :a, 1, [[:a, 1]]], seen
  assert_raises(ArgumentError) { { a: 1 }.each(&->(key, value) {}) }
end

test "merging and transforming keep the order of first insertion" do
  assert_equal [[:a, 4], [:b, 2], [:c, 4]], { a: 1, b: 2 }.merge({ c: 4 }, { a: 3 }) { |_, old, new| old + new }.to_a
  assert_equal [[:b, 1], [:c, 2]], { a: 1, b: 2 }.transform_keys!(&:succ).to_a
  assert_equal({ x: 1, "b" => 2 }, { a: 1, b: 2 }.transform_keys({ a: :x }, &:to_s))
end

test "a missing key asks whichever default method Hash has at the time" do
  assert_nil({ a: 1 }[:b])
  original = Hash.instance_method(:default)
  Hash.remove_method(:default)
  Hash.define_method(:default) { |key| key == :b ? 7 : nil }
  seen = { a: 1 }[:b]
  Hash.remove_method(:default)
  Hash.define_method(:default, original)
  assert_equal [7, nil], [seen, { a: 1 }[:b]]
end
