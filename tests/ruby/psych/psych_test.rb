require_relative "../support/check"
require "stringio"
require "yaml"

Point = Struct.new(:x, :y)

test "documents load from a string or an IO" do
  text = "base: &base\n  port: 80\nsite:\n  <<: *base\n  names: [é, 1.5, ~, true]\n"
  expected = { "base" => { "port" => 80 }, "site" => { "port" => 80, "names" => ["é", 1.5, nil, true] } }
  [text, StringIO.new(text), text.encode("UTF-16LE")].each { |source| assert_equal expected, YAML.load(source, aliases: true) }
end

test "values survive a dump" do
  assert_equal "---\na:\n- 1\n- :b\n", { "a" => [1, :b] }.to_yaml
  values = [Point.new(1, 2), 1..2, 2**70, "yes", "a\nb", "\xff".b, "x" * 40_000, Time.utc(2020, 1, 2), Comparable]
  assert_equal values, YAML.unsafe_load(YAML.dump(values))
  assert_equal "broken", YAML.unsafe_load(YAML.dump(IOError.new("broken"))).message
end

test "a syntax error names its place" do
  error = assert_raises(Psych::SyntaxError) { YAML.load("a: 1\nb: [\n", filename: "app.yml") }
  assert_equal ["app.yml", 3], [error.file, error.line]
  assert_raises(Psych::DisallowedClass) { YAML.load("--- !ruby/object:Object {}") }
  assert_raises(ArgumentError, "undefined class/module Nonesuch") { YAML.unsafe_load("--- !ruby/object:Nonesuch {}") }
end

test "an error from the IO reaches the caller" do
  io = Object.new
  def io.external_encoding = Encoding::UTF_8
  def io.read(*) = raise(IOError, "cannot read")
  def io.write(*) = raise(IOError, "cannot write")
  assert_raises(IOError, "cannot read") { YAML.load(io) }
  assert_raises(IOError, "cannot write") { YAML.dump([1], io) }
end
