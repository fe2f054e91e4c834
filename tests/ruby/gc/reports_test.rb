require_relative "../support/check"
return unless defined?(Prong)

require "json"
require "objspace"

def retainers(klass) = JSON.parse(ObjectSpace.dump_retainers(klass))
def describe(path) = path["steps"].map { |step| [*step.values_at("via", "name", "key_class"), step["repeats"] && "*"].compact.join(" ") }

# The commonest path to the instances that the block makes and keeps. A thread's stack leaves no stale word behind.
def path_to(name, &keep)
  klass = Object.const_set(name, Class.new)
  Thread.new { keep.call(klass) && nil }.join
  describe(retainers(klass)["paths"].first)
end

module Outer
  class Registry
    ALL = []
    @@by_name = {}
    def self.by_name = @@by_name
  end
end
Link = Struct.new(:item, :left, :right)

test "a path says how each step holds the next" do
  assert_equal ["constant Outer::Registry", "constant ALL", "array index"], path_to(:A) { |leak| 9.times { Outer::Registry::ALL << leak.new } }
  assert_equal ["constant Outer::Registry", "class variable @@by_name", "hash value String"], path_to(:B) { |leak| 9.times { Outer::Registry.by_name[_1.to_s] = leak.new } }
  assert_equal ["global $table", "hash value sessions", "hash key"], path_to(:C) { |leak| $table = { sessions: Array.new(9) { [leak.new, 1] }.to_h } }
  assert_equal ["global $text", "instance variable @note"], path_to(:D) { |leak| ($text = +"").instance_variable_set(:@note, leak.new) }
  assert_equal ["global $hook", "internal", "closure variable captured"], path_to(:E) { |leak| captured = leak.new; $hook = -> { captured } }
  assert_equal ["thread", "internal", "thread locals", "hash value request"], path_to(:F) { |leak| Thread.main[:request] = leak.new }
end

test "a stack's variables are named" do
  assert_equal ["global $fiber", "local variable waiting"], path_to(:G) { |leak| ($fiber = Fiber.new { |waiting| Fiber.yield; waiting }).resume(leak.new) && nil }.then { [_1.first, _1.last] }
  ready = Queue.new
  path = path_to(:H) { |leak| Thread.new { busy = leak.new; ready << 1; sleep; busy } && ready.pop }
  assert_equal ["thread", "local variable busy"], [path.first, path.last]
end

test "recursion is folded, and depth is bounded" do
  assert_equal ["global $list", "struct member right *", "struct member item"], path_to(:I) { |leak| 500.times { $list = Link.new(leak.new, nil, $list) } }
  grow = ->(leak, depth) { Link.new(leak.new, *Array.new(2) { grow.(leak, depth - 1) }) if depth > 0 }
  path_to(:J) { |leak| $tree = grow.(leak, 8) }
  assert_equal [255, 0], retainers(J).values_at("instances", "paths_left_out")
  path = path_to(:K) { |leak| $deep = 500.times.reduce(leak.new) { |inner, _| [{ 1 => inner }] } }
  assert path.size <= 50 && path.include?("steps left out")
end

test "garbage has no path and is not counted" do
  Object.const_set(:L, Class.new)
  Thread.new { $kept = Array.new(100) { L.new }.values_at(0..6) and nil }.join
  counts = JSON.parse(ObjectSpace.dump_counts)
  assert_equal [7, 7 * ObjectSpace.memsize_of($kept[0])], counts["classes"].find { _1["class"] == "L" }.values_at("objects", "size_bytes")
  assert_equal [7, counts["objects"]], [retainers(L)["instances"], counts["types"].sum { _1["objects"] }]
  assert_match "no class has that name", retainers("Missing\"")["error"]
end

test "every reference in a dump from a root on has its line" do
  output, = run_ruby(<<~'RUBY', "-robjspace", "-rjson", env: { "PRONG_GC_STRESS" => "0", "PRONG_GC_VERIFY" => "0" })
    GC.start
    lines = ObjectSpace.dump_all(output: :string).lines.map { JSON.parse(_1) }
    p lines.filter_map { _1["root"] }, lines.flat_map { [*_1["references"], *_1["class"]] } - lines.map { _1["address"] }
  RUBY
  assert_equal %(["vm", "global_tbl", "machine_context"]\n[]\n), output
end

test "a table that a stack is working on keeps its own references" do
  table = Array.new(500) { Object.new }
  dump = table.sort { break ObjectSpace.dump_all(output: :string) }
  assert JSON.parse(dump.lines.grep(/"root":"machine_context"/).first)["references"].size < 500
end

test "no default report holds a secret, by whatever name it is on the heap" do
  secret = %w[Hun ter 2].join
  leak = Object.const_set(:M, Class.new)
  ObjectSpace.trace_object_allocations do
    named = Outer.const_set(secret, Class.new { attr_accessor secret.to_sym })
    named.const_set(:Inner, Class.new).const_set(:KEPT, leak.new)
    named.class_variable_set("@@#{secret}", leak.new)
    named.define_method("make#{secret}") { [leak.new] }
    holder = named.new.tap { _1.send("#{secret}=", leak.new) }
    temporary = Class.new.set_temporary_name("a #{secret}").new.tap { _1.instance_variable_set(:@kept, leak.new) }
    variables = binding.tap { _1.local_variable_set("a#{secret}", leak.new) }
    $secrets = [holder, holder.send("make#{secret}"), temporary, variables, eval("[leak.new]", binding, secret), /#{secret}/,
                { secret => leak.new, secret.to_sym => leak.new, 987_654_321 => leak.new }, Struct.new(secret.to_sym).new(leak.new),
                Thread.new {}.join.tap { _1.name = secret }, RuntimeError.new(secret), Prong::Map.new(secret => secret)]
  end
  assert_equal 11, retainers(leak)["instances"]
  [ObjectSpace.dump_all(output: :string, values: false), ObjectSpace.dump_counts, ObjectSpace.dump_retainers(leak)].each do |report|
    assert_equal [], report.lines.grep(/#{secret}|987654321/)
  end
  assert(ObjectSpace.dump_all(output: :string).lines.grep(/"value":"#{secret}"/).any?(/"type":"SYMBOL"/))
end

test "a name is public once source code spells it" do
  name = %w[Auto loaded].join
  name.to_sym
  eval "class #{name}; end; $loaded = #{name}.new", TOPLEVEL_BINDING
  assert_match %("class":"#{name}"), ObjectSpace.dump_counts
end
