require_relative "../support/check"

class Box
  attr_accessor :content

  def initialize(content = nil) = @content = content
  def [](*keys) = (@table ||= {})[keys]

  def []=(*keys, content)
    (@table ||= {})[keys] = content
    :ignored
  end

  def bump_secret
    self.secret ||= 1
    self.secret += 1
  end

  private

  attr_accessor :secret
end

test "multiple assignment spreads, pads and nests" do
  a, b = 1, 2
  a, b = b, a
  assert_equal [2, 1], [a, b]
  a, (b, *c), *d, e = 1, [2, 3, 4], 5, 6, 7
  assert_equal [1, 2, [3, 4], [5, 6], 7], [a, b, c, d, e]
  a, *b, c, d = 1, 2
  assert_equal [1, [], 2, nil], [a, b, c, d]
  a, = [8, 9]
  *, b = 1, 2, 3
  assert_equal [8, 3], [a, b]
  a = [1, 2]
  a, b = a
  assert_equal [1, 2], [a, b]
end

test "multiple assignment converts by to_ary and gives its right side" do
  pair = Object.new
  def pair.to_ary = [1, 2]
  assert_same pair, (a, b = pair)
  assert_equal [1, 2], [a, b]
  def (bad = Object.new).to_ary = 1
  assert_raises(TypeError) { a, b = bad }
end

test "an attribute or index assignment gives the assigned value" do
  box = Box.new
  assert_equal 1, (box[:a, :b] = 1)
  assert_equal 2, (box[*%i[a b]] = 2)
  assert_equal [1, 2], (box.content = 1, 2)
  assert_equal 2, box[:a, :b]
end

test "compound assignment works on every kind of target" do
  box = Box.new(1)
  keys = [1, 2]
  assert_equal 3, box.content += 2
  assert_equal 5, box[*keys] ||= 5
  assert_equal 10, box[*keys] *= 2
  assert_equal 7, box[1, 2] &&= 7
  assert_equal [1, 2], keys
  assert_equal 4, box[] ||= 4
  assert_equal 2, box.bump_secret
  assert_equal 1, $assignment_global ||= 1
  assert_equal 1, @field ||= 1
  assert_nil @other &&= 1
  refute instance_variable_defined?(:@other)
end

test "||= defines a constant or class variable without reading it" do
  owner = Class.new
  assert_equal 1, owner::A ||= 1
  assert_equal 1, owner::A ||= 2
  assert_equal [3, 3], owner.class_eval("[B ||= 3, @@c ||= 3]", __FILE__, __LINE__)
  assert_raises(NameError) { owner::C &&= 1 }
end

test "safe navigation skips the value too" do
  none = nil
  assert_nil none&.content = raise
  assert_nil none&.content += raise
  assert_nil none&.content ||= raise
  assert_nil none&.fetch(raise)
  assert_equal "false", false&.to_s
end

test "named captures become locals, and nil without a match" do
  assert_equal 1, /(?<word>[a-z]+)(?<digit>\d)?/ =~ " abc"
  assert_equal ["abc", nil], [word, digit]
  assert_nil(/(?<word>x)/ =~ "y")
  assert_nil word
end
