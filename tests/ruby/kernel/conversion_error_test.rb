require_relative "../support/check"

CONVERSIONS = [
  ["Array", :to_a, ->(object) { [*object] }],
  ["Array", :to_ary, ->(object) { [1] + object }],
  ["String", :to_str, ->(object) { "a".center(3, object) }],
  ["String", :to_s, ->(object) { String(object) }],
  ["Hash", :to_hash, ->(object) { { **object } }],
  ["Proc", :to_proc, ->(object) { proc(&object) }],
  ["Integer", :to_i, ->(object) { Integer(object) }],
  ["Integer", :to_int, ->(object) { [1][object] }],
  ["Float", :to_f, ->(object) { Float(object) }],
  ["Rational", :to_r, ->(object) { Rational(object) }]
].freeze

test "a conversion that gives the wrong class names both classes" do
  CONVERSIONS.product([true, 1..2]) do |(target, name, convert), result|
    object = Object.new
    object.define_singleton_method(name) { result }
    assert_raises(TypeError, "can't convert Object to #{target} (Object##{name} gives #{result.class})") { convert.call(object) }
  end
end
