require_relative "../support/check"

# Enough names to use up the shapes that a class may have, in each of the three ways.
NAMES = Array.new(700) { :"@v#{it}" }.freeze

def fields_of(object) = object.instance_variables.map { [it, object.instance_variable_get(it)] }

def fill(object, names = NAMES) = object.tap { names.each_with_index { |name, index| object.instance_variable_set(name, index) } }

test "seeded sets and removals of many names agree with a Hash" do
  random = Random.new(12)
  [Class.new.method(:new), -> { +"text" }, -> { [] }, -> { Module.new }, -> { RuntimeError.new("kept") }].product([20, 700]) do |maker, count|
    pairs = Array.new(3) { [maker.call, {}] }
    2500.times do |step|
      object, model = pairs.sample(random:)
      name = NAMES[random.rand(count)]
      if random.rand(4).zero? && model.key?(name)
        assert_equal model.delete(name), object.remove_instance_variable(name)
      else
        model[name] = object.instance_variable_set(name, "content #{step}")
      end
    end
    pairs.each do |object, model|
      assert_equal [model.to_a.sort] * 3, [object, object.dup, object.clone].map { fields_of(it).sort }
      assert_equal model.keys, object.instance_variables if defined?(Prong)
      assert_equal "kept", object.message if object.is_a?(Exception)
    end
  end
end

test "code that has run often still sees each object's own fields" do
  klass = Class.new do
    attr_accessor :late

    def read = @late
    def has? = defined?(@late) ? true : false

    def write(content)
      @late = content
    end
  end
  300.times { klass.new.instance_variable_set(NAMES[it], 1) }
  [-> { klass.new }, -> { fill(klass.new, [:@other]) }, -> { fill(klass.new) }].each do |maker|
    without, with = Array.new(2) { maker.call }
    wrong = 3000.times.reject do |round|
      round.even? ? with.write(round) : with.late = round
      [without.late, without.read, without.has?, with.late, with.read, with.has?] == [nil, nil, false, round, round, true]
    end
    assert_equal [], wrong
  end
end

test "an object with very many fields is copied, dumped, extended and frozen like any other" do
  object = fill(Object.new)
  expected = NAMES.each_with_index.to_a
  object.dup.instance_variable_set(NAMES.last, :changed)
  object.extend(Comparable).freeze
  GC.start
  assert_equal [expected] * 2, [object, Marshal.load(Marshal.dump(object))].map { fields_of(it) }
  assert_match(/@v698=698, @v699=699>\z/, object.inspect)
  assert_raises(FrozenError) { object.instance_variable_set(NAMES.last, 1) }
  assert_raises(FrozenError) { object.remove_instance_variable(NAMES.last) }
  assert_raises(NameError) { object.dup.remove_instance_variable(:@absent) }
end

test "names in ever new orders stop making shapes" do
  klass = Class.new
  random = Random.new(1)
  make = -> { 2000.times { fill(klass.new, NAMES.first(20).shuffle(random:)) } }
  make.call
  before = RubyVM.stat[:next_shape_id]
  make.call
  assert RubyVM.stat[:next_shape_id] - before <= 2000
end
