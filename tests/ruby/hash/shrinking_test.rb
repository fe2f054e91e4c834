require_relative "../support/check"

test "a large hash keeps its order while most of its keys are deleted" do
  keys = Array.new(5000) { "key #{it}" }
  hash = keys.to_h { [it, it.size] }
  keys.shuffle(random: Random.new(1)).each_slice(700) do |deleted|
    assert_equal deleted.map(&:size), deleted.map { hash.delete(it) }
    keys -= deleted
    assert_equal [keys, keys.map(&:size)], [hash.keys, hash.values_at(*keys)]
  end
end

test "deleting most keys during an iteration skips none of the others" do
  hash = (1..5000).to_h { [it, true] }
  assert_equal (1..5000).to_a, hash.map { |key, _| hash.delete(key) && key }
end
