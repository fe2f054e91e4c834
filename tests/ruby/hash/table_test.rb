require_relative "../support/check"

Colliding = Struct.new(:number) do
  def hash = number % 3
end

KEY_KINDS = [->(n) { n * 1024 }, ->(n) { "key #{n}" }, ->(n) { :"key #{n}" }, ->(n) { [n, "x"] }, ->(n) { n + 0.5 },
             ->(n) { 2**70 + n }, ->(n) { Colliding.new(n) }].freeze

test "random edits agree with a list of pairs, for every kind of key and on both sides of the index" do
  random = Random.new(4)
  KEY_KINDS.product([6, 40]) do |kind, range|
    hash = {}
    model = []
    300.times do |step|
      key = kind.call(random.rand(range))
      pair = model.assoc(key)
      assert_equal pair&.last, hash[key]
      case random.rand(10)
      when 0..4 then pair ? pair[1] = hash[key] = step : model << [key, hash[key] = step]
      when 5..7 then assert_equal model.delete(pair)&.last, hash.delete(key)
      when 8 then assert_equal model.shift, hash.shift
      when 9 then hash = hash.dup
      end
    end
    assert_equal model, hash.to_a
  end
end

test "a large hash keeps the changes that are made while it grows" do
  random = Random.new(5)
  hash = {}
  model = []
  34_000.times do |key|
    hash[key] = model[key] = key
    other = random.rand(key + 1)
    next unless model[other]

    if key % 8 == 0
      hash.delete(other)
      model[other] = nil
    else
      hash[other] = model[other] = -key
    end
  end
  assert_equal model.compact, hash.values
  assert model == Array.new(model.size) { |key| hash[key] }
end

test "a string key is copied and frozen, unless keys are compared by identity" do
  key = +"key"
  hash = { key => 1 }
  identities = {}.compare_by_identity.merge!(key.dup => 1).tap { |table| table[key] = 2 }
  key << "s"
  assert_equal [1, true], [hash["key"], hash.keys[0].frozen?]
  assert_equal [2, nil], [identities[key], identities[key.dup]]
end

test "an object that forwards hash and eql? finds the key that it stands for" do
  stand_in = Struct.new(:target) do
    def hash = target.hash
    def eql?(other) = target.eql?(other)
  end
  ["text", :name, 7, 1.5, 1e300, 2**70, nil, [1, "a"], { a: 1 }, Object.new].each do |key|
    assert_equal :found, { key => :found }[stand_in.new(key)], key.inspect
  end
end

test "the two zeros are one key" do
  [{}, (1..20).to_h { |number| [number, number] }].product([[0.0, -0.0], [-0.0, 0.0]]) do |hash, (stored, asked)|
    assert_equal :zero, hash.merge(stored => :zero)[asked]
  end
end

test "keys are still found after compaction" do
  objects = Array.new(50) { Object.new }
  hashes = [objects.to_h { |object| [object, 1] }, objects.each_with_object({}.compare_by_identity) { |object, hash| hash[object] = 1 }]
  GC.compact
  hashes.each { |hash| assert_equal 50, hash.values_at(*objects).sum }
end

test "a key whose eql? empties the hash is simply absent" do
  [2, 20].each do |size|
    hash = Array.new(size) { |number| [Colliding.new(number), number] }.to_h
    key = Colliding.new(size + 1)
    key.define_singleton_method(:eql?) { |_| hash.clear && false }
    assert_nil hash[key]
  end
end

test "during an iteration keys may go but not come, and afterwards they may" do
  %i[each each_key each_value delete_if transform_values! any?].each do |name|
    hash = { a: 1, b: 2 }
    assert_raises(RuntimeError, /during iteration/) { hash.public_send(name) { hash[:c] = 3 } }
    hash[:c] = 3
    calls = 0
    hash.public_send(name) { (calls += 1) && hash.clear && false }
    assert_equal 1, calls, name
  end
end
