require_relative "../support/check"
require "stringio"

test "reads, writes and seeks act as on an Array of bytes" do
  random = Random.new(4)
  io = StringIO.new("".b)
  model = []
  500.times do
    position = io.pos = random.rand(model.size + 4)
    length = random.rand(1..40)
    case random.rand(5)
    when 0, 1
      bytes = random.bytes(length)
      assert_equal length, io.write(bytes)
      model[position, length] = bytes.bytes
    when 2, 3
      assert_equal position < model.size ? model[position, length] : nil, io.read(length)&.bytes
    else
      io.truncate(position + length)
      model = Array.new(position + length) { model[it] }
    end
    assert_equal model.map!(&:to_i), io.string.bytes
  end
end

test "lines" do
  assert_equal %w[a b c], StringIO.new("a\r\nb\nc").readlines(chomp: true)
  assert_equal %W[a\n\n\n b], StringIO.new("\na\n\n\nb").readlines("")
  assert_equal %w[é a], StringIO.new("éa").each_line(1).to_a
  io = StringIO.new("a--b")
  assert_equal ["a--", "a--", 1], [io.gets("--"), $_, io.lineno]
  assert_raises(EOFError) { 2.times { io.readline } }
end

test "a buffer is reused and what was read is not changed by later writes" do
  io = StringIO.new("a" * 2000)
  buffer = +"old"
  assert_same buffer, io.read(2, buffer)
  rest = io.read
  io.pos = 1000
  io.write("b")
  assert_equal ["aa", "a" * 1998], [buffer, rest]
  io.string.clear
  assert_equal [nil, ""], [io.read(1, buffer), buffer]
end

test "pushing back" do
  io = StringIO.new(+"abc")
  io.getc
  io.ungetc("xy")
  assert_equal "xybc", io.read
end

test "modes" do
  assert_raises(IOError, "not opened for writing") { StringIO.new("a".freeze).write("b") }
  assert_raises(Errno::EACCES) { StringIO.new("a".freeze, "w") }
  assert_raises(IOError, "not opened for reading") { StringIO.new.tap(&:close).read }
  assert_equal "ab", StringIO.new(+"a", "a").tap { it << "b" }.string
  assert_equal "é".encode("UTF-16LE"), StringIO.new("".encode("UTF-16LE")).tap { it.print "é" }.string
end
