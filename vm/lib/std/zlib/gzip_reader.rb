# frozen_string_literal: true

# Decompresses a little ahead of what is asked for. `@plain` from `@offset` on is what has not been handed out, and
# `@raw` is what has been read from the IO but not yet used.
class Zlib::GzipReader < Zlib::GzipFile
  include Enumerable

  # Deflate expands by at most about 1,000 times, so this bounds what a small read of a hostile file can allocate.
  READ_SIZE = 2048
  LONGEST_CHARACTER = 4
  private_constant :READ_SIZE, :LONGEST_CHARACTER

  def self.open(path, **, &) = wrap(File.open(path, "rb"), **, &)

  # Reads every member of a file that was made by joining gzip files.
  def self.zcat(io, options = {}, &block)
    whole = nil
    loop do
      reader = new(io, **options)
      block ? reader.each(&block) : (whole ||= "".b) << reader.read.b
      io.pos -= reader.unused&.bytesize || 0
      reader.finish
      return whole if io.eof?
    end
  end

  def initialize(io, **)
    super(io, Zlib::Inflate.new(-Zlib::MAX_WBITS), **)
    start
  end

  def lineno = if_open(@lineno)

  def lineno=(number)
    @lineno = if_open(number).to_int
  end

  def pos = total_out - available
  alias tell pos

  def eof? = !fill(1)
  alias eof eof?

  def unused
    return unless open_stream.finished? && available == 0

    conclude
    @raw.dup unless @raw.empty?
  end

  def rewind
    open_stream.reset
    @io.seek(-@bytes_read, IO::SEEK_CUR)
    start
    0
  end

  def read(length = nil, buffer = nil)
    if length.nil?
      fill(Float::INFINITY)
      text = available == 0 ? "".b : decode(take(available))
      return buffer ? buffer.replace(text) : text
    end
    length = checked_length(length)
    fill(length)
    bytes = into(buffer, take(length))
    bytes unless bytes.empty? && length > 0
  end

  def readpartial(length, buffer = nil)
    length = checked_length(length)
    buffer&.clear
    end_of_file if length > 0 && !fill(1)
    into(buffer, take(length))
  end

  def getbyte = read(1)&.getbyte(0)
  def readbyte = getbyte || end_of_file
  def readchar = getc || end_of_file
  def readline(...) = gets(...) || end_of_file
  def readlines(*, **) = each(*, **).to_a

  def getc
    fill(LONGEST_CHARACTER)
    return if eof?

    decode(take(@plain.byteslice(@offset, LONGEST_CHARACTER).force_encoding(@external_encoding)[0].bytesize))
  end

  def ungetbyte(byte) = ungetc(String === byte ? byte.byteslice(0, 1) : (Integer(byte) & 0xff).chr)

  def ungetc(text)
    return ungetbyte(text) if Integer === text

    @plain = String.new(if_open(text)).b << @plain.byteslice(@offset..)
    @offset = 0
    nil
  end

  def gets(separator = $/, limit = nil, chomp: false)
    separator, limit = $/, separator unless limit || separator.nil? || separator.respond_to?(:to_str)
    limit = limit.to_int < 0 ? nil : limit.to_int if limit
    return decode("".b) if limit == 0

    paragraph = separator == ""
    separator = paragraph ? "\n\n" : separator&.to_str
    skip_newlines if paragraph
    return if eof?

    line = take(line_length(separator&.b, limit))
    skip_newlines if paragraph
    line.chomp!(separator ? separator.b : "\n") if chomp
    @lineno += 1
    decode(line)
  end

  def each(*arguments, **options)
    return enum_for(:each, *arguments, **options) unless block_given?

    while (line = gets(*arguments, **options))
      raise ArgumentError, "invalid limit: 0 for each_line" if arguments.last == 0

      yield line
    end
    self
  end
  alias each_line each

  def each_byte
    return enum_for(:each_byte) unless block_given?

    yield getbyte until eof?
  end

  def each_char
    return enum_for(:each_char) unless block_given?

    yield getc until eof?
  end

  private

  def start
    @raw = "".b
    @plain = "".b
    @offset = @bytes_read = @lineno = @crc = 0
    @verified = false
    read_header
  end

  def available = @plain.bytesize - @offset
  def end_of_file = raise(EOFError, "end of file reached")
  def into(buffer, bytes) = buffer ? buffer.replace(bytes.force_encoding(buffer.encoding)) : bytes

  def checked_length(length)
    length = Integer.try_convert(length) or raise TypeError, "no implicit conversion into Integer"
    raise ArgumentError, "negative length #{length} given" if length < 0

    length
  end

  # What does not convert is handed out as bytes.
  def decode(bytes)
    bytes.force_encoding(@external_encoding)
    return bytes.b if @internal_encoding == Encoding::BINARY

    @internal_encoding ? bytes.encode(@internal_encoding, **@conversion) : bytes
  rescue EncodingError
    bytes.b
  end

  def read_raw
    piece = @io.respond_to?(:readpartial) ? @io.readpartial(READ_SIZE) : @io.read(READ_SIZE)
    return false if piece.nil? || piece.empty?

    @bytes_read += piece.bytesize
    @raw.append_as_bytes(piece)
  rescue EOFError
    false
  end

  # nil if the file ends first.
  def take_raw(length)
    nil while @raw.bytesize < length && read_raw
    @raw.slice!(0, length) if @raw.bytesize >= length
  end

  def not_gzip = raise(Error.new("not in gzip format", @raw.empty? ? nil : @raw.dup))
  def take_header(length) = take_raw(length) || not_gzip

  def take_header_text
    searched = 0
    until (length = @raw.byteindex("\0", searched))
      searched = @raw.bytesize
      read_raw or not_gzip
    end
    take_header(length + 1).chop
  end

  def read_header
    fixed = take_header(10)
    raise Error.new("not in gzip format", fixed + @raw) unless fixed.start_with?(MAGIC)

    method, flags, @mtime, hint, @os_code = fixed.unpack("x2CCVCC")
    raise Error, "unsupported compression method" unless method == METHOD_DEFLATE
    raise Error, format("unknown flags 0x%02x", flags) if flags.anybits?(FLAGS_RESERVED)

    @level = LEVEL_HINTS.key(hint) || Zlib::DEFAULT_COMPRESSION
    take_header(take_header(2).unpack1("v")) if flags.anybits?(FLAG_EXTRA)
    @orig_name = take_header_text if flags.anybits?(FLAG_NAME)
    @comment = take_header_text if flags.anybits?(FLAG_COMMENT)
    take_header(2) if flags.anybits?(FLAG_HEADER_CRC)
  end

  def inflate_more
    raise Error, "unexpected end of file" if @raw.empty? && !read_raw

    piece = @stream.inflate(@raw)
    @raw = @stream.flush_next_out
    @crc = Zlib.crc32(piece, @crc)
    @plain = @plain.byteslice(@offset..) if @offset > 0
    @plain << piece
    @offset = 0
  end

  # Whether that many bytes could be made available.
  def fill(length)
    stream = open_stream
    inflate_more until available >= length || stream.finished?
    conclude
    available >= length
  end

  def take(length)
    bytes = @plain.byteslice(@offset, length)
    @offset += bytes.bytesize
    conclude
    bytes
  end

  def skip_newlines
    take(1) while fill(1) && @plain.getbyte(@offset) == 10
  end

  def line_length(separator, limit)
    searched = 0
    until (found = separator && @plain.byteindex(separator, @offset + searched)) || (limit && available >= limit)
      searched = [available - separator.bytesize + 1, 0].max if separator
      return available if @stream.finished?

      inflate_more
    end
    length = found ? found + separator.bytesize - @offset : limit
    limit && limit <= length ? whole_characters(limit) : length
  end

  # A limit is stretched to the end of the character that it falls in.
  def whole_characters(limit)
    fill(limit + LONGEST_CHARACTER)
    (limit...limit + LONGEST_CHARACTER).find do |length|
      @plain.byteslice(@offset, length).force_encoding(@external_encoding)[-1].valid_encoding?
    end || limit
  end

  # Checks the footer, once everything before it has been handed out.
  def conclude
    return if @verified || available > 0 || !@stream.finished?

    @verified = true
    footer = take_raw(8) or raise NoFooter.new("footer is not found", @raw.dup)
    crc, length = footer.unpack("VV")
    raise CRCError, "invalid compressed data -- crc error" unless crc == @crc
    raise LengthError, "invalid compressed data -- length error" unless length == @stream.total_out & 0xffffffff
  end
end
