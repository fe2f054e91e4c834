require_relative "../support/check"

module Outer
  class Inner
    DEEP = 1
    HIDDEN = 2
    private_constant :HIDDEN
    NESTING = Module.nesting
  end
end

test "constants are found by path" do
  assert_equal [1, 1], [Object.const_get("Outer::Inner::DEEP"), Outer.const_get("::Outer::Inner::DEEP")]
  assert_equal [true, false], [Outer.const_defined?(:String), Outer.const_defined?(:String, false)]
  refute Object.const_defined?("Outer::Absent::DEEP")
  assert_raises(TypeError) { Object.const_get("Outer::Inner::DEEP::MORE") }
  assert_equal %i[DEEP NESTING], Outer::Inner.constants.sort
  assert_equal [Outer::Inner, Outer], Outer::Inner::NESTING
  assert_equal [[__FILE__, 5], []], [Outer::Inner.const_source_location(:DEEP), Object.const_source_location(:String)]
end

test "mixing in calls the hooks, last module first" do
  calls = []
  first, second = %i[first second].map do |name|
    Module.new do
      %i[included prepended extended].each { |hook| define_singleton_method(hook) { |_| calls << [name, hook] } }
    end
  end
  klass = Class.new.include(first, second)
  Class.new.prepend(first).extend(second)
  assert_equal [%i[second included], %i[first included], %i[first prepended], %i[second extended]], calls
  assert_equal [klass, first, second], klass.ancestors.first(3)
  assert_equal [true, false, nil, 1], [klass < first, first < klass, first < second, first <=> klass]
  assert_raises(TypeError) { klass.include(String) }
end

test "a visibility with no arguments applies to every way of defining" do
  klass = Class.new do
    private

    attr_accessor :a

    define_method(:b) { 1 }
    def c = 1
  end
  assert_equal %i[a a= b c], klass.private_instance_methods(false).sort
  functions = Module.new do
    module_function

    define_method(:d) { 4 }
    def e = 5
  end
  assert_equal [4, 5, %i[d e]], [functions.d, functions.e, functions.private_instance_methods.sort]
end

test "a visibility set inside eval ends with it" do
  klass = Class.new do
    eval("private; def inside = 1", binding, __FILE__, __LINE__)
    def outside = 1
  end
  assert_equal [[:inside], [:outside]], [klass.private_instance_methods(false), klass.instance_methods(false)]
end

test "define_method takes a Proc or a method that fits" do
  base = Class.new { def a = :a }
  klass = Class.new(base)
  klass.define_method(:b, base.instance_method(:a))
  klass.define_method(:c, proc { |x| x })
  assert_equal [:a, :a], [klass.new.b, klass.instance_method(:b).original_name]
  assert_raises(ArgumentError) { klass.new.c }
  assert_raises(TypeError) { Class.new.define_method(:b, base.instance_method(:a)) }
  assert_raises(TypeError) { klass.define_method(:b, 1) }
end

test "only a method with no alias, not even to itself, is replaced with a warning" do
  _, err, = run_ruby("def a = 1; def b = 1; def c = 1; alias a a; alias d b; def a = 2; def b = 2; def c = 2; def d = 2", "-w", "--disable-gems")
  assert_equal ["c"], err.scan(/discarding old (\w)/).flatten
end

test "a copy of a class is independent" do
  source = Class.new do
    def self.make = new
    def a = 1
  end
  [source.dup, source.clone].each do |copy|
    copy.define_method(:a) { 2 }
    assert_equal [2, 1], [copy.make.a, source.make.a]
  end
end

test "class_eval defines instance methods, and instance_eval singleton ones" do
  klass = Class.new
  klass.class_eval("def a = [__FILE__, __LINE__]", "given.rb", 7)
  klass.class_exec(2) { |number| define_method(:b) { number } }
  klass.instance_eval("def c = 3", __FILE__, __LINE__)
  assert_equal [["given.rb", 7], 2, 3], [klass.new.a, klass.new.b, klass.c]
end

test "a temporary name reaches the modules inside" do
  outer = Module.new
  inner = outer.const_set(:Inner, Module.new)
  outer.set_temporary_name("fake<a>")
  assert_equal "fake<a>::Inner", inner.name
  assert_raises(ArgumentError) { outer.set_temporary_name("A::B") }
  assert_raises(RuntimeError) { String.set_temporary_name("a") }
end

test "ruby2_keywords passes keywords through a splat" do
  object = Class.new do
    def target(*positional, **keywords) = [positional, keywords]
    ruby2_keywords def relay(*arguments) = target(*arguments)
  end.new
  assert_equal [[[], { a: 1 }], [[{ a: 1 }], {}]], [object.relay(a: 1), object.relay({ a: 1 })]
end

module Shouting
  refine(String) { def shout = "#{upcase}!" }
end

module Refined
  using Shouting
  RESULT = ["a".shout, Module.used_modules].freeze
end

test "a refinement applies only where it is used" do
  assert_equal ["A!", [Shouting]], Refined::RESULT
  assert_equal [String], Shouting.refinements.map(&:target)
  assert_raises(NoMethodError) { "a".shout }
end
