require_relative "../support/check"

SMALL = (-2..3).to_a.product((-2..3).to_a, [true, false]).map { |ends| Range.new(*ends) }

def items_of(range)
  items = []
  range.each { |item| items << item }
  items
end

test "the shortcuts for integers agree with iterating" do
  (SMALL + [((2**62) - 2)..((2**62) + 1)]).each do |range|
    items = items_of(range)
    assert_equal [items, items.reverse, items.map(&:-@)], [range.to_a, range.reverse_each.to_a, range.map(&:-@)]
    assert_equal [items.size, items.size, items.sum, items.minmax], [range.size, range.count, range.sum, range.minmax]
    assert_equal [items.first(2), items.last(2), items.max(2)], [range.first(2), range.last(2), range.max(2)]
    assert_equal items.each_slice(2).map(&:first), range.step(2).to_a
    assert_equal items.find { |item| item >= 1 }, range.bsearch { |item| item >= 1 }
    assert_equal items.include?(1), range === 1
  end
end

test "cover? of a range agrees with its items" do
  SMALL.each_slice(5).map(&:first).product(SMALL.select(&:exclude_end?)) do |outer, inner|
    assert_equal inner.any? && (inner.to_a - outer.to_a).empty?, outer.cover?(inner) if outer.exclude_end?
  end
  assert_equal [true, false, true], [(1..3).overlap?(3..), (1...3).overlap?(3..4), (1..3).cover?(1...4)]
end

test "a subclass's each is honoured" do
  doubled = Class.new(Range) { def each = super { |item| yield item * 2 } }.new(1, 3)
  assert_equal [[2, 4, 6], [3, 5, 7], [2]], [doubled.to_a, doubled.map(&:succ), doubled.first(1)]
end

test "literals are frozen and their ends comparable" do
  assert_equal [true, true, false], [1..2, Range.new(1, 2), (1..2).dup].map(&:frozen?)
  assert_raises(ArgumentError, "bad value for range") { 1.."a" }
  assert_equal ["1..", "..1", "nil..nil", '"a"..."b"'], [(1..), (..1), (nil..nil), "a"..."b"].map(&:inspect)
  assert_equal 1, { (1..2) => 1 }[1..2]
end

test "strings iterate by succ, and only include? does so" do
  assert_equal [%w[y z], %i[a b], %w[a c]], [("y".."z").to_a, (:a...:c).to_a, ("a".."d").step(2).to_a]
  assert_equal [false, true], [("a".."z").include?("bb"), ("a".."z").cover?("bb")]
end

test "open ends" do
  assert_equal [[1, 2], Float::INFINITY, 1000, [3, 2]],
               [(1..).first(2), (1..).size, (1..).bsearch { |item| item >= 1000 }, (..3).reverse_each.first(2)]
  assert_raises(RangeError) { (1..).to_a }
  assert_raises(TypeError, "can't iterate from Float") { (1.0..2).to_a }
end

test "bsearch over floats finds the exact boundary" do
  assert_equal 0.1, (-Float::INFINITY..1e9).bsearch { |number| number >= 0.1 }
end

test "arithmetic sequences" do
  sequence = (1..10) % 3
  assert_equal ["((1..10).%(3))", 4, 10, [7, 10], 1], [sequence.inspect, sequence.size, sequence.last, sequence.last(2), sequence.next]
  assert_equal "(1.step(by: 2, to: 5))", 1.step(by: 2, to: 5).inspect
  assert_equal [[1.0, 1.5], [3, 2, 1]], [(1.0...2.0).step(0.5).to_a, (3..1).step(-1).to_a]
end
