require_relative "../support/check"

class Parent
  def take(*arguments, **keywords, &block) = [arguments, keywords, block&.call]
end

def child(definition)
  Class.new(Parent) { class_eval(definition) }.new
end

def everything(a, (b, c), d = a + 1, *e, f, g:, h: g + d, **i, &j) = [a, b, c, d, e, f, g, h, i, j]

test "every kind of parameter at once" do
  assert_equal [1, 2, 3, 2, [], 4, 5, 7, {}, nil], everything(1, [2, 3], 4, g: 5)
  assert_equal [1, 2, nil, 3, [4], 5, 6, 7, { "x" => 8 }, nil], everything(1, 2, 3, 4, 5, h: 7, g: 6, "x" => 8)
  assert_raises(ArgumentError, "missing keyword: :g") { everything(1, 2, 3) }
end

test "splats and keywords mix in any order" do
  assert_equal [[1, 2, 3, 4], { a: 3, b: 2 }, nil], Parent.new.take(*1, 2, *nil, *3..4, a: 1, **Hash[:b, 2, :a, 3], **nil)
  assert_equal [[{ a: 1 }], {}, nil], Parent.new.take({ a: 1 }, **{})
  a = 1
  assert_equal [[], { a: 1 }, nil], Parent.new.take(a:)
end

test "bare super passes the parameters as they are now" do
  assert_equal [[9, 2, 3], {}, :block], child("def take(a, b = 2, c) = (a = 9; super)").take(1, 3) { :block }
  assert_equal [[1, 2, 3], { k: 4 }, nil], child("def take(a, *b, c, k: 4) = super").take(1, 2, 3)
  assert_equal [[], { a: 1, b: 2, c: 3 }, nil], child("def take(a:, b: 2, **c) = super").take(a: 1, c: 3)
  assert_equal [[[1, 2]], { k: 1 }, nil], child("def take((a, b), k: 1) = super").take([1, 2])
  assert_equal [[1], { a: 2 }, nil], child("def take(*, **) = super").take(1, a: 2)
end

test "bare super reaches the parameters from blocks and eval" do
  assert_equal [[1], {}, 2], child("def take(a) = [0].map { |a| -> { super }.call }.first").take(1) { 2 }
  assert_equal [[1], {}, 2], child("def take(a) = eval('proc { super }.call')").take(1) { 2 }
  assert_raises(RuntimeError, /implicit argument passing/) { child("define_method(:take) { super }").take }
end

test "anonymous parameters are passed on" do
  expected = [[0, 1], { a: 2 }, 3]
  ["def pass(...) = take(0, ...)", "def pass(*, **, &) = take(0, *, **, &)", "def pass(...) = eval('take(0, ...)')",
   "def pass(*, **, &) = proc { take(*[0, *], **{ ** }, &) }.call"].each do |definition|
    assert_equal expected, child(definition).pass(1, a: 2) { 3 }, definition
  end
  assert_equal [[{ a: 1 }], {}, nil], child("def pass(...) = take(...)").pass({ a: 1 })
end

test "a block parameter can be read, replaced and passed on" do
  assert_equal 2, child("def pass(&block) = (block ||= -> { 2 }; take(&block))").pass.last
  assert_equal "1", child("def pass(&block) = (block = :to_s; [1].map(&block))").pass { 0 }.last
  assert child("def pass(&block) = block.equal?(proc { block }.call)").pass { 0 }
end

test "calling a block parameter is calling its Proc" do
  calls = child("def pass(&block) = block ? [block.call([1, 2]), [0].map { block.call(3, 4) }] : block&.call(raise)")
  assert_equal([[1, 2], [[3, 4]]], calls.pass { |a, b| [a, b] })
  assert_equal [[[1, 2]], [[3, 4]]], calls.pass(&->(*all) { all })
  assert_equal :left, (calls.pass { break :left })
  assert_nil calls.pass
  custom = proc { 0 }
  def custom.call(*) = :custom
  assert_equal [:custom, [:custom]], calls.pass(&custom)
  assert_equal [1, 2], child("def pass(&block) = [block.call(block = proc { 2 }), block.call]").pass { 1 }
  assert_equal "7", run_ruby("class Proc; def call = 7; end; def a(&b) = b.call; print(a { 1 })").first
end

test "blocks spread a lone array, except into one parameter" do
  pairs = [[1, 2]]
  assert_equal [[1, 2]], pairs.map { |a| a }
  assert_equal [1], pairs.map { |a,| a }
  assert_equal [[1, 2]], pairs.map { it }
  assert_equal [[1, 2]], pairs.map { _1 }
  assert_equal [2], pairs.map { _2 }
  assert_equal [1], pairs.map { |_, _| _ }
  assert_equal [[1, 2]], pairs.map { |a = 0, *| a }
  assert_equal [1], pairs.map { |a = 0, _ = 0| a }
end

test "a parameter whose default has not been computed yet is nil" do
  assert_equal [nil, :no], child("def pass(a = eval('[b, b ? :yes : :no]'), b = 1) = a").pass
  assert_equal [nil, nil], child("def take(a = super, b = 1) = a").take.first
  assert_nil child("def pass(a: eval('b'), b: 1.succ) = a").pass
end

test "a binding shows the implicit parameters of its own block" do
  assert_equal [%i[_1 _2], [:it], []], [proc { _2 || binding }, proc { it || binding }, proc { it || -> { binding }.call }]
    .map { |block| block.call.implicit_parameters }
  scope = proc { it && binding }.call(5)
  assert_equal [5, false], [scope.implicit_parameter_get(:it), scope.implicit_parameter_defined?(:_1)]
  assert_raises(NameError) { scope.implicit_parameter_get(:other) }
end

def yields_in_eval = eval("yield 1, 2", binding, __FILE__, __LINE__)

test "eval can yield only inside a method" do
  assert_equal [1, 2], yields_in_eval { |*values| values }
  assert_raises(SyntaxError, /Invalid yield/) { eval("yield", TOPLEVEL_BINDING, __FILE__, __LINE__) }
end

test "of parameters that repeat a name, the first has it, unless a later one is destructured or takes its default" do
  assert_equal [1, 1, 1, 1], [->(_, _) { _ }.call(1, 2), ->(_, _ = 5) { _ }.call(1, 2), ->(_, *_) { _ }.call(1, 2), ->((_, _a), _) { _ }.call([1], 2)]
  assert_equal [2, 3, [2]], [->((_, _)) { _ }.call([1, 2]), ->(_, (_a, _)) { _ }.call(1, [2, 3]), ->(_, (*_)) { _ }.call(1, [2])]
  assert_equal [5, 5], [->(_, _ = 5) { _ }.call(1), ->(_ = 4, _ = 5) { _ }.call]
  parent = Class.new { def given(*arguments) = arguments }
  assert_equal [5, nil], Class.new(parent) { def given(_, _ = 5) = super }.new.given(1)
end
