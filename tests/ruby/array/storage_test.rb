require_relative "../support/check"

# Items are letters, so that a String, which shares no code with Array, can be the model.
def letters(random, count) = Array.new(count) { (97 + random.rand(26)).chr }

test "random edits of arrays that share their items agree with the same edits of strings" do
  random = Random.new(1)
  pairs = [[[], +""]]
  3000.times do
    array, model = pairs[random.rand(pairs.size)]
    start = random.rand(model.size + 1)
    count = random.rand(4).zero? ? random.rand(100) : random.rand(3)
    added = letters(random, count)
    case random.rand(12)
    when 0, 1 then array.push(*added) && model << added.join
    when 2 then array.unshift(*added) && model.prepend(added.join)
    when 3 then assert_equal model.slice!(0, count), array.shift(count).join
    when 4 then assert_equal model.slice!([model.size - count, 0].max, count), array.pop(count).join
    when 5 then array.insert(start, *added) && model.insert(start, added.join)
    when 6 then assert_equal model.slice!(start, count), array.slice!(start, count).join
    when 7 then (array[start, 2] = added) && model[start, 2] = added.join
    when 8 then pairs[random.rand([pairs.size + 1, 6].min)] = [array[start..], model[start..]]
    when 9 then array.rotate!(start) && model << model.slice!(0, start)
    when 10 then array.reverse! && model.reverse!
    when 11 then assert_equal model.slice!(start).to_s, array.delete_at(start).to_s
    end
    assert_equal model, array.join
  end
  pairs.each { |array, model| assert_equal model, array.join }
end

test "an array may be spliced into itself, at any size" do
  [3, 30, 300].each do |size|
    [0, 1, size - 1, size].each do |start|
      array = (0...size).to_a
      array[start, 1] = array
      assert_equal [*0...start, *0...size, *(start + 1)...size], array
    end
    assert_equal [*0...size] * 3, (0...size).to_a.then { |array| array.concat(array, array) }
  end
end

test "writing to a copy, a slice or their source leaves the others alone" do
  source = (0...200).to_a
  copy = source.dup
  slice = source[50, 100]
  source[60] = :source
  copy.pop
  copy << :copy
  slice.shift
  slice.unshift(:slice)
  assert_equal [[50, :source, 199], [50, 60, :copy], [:slice, 60]],
               [source.values_at(50, 60, 199), copy.values_at(50, 60, 199), slice.values_at(0, 10)]
end

test "young items survive being moved about inside an old array" do
  array = Array.new(5000, 0)
  4.times { GC.start(full_mark: false) }
  array[4000] = "young".dup
  array.slice!(2600, 1000)
  array.reverse!
  2.times { GC.start(full_mark: false) }
  assert_equal ["young"], array.grep(String)
end

test "a gap is filled with nil" do
  array = [1, 2, 3]
  array.pop(2)
  array[3] = 4
  array[5, 0] = [6]
  assert_equal [1, nil, nil, 4, nil, 6], array
end

test "impossible sizes are refused" do
  assert_raises(ArgumentError) { Array.new(2**62) }
  assert_raises(ArgumentError) { [1, 2] * 2**61 }
  assert_raises(IndexError) { [][2**62] = 1 }
  assert_raises(IndexError) { [1].insert(-3, 1) }
  assert_raises(ArgumentError) { [].fill(1, 2**61, 2**61) }
end

test "every change to a frozen array is refused" do
  [3, 300].each do |size|
    array = (0...size).to_a.freeze
    [[:<<, 1], [:unshift, 1], [:pop], [:shift], [:clear], [:[]=, 0, 1], [:insert, 1, 1], [:delete_at, 0], [:delete, 1],
     [:concat, []], [:reverse!], [:rotate!], [:sort!], [:uniq!], [:compact!], [:flatten!], [:fill, 1], [:shuffle!],
     [:replace, []], [:slice!, 0, 1]].each { |call| assert_raises(FrozenError) { array.public_send(*call) } }
    assert_equal (0...size).to_a, array
  end
end

test "a large array whose pages move keeps its items, at either end and when given itself" do
  size = 40_000
  items = Array.new(size) { |n| n % 100 == 0 ? n.to_s : n }
  fresh = -> { [].concat(items).tap { |array| array.shift(9000) && array.unshift(*items.first(9000)) } }
  assert fresh.call.then { |array| array.concat(array) } == items * 2
  assert fresh.call.then { |array| array.concat(array, array) } == items * 3
  assert fresh.call.tap { |array| array[0, 0] = array } == items * 2
  assert fresh.call.tap { |array| array[size, 0] = array } == items * 2
  assert fresh.call.tap { |array| array[5, 0] = array } == items.first(5) + items + items.drop(5)

  queue = fresh.call
  (size * 3).times { |n| queue << (n % 100 == 0 ? queue.shift.dup : queue.shift) }
  GC.start(full_mark: false)
  assert queue == items
  (size * 3).times { |n| queue.unshift(n % 100 == 99 ? queue.pop.dup : queue.pop) }
  GC.start
  assert queue == items
end
