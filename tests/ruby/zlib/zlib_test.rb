require_relative "../support/check"
require "stringio"
require "zlib"

SAMPLES = ["", "a", "line\n" * 20_000, Random.new(1).bytes(40_000)].map(&:b)

test "checksums" do
  assert_equal [0xcbf43926, 0x091e01de], [Zlib.crc32("123456789"), Zlib.adler32("123456789")]
  assert_equal [0xcbf43926] * 2, [Zlib.crc32("789", Zlib.crc32("123456")), Zlib.crc32_combine(Zlib.crc32("123456"), Zlib.crc32("789"), 3)]
end

test "data survives both formats, whole or in pieces" do
  SAMPLES.each do |data|
    assert_equal [data, data], [Zlib.inflate(Zlib.deflate(data)), Zlib.gunzip(Zlib.gzip(data))]
    stream = Zlib::Inflate.new(Zlib::MAX_WBITS + 32)
    input = StringIO.new(Zlib.gzip(data))
    output = "".b
    stream.inflate(input.read(7001)) { |chunk| output << chunk } until input.eof?
    assert_equal data, output
  end
end

test "a flush makes everything so far readable" do
  io = StringIO.new("".b)
  writer = Zlib::GzipWriter.new(io)
  writer.write("first")
  writer.flush
  assert_equal "first", Zlib::Inflate.new(Zlib::MAX_WBITS + 16).inflate(io.string)
  assert_same io, writer.finish
  assert_raises(Zlib::GzipFile::Error, "closed gzip stream") { writer.write("more") }
  assert_nil writer.close
end

test "a reader gives the header, lines, and what follows the member" do
  io = StringIO.new("".b)
  writer = Zlib::GzipWriter.new(io)
  writer.mtime = 1234
  writer.orig_name = "notes.txt"
  writer.puts("é1", "two")
  writer.finish
  reader = Zlib::GzipReader.new(StringIO.new("#{io.string}rest"), external_encoding: "UTF-8")
  assert_equal [Time.at(1234), "notes.txt"], [reader.mtime, reader.orig_name]
  assert_equal ["é", "1\n", "two", nil, "rest"], [reader.getc, reader.gets, reader.gets.chomp, reader.gets, reader.unused]
  assert_equal "ab", Zlib::GzipReader.zcat(StringIO.new(Zlib.gzip("a") + Zlib.gzip("b")))
end

test "every truncation and every damaged byte of the data is an error" do
  whole = Zlib.gzip("hello hello hello")
  whole.bytesize.times { |length| assert_raises(Zlib::Error) { Zlib.gunzip(whole[0, length]) } }
  (10...whole.bytesize).each do |index|
    assert_raises(Zlib::Error) { Zlib.gunzip(whole.dup.tap { |bytes| bytes.setbyte(index, bytes.getbyte(index) ^ 1) }) }
  end
  assert_raises(Zlib::BufError) { Zlib.inflate(Zlib.deflate("hello").chop) }
end

test "a dictionary is asked for" do
  deflater = Zlib::Deflate.new
  deflater.set_dictionary("hello")
  data = deflater.deflate("hello hello", Zlib::FINISH)
  inflater = Zlib::Inflate.new
  assert_raises(Zlib::NeedDict) { inflater.inflate(data) }
  inflater.set_dictionary("hello")
  assert_equal "hello hello", inflater.inflate("")
  assert_equal "hello hello", Zlib::Inflate.new.tap { |stream| stream.add_dictionary("hello") }.inflate(data)
end
