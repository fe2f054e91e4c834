require_relative "../support/check"
return unless defined?(Prong)

Map = Prong::Map
def calm(source) = run_ruby(source, env: { "PRONG_GC_STRESS" => "0", "PRONG_GC_VERIFY" => "0" }).first(2).join

# Equal bytes in several encodings have equal codes, so they reach the lists at the bottom of the trie.
def random_item(random, range)
  number = random.rand(range)
  case random.rand(12)
  when 0 then "text #{number}"
  when 1 then :"symbol #{number}"
  when 2 then "é#{number % 3}".force_encoding(%w[UTF-8 BINARY ISO-8859-1].sample(random:))
  when 3 then number * [1.0, 1e300].sample(random:)
  when 4 then -(2**70) * number
  when 5 then [Rational(number, 2**65), Complex(number, 0.5)].sample(random:)
  when 6 then [nil, true, false, :literal, "", "text 1".b].sample(random:)
  when 7 then Map.new(number % 5 => "inner", "deeper" => Map.new.freeze).freeze
  else number
  end
end

test "it agrees with Hash through random operations, and snapshots never change" do
  [[1, 4], [2, 40], [3, 2000]].each do |seed, range|
    random = Random.new(seed)
    map = Map.new
    model = {}
    versions = []
    2500.times do |step|
      key, value = Array.new(2) { random_item(random, range) }
      case random.rand(100)
      when 0...50 then map[key] = model[key] = value
      when 50...80 then assert model.delete(key).eql?(map.delete(key)), "seed #{seed}, step #{step}"
      when 80 then versions << [map.snapshot, model.dup]
      when 81 then versions << [map.assoc(key, value), model.merge(key => value)]
      when 82 then versions << [map.dissoc(model.keys.first), model.except(model.keys.first)]
      when 83 then map = map.dup
      end
      assert [model[key], model.key?(key), model.size].eql?([map[key], map.key?(key), map.size]), "seed #{seed}, step #{step}"
    end
    (versions.last(12) << [map, model]).each { |version, expected| assert expected.eql?(version.to_h), "seed #{seed}" }
    assert_equal Map.new(model).stat.slice(:nodes, :bytes), map.stat.slice(:nodes, :bytes)
    model.each_key { |key| map.delete(key) }
    assert_equal [0, 0, 0], [map.size, *map.stat.values_at(:nodes, :bytes)]
  end
end

test "an update copies nodes only while they are shared" do
  map = Map.new
  1000.times { |key| map[key] = "value" }
  map.each { |key, _| key }
  map.each { break }
  map.delete(5)
  assert_equal [1001, 0], map.stat.values_at(:in_place_updates, :copied_nodes)
  old = map.snapshot
  map[1] = "changed"
  copied = map.stat[:copied_nodes]
  assert copied.between?(1, 14)
  map[1] = "again"
  assert_equal [1002, copied, "value"], [*map.stat.values_at(:in_place_updates, :copied_nodes), old[1]]
end

test "an evicted value is freed at once, unless a snapshot holds it" do
  assert_equal "[1, 0, 1, 0, 1, 1]\n", calm(<<~RUBY)
    GC.disable
    map = Prong::Map.new
    steps = [-> { map[1] = "x" * 1_000_000 }, -> { map[1] = nil }, -> { map[2] = "x" * 1_000_000 }, -> { map.delete(2) },
             -> { map[3] = "x" * 1_000_000; $kept = map.snapshot }, -> { map.delete(3) }]
    p(steps.map { |step| step.call; GC.stat(:map_bytes) / 1_000_000 })
  RUBY
end

test "a huge map is freed in slices, and wholly" do
  assert_equal "true\n[0, 0]\n", calm(<<~RUBY)
    map = Prong::Map.new
    60_000.times { |key| map[key] = "value" }
    full = GC.stat(:map_bytes)
    map.clear
    p GC.stat(:map_bytes) > full / 2
    100_000.times { GC.stat(:map_bytes).zero? ? break : GC.start(full_mark: false) }
    p RubyVM.stat.values_at(:map_bytes, :map_nodes)
  RUBY
end

test "dropped maps bring on the collections that free them" do
  assert_equal "true\n", calm(<<~RUBY)
    text = "x" * 1_000_000
    p Array.new(300) { Prong::Map.new[1] = text; GC.stat(:map_bytes) }.max < 100_000_000
  RUBY
end

test "maps nested past the stack are freed, and refuse to be compared" do
  assert_equal "SystemStackError\ntrue\n", calm(<<~RUBY)
    def nest = 100_000.times.reduce(Prong::Map.new.freeze) { |inner, _| Prong::Map.new.assoc(1, inner) }
    Thread.new do
      nest.eql?(nest)
    rescue SystemStackError => error
      p error.class
    end.join
    2.times { GC.start }
    p GC.stat(:map_bytes) < 1000
  RUBY
end

test "keys and values are copies, and symbols outlive their collection" do
  text = +"bytes"
  map = Map.new(text => text)
  text << "!"
  map["bytes"] << "?"
  Thread.new { 100.times { |number| map[:"key #{number}"] = :"value #{number}" } }.join
  2.times { GC.start }
  others = Array.new(200) { |number| :"other #{number}" }
  assert_equal ["bytes", "value 7", 200], [map["bytes"], map[:"key #{7}"].name, others.size]
  map[Float::NAN] = 1
  assert_equal 1, map.delete(0.0 / 0)
end

test "what cannot be stored is refused, and changes nothing" do
  map = Map.new(1 => 2)
  [[], Object.new, 1..2, Map.new, map].each do |bad|
    [-> { map[bad] = 1 }, -> { map[1] = bad }, -> { map.assoc(1, bad) }, -> { map[bad] }].each { assert_raises(TypeError, /Prong::Map/, &_1) }
  end
  [[:[]=, 1, 3], [:delete, 1], [:clear], [:replace, map]].each { |call| assert_raises(FrozenError) { map.snapshot.send(*call) } }
  assert_equal({ 1 => 2 }, map.to_h)
end

test "an iteration sees the map as it was" do
  map = Map.new((1..100).to_h { [_1, "value"] })
  seen = map.map { |key, _| map.clear[-key] = key }
  assert_equal [(1..100).to_a, 1], [seen.sort, map.size]
end

test "the readers are Hash's" do
  hash = { 1 => "one", :two => 2, "three" => nil }
  map = Map.new(hash)
  [[:fetch, 1], [:fetch, 0, :default], [:values_at, 1, 0], [:fetch_values, "three"], [:key, 2], [:value?, nil], [:include?, 0],
   [:dig, 0, 1], [:empty?], [:length], [:count], [:to_h]].each { |call| assert_equal hash.send(*call), map.send(*call) }
  [[:slice, 1, 0], [:except, 1], [:merge, { 1 => 0 }]].each { |call| assert_equal hash.send(*call), map.send(*call).to_h }
  assert_equal [hash, 3], [map.keys.zip(map.values).to_h, map.each.size]
  assert_equal [map, 0], assert_raises(KeyError, "key not found: 0") { map.fetch(0) }.then { [_1.receiver, _1.key] }
  assert_equal [1, 2], [map.fetch(0, &:succ), Map.new(1 => map.snapshot).dig(1, :two)]
  assert_equal [true, false], [Map.new(1 => 1) == Map.new(1 => 1.0), Map.new(1 => 1).eql?(Map.new(1 => 1.0))]
  assert_equal [map, "#<Prong::Map {two: 2}>"], [Marshal.load(Marshal.dump(map)), map.dup.delete_if { |key, _| key != :two }.inspect]
  assert((map in { two: 2 }))
end
