require_relative "../support/check"
require "json"

test "every kind of value" do
  assert_equal({ "a" => [1, -0.5, 1e21, 10**30, true, false, nil, {}, []], "" => "é" },
               JSON.parse(' {"a" : [1,-0.5,1E21,1000000000000000000000000000000,true,false,null,{},[]], /* c */ "":"é"} // d'))
end

test "an escape is found at any place in a string" do
  20.times do |length|
    filler = "x" * length
    assert_equal ["#{filler}\"\\/\né😀#{filler}"], JSON.parse(%(["#{filler}\\"\\\\\\/\\n\\u00e9\\ud83d\\ude00#{filler}"]))
    refute JSON.parse(%("#{filler}é#{filler}")).ascii_only?
    assert_raises(JSON::ParserError) { JSON.parse(%("#{filler}\n#{filler}")) }
  end
end

test "numbers are exact on both sides of the fast paths" do
  random = Random.new(3)
  (1..24).each do |count|
    digits = random.rand((10**(count - 1))...(10**count)).to_s
    assert_equal(-Integer(digits), JSON.parse("-#{digits}"))
    (1...count).each do |point|
      text = digits.dup.insert(point, ".")
      assert_equal [Float("#{text}e0")] * 2, [JSON.parse(text), text.to_f], text
    end
  end
  assert_equal [4_503_599_627_370_496.0, 4_503_599_627_370_498.0], JSON.parse("[4503599627370496.5,4503599627370497.5]")
end

test "containers of any size, with similar keys" do
  [31, 32, 33, 300].each do |size|
    hash = (1..size).to_h { ["k#{_1}k", Array.new(_1 % 40, 0)] }
    assert_equal [hash, hash], JSON.parse(JSON.generate([hash, hash]))
    assert_equal hash.transform_keys(&:to_sym), JSON.parse(JSON.generate(hash), symbolize_names: true)
    repeated = JSON.generate(hash).sub(/}\z/, ',"k1k":7}')
    assert_equal 7, JSON.parse(repeated)["k1k"]
    assert_raises(JSON::ParserError, /\Aduplicate key "k1k"/) { JSON.parse(repeated, allow_duplicate_key: false) }
  end
end

test "options" do
  assert JSON.parse('{"a":["b"]}', freeze: true).then { [_1, _1["a"], _1["a"][0]].all?(&:frozen?) }
  assert_equal [Float::INFINITY, -Float::INFINITY], JSON.parse("[Infinity,-Infinity,]", allow_nan: true, allow_trailing_comma: true)
  assert_equal [Rational(11, 10)], JSON.parse("[1.1]", decimal_class: Rational)
  assert_equal [2, [4]], JSON.parse("[1,[2]]", on_load: ->(item) { item.is_a?(Integer) ? item * 2 : item })
end

test "an error says what and where" do
  error = assert_raises(JSON::ParserError, "unexpected character: 'x]' at line 1 column 4") { JSON.parse("[1,x]") }
  assert_equal [1, 4], [error.line, error.column]
  ["", "[1,]", "01", "1.", "-", "NaN", '{"a" 1}', '"\x"', '"\ud800"', "1 2", "/* a", "tru"].each do |text|
    assert_raises(JSON::ParserError) { JSON.parse(text) }
  end
end

test "nesting is limited, by the option or by the stack" do
  assert_equal [], JSON.parse(("[" * 100) + ("]" * 100)).flatten
  assert_raises(JSON::NestingError, "nesting of 101 is too deep") { JSON.parse("[" * 101) }
  ["[", '{"":'].each do |opener|
    assert_raises(SystemStackError) { JSON.parse(opener * 500_000, max_nesting: false) }
  end
end

test "a damaged document parses or raises ParserError" do
  random = Random.new(4)
  document = '{"a":[1,-2.5e3,"x\u00e9\ud83d\ude00\n",true,null],"é":{"b":{}} /* c */}'.b
  outcomes = Array.new(3000) do
    text = document.dup
    random.rand(1..3).times { text.setbyte(random.rand(text.size), random.rand(2).zero? ? random.rand(256) : text.getbyte(random.rand(text.size))) }
    JSON.parse(random.rand(3).zero? ? text[0, random.rand(text.size)] : text) && :parsed
  rescue JSON::ParserError
    :refused
  end
  assert_equal %i[parsed refused], outcomes.uniq.sort
end

test "keys that repeat are frozen, and equal to those that came first" do
  records = JSON.parse(JSON.generate(Array.new(4) { { "id" => it, "é" => 1, "di" => 2 } }))
  assert_equal [%w[id é di]], records.map(&:keys).uniq
  assert_equal [[0, 1], [1, 1], [2, 1], [3, 1]], records.map { it.values_at("id", "é") }
  assert records.flat_map(&:keys).all?(&:frozen?)
end
