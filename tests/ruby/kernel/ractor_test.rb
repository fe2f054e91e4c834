require_relative "../support/check"

test "make_shareable freezes everything that an object holds, through cycles" do
  leaves = Array.new(6) { +"leaf" }
  holder = Object.new
  root = [{ key: leaves[0] }, Struct.new(:a).new(leaves[1]), Data.define(:a).new(leaves[2]), leaves[3]..leaves[4], holder, String]
  holder.instance_variable_set(:@parts, [leaves[5], root])
  refute Ractor.shareable?(root)
  assert_same root, Ractor.make_shareable(root)
  assert_equal [true, true, false], [leaves.all?(&:frozen?), Ractor.shareable?(root), String.frozen?]
end

test "make_shareable can leave the original alone" do
  original = [+"a"]
  copy = Ractor.make_shareable(original, copy: true)
  assert_equal [original, true, false], [copy, copy.first.frozen?, original.first.frozen?]
end

test "a shareable Proc has the self it was given" do
  assert_equal [nil, 1], [Ractor.shareable_proc { self }.call, Ractor.shareable_lambda(self: 1) { self }.call]
  assert Ractor.shareable_lambda { 1 }.lambda?
end

test "the main Ractor has storage" do
  Ractor.current[:a] = 1
  assert_equal [true, 1, 1, 2], [Ractor.main?, Ractor["a"], Ractor.store_if_absent(:a) { 2 }, Ractor.store_if_absent(:b) { 2 }]
end
