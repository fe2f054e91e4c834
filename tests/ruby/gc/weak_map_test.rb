require_relative "../support/check"

SIZE = ENV["PRONG_GC_STRESS"].to_i.positive? ? 600 : 12_000

# Garbage is made on a thread of its own, whose stack is not scanned afterwards.
def elsewhere(&) = Thread.new(&).join

test "a WeakMap agrees with a Hash through random changes and collections" do
  random = Random.new(4)
  things = Array.new(SIZE / 4) { |n| [Object.new, +"text", n, :"name#{n}", n + 0.5, 2**70 + n][n % 6] } + [nil, false]
  weak = ObjectSpace::WeakMap.new
  model = {}.compare_by_identity
  SIZE.times do |step|
    key, content = things.sample(2, random:)
    case random.rand(6)
    when 0..2 then weak[key] = model[key] = content
    when 3 then assert_same model.delete(key), weak.delete(key)
    when 4 then weak[Object.new] = content
    else assert_equal [model.key?(key), model[key].__id__], [weak.key?(key), weak[key].__id__]
    end
    GC.start(full_mark: step.even?, immediate_sweep: false) if step % (SIZE / 7) == 0
  end
  assert(model.all? { |key, content| weak[key].equal?(content) })
  assert_equal [], model.keys.map(&:__id__) - weak.keys.map(&:__id__)
end

test "a WeakKeyMap agrees with a Hash, and keeps its values alive" do
  random = Random.new(5)
  keys = Array.new(SIZE / 2) { |n| "key #{n}" }
  weak = ObjectSpace::WeakKeyMap.new
  model = {}
  SIZE.times do |step|
    key = keys.sample(random:)
    case random.rand(4)
    when 0..1 then weak[key] = ["value #{model[key] = step}"]
    when 2 then assert_equal model.delete(key)&.then { ["value #{_1}"] }, weak.delete(key.dup)
    else weak["passing #{step}"] = step
    end
    GC.start(full_mark: step.even?) if step % (SIZE / 7) == 0
  end
  assert(keys.all? { |key| weak[key.dup] == model[key]&.then { ["value #{_1}"] } })
end

test "an entry goes when its key or its value dies, and a new object in the same slot finds nothing" do
  weak = ObjectSpace::WeakMap.new
  kept = Array.new(SIZE / 2) { Object.new }
  elsewhere { kept.each_with_index { |object, n| n.even? ? weak[object] = Object.new : weak[Object.new] = object } }
  weak[kept] = kept
  2.times { GC.start(immediate_sweep: false) }
  assert(Array.new(SIZE) { Object.new.tap(&:object_id) }.none? { weak.key?(_1) })
  assert weak.keys.size < 20
  assert weak.size < 20
  weak[weak] = 1
  assert_equal [1, true], [weak[weak], weak[kept].equal?(kept)]
end

test "no stale entry is read at any point of an incremental collection" do
  weak = ObjectSpace::WeakMap.new
  elsewhere { Array.new(500) { |n| weak[n] = "value #{n}" }.then { 3.times { GC.start } } }
  GC.start(immediate_mark: false, immediate_sweep: false)
  rescued = {}
  500.times do |n|
    Array.new(SIZE / 100) { "filler #{_1}" * 20 }
    rescued[n] = weak[n] if weak.key?(n)
  end
  GC.start
  assert_equal [], rescued.compact.reject { |n, text| text == "value #{n}" && weak[n].equal?(text) }.to_a
end

test "a WeakKeyMap that is no longer added to lets go of the values of dead keys" do
  weak = ObjectSpace::WeakKeyMap.new
  values = ObjectSpace::WeakMap.new
  elsewhere { 300.times { |n| weak["key #{n}"] = values[n] = Object.new } }
  8.times { GC.start }
  assert values.size < 20
  assert_nil weak["key"]
end

test "an equal key replaces the one held, and frozen maps can be written to" do
  weak = ObjectSpace::WeakKeyMap.new.freeze
  first = +"same"
  second = +"same"
  weak[first] = 1
  weak[second] = 2
  assert_equal [true, 2], [weak.getkey(first).equal?(second), weak[first]]
  assert_equal [first], ObjectSpace::WeakMap.new.freeze.tap { _1[first] = 1 }.keys
  [2**80, 1e300, 1, :name, nil].each { |key| assert_raises(ArgumentError) { weak[key] = 1 } }
end

test "a key's eql? may empty the map" do
  weak = ObjectSpace::WeakKeyMap.new
  kind = Class.new do
    define_method(:hash) { 1 }
    define_method(:eql?) { |_other| weak.clear && false }
  end
  keys = Array.new(5) { kind.new }.each { |key| weak[key] = key }
  assert_same keys.last, weak[keys.last]
end if defined?(Prong)
