# frozen_string_literal: true

require_relative "support/extension"

test "C calls methods, private ones too unless it asks for public ones" do
  assert_equal 7, c(:rb_funcallv, "v:vila", 3, :+, 1, [4])
  assert_equal [1, 2, 3], c(:rb_funcall, "v:vilvv", [1], :push, 2, 2, 3)
  assert_equal "3", c(:rb_funcall, "v:vilv", Object.new, :String, 1, 3)
  assert_raises(NoMethodError) { c(:rb_funcallv_public, "v:vila", Object.new, :String, 1, [3]) }
end

test "C passes keywords only when it says so" do
  receiver = Class.new { def take(*positional, **keywords) = [positional, keywords] }.new
  assert_equal [[{ a: 1 }], {}], c(:rb_funcallv, "v:vila", receiver, :take, 1, [{ a: 1 }])
  assert_equal [[], { a: 1 }], c(:rb_funcallv_kw, "v:vilal", receiver, :take, 1, [{ a: 1 }], 1)
end

test "C yields to its method's block" do
  assert_equal 4, c(:rb_yield, "v:v", 2) { _1 * 2 }
  assert_equal [2, 1], c(:rb_yield_values, "v:lvv", 2, 1, 2) { |first, second| [second, first] }
  assert_equal :left, c(:rb_yield, "v:v", 2) { break :left }
  assert_raises(LocalJumpError) { c(:rb_yield, "v:v", 2) }
end

test "a block written in C is called for each item" do
  assert_equal [11, 12], c(:rb_block_call, "v:vilafv", [1, 2], :map, 0, [], ->(item, data) { item + data }, 10)
end

test "rb_protect catches an exception, and leaves it for rb_errinfo" do
  state = [0].pack("i")
  assert_nil c(:rb_protect, "v:fvs", ->(message) { raise message }, "caught", state)
  assert_equal [6, "caught"], [state.unpack1("i"), c(:rb_errinfo, "v:").message]
  c(:rb_set_errinfo, "0:v", nil)
  assert_nil $!
end

test "rb_ensure cleans up after a result, an exception and a throw" do
  cleaned = []
  run = ->(body) { c(:rb_ensure, "v:fvfv", body, nil, ->(mark) { cleaned << mark }, :done) }
  assert_equal 1, run.call(-> { 1 })
  assert_raises(IOError) { run.call(-> { raise IOError }) }
  assert_equal 2, catch(:out) { run.call(-> { throw :out, 2 }) }
  assert_equal [:done] * 3, cleaned
end
