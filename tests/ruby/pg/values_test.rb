require_relative "../support/check"
require_relative "../support/postgres"
require "bigdecimal"
require "date"
require "ipaddr"
require "pg"

DB = PG.connect(Postgres.shared.url)
RANDOM = Random.new(8)
AWKWARD = ["a", "é", "\\", '"', "'", "{", "}", "(", ")", ",", ";", " ", "\t", "\n", "\r", "NULL", "\\N", "."].freeze

def awkward_text = Array.new(RANDOM.rand(5)) { AWKWARD.sample(random: RANDOM) }.join
def awkward_row(width) = Array.new(width) { awkward_text unless RANDOM.rand(6) == 0 }

def through_server(value, type, encoder, decoder, format = 0)
  result = DB.exec_params("SELECT $1::#{type}", [value], format, PG::TypeMapByColumn.new([encoder]))
  result.map_types!(PG::TypeMapByColumn.new([decoder])).getvalue(0, 0)
end

test "the basic type maps carry each kind of value there and back" do
  queries = PG::BasicTypeMapForQueries.new(DB)
  results = PG::BasicTypeMapForResults.new(DB)
  {
    "bool" => [true, false], "int8" => [0, -1, 2**62, -2**63, (10**18) - 1], "float8" => [1.5, -1e100, Float::INFINITY],
    "numeric" => [BigDecimal("1234567890.0987654321")], "text" => ["", "é", nil], "date" => [Date.new(2024, 2, 29)],
    "timestamptz" => [Time.at(1_700_000_000, 123_456, :usec, in: "+05:30")], "inet" => [IPAddr.new("10.1.0.0/16"), IPAddr.new("::1")],
    "json" => [{ "a" => [1, nil] }], "int8[]" => [[[1, nil], [3, 4]], []], "bytea" => [PG::BasicTypeMapForQueries::BinaryData.new("\0\xFF".b)]
  }.each do |type, values|
    values.each { assert_equal [it], DB.exec_params("SELECT $1::#{type}", [it], 0, queries).map_types!(results).values.first }
  end
end

test "binary values" do
  [[-2, "int2", :Int2, :Integer], [-2**31, "int4", :Int4, :Integer], [(2**63) - 1, "int8", :Int8, :Integer], [0.5, "float4", :Float4, :Float],
   [0.1, "float8", :Float8, :Float], [false, "bool", :Boolean, :Boolean], ["é", "text", :String, :String], ["\0\xFF".b, "bytea", :Bytea, :Bytea],
   [Time.utc(1969, 1, 2, 3, 4, 5, 6), "timestamp", :TimestampUtc, :TimestampUtc], ["-infinity", "timestamp", :TimestampUtc, :TimestampUtc],
   [Date.new(1999, 12, 31), "date", :Date, :Date], ["infinity", "date", :Date, :Date]].each do |value, type, encoder, decoder|
    assert_equal value, through_server(value, type, PG::BinaryEncoder.const_get(encoder).new, PG::BinaryDecoder.const_get(decoder).new, 1)
  end
end

if defined?(Prong)
  test "every float keeps all its bits" do
    floats = [0.1 + 0.2, Float::MAX, Float::MIN, 5e-324, 1e15, 1e-5, *RANDOM.bytes(800).unpack("G*").select(&:finite?)]
    assert_equal floats, through_server(floats, "float8[]", PG::TextEncoder::Array.new(elements_type: PG::TextEncoder::Float.new),
                                        PG::TextDecoder::Array.new(elements_type: PG::TextDecoder::Float.new))
  end
end

