require_relative "../support/check"
require "stringio"

Pair = Struct.new(:left, :right)
Point = Data.define(:x)
Tagged = Module.new
class Text < String; end

class Account
  attr_reader :name

  def initialize(name) = @name = name
end

class Packed < Account
  def _dump(_depth) = name
  def self._load(name) = new(name)
end

class Wrapped < Account
  def marshal_dump = [name]
  def marshal_load(parts) = @name = parts.first
end

def copy(object, **) = Marshal.load(Marshal.dump(object), **)

test "the bytes are CRuby's" do
  shared = +"a"
  {
    [0, 122, 123, -123, -124, 65_536] => "[\vi\0i\x7Fi\1{i\x80i\xFF\x84i\3\0\0\1",
    [2**30, -2**64] => "[\al+\a\0\0\0@l-\n\0\0\0\0\0\0\0\0\1\0",
    [100.0, 0.0001, 1.5e-5, 12.5, -0.0] => "[\nf\b1e2f\v0.0001f\v1.5e-5f\t12.5f\a-0",
    [shared, shared, :é, :é] => "[\tI\"\6a\6:\6ET@\6I:\a\xC3\xA9\6;\0T;\6",
    [1..2, /a/i] => "[\ao:\nRange\b:\texclF:\nbegini\6:\bendi\aI/\6a\1\6:\6EF",
    [Pair.new(1, nil), Comparable] => "[\aS:\tPair\a:\tlefti\6:\nright0m\x0FComparable",
    [Hash.new(0), { 1 => true }] => "[\a}\0i\0{\6i\6T"
  }.each do |object, bytes|
    assert_equal "\4\b#{bytes}".b, Marshal.dump(object)
    assert_equal object, Marshal.load("\4\b#{bytes}")
  end
end

test "core objects come back equal and of the same class" do
  [10**40, Float::INFINITY, 1/3r, 2i, "é".encode("UTF-16LE"), "\xff".b, Text.new("a"), Point.new(1), (1...), /é/m, Set[1],
   Time.at(1, 5, :nsec, in: "+01:00"), Encoding::UTF_8, KeyError.new("gone")].each do |object|
    assert_equal [object, object.class], copy(object).then { [_1, _1.class] }
  end
end

test "sharing and cycles are kept" do
  hash = {}.compare_by_identity
  list = [2**40, hash, Packed.new("p"), Wrapped.new("w"), Time.at(0)]
  hash[list] = list.dup
  loaded = copy(list)
  assert(loaded.zip(loaded[1].fetch(loaded)).all? { |left, right| left.equal?(right) })
  assert_equal %w[p w], loaded[2, 2].map(&:name)
end

test "instance variables, extensions and an exception's parts are kept" do
  text = copy(Text.new("a").extend(Tagged).tap { _1.instance_variable_set(:@note, Account.new("n")) })
  assert_equal [true, "n"], [text.is_a?(Tagged), text.instance_variable_get(:@note).name]
  error = assert_raises(KeyError) { { a: 1 }.fetch(:b) }
  assert_equal [error.backtrace, :b, { a: 1 }], copy(error).then { [_1.backtrace, _1.key, _1.receiver] }
end

test "freezing, a callback, and an IO that holds several objects" do
  assert copy([+"a", Pair.new], freeze: true).then { [_1, *_1].all?(&:frozen?) }
  assert_equal [2, [4]], Marshal.load(Marshal.dump([1, [2]]), ->(item) { item.is_a?(Integer) ? item * 2 : item })
  io = StringIO.new
  objects = [["x" * 70_000, 1], :next]
  objects.each { Marshal.dump(_1, io) }
  io.rewind
  assert_equal objects, Array.new(2) { Marshal.load(io) }
end

test "what cannot be dumped says why" do
  assert_raises(TypeError, "no _dump_data is defined for class Proc") { Marshal.dump(proc { 1 }) }
  assert_raises(TypeError, "can't dump hash with default proc") { Marshal.dump(Hash.new { 1 }) }
  assert_raises(TypeError, /can't dump anonymous class/) { Marshal.dump(Class.new.new) }
  assert_raises(ArgumentError, "exceed depth limit") { Marshal.dump([[1]], 2) }
end

test "nesting too deep for the stack is an error" do
  assert_raises(SystemStackError) { Marshal.load("\4\b#{"[\6" * 500_000}0") }
end

if defined?(Prong)
  test "a size in the data allocates nothing by itself" do
    ["[", "{", '"', "l+", ":"].product([:itself.to_proc, StringIO.method(:new)]) do |tag, source|
      error = assert_raises(StandardError) { Marshal.load(source.call("\4\b#{tag}\4\xff\xff\xff\x7f")) }
      assert_match(/marshal data too short|end of file reached/, error.message)
    end
  end

  test "damaged data loads or raises" do
    random = Random.new(8)
    bytes = Marshal.dump([Pair.new(1.5, 10**20), { "é" => :é }, Text.new("t").extend(Tagged), 1..2, /(a)/, Point.new(1r),
                          Time.at(1, 5, :nsec), Packed.new("p"), Wrapped.new("w"), KeyError.new("k", key: 1), Account])
    outcomes = Array.new(2000) do
      damaged = bytes.dup
      random.rand(1..2).times { damaged.setbyte(random.rand(2...bytes.size), bytes.getbyte(random.rand(bytes.size))) }
      Marshal.load(damaged).inspect && :loaded
    rescue StandardError
      :refused
    end
    assert_equal %i[loaded refused], outcomes.uniq.sort
  end
end
