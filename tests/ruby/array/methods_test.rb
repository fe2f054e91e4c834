require_relative "../support/check"

test "iterators follow an array that changes under them" do
  %i[each map select reject each_index reverse_each find none? count index sum delete_if].each do |name|
    array = (1..100).to_a
    calls = 0
    array.public_send(name) do
      calls += 1
      array.clear
      name == :sum ? 0 : false
    end
    assert_equal 1, calls, name
  end
end

test "filtering in place keeps what it had not reached when the block raises" do
  array = [1, 2, 3, 4, 5]
  assert_raises(IOError) { array.reject! { |item| item == 4 ? raise(IOError) : item.even? } }
  assert_equal [1, 3, 4, 5], array
end

test "cyclic arrays print, compare and hash, and refuse to flatten or join" do
  first = [1].tap { |array| array << array }
  second = [1].tap { |array| array << array }
  assert_equal "[1, [...]]", first.inspect
  assert_equal [true, true, 0], [first == second, first.eql?(second), first <=> second]
  assert_equal first.hash, [1, second].hash
  assert_raises(ArgumentError) { first.flatten }
  assert_raises(ArgumentError) { first.join }
end

test "inspect escapes an item's text when that is in another encoding" do
  { "UTF-16BE" => '"\\u00E9"', "ISO-8859-1" => '"\\xE9"' }.each do |encoding, escaped|
    item = Object.new
    item.define_singleton_method(:inspect) { '"é"'.encode(encoding) }
    assert_equal ["[#{escaped}]", "{1 => #{escaped}}"], [[item].inspect, { 1 => item }.inspect]
  end
end

test "methods survive an argument or a block that resizes the array" do
  $VERBOSE = nil # Some of these calls have a block that they do not use.
  random = Random.new(10)
  names = %i[[] []= fetch fill first last pop shift insert slice! values_at rotate rotate! * take drop delete_at sample
             min max flatten sum zip product sort_by! uniq! to_h take_while drop_while rindex bsearch map! cycle]
  2000.times do
    array = Array.new(random.rand(100), &:itself)
    changes = [-> { array.clear }, -> { array.concat([0] * 70) }, -> { array.shift(30) }].sample(2, random:)
    number = random.rand(-3..70)
    argument = Object.new
    argument.define_singleton_method(:to_int) { changes.pop&.call ? number : 1 }
    begin
      array.public_send(names.sample(random:), *[argument] * random.rand(1..3)) { changes.pop&.call ? 0 : break }
    rescue ArgumentError, IndexError, TypeError, NoMethodError
      next
    end
    assert_equal [], array.compact.grep_v(Integer) - [argument]
  end
end

test "flatten takes any depth" do
  assert_equal [1], 20_000.times.inject([1]) { |inner, _| [inner] }.flatten
end

test "set operations compare by eql?, whether they search or hash" do
  [2, 40].each do |size|
    left = Array.new(size, &:to_s) + [1, 1.0, 1]
    right = Array.new(size) { |index| (index + 1).to_s } + [1]
    assert_equal ["0", 1.0], left - right
    assert_equal left[1...size] + [1], left & right
    assert_equal left[0..-2] + [size.to_s], left | right
    assert left.intersect?(right)
  end
end

test "selections come in order, as many as their enumerators say" do
  assert_equal [[1, 2], [1, 3], [2, 3]], [1, 2, 3].combination(2).to_a
  assert_equal [[1, 2], [1, 3], [2, 1], [2, 3], [3, 1], [3, 2]], [1, 2, 3].permutation(2).to_a
  assert_equal [[1, 1], [1, 2], [2, 2]], [1, 2].repeated_combination(2).to_a
  assert_equal [1, 2].product([1, 2]), [1, 2].repeated_permutation(2).to_a
  %i[combination permutation repeated_combination repeated_permutation].product([0, 1, 4], [*-1..5]) do |name, size, count|
    selections = (0...size).to_a.public_send(name, count)
    assert_equal selections.size, selections.to_a.uniq.size, [name, size, count]
  end
end

test "sum compensates for rounding, and stays exact when it can" do
  assert_equal 1.0, ([0.1] * 10).sum
  assert_equal 2**63, ([2**61] * 4).sum
  assert_equal Rational(3, 2), [1, Rational(1, 2)].sum
  assert [Float::INFINITY, -Float::INFINITY].sum.nan?
end

test "a stepped range picks every nth item" do
  assert_equal [[0, 2, 4], [4, 2, 0], [4, 3]], [(0..).step(2), (-1..0).step(-2), (4...2).step(-1)].map { |range| [*0..4][range] }
end
