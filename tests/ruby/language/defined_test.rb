require_relative "../support/check"

class Probe
  def inside = [defined?(yield), defined?(super), defined?(hidden)]
  def to_s = defined?(super)

  private

  def hidden = nil
end

test "defined? names each kind of expression" do
  local = @field = 1
  "a" =~ /(a)(b)?/
  assert_equal ["local-variable", "instance-variable", "global-variable", "global-variable", "constant", "constant"],
               [defined?(local), defined?(@field), defined?($stdout), defined?($1), defined?(Probe), defined?(::Probe)]
  assert_equal %w[self nil true expression expression method assignment],
               [defined?(self), defined?(nil), defined?(true), defined?(1), defined?(a && b), defined?(1 + 1),
                defined?(local += 1)]
  assert_equal 1, local
  assert_equal ["yield", nil, "method", "super"], [*Probe.new.inside { 1 }, Probe.new.to_s]
end

test "defined? is nil if any part is missing" do
  "a" =~ /(a)(b)?/
  assert_equal [nil] * 9, [defined?(@none), defined?($none), defined?($2), defined?(None), defined?(Probe::String),
                           defined?([none]), defined?(puts(none)), defined?(Probe.new.hidden), defined?(raise.none)]
end

test "defined? evaluates each receiver once, and nothing else" do
  log = []
  assert_equal "method", defined?(log.push(1).push(2).push(3))
  assert_equal [1, 2], log
end

test "a warm test of an instance variable follows the object" do
  test = proc { defined?(@memo) ? :set : :unset }
  [Object.new, +"text", [], Class.new].each do |object|
    seen = [object.instance_eval(&test), object.instance_eval(&test)]
    object.instance_variable_set(:@memo, nil)
    seen << object.instance_eval(&test) << object.instance_eval(&test)
    object.remove_instance_variable(:@memo)
    assert_equal %i[unset unset set set unset], seen << object.instance_eval(&test)
  end
  assert_equal [1, 2], [(1 unless defined?(raise.none)), (2 if defined?(String.new))]
end