test "timestamps are read as the server meant them, in any zone and era" do
  map = PG::TypeMapByColumn.new([PG::TextDecoder::TimestampWithTimeZone.new, PG::TextDecoder::TimestampUtc.new, PG::TextDecoder::Numeric.new])
  %w[UTC Asia/Kathmandu America/St_Johns].each do |zone|
    DB.exec("SET timezone = '#{zone}'")
    seconds = Array.new(30) { "#{RANDOM.rand(-100_000_000_000..400_000_000_000)}.5" }
    rows = DB.exec("SELECT t, t AT TIME ZONE 'UTC', extract(epoch FROM t) FROM unnest('{#{seconds.join(",")}}'::float8[]) s, to_timestamp(s) t")
    rows.map_types!(map).each_row { |zoned, plain, epoch| assert_equal [epoch.to_r] * 2, [zoned.to_r, plain.to_r] }
  end
  assert_equal "infinity", map.coders.first.decode("infinity")
end

test "awkward text survives quoting, arrays and records" do
  text = PG::BinaryEncoder::String.new(oid: 25)
  DB.exec("CREATE TYPE pg_temp.triple AS (a text, b text, c text)")
  40.times do
    word = "x#{awkward_text}"
    result = DB.exec("SELECT '#{DB.escape_string(word)}' AS #{DB.quote_ident(word)}, #{DB.escape_literal(word)} AS #{DB.escape_identifier(word)}")
    assert_equal [word] * 4, result.fields + result.values.first
    assert_equal [word, "a"], PG::TextDecoder::Identifier.new.decode(DB.quote_ident([word, "a"]))
    grid = Array.new(2) { awkward_row(3) }
    assert_equal grid, through_server(grid, "text[]", PG::TextEncoder::Array.new, PG::TextDecoder::Array.new)
    assert_equal grid, through_server(grid, "text[]", PG::BinaryEncoder::Array.new(elements_type: text),
                                      PG::BinaryDecoder::Array.new(elements_type: PG::BinaryDecoder::String.new), 1)
    assert_equal grid.first, through_server(grid.first, "pg_temp.triple", PG::TextEncoder::Record.new, PG::TextDecoder::Record.new)
  end
end

test "a plain array, and a part of a row that holds a NUL" do
  integers = PG::TextDecoder::Array.new(elements_type: PG::TextDecoder::Integer.new)
  assert_equal [[], [7], [1, nil, -3]], %w[{} {7} {1,NULL,-3}].map { integers.decode(it) }
  strings = PG::TypeMapByColumn.new([PG::TextDecoder::String.new])
  assert_equal ["a\0"], PG::TextDecoder::CopyRow.new(type_map: strings).decode("a\\0\n")
end

test "awkward rows survive COPY in each format" do
  rows = Array.new(300) { awkward_row(3) }
  strings = PG::TypeMapByColumn.new([PG::BinaryDecoder::String.new] * 3)
  {
    "(FORMAT text)" => [PG::TextEncoder::CopyRow.new, PG::TextDecoder::CopyRow.new],
    "(DELIMITER ';')" => [PG::TextEncoder::CopyRow.new(delimiter: ";"), PG::TextDecoder::CopyRow.new(delimiter: ";")],
    "(FORMAT binary)" => [PG::BinaryEncoder::CopyRow.new, PG::BinaryDecoder::CopyRow.new(type_map: strings)]
  }.each do |options, (encoder, decoder)|
    DB.exec("CREATE TEMP TABLE copied (a text, b text, c text)")
    DB.copy_data("COPY copied FROM STDIN #{options}", encoder) { rows.each { DB.put_copy_data(it) } }
    assert_equal rows, DB.exec("TABLE copied").values
    copied = []
    DB.copy_data("COPY copied TO STDOUT #{options}", decoder) { nil while (row = DB.get_copy_data) && copied << row }
    assert_equal rows, copied
    DB.exec("DROP TABLE copied")
  end
end

