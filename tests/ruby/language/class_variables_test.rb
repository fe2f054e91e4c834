require_relative "../support/check"

class Base
  @@count = 0
  def self.count = @@count

  class << self
    def from_singleton = @@count
  end
end

class Derived < Base
  def bump = @@count += 1
end

test "a class variable is shared down the hierarchy" do
  3.times { Derived.new.bump }
  assert_equal [3, 3, []], [Base.count, Base.from_singleton, Derived.class_variables(false)]
end

test "a warm site notices that its variable was overtaken" do
  parent = Class.new
  child = Class.new(parent)
  child.class_eval("@@a = 1; def self.a = @@a", __FILE__, __LINE__)
  assert_equal [1, 1], [child.a, child.a]
  parent.class_variable_set(:@@a, 2)
  assert_raises(RuntimeError, /overtaken/) { child.a }
end

test "there are none at the top level" do
  assert_raises(RuntimeError, "class variable access from toplevel") { @@none }
end

# CRuby has no such switch, and crashes on a warm read of a removed variable.
if defined?(Prong)
  test "over random hierarchies, the cache never changes an answer" do
    script = File.join(__dir__, "class_variable_history.rb")
    cached, uncached = %w[on off].map do |setting|
      out, err, status = run_ruby(nil, script, env: { "PRONG_VM_CVAR_CACHE" => setting })
      assert status.success?, err
      out.lines
    end
    assert_equal 1000, uncached.size
    %w[NameError RuntimeError FrozenError].each { |error| assert uncached.any? { it.include?(error) }, error }
    uncached.zip(cached) { |expected, actual| assert_equal expected, actual }
  end
end
