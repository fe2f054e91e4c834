require_relative "../support/check"
require "json"
require "stringio"

test "every kind of value" do
  assert_equal '{"a":[1,-4611686018427387904,100000000000000000000,true,null,"b","1..2"],"2":{}}',
               JSON.generate({ a: [1, -2**62, 10**20, true, nil, :b, 1..2], 2 => {} })
  assert_equal "[1.5,100.0,1e+20,1.5e+22,0.00001,-0.00000015,1e-10,-0.0]", [1.5, 100.0, 1e20, 1.5e22, 1e-5, -1.5e-7, 1e-10, -0.0].to_json
end

test "an escape is written at any place in a string, also where the buffer grows" do
  [*0..17, *4080..4100].each do |length|
    filler = "x" * length
    assert_equal %("#{filler}\\"\\\\\\n\\u0001é/#{filler}"), JSON.generate("#{filler}\"\\\n\1é/#{filler}")
  end
  assert_equal 30_002, JSON.generate("\0" * 5000).size
  assert_equal '"\u00e9\ud83d\ude00"', JSON.generate("é😀", ascii_only: true)
  assert_equal '"<\/script>\u2028é"', JSON.generate("</script>\u2028é", script_safe: true)
end

test "what JSON cannot hold is an error" do
  [Float::INFINITY, "\xff", "\xff".b].each do |object|
    assert_equal object, assert_raises(JSON::GeneratorError) { JSON.generate([object]) }.invalid_object
  end
  assert_equal Encoding::UndefinedConversionError, assert_raises(JSON::GeneratorError) { "\xff".b.to_json }.cause.class
  assert_equal '"é"', JSON.generate("é".encode("ISO-8859-1"))
  assert_raises(JSON::GeneratorError, "Object not allowed in JSON") { JSON.generate([Object.new], strict: true) }
end

test "to_json gets a State at the right depth, also in a subclass" do
  point = Class.new { def to_json(*state) = { x: [1] }.to_json(*state) }
  list = Class.new(Array) { def to_json(*) = '"list"' }
  assert_equal JSON.pretty_generate([[{ x: [1] }], "list", {}]), JSON.pretty_generate([[point.new], list.new, {}])
  assert_equal "[\n  {\n    \"a\": []\n  }\n]", JSON.pretty_generate([{ a: [] }])
end

test "a State holds its options" do
  state = JSON::State.new(indent: "\t", max_nesting: 3)
  state.script_safe = true
  assert_equal ["\t", "", 3, true, false], state.dup.to_h.values_at(:indent, :space, :max_nesting, :script_safe, :strict)
  assert_raises(FrozenError) { state.freeze.depth = 1 }
end

test "a Coder converts what is not JSON, and a Fragment is written as it is" do
  coder = JSON::Coder.new { |object, is_key| is_key ? "key#{object}" : object.to_a }
  assert_equal '{"key1":[1,2],"raw": 0}', coder.dump({ 1 => 1..2, raw: JSON::Fragment.new(" 0") })
end

test "a long document goes to an IO whole" do
  data = Array.new(2000) { |number| { "n" => number } }
  assert_equal JSON.generate(data), JSON.dump(data, StringIO.new).string
end

test "a cycle ends at the nesting limit or at the end of the stack" do
  cycle = [].tap { _1 << { a: _1 } }
  assert_raises(JSON::NestingError) { JSON.generate(cycle) }
  assert_raises(SystemStackError) { JSON.generate(cycle, max_nesting: false) }
end
