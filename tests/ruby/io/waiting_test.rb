require_relative "../support/check"
require "io/nonblock"

def blocked(&)
  thread = Thread.new(&)
  thread.report_on_exception = false
  Thread.pass until thread.stop?
  thread
end

test "calls that do not block say what to wait for" do
  IO.pipe do |reader, writer|
    assert_equal :wait_readable, reader.read_nonblock(1, exception: false)
    assert Errno::EAGAIN === assert_raises(IO::WaitReadable) { reader.read_nonblock(1) }
    nil until writer.write_nonblock("x" * 65_536, exception: false) == :wait_writable
    assert_nil writer.wait_writable(0)
    assert_equal [[reader], [], []], IO.select([reader], [writer], nil, 0)
  end
end

test "buffered input counts as ready" do
  IO.pipe do |reader, writer|
    assert_nil IO.select([reader], nil, nil, 0)
    writer.write("a\nb")
    reader.gets
    assert_equal [[reader], [], []], IO.select([reader])
    assert reader.wait_readable
  end
end

test "a timeout in the middle of a line loses nothing" do
  IO.pipe do |reader, writer|
    reader.timeout = 0.001
    writer.write("half")
    assert_raises(IO::TimeoutError) { reader.gets }
    writer.puts(" and half")
    assert_match "and half\n", reader.gets
  end
end

test "closing a stream ends the waits for it" do
  [->(reader, _) { reader.read }, ->(reader, _) { reader.gets }, ->(_, writer) { writer.write("x" * 300_000) }]
    .each_with_index do |operation, index|
    IO.pipe do |reader, writer|
      thread = blocked { operation.call(reader, writer) }
      (index == 2 ? writer : reader).close
      assert_raises(IOError, "stream closed in another thread") { thread.join }
    end
  end
end

test "a wait can be interrupted, whether or not the descriptor blocks" do
  [true, false].product(%i[read write]) do |nonblocking, operation|
    IO.pipe do |reader, writer|
      reader.nonblock = writer.nonblock = nonblocking
      thread = blocked { operation == :read ? reader.read : writer.write("x" * 300_000) }
      thread.raise("enough")
      assert_raises(RuntimeError, "enough") { thread.join }
    end
  end
end

test "the writes of several threads are not mixed" do
  [true, false].product([true, false]) do |nonblocking, sync|
    IO.pipe do |reader, writer|
      writer.nonblock = nonblocking
      writer.sync = sync
      lines = %w[a b c].map { |letter| "#{letter * 70_000}\n" }
      threads = lines.map { |line| Thread.new { 2.times { writer.write(line) } && writer.flush } }
      assert_equal (lines * 2).sort, Array.new(6) { reader.gets }.sort
      threads.each(&:join)
    end
  end
end

test "writing to a pipe that nobody reads raises" do
  IO.pipe do |reader, writer|
    reader.close
    assert_raises(Errno::EPIPE) { writer.write("x") }
  end
end

test "a read of so many bytes leaves the rest in the descriptor" do
  IO.pipe do |reader, writer|
    writer.write("abcdef")
    assert_equal %w[ab cdef], [reader.read(2), reader.sysread(10)]
  end
end
