require_relative "../support/check"

class Items
  include Enumerable

  def initialize(*items) = @items = items
  def each = @items.each { |item| Array === item ? yield(*item) : yield(item) }
end

test "Enumerable agrees with Array" do
  random = Random.new(3)
  with_block = %i[map flat_map select reject filter_map find find_index count all? any? none? one? take_while drop_while
                  partition group_by min_by max_by minmax_by sum uniq]
  plain = %i[to_a first min max minmax sort tally sum uniq count compact]
  10.times do |length|
    array = Array.new(length) { random.rand(6) }
    items = Items.new(*array)
    with_block.each { |name| assert_equal array.send(name) { _1 % 3 }, items.send(name) { _1 % 3 }, name }
    plain.each { |name| assert_equal array.send(name), items.send(name), name }
    %i[first take drop min max include? count].each { |name| assert_equal array.send(name, 2), items.send(name, 2), name }
    assert_equal array.zip(1..), items.zip(1..) if length > 0
  end
end

test "several yielded values are packed or passed on, as each method does in Ruby" do
  pairs = Items.new([1, 2], [3, 4])
  assert_equal [[1, 2], [3, 4]], pairs.to_a
  assert_equal [1, 3], pairs.map { |first| first }
  assert_equal [[3, 4]], pairs.select { |pair| pair == [3, 4] }
  assert_equal [[[1, 2], 0], [[3, 4], 1]], pairs.each_with_index.to_a
  assert_equal({ 1 => 2, 3 => 4 }, pairs.to_h)
  assert_equal [3, 7], pairs.to_h.map(&->(key, content) { key + content })
end

test "slices, windows, runs and folds" do
  items = Items.new(1, 2, 4, 5, 7)
  assert_equal [[1, 2], [4, 5], [7]], items.each_slice(2).to_a
  assert_equal [[1, 2, 4, 5], [2, 4, 5, 7]], items.each_cons(4).to_a
  assert_equal [[1, 2], [4, 5], [7]], items.chunk_while { |a, b| b == a + 1 }.to_a
  assert_equal [[false, [1]], [true, [2, 4]], [false, [5, 7]]], items.chunk(&:even?).to_a
  assert_equal [[1], [2], [4, 5, 7]], items.slice_before(&:even?).to_a
  assert_equal [19, 560, 19], [items.inject(:+), items.inject(2, :*), items.inject { |a, b| a + b }]
  assert_equal 0.6, Items.new(0.1, 0.2, 0.3).sum
end

test "external enumeration" do
  enumerator = [1, 2].each
  assert_equal [1, 1, 2], [enumerator.peek, enumerator.next, enumerator.next]
  assert_equal [1, 2], assert_raises(StopIteration) { enumerator.next }.result
  assert_equal 1, enumerator.rewind.next
  assert_equal "#<Enumerator: 1..4:each_slice(3)>", (1..4).each_slice(3).inspect
  assert_equal 2, (1..4).each_slice(3).size
end

test "lazy enumerators do only the work that is asked for" do
  seen = []
  numbers = Enumerator.produce(1, &:succ).lazy.map { |number| seen << number; number * 2 }
  assert_equal [[6, 0], [12, 1]], numbers.select { _1 % 3 == 0 }.with_index.first(2)
  assert_equal (1..6).to_a, seen
  assert_equal [1, 2, 3], ([1].each + [2, 3]).to_a
  assert_equal [[1, 3], [2, 3]], Enumerator.product([1, 2], [3]).to_a
end

test "Struct" do
  Point = Struct.new(:x, :y) { def sum = x + y }
  point = Point.new(1, 2)
  point[:y] += 1
  assert_equal [4, { x: 1, y: 3 }, "#<struct Point x=1, y=3>"], [point.sum, point.to_h, point.inspect]
  assert_equal 1, { point => 1 }[Point.new(y: 3, x: 1)]
  assert_raises(ArgumentError, "struct size differs") { Point.new(1, 2, 3) }
  assert_raises(NameError) { point[:z] }
  assert_raises(FrozenError) { point.freeze.x = 0 }
end

test "Data" do
  Size = Data.define(:width, :height) { def initialize(width:, height: 1) = super }
  assert_equal Size.new(2, 1), Size.new(width: 2)
  assert_equal "#<data Size width=2, height=5>", Size.new(2).with(height: 5).inspect
  assert Size.new(2).frozen?
  assert_raises(ArgumentError, "missing keyword: :name") { Data.define(:name).new }
  assert_raises(ArgumentError, "missing keyword: :b") { Data.define(:a, :b).new(a: 1, "a" => 2) }
  assert_raises(TypeError) { Size.new(2).deconstruct_keys([0]) }
end

test "grep takes any pattern and any element, and leaves the last match alone" do
  "kept" =~ /\w+/
  assert_equal [[:a], [1, nil], "kept"], [[:a, 1, nil].each.grep(/a/), [:a, 1, nil].each.grep_v(/a/), $&]
  assert_equal [2], [1, 2].each.grep(Class.new(BasicObject) { def ===(other) = other == 2 }.new)
end

test "a generator learns nothing of what collects it, and chunks have no size" do
  answers = []
  Enumerator.new { |yielder| answers << yielder.yield(1) }.to_a
  assert_equal [[nil], nil], [answers, [1, 1].chunk(&:odd?).size]
end

test "every kind of block sees the same values, whichever way a method passes them on" do
  blocks = [proc { |a| a }, proc { |a,| a }, proc { |a, b| [a, b] }, proc { |(a, b), c| [a, b, c] }, proc { |*a| a }, ->(*a) { a }]
  sources = [Items.new([], 1, [[1, 2]], [[1, 2], 3], [1, 2, 3]), [1, [2, 3]], { a: [1, 2] }, 1..2, %w[a b].each_with_index]
  sources.product(blocks) do |source, block|
    expected = []
    source.each { |*values| expected << block.yield(*values) }
    %i[map flat_map count find_index any? none? all?].each do |name|
      next if Hash === source && name == :any?

      assert_equal expected, source.map(&block) if name == :map
      assert_equal expected.flatten(1), source.flat_map(&block) if name == :flat_map
      assert_equal expected.send(name) { it }, source.send(name, &block), name unless name.end_with?("map")
    end
  end
end

test "an Array whose each is replaced is walked through it" do
  array = [1, 2]
  def array.each = [7, 8].each { yield it }
  assert_equal [15, 15, [7, 8], [8, 7]], [array.inject(:+), array.inject { _1 + _2 }, array.filter_map { it }, array.sort_by(&:-@)]
  assert_equal [[7, 0], [8, 1]], array.each_with_index.to_a
  assert_equal [7, 8], array.each_with_object([]) { |item, seen| seen << item }
end

test "Array#sum with a block goes from Integers to Floats and on without losing a term" do
  assert_equal 3.6, [1, 2, 0.1, 0.2, 0.3].sum { it }
  assert_equal [2**64 + 1, 3r / 2], [[2**64, 1].sum { it }, [1, 1r / 2].sum { it }]
end

test "the block that gives an enumerator's size keeps its own self, and gets the arguments" do
  [[1], 1..2, [1].each, [1].lazy].each do |receiver|
    assert_equal [self, [2], { key: 3 }], receiver.to_enum(:absent, 2, key: 3) { |*all, **keywords| [self, all, keywords] }.size
  end
end