test "damaged input gives a decoder's value or its error, and nothing worse" do
  samples = {
    PG::TextDecoder::Array.new => '[1:2]={{"a\\"",b},{NULL,c}}', PG::TextDecoder::Record.new => '(a,"b""\\\\",)',
    PG::TextDecoder::CopyRow.new => "a\\tb\t\\N\t\\101\\x4\n", PG::TextDecoder::Identifier.new => '"a""b".c',
    PG::TextDecoder::TimestampUtcToLocal.new => "2024-02-29 13:14:15.678+05:30:10 BC", PG::TextDecoder::TimestampLocal.new => "2024-02-29 13:14:15",
    PG::TextDecoder::Integer.new => "-123456789012345678", PG::TextDecoder::Float.new => "-1.5e+300", PG::TextDecoder::Bytea.new => "\\x00ff",
    PG::BinaryDecoder::Array.new => PG::BinaryEncoder::Array.new.encode([%w[a b], [nil, "c"]]),
    PG::BinaryDecoder::CopyRow.new => PG::BinaryEncoder::CopyRow.new.encode(["a", nil])
  }
  samples.each do |decoder, sample|
    outcomes = Array.new(150) do
      damaged = sample.b
      2.times { damaged[RANDOM.rand(damaged.size), RANDOM.rand(3)] = [sample.b[RANDOM.rand(sample.size)], "9", "\xFF".b].sample(random: RANDOM) }
      decoder.decode(damaged).class
    rescue ArgumentError, TypeError => e
      e.class
    end
    refute outcomes.all? { it <= Exception }, decoder.inspect
  end
end

test "text is transcoded to the client encoding, and comes back marked with it" do
  DB.set_client_encoding("LATIN1")
  result = DB.exec_params("SELECT $1::text AS \"ä\", length($1), 'ö'", ["é".encode("UTF-16LE")])
  assert_equal ["ä", "é", "1", "ö"].map { it.encode("ISO-8859-1") }, [result.fname(0), *result.values.first]
  DB.internal_encoding = Encoding::UTF_8
  assert_equal [Encoding::UTF_8] * 2, [DB.internal_encoding, DB.external_encoding]
  assert_raises(PG::CharacterNotInRepertoire) { DB.exec_params("SELECT $1::text", ["\xFF"]) }
  assert_raises(PG::Error) { DB.escape_literal("\xC3'") }
end

test "maps fall back on their defaults, and may be written in Ruby" do
  doubling = Class.new(PG::TypeMapInRuby) { def typecast_result_value(*) = super * 2 }
  reversing = Class.new(PG::SimpleDecoder) { def decode(text, *) = text.reverse }
  by_oid = PG::TypeMapByOid.new.add_coder(PG::TextDecoder::Integer.new(oid: 23)).with_default_type_map(doubling.new)
  map = PG::TypeMapByColumn.new([reversing.new, nil, nil]).with_default_type_map(by_oid)
  [1, 20].each { assert_equal [["ba", 7, "cc"]] * it, DB.exec("SELECT 'ab', 7, 'c' FROM generate_series(1, #{it})").map_types!(map).values }
  assert_raises(ArgumentError) { DB.exec("SELECT 1").type_map = map }
  assert_raises(TypeError) { DB.type_map_for_results = :none }
end

test "a tuple reads by name or number, and outlives its result once it is read" do
  result = DB.exec("SELECT 1 AS a, 2 AS b").field_names_as(:symbol)
  tuple = result.tuple(0)
  assert_equal ["1", "2", nil, { a: "1", b: "2" }], [tuple[:a], tuple[-1], tuple[2], tuple.to_h]
  result.clear
  assert_equal %w[1 2], Marshal.load(Marshal.dump(tuple)).values
end

if defined?(Prong)
  test "a decoder that clears its result gets an error, not freed memory" do
    result = DB.exec("SELECT 1, 2")
    clearing = Class.new(PG::SimpleDecoder) { define_method(:decode) { |*| result.clear } }
    assert_raises(PG::Error, "result has been cleared") { result.map_types!(PG::TypeMapByColumn.new([clearing.new, nil])).values }
  end
end
