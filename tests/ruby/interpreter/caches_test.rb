require_relative "../support/check"

test "a warm call site follows every change to the methods and the ancestors" do
  parent = Class.new { def name = :parent }
  child = Class.new(parent)
  late = Module.new
  object = child.new
  ask = -> { Array.new(2) { object.name rescue $!.class }.last }
  changes = {
    parent: -> {},
    included: -> { child.include(late) && ask.call && late.include(Module.new { def name = :included }) },
    own: -> { child.define_method(:name) { :own } },
    NoMethodError => -> { child.send(:private, :name) },
    prepended: -> { child.prepend(Module.new { def name = :prepended }) },
    singleton: -> { def object.name = :singleton }
  }
  assert_equal changes.keys, changes.values.map { |change| change.call.then { ask.call } }
  object.singleton_class.remove_method(:name)
  assert_equal :prepended, ask.call
end

test "a warm call of a tiny method or a builtin answers for each receiver" do
  klass = Class.new(String) do
    def field = @field
    def same(_ignored) = 7
  end
  plain = Class.new { def field = @field; def same(_ignored) = 8; def nil? = :odd }
  objects = [klass.new, plain.new, plain.new, klass.new]
  objects.last(2).each_with_index { |object, index| object.instance_variable_set(:@field, index) }
  2.times do
    assert_equal [[nil, 7, false, klass], [nil, 8, :odd, plain], [0, 8, :odd, plain], [1, 7, false, klass]],
                 objects.map { |object| [object.field, object.same(1), object.nil?, object.class] }
  end
end

test "super follows changes, and visits a module that appears twice" do
  twice = Module.new { def path = [:twice, *super] }
  parent = Class.new { def path = [:parent] }
  child = Class.new(parent) { include twice }
  assert_equal %i[twice parent], child.new.path
  parent.prepend(twice)
  assert_equal %i[twice twice parent], child.new.path
end

test "a warm constant follows definitions, mixins and removals" do
  Shade = :top
  module Palette
    class Brush
      def self.shade = Shade
    end
  end
  seen = [Palette::Brush.shade]
  Palette::Brush.include(Module.new { const_set(:Shade, :mixed) })
  seen << Palette::Brush.shade
  Palette::Shade = :lexical
  seen << Palette::Brush.shade
  Palette.send(:remove_const, :Shade)
  assert_equal %i[top mixed lexical mixed], seen << Palette::Brush.shade
end

test "one body run under two scopes sees each one's constants" do
  objects = Array.new(2) do |number|
    object = Object.new
    object.singleton_class.const_set(:Own, number)
    class << object
      def own = [1].map { Own }
    end
    object
  end
  assert_equal [[0], [1], [0]], objects.values_at(0, 1, 0).map(&:own)
end

test "a string given to instance_eval sees the receiver's class before the caller's scope" do
  module Outer
    Place = :caller
    def self.ask(object) = object.instance_eval("Place")
  end
  assert_equal :receiver, Outer.ask(Class.new { const_set(:Place, :receiver) }.new)
  assert_equal :caller, Outer.ask(Object.new)
end

test "fields stay right in any order, number and kind of object" do
  random = Random.new(1)
  names = Array.new(50) { |number| :"@field#{number}" }
  accessors = Module.new { names.each { |name| attr_accessor name[1..] } }
  [Object, String, Array, Hash, Module, Exception].each do |base|
    klass = Class.new(base) { include accessors }
    3.times do
      object = klass.new
      model = {}
      120.times do |step|
        name = names.sample(random:)
        next object.remove_instance_variable(name) if step % 7 == 0 && model.delete(name)

        object.singleton_class if step == 60
        object.send("#{name[1..]}=", model[name] = "value #{step}")
      end
      assert_equal model.to_a, object.instance_variables.map { |name| [name, object.send(name[1..])] }
    end
  end
end

{
  "Integer" => { "+" => "1 + 2", "-" => "a - 1", "*" => "a * a", "/" => "a / a", "%" => "a % a", "&" => "a & a",
                 "<" => "(a < a ? :changed : 0)", "==" => "a == a", "!" => "!a", "nil?" => "a.nil?" },
  "Array" => { "[]" => "[a][0]", "<<" => "[] << a", "size" => "[].size", "empty?" => "[].empty?" },
  "Hash" => { "[]" => "{}['key']" },
  "String" => { "+" => "'a' + 'b'", "==" => "'a' == 'b'" }
}.each do |klass, operators|
  test "redefining #{klass}'s operators reaches warm code" do
    calls = operators.values.join(", ")
    definitions = operators.keys.map { |name| "def #{name}(*) = :changed" }.join("; ")
    output, error, = run_ruby(<<~RUBY)
      def use(a) = [#{calls}]
      2.times { use(1) }
      #{klass}.prepend(Module.new { #{definitions} })
      STDOUT.syswrite(use(1).join(" "))
      exit!(0)
    RUBY
    assert_equal (["changed"] * operators.size).join(" "), output, error
  end
end

test "fixnum and flonum arithmetic agrees with the methods at the edges" do
  numbers = [0, 1, -1, 7, -7, 62, (2**62) - 1, -(2**62), 2**31, 0.0, -0.0, 1.5, -2.5, 2.0**-255, 2.0**256, 2.0**257]
  operators = %w[+ - * / % < <= > >= == != === & | << >>].to_h { |name| [name, eval("->(a, b) { a #{name} b }")] }
  numbers.product(numbers).each do |a, b|
    operators.each do |name, inline|
      next if name.match?(/<<|>>/) && b.abs > 100

      assert_equal (a.send(name, b) rescue $!.class).inspect, (inline.call(a, b) rescue $!.class).inspect, "#{a} #{name} #{b}"
    end
  end
end
