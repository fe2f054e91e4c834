# frozen_string_literal: true

require "zlib.so"

# Compression in one call. The streams themselves are native.
module Zlib
  VERSION = "3.2.3"

  # The codes of RFC 1952 for the system that wrote a gzip file.
  %i[MSDOS AMIGA VMS UNIX VMCMS ATARI OS2 MACOS ZSYSTEM CPM TOPS20 WIN32 QDOS RISCOS].each_with_index do |system, code|
    const_set(:"OS_#{system}", code)
  end
  OS_UNKNOWN = 255
  OS_CODE = OS_UNIX

  def Deflate.deflate(data, level = nil, &)
    stream = Deflate.new(level)
    stream.deflate(String.new(data), FINISH, &)
  ensure
    stream&.close
  end

  def Inflate.inflate(data, &)
    stream = Inflate.new
    output = stream.inflate(String.new(data), &)
    stream.finish unless stream.finished?
    output
  ensure
    stream&.close
  end

  module_function

  def deflate(...) = Deflate.deflate(...)
  def inflate(...) = Inflate.inflate(...)

  def gzip(data, level: nil, strategy: nil)
    writer = GzipWriter.new(MemoryIO.new("".b), level, strategy)
    writer.mtime = 0
    writer.write(String.new(data))
    writer.finish.string
  end

  def gunzip(data)
    reader = GzipReader.new(MemoryIO.new(String.new(data)), external_encoding: Encoding::BINARY)
    reader.read.tap { reader.finish }
  end

  # Just enough of an IO for `gzip` and `gunzip`.
  MemoryIO = Struct.new(:string) do
    def write(bytes) = string << bytes
    def read(_length) = string.tap { self.string = nil }
  end
  private_constant :MemoryIO
end

require_relative "zlib/gzip_file"
require_relative "zlib/gzip_reader"
require_relative "zlib/gzip_writer"
