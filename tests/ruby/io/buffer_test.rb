require_relative "../support/check"
require_relative "../support/scratch"

Warning[:experimental] = false

test "typed values, slices and bounds" do
  buffer = IO::Buffer.new(8)
  assert_equal 6, buffer.set_values(%i[U16 s32], 0, [0x4142, -2])
  assert_equal ["AB", -2], [buffer.get_string(0, 2), buffer.slice(2).get_value(:s32, 0)]
  assert_raises(ArgumentError) { buffer.get_value(:U64, 1) }
  assert_equal "ab", (buffer.slice(0, 2) | IO::Buffer.for(" ")).get_string
end

test "a mapped file is shared, and its slices die with it" do
  in_scratch_folder do
    File.write("data", "before")
    buffer = File.open("data", "r+") { |file| IO::Buffer.map(file) }
    slice = buffer.slice(0, 2)
    slice.set_string("BE")
    assert_equal "BEfore", File.read("data")
    buffer.free
    assert_raises(IO::Buffer::InvalidatedError) { slice.get_string }
  end
end

test "through a pipe" do
  IO.pipe do |reader, writer|
    assert_equal 3, IO::Buffer.for("abc").write(writer)
    assert_equal "\0abc", IO::Buffer.string(4) { |buffer| buffer.read(reader, 3, 1) }
  end
end

test "a buffer can make a string" do
  assert_equal "hi", IO::Buffer.string(2) { |buffer| buffer.set_string("hi") }
end
