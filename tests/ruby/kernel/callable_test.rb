require_relative "../support/check"

class Subject
  def every(a, b = 1, *c, d, e:, f: 2, **g, &h); end
  def forward(...) = every(...)
  def add(a, b) = a + b
  alias plus add
end

module Greeting
  def greet = [:module, *super]
end

test "parameters, arity and inspect agree" do
  method = Subject.new.method(:every)
  assert_equal [%i[req a], %i[opt b], %i[rest c], %i[req d], %i[keyreq e], %i[key f], %i[keyrest g], %i[block h]], method.parameters
  assert_equal [-4, -4], [method.arity, method.to_proc.arity]
  assert_equal "#<Method: Subject#every(a, b=..., *c, d, e:, f: ..., **g, &h) #{__FILE__}:4>", method.inspect
  assert_match "Subject#forward(...)", Subject.instance_method(:forward).inspect
  assert_match "Subject#plus(add)(a, b)", Subject.instance_method(:plus).inspect
  assert_equal [[%i[opt a]], [%i[req a]]], [proc { |a| a }.parameters, proc { |a| a }.parameters(lambda: true)]
end

test "methods with one body are equal" do
  subject = Subject.new
  assert_equal subject.method(:add), subject.method(:plus)
  assert_equal subject.method(:add).hash, subject.method(:plus).hash
  refute subject.method(:add) == Subject.new.method(:add)
  assert_equal Subject.instance_method(:add), Class.new(Subject).instance_method(:add)
end

test "a module's method binds to anything, and super follows the new receiver" do
  first, second = %i[first second].map { |name| Class.new(Class.new { define_method(:greet) { name } }).include(Greeting) }
  assert_equal %i[module second], first.instance_method(:greet).bind_call(second.new)
  assert_equal %i[module first], Greeting.instance_method(:greet).bind(first.new).call
  assert_equal first.superclass, first.new.method(:greet).super_method.owner
  assert_raises(TypeError) { Subject.instance_method(:add).bind(1) }
end

test "curry and composition" do
  add = Subject.new.method(:add)
  double = ->(x) { x * 2 }
  assert_equal [3, 6, 6], [add.curry[1][2], (add >> double).call(1, 2), (double << add).call(1, 2)]
  assert_raises(ArgumentError) { add.curry(3) }
  assert_raises(TypeError) { double >> 1 }
end

test "lambda needs a literal block, and Proc.new keeps a subclass" do
  assert lambda { 1 }.lambda?
  assert_raises(ArgumentError) { lambda(&proc { 1 }) }
  assert_raises(ArgumentError) { Proc.new }
  subclass = Class.new(Proc)
  assert_equal [subclass, 1], (subclass.new { 1 }.dup.then { |copy| [copy.class, copy.call] })
end

def capture(local, &block) = binding

test "a binding shares variables with its frame, and keeps new ones to itself" do
  scope = capture(1) { :block }
  copy = scope.dup
  scope.local_variable_set(:local, 2)
  scope.eval("added = local + 1")
  assert_equal [3, 2, :block], [scope.local_variable_get(:added), copy.eval("local"), scope.local_variable_get(:block).call]
  assert_equal [%i[added local block], %i[local block]], [scope.local_variables, copy.local_variables]
  assert_raises(NameError) { copy.local_variable_get(:added) }
end

test "a binding knows its block's implicit parameters" do
  assert_equal [[:it], 1, []], (1.then { [it, binding].last }.then { |scope| [scope.implicit_parameters, scope.implicit_parameter_get(:it), scope.local_variables] })
  assert_equal [[:req]], -> { it }.parameters
end

def named = [__method__, __callee__, caller_locations(0, 1).first.label]
alias renamed named

test "a method knows its names and its callers" do
  assert_equal [:named, :renamed, "Object#named"], renamed
  assert_equal caller(0).drop(1), caller
  assert_equal caller(1..2), caller_locations(1, 2).map(&:to_s)
  4.times { |start| 4.times { |count| assert_equal caller(0)[start, count], caller(start, count) } }
  assert_nil caller(10_000)
  assert_equal File.dirname(File.realpath(__FILE__)), __dir__
end
