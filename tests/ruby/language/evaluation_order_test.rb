require_relative "../support/check"

test "an operand keeps the value that it had when it was evaluated" do
  a = 1
  assert_equal 3, a + (a = 2)
  assert_equal [2, 3, 3], [a, a = 3, a]
  assert_equal 3..4, a..(a = 4)
  a += (a = 10)
  assert_equal 14, a
  list = [0, 0]
  index = 0
  list[index] = (index = 1)
  assert_equal [1, 0], list
  old = list
  list[index] += (list = [7, 7]).size
  assert_equal [[1, 2], [7, 7]], [old, list]
  assert_equal "14 0", "#{a} #{a = 0}"
end

def changed_by_block
  a = 1
  change = -> { a = 100 }
  a + change.yield
end

def changed_by_binding
  a = 1
  scope = binding
  a + scope.local_variable_set(:a, 100)
end

def changed_by_a_later_block
  a = 1
  change = nil
  Array.new(2) do
    result = a + (change ? change.yield : 0)
    change = -> { a = 100 }
    result
  end
end

test "a call that changes a local does not change an earlier operand" do
  assert_equal 101, changed_by_block
  assert_equal 101, changed_by_binding
  assert_equal [1, 101], changed_by_a_later_block
  assert_equal 101, (@scope = binding).eval("fresh = 1; fresh + @scope.local_variable_set(:fresh, 100)")
end

test "a local never holds a partial result" do
  a = 1
  a = 2 && a
  assert_equal 1, a
  a = [0, *[a], a]
  assert_equal [0, 1, 1], a
  a = { x: 1, **{}, y: a.size }
  assert_equal({ x: 1, y: 3 }, a)
  a = :old
  seen = nil
  a = begin
    :new
  ensure
    seen = a
  end
  assert_equal %i[old new], [seen, a]
  assert_raises(TypeError) { a = { x: 1, **a } }
  assert_equal :new, a
end

class Recorder
  attr_reader :log

  def initialize = @log = []
  def note(name) = tap { @log << name }

  def []=(_index, _content)
    @log << :index_set
  end

  def field=(_content)
    @log << :field_set
  end
end

test "a multiple assignment evaluates receivers, then values, then stores" do
  r = Recorder.new
  r.note(1).field, (r.note(2)[r.note(3)], _) = r.note(4), [r.note(5)]
  assert_equal [1, 2, 3, 4, 5, :field_set, :index_set], r.log
end

test "a constant's module is evaluated before its value" do
  log = []
  owner = Module.new
  (log << 1; owner)::A = (log << 2)
  assert_equal [1, 2], log
end

def echo(*arguments, **keywords) = [arguments, keywords]

test "a splat is expanded before later arguments change it" do
  list = [1, 2]
  assert_equal [[1, 2], { last: 2 }], echo(*list, last: list.pop)
  list = [1, nil]
  assert_equal [[1, nil], {}], echo(*list, &list.pop)
  options = { a: 1, block: nil }
  assert_equal [[], { a: 1, block: nil }], echo(**options, &options.delete(:block))
end
