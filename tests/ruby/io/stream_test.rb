require_relative "../support/check"
require_relative "../support/scratch"

def reading(bytes, mode = "r:utf-8", &)
  in_scratch_folder do
    File.binwrite("data", bytes)
    File.open("data", mode, &)
  end
end

test "random reads, writes and seeks agree with a string" do
  random = Random.new(1)
  reading("", "r+b") do |file|
    model = "".b
    position = 0
    300.times do
      size = [1, 7, 300, 8191, 20_000].sample(random:)
      case random.rand(4)
      when 0
        model[position, size] = bytes = random.bytes(size)
        position += file.write(bytes)
      when 1
        expected = model.byteslice(position, size)
        assert_equal expected.empty? ? nil : expected, file.read(size)
        position += expected.bytesize
      when 2
        expected = model.byteslice(position..(model.index("\n", position) || -1))
        assert_equal expected.empty? ? nil : expected, file.gets
        position += expected.bytesize
      else
        target = random.rand(model.bytesize + 1)
        file.seek(target - position, :CUR)
        position = target
      end
    end
    assert_equal position, file.pos
    file.rewind
    assert_equal model, file.read
  end
end

test "a separator is found wherever a refill cuts it" do
  [8192, 16_384].product([-3, -2, -1, 0]) do |boundary, shift|
    line = "x" * (boundary + shift)
    assert_equal [line, "y"], reading("#{line}-->y") { |file| file.readlines("-->", chomp: true) }
  end
end

test "lines by paragraph, by limit and with chomp" do
  assert_equal ["a\nb\n\n", "c"], reading("\n\na\nb\n\n\n\nc") { |file| file.readlines("") }
  assert_equal %w[aé éb], reading("aééb") { |file| [file.gets(2), file.gets(3)] }
  assert_equal %w[a b c], reading("a\r\nb\nc") { |file| file.readlines(chomp: true) }
  assert_equal [2, 2, "b\n"], reading("a\nb\n") { |file| file.gets && file.gets && [file.lineno, $., $_] }
end

test "characters, and pushing them back" do
  reading("é\xFFz") do |file|
    assert_equal ["é", "\xFF"], [file.getc, file.getc]
    file.ungetc("ü")
    file.ungetbyte(65)
    assert_equal "Aüz", file.read
    assert file.eof?
    assert_raises(EOFError) { file.readchar }
  end
end

test "encodings convert in both directions" do
  assert_equal "é", reading("\xE9", "r:iso-8859-1:utf-8", &:read)
  assert_equal %W[a\n b], reading("\uFEFFa\nb".encode("utf-16le"), "rb:bom|utf-8:utf-8", &:readlines)
  assert_equal "a\nb\n", reading("a\r\nb\r", "rt", &:read)
  assert_equal "\xE9".b, reading("", "w:iso-8859-1") { |file| file.write("é") && file.flush && File.binread("data") }
end

test "misuse is named" do
  reading("") do |file|
    assert_raises(IOError, "not opened for writing") { file.write("x") }
    assert_raises(ArgumentError, "negative length -1 given") { file.read(-1) }
    file.close
    assert_raises(IOError, "closed stream") { file.read }
    assert_raises(ArgumentError, "invalid access mode rw") { File.open("data", "rw") }
    assert_raises(Errno::EEXIST) { File.open("data", "wx") }
    assert_raises(Errno::ENOENT, "No such file or directory @ rb_sysopen - absent") { File.read("absent") }
  end
  assert_raises(IOError, "uninitialized stream") { IO.allocate.read }
end

test "puts, print, printf and putc" do
  cycle = [1]
  cycle << cycle
  IO.pipe do |reader, writer|
    writer.puts "a\n", [:b, [nil]], cycle
    writer.print 1, 2
    writer.printf "%03d", 7
    writer.putc 65
    writer.close
    assert_equal "a\nb\n\n1\n[...]\n12007A", reader.read
  end
end

test "reopen and dup share the file and nothing else" do
  reading("first") do |file|
    File.write("other", "second")
    copy = file.dup
    assert_equal "second", file.reopen("other").read
    file.close
    assert_equal "first", copy.read
    copy.close
  end
end

test "copy_stream takes paths, streams and ducks" do
  reading("0123456789" * 10_000) do |file|
    assert_equal 100_000, IO.copy_stream("data", "copy")
    assert_equal File.read("data"), File.read("copy")
    sink = []
    def sink.write(bytes) = push(bytes.dup) && bytes.bytesize
    IO.copy_stream(file, sink, 3, 4)
    assert_equal ["456"], sink
    assert_equal 0, file.pos
  end
end

test "forgotten files are flushed at exit, and their descriptors are reused" do
  in_scratch_folder do
    _, errors, = run_ruby(<<~RUBY, "--disable-gems")
      Process.setrlimit(:NOFILE, 40)
      100.times { File.open("log", "a").write("x") }
    RUBY
    assert_equal ["", 100], [errors, File.size("log")]
  end
end

test "gets reads the files that ARGV names" do
  in_scratch_folder do
    File.write("a", "1\n2\n")
    File.write("b", "3\n")
    output, = run_ruby(nil, "--disable-gems", "-e", "print $FILENAME, $., $_ while gets", "a", "b")
    assert_equal "a11\na22\nb33\n", output
  end
end

test "a buffer that is read into again leaves its copies alone, and keeps its encoding" do
  reading("#{"a" * 40_000}#{"é" * 20_000}b") do |file|
    buffer = +"old"
    parts = %i[read readpartial read_nonblock].map { |name| file.public_send(name, 40_000, buffer).dup }
    assert_equal ["a" * 40_000, "é" * 20_000, "b"], parts
    assert_equal [nil, ""], [file.read(40_000, buffer), buffer]
  end
end
