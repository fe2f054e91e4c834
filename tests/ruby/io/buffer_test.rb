require_relative "../support/check"
require "tempfile"

Warning[:experimental] = false

test "each way to make a buffer gives its bytes" do
  assert_equal "\0\0", IO::Buffer.new(2).get_string
  assert_equal %w[abc b], [IO::Buffer.for("abc").get_string, IO::Buffer.for("abc").slice(1, 1).get_string]
  assert_equal "hi", IO::Buffer.string(2) { |buffer| buffer.set_string("hi") }
  assert_equal "\x9E".b, (~IO::Buffer.for("a")).get_string
  Tempfile.create do |file|
    file.syswrite("mapped")
    assert_equal "mapped", IO::Buffer.map(file).get_string
  end
end
