require_relative "../support/check"

test "dup drops the singleton class and the frozen state, and clone keeps them" do
  source = Object.new
  source.instance_variable_set(:@a, 1)
  def source.own = :own
  source.freeze
  assert_equal [1, false, false], [source.dup.instance_variable_get(:@a), source.dup.frozen?, source.dup.respond_to?(:own)]
  assert_equal [:own, true], [source.clone.own, source.clone.frozen?]
  refute source.clone(freeze: false).frozen?
  assert_raises(ArgumentError, "unexpected value for freeze: Integer") { source.clone(freeze: 1) }
  [nil, true, 1, 2**70, 1.5, :a].each do |special|
    assert_same special, special.dup
    assert_raises(ArgumentError) { special.clone(freeze: false) }
  end
end

test "a copy runs its hooks in order" do
  calls = []
  klass = Class.new do
    define_method(:initialize_dup) { |other| super(other).tap { calls << :dup } }
    define_method(:initialize_clone) { |other, **options| super(other).tap { calls << options } }
    define_method(:initialize_copy) { |_| calls << :copy }
  end
  klass.new.dup.clone(freeze: true)
  assert_equal [:copy, :dup, :copy, { freeze: true }], calls
end

test "inspect shows the chosen variables and stops at a cycle" do
  object = Object.new
  object.instance_variable_set(:@self, object)
  object.instance_variable_set(:@secret, "x")
  assert_match(/\A#<Object:0x\h+ @self=#<Object:0x\h+ \.\.\.>, @secret="x">\z/, object.inspect)
  def object.instance_variables_to_inspect = [:@self]
  refute object.inspect.include?("secret")
end

test "each kind of name is checked" do
  ["", "a", "@", "@1", "@@a", "@a b", "@a?"].each do |name|
    assert_raises(NameError) { Object.new.instance_variable_get(name) }
  end
  ["", "@a", "@@", "@@1"].each { |name| assert_raises(NameError) { Class.new.class_variable_set(name, 1) } }
  ["", "a", "A=", "A::", "A:B", "é"].each { |name| assert_raises(NameError) { Object.const_defined?(name) } }
  ["a-b", :"a-b", "String::a-b"].each { |name| assert_equal :"a-b", assert_raises(NameError) { Object.const_get(name) }.name }
  assert_equal 1, Module.new.const_set("Éa", 1)
  assert_equal 1, Object.new.instance_variable_set("@é", 1)
end

test "respond_to?, method and public_send honour visibility and respond_to_missing?" do
  object = Class.new do
    def respond_to_missing?(name, _) = name == :ghost
    def method_missing(name, *arguments) = name == :ghost ? arguments : super
    private def hidden = :hidden
  end.new
  assert_equal [false, true, true], [object.respond_to?(:hidden), object.respond_to?("hidden", true), object.respond_to?(:ghost)]
  assert_equal [1], object.method(:ghost).call(1)
  assert_equal :hidden, object.send(:hidden)
  assert_raises(NoMethodError, /private method 'hidden'/) { object.public_send(:hidden) }
  assert_raises(NameError) { object.public_method(:hidden) }
  def object.respond_to?(*) = raise("Kernel#method does not ask this")
  assert_raises(NameError) { object.method(:absent) }
end

test "method lists follow visibility and undef" do
  base = Class.new { attr_reader :a, :b, :c, :d }
  klass = Class.new(base) do
    private :a
    protected :b
    undef_method :c
  end
  assert_equal %i[b d], (klass.instance_methods - Object.instance_methods).sort
  assert_equal [[:a], [:b], [:c]], [klass.private_instance_methods(false), klass.instance_methods(false), klass.undefined_instance_methods]
  object = klass.new.extend(Module.new { def mixed = 1 })
  def object.own = 1
  assert_equal [%i[own mixed], [:own]], [object.singleton_methods, object.singleton_methods(false)]
end

test "Array, String and Hash convert" do
  assert_equal [[], [1], [1, 2], [[1, 2]]], [Array(nil), Array(1), Array(1..2), Array({ 1 => 2 })]
  assert_equal ["", "1"], [String(nil), String(1)]
  assert_equal [{}, {}], [Hash(nil), Hash([])]
  assert_raises(TypeError) { Hash([1]) }
  assert_raises(TypeError) { String(BasicObject.new) }
end

test "loop, catch and then" do
  source = [1].each
  assert_equal [1], (loop { source.next })
  assert_equal 2, (catch { |tag| catch(:other) { throw tag, 2 } })
  assert_equal [:lost, 3], (assert_raises(UncaughtThrowError) { throw :lost, 3 }.then { |error| [error.tag, error.value] })
end

test "trace_var sees assignments until it is removed" do
  seen = []
  trace_var(:$traced) { |content| seen << content }
  $traced = 1
  untrace_var(:$traced)
  $traced = 2
  assert_equal [1], seen
end
