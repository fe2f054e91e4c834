# frozen_string_literal: true

require "io/nonblock"
require "stringio"
require "tempfile"
require_relative "support/extension"

EAGAIN = Errno::EAGAIN::Errno

def variable(name) = Probe.read("v", Probe.address_of(name))

# RFILE(rb_io_taint_check(io))->fptr
def view_of(io) = Probe.read("l", c(:rb_io_taint_check, "l:v", io) + 16)
def descriptor_and_mode(view) = [Probe.read("l", view + 16)].pack("q").unpack("ll")

def descriptor_set(*members)
  set = "\0".b * 16
  c(:rb_fd_init, "0:s", set)
  members.each { |member| c(:rb_fd_set, "0:ls", member, set) }
  yield set
ensure
  c(:rb_fd_term, "0:s", set)
end

test "the standard streams' variables follow the globals" do
  assert_equal [$stdin, $stdout, $stderr], %w[rb_stdin rb_stdout rb_stderr].map { variable(it) }
  before = [$stdin, $stdout, $stderr]
  replaced = Array.new(3) { StringIO.new }
  begin
    $stdin, $>, $stderr = replaced
    seen = %w[rb_stdin rb_stdout rb_stderr].map { variable(it) }
    c(:rb_write_error, "0:s", "oops")
  ensure
    $stdin, $stdout, $stderr = before
  end
  assert_equal replaced, seen
  assert_equal "oops", replaced.last.string
  assert_same $stdout, variable("rb_stdout")
end

test "a stream's struct follows it through a close and a reopen" do
  file = File.open(__FILE__)
  file.instance_variable_set(:@note, "kept")
  view = view_of(file)
  descriptor, mode = descriptor_and_mode(view)
  assert_equal [file.fileno, 1], [descriptor, mode & 3]
  file.close
  assert_equal(-1, descriptor_and_mode(view).first)
  assert_raises(IOError, "closed stream") { c(:rb_io_check_closed, "0:l", view) }
  file.reopen(__FILE__)
  GC.start
  assert_equal file.fileno, descriptor_and_mode(view).first
  copy = file.dup
  assert_equal copy.fileno, descriptor_and_mode(view_of(copy)).first
  assert_equal ["kept", view], [file.instance_variable_get(:@note), view_of(file)]
  assert_raises(IOError, "not opened for writing") { c(:rb_io_check_writable, "0:l", view) }
  [file, copy].each(&:close)
  assert_raises(IOError, "uninitialized stream") { c(:rb_io_check_closed, "0:l", view_of(IO.allocate)) }
end

test "even a file can be made non-blocking" do
  File.open(__FILE__) do |file|
    c(:rb_io_set_nonblock, "0:l", view_of(file))
    assert file.nonblock?
  end
end

test "reading" do
  IO.pipe do |reader, writer|
    assert_equal 8, c(:rb_io_write, "v:vv", writer, "one\ntwo\n")
    $_ = "untouched"
    assert_equal "one\n", c(:rb_io_gets, "v:v", reader)
    assert_equal "untouched", $_
    assert_equal 4, c(:rb_io_read_pending, "n:l", view_of(reader))
    assert_equal "t".ord, c(:rb_io_getbyte, "v:v", reader)
  end
end

test "modes" do
  assert_equal [0x1, 0x886, 0xc3], %w[r wb a+].map { c(:rb_io_modestr_fmode, "n:s", it) }
  assert_equal File::WRONLY | File::CREAT | File::TRUNC, c(:rb_io_modestr_oflags, "n:s", "w")
  assert_equal 0x42, c(:rb_io_oflags_fmode, "n:l", File::WRONLY | File::APPEND)
  assert_raises(ArgumentError) { c(:rb_io_modestr_fmode, "n:s", "q") }
end

test "a descriptor becomes a stream" do
  descriptor = c(:rb_cloexec_open, "n:sll", __FILE__, File::RDONLY, 0)
  file = c(:rb_io_open_descriptor, "v:vllvvl", File, descriptor, 0x5, "name", 3, 0)
  assert_equal [File, "name", 3, true, true], [file.class, file.path, file.timeout, file.binmode?, file.close_on_exec?]
  assert_equal "# frozen", file.read(8)
  assert_equal descriptor, c(:rb_io_descriptor, "n:v", Struct.new(:fileno).new(descriptor))
  c(:rb_io_close, "v:v", file)
  assert c(:rb_io_closed_p, "v:v", file)
