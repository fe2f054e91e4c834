# frozen_string_literal: true

class Zlib::GzipWriter < Zlib::GzipFile
  def self.open(path, ...) = wrap(File.open(path, "wb"), ...)

  def initialize(io, level = nil, strategy = nil, **)
    super(io, Zlib::Deflate.new(level, -Zlib::MAX_WBITS, Zlib::DEF_MEM_LEVEL, strategy), **)
    @level = level || Zlib::DEFAULT_COMPRESSION
    @os_code = Zlib::OS_CODE
    @started = false
  end

  def mtime=(time)
    check_header_unwritten
    @mtime = Integer(time)
  end

  def orig_name=(name)
    check_header_unwritten
    @orig_name = until_null(name)
  end

  def comment=(comment)
    check_header_unwritten
    @comment = until_null(comment)
  end

  def pos = total_in
  alias tell pos

  def write(*objects)
    objects.sum do |object|
      text = encode(object.to_s)
      compressed = open_stream.deflate(text, @sync ? Zlib::SYNC_FLUSH : Zlib::NO_FLUSH)
      @crc = Zlib.crc32(text, @crc)
      deliver(compressed)
      text.bytesize
    end
  end

  def flush(mode = Zlib::SYNC_FLUSH)
    deliver(open_stream.flush(mode))
    @io.flush if @io.respond_to?(:flush)
    self
  end

  def <<(object)
    write(object)
    self
  end

  def print(*objects)
    write(*objects)
    nil
  end

  def printf(...) = print(format(...))

  def putc(character)
    write(String === character ? character.byteslice(0, 1) : (Integer(character) & 0xff).chr)
    character
  end

  def puts(*objects)
    lines = objects.flatten
    lines << "" if lines.empty?
    lines.each do |line|
      line = line.to_s
      line.b.end_with?("\n".encode(line.encoding).b) ? write(line) : write(line, "\n")
    end
    nil
  end

  private

  def until_null(text) = String.new(text).then { it.byteslice(0, it.b.index("\0") || it.bytesize) }

  # What does not convert is written as it is.
  def encode(text)
    @internal_encoding ? text.encode(@external_encoding) : text
  rescue EncodingError
    text
  end

  def check_header_unwritten
    raise Error, "header is already written" if if_open(@started)
  end

  def header
    @mtime ||= Time.now.to_i
    flags = (@orig_name ? FLAG_NAME : 0) | (@comment ? FLAG_COMMENT : 0)
    fixed = [MAGIC, METHOD_DEFLATE, flags, @mtime, LEVEL_HINTS.fetch(@level, 0), @os_code].pack("a2CCVCC")
    [@orig_name, @comment].compact.each { |text| fixed.append_as_bytes(text, 0) }
    fixed
  end

  def deliver(bytes)
    bytes = header << bytes unless @started
    @started = true
    return if bytes.empty?

    @io.write(bytes)
    @io.flush if @sync && @io.respond_to?(:flush)
  end

  def conclude = deliver(@stream.finish << [@crc, @stream.total_in].pack("VV"))
end
