require_relative "../support/check"

test "sorting orders every kind of item, at every small size" do
  random = Random.new(2)
  [*0..20, 500].each do |size|
    numbers = Array.new(size) { random.rand(-50..50) }
    counted = (-50..50).flat_map { |number| [number] * numbers.count(number) }
    [->(n) { n }, ->(n) { n / 4.0 }, ->(n) { n * 2**70 }, ->(n) { (n + 200).to_s }, ->(n) { [0, n] }].each do |kind|
      assert_equal counted.map(&kind), numbers.map(&kind).sort
    end
    assert_equal counted.reverse, numbers.sort { |a, b| b <=> a }
    assert_equal counted.reverse, numbers.dup.sort_by!(&:-@)
    assert_equal [counted.first(3), counted.last(3).reverse], [numbers.min(3), numbers.max(3)]
    assert_equal [counted.first, counted.last], numbers.minmax
  end
end

test "a comparison that contradicts itself loses no item" do
  random = Random.new(3)
  assert_equal (0...300).to_a, (0...300).to_a.sort { random.rand(-1..1) }.sort
end

test "a comparison that raises or empties the array loses no item" do
  array = (0...100).to_a.reverse
  calls = 0
  assert_raises(IOError) { array.sort! { |a, b| (calls += 1) > 50 ? raise(IOError) : a <=> b } }
  assert_equal (0...100).to_a, array.sort
  assert_equal (0...100).to_a, array.sort { |a, b| array.clear && a <=> b }
end

test "items that cannot be compared are an error" do
  assert_raises(ArgumentError) { [1, "a"].sort }
  assert_raises(ArgumentError) { [1, nil].max }
end

test "a seed gives the same shuffle and samples as on CRuby" do
  assert_equal [2, 9, 6, 4, 0, 3, 1, 7, 8, 5], (0..9).to_a.shuffle(random: Random.new(1))
  assert_equal [37, 12, 74, 9], (0..99).to_a.sample(4, random: Random.new(1))
  assert_equal [37, 13, 74, 12, 79, 10, 85, 71, 24, 5, 86, 82], (0..99).to_a.sample(12, random: Random.new(1))
end

test "sort_by orders Integer keys of every size" do
  random = Random.new(5)
  [3, 2**31, 2**31 + 1, 2**61].each do |bound|
    keys = Array.new(200) { random.rand(-bound...bound) } + [-bound, bound - 1]
    assert_equal keys.sort, keys.each_index.sort_by { keys[it] }.map { keys[it] }
  end
end
