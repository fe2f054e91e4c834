require_relative "../support/check"

test "Set is there with or without a require" do
  before = Set.instance_method(:add)
  require "set"
  assert_equal before, Set.instance_method(:add)
  assert_equal Set[2, 4], [1, 2, 1].to_set { |item| item * 2 }
end

test "the operators agree with those of arrays" do
  random = Random.new(6)
  50.times do
    left, right = Array.new(2) { Array.new(random.rand(12)) { random.rand(10) }.uniq }
    [right, right.to_set].each do |other|
      %i[| & -].each { |name| assert_equal left.send(name, right).sort, left.to_set.send(name, other).sort }
      assert_equal ((left | right) - (left & right)).sort, (left.to_set ^ other).sort
      assert_equal left.intersect?(right), left.to_set.intersect?(other)
    end
    assert_equal (left - right).empty?, left.to_set <= right.to_set
  end
end

test "a copy is independent, and a frozen set names itself when it refuses a change" do
  set = Set[1].freeze
  assert_equal [Set[1, 2], Set[1, 3], Set[1]], [set.dup << 2, set.clone(freeze: false) << 3, set]
  assert_same set, assert_raises(FrozenError) { set << 2 }.receiver
end

test "nested sets print and flatten, unless they are cyclic" do
  assert_equal Set[1, 2, 3], Set[1, Set[2, Set[3]]].flatten
  set = Set[1]
  set << set
  assert_equal "Set[1, Set[...]]", set.inspect
  assert_raises(ArgumentError) { set.flatten }
end