end

test "waiting for one stream" do
  IO.pipe do |reader, writer|
    assert_equal false, c(:rb_io_wait, "v:vvv", reader, IO::READABLE, 0)
    assert_equal 0, c(:rb_wait_for_single_fd, "n:lls", reader.fileno, IO::READABLE, [0, 100].pack("q2"))
    assert_raises(IO::TimeoutError) { c(:rb_io_maybe_wait_readable, "n:lvv", EAGAIN, reader, 0) }
    assert_nil c(:rb_io_maybe_wait, "v:lvvv", 0, reader, IO::READABLE, nil)
    waiter = Thread.new { c(:rb_io_maybe_wait_readable, "n:lvv", EAGAIN, reader, nil) }
    Thread.pass until waiter.stop?
    writer.close
    assert_equal IO::READABLE, waiter.value
  end
end

test "closing a stream ends another thread's wait" do
  IO.pipe do |reader, _writer|
    waiter = Thread.new { assert_raises(IOError) { c(:rb_io_wait, "v:vvv", reader, IO::READABLE, nil) } }
    Thread.pass until waiter.stop?
    reader.close
    assert_match "closed in another thread", waiter.value.message
  end
end

test "a set of descriptors grows" do
  descriptor_set(3, 5000, 64) do |set|
    c(:rb_fd_clr, "0:ls", 64, set)
    assert_equal [3, 5000], [0, 3, 64, 4999, 5000, 9000].reject { c(:rb_fd_isset, "n:ls", it, set).zero? }
  end
end

test "selecting leaves the ready descriptors" do
  IO.pipe do |quiet, _|
    IO.pipe do |ready, writer|
      writer << "x"
      descriptors = [quiet.fileno, ready.fileno]
      descriptor_set(*descriptors) do |set|
        assert_equal 1, c(:rb_thread_fd_select, "n:lssss", descriptors.max + 1, set, nil, nil, nil)
        assert_equal [ready.fileno], descriptors.reject { c(:rb_fd_isset, "n:ls", it, set).zero? }
        ready.read(1)
        assert_equal 0, c(:rb_thread_fd_select, "n:lssss", descriptors.max + 1, set, nil, nil, [0, 100].pack("q2"))
      end
    end
  end
end

test "files and paths" do
  assert_equal "/a/c", c(:rb_file_expand_path, "v:vv", "../c", "/a/b")
  assert_equal Dir.pwd, c(:rb_dir_getwd, "v:")
  assert_raises(ArgumentError) { c(:rb_get_path, "v:v", "a\0b") }
  Tempfile.create do |file|
    file << "buffered"
    assert_equal 8, c(:rb_file_size, "l:v", file)
  end
  figures = "\0".b * 144
  figures[48, 8] = [1234].pack("q")
  assert_equal 1234, c(:rb_stat_new, "v:s", figures).size
end

test "the parts of a path" do
  encoding = c(:rb_utf8_encoding, "l:")
  {"" => [0, 0, nil], "/" => [0, 1, nil], "a" => [1, 1, nil], "/a" => [0, 2, 0], "ab//c//" => [2, 5, 2]}.each do |path, offsets|
    start = Probe.word_of("s", path)
    found = %i[rb_enc_path_next rb_enc_path_end rb_enc_path_last_separator].map do |name|
      c(name, "l:sll", path, start + path.size, encoding).nonzero?&.-(start)
    end
    assert_equal offsets, found, path
  end
end

test "searching the load path" do
  assert_equal File.expand_path(__FILE__), c(:rb_find_file, "v:v", File.expand_path(__FILE__))
  assert_equal false, c(:rb_find_file, "v:v", "no/such/file.rb")
end

test "processes" do
  pid = c(:rb_spawn, "n:la", 1, ["exit 3"])
  status = "\0".b * 4
  assert_equal pid, c(:rb_waitpid, "n:lsl", pid, status, 0)
  assert_equal [3 << 8, 3], [status.unpack1("l"), c(:rb_last_status_get, "v:").exitstatus]
  assert_equal "TERM", c(:ruby_signal_name, "s:l", 15)
end

test "rb_io_taint_check takes any object that is not frozen, as stringio relies on" do
  stream = StringIO.new
  assert_same stream, c(:rb_io_taint_check, "v:v", stream)
  assert_raises(FrozenError) { c(:rb_io_taint_check, "v:v", Object.new.freeze) }
end
