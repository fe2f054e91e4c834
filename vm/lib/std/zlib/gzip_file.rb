# frozen_string_literal: true

# What readers and writers of the gzip format (RFC 1952) share: a header, raw deflate data, then a checksum and length.
class Zlib::GzipFile
  class Error < Zlib::Error
    attr_reader :input

    def initialize(message = nil, input = nil)
      super(message)
      @input = input
    end
  end

  class NoFooter < Error; end
  class CRCError < Error; end
  class LengthError < Error; end

  MAGIC = "\x1F\x8B".b.freeze
  METHOD_DEFLATE = 8
  FLAG_HEADER_CRC = 2
  FLAG_EXTRA = 4
  FLAG_NAME = 8
  FLAG_COMMENT = 16
  FLAGS_RESERVED = 0xe0
  # The header's hint of how hard the writer tried.
  LEVEL_HINTS = { Zlib::BEST_SPEED => 4, Zlib::BEST_COMPRESSION => 2 }.freeze
  private_constant(*constants(false).grep(/\A[A-Z_]+\z/))

  def self.wrap(*, **)
    file = new(*, **)
    return file unless block_given?

    begin
      yield file
    ensure
      file.close
    end
  end

  def initialize(io, stream, encoding: nil, external_encoding: nil, internal_encoding: nil, **conversion)
    @io = io
    @stream = stream
    @crc = 0
    @sync = false
    @mtime = @orig_name = @comment = nil
    external_encoding, internal_encoding = encoding.to_s.split(":") if encoding && !external_encoding
    @external_encoding = external_encoding ? Encoding.find(external_encoding) : Encoding.default_external
    @internal_encoding = internal_encoding ? Encoding.find(internal_encoding) : external_encoding && Encoding.default_internal
    @internal_encoding = nil if [Encoding::BINARY, @internal_encoding].include?(@external_encoding)
    @conversion = conversion
    define_singleton_method(:path) { io.path } if io.respond_to?(:path)
  end

  def closed? = @stream.closed?
  def to_io = if_open(@io)
  def crc = if_open(@crc)
  def level = if_open(@level)
  def os_code = if_open(@os_code)
  def mtime = Time.at(if_open(@mtime) || 0)
  def orig_name = if_open(@orig_name).dup
  def comment = if_open(@comment).dup
  def sync = if_open(@sync)
  def external_encoding = if_open(@external_encoding)
  def total_in = open_stream.total_in
  def total_out = open_stream.total_out

  def sync=(flag)
    @sync = if_open(flag) ? true : false
  end

  def finish
    stream = open_stream
    begin
      conclude
    ensure
      stream.close
    end
    @io
  end

  def close
    return if closed?

    io = finish
    io.close if io.respond_to?(:close)
    io
  end

  private

  def open_stream = if_open(@stream)

  def if_open(result)
    raise Error, "closed gzip stream" if @stream.closed?

    result
  end
end
