# frozen_string_literal: true

# Coders of single values in the binary format, which is big-endian and counts time from the year 2000.
module PG
  EPOCH_SECOND = Time.utc(2000).to_i
  EPOCH_DAY = 2_451_545
  private_constant :EPOCH_SECOND, :EPOCH_DAY

  # Dates and times keep their greatest and least values for the two infinities.
  module Infinities
    def self.encode(string, bits, directive)
      sign = string.b[/\A(-?)i/i, 1] or return
      [sign.empty? ? (1 << (bits - 1)) - 1 : -(1 << (bits - 1))].pack(directive)
    end

    def self.decode(number, bits)
      return +"infinity" if number == (1 << (bits - 1)) - 1

      +"-infinity" if number == -(1 << (bits - 1))
    end
  end
  private_constant :Infinities

  SimpleEncoder.__define(BinaryEncoder, :String) do
    def __encode(value, encoding) = __text(value, encoding)
  end

  SimpleEncoder.__define(BinaryEncoder, :Bytea) do
    def __encode(value, _encoding) = value.to_s.b
  end

  SimpleEncoder.__define(BinaryEncoder, :Boolean) do
    def __encode(value, _encoding)
      raise TypeError, "wrong data for binary boolean converter" unless true.equal?(value) || false.equal?(value)

      [value ? 1 : 0].pack("C")
    end
  end

  { Int2: [16, "s>"], Int4: [32, "l>"], Int8: [64, "q>"] }.each do |name, (bits, directive)|
    SimpleEncoder.__define(BinaryEncoder, name) do
      define_method(:__encode) do |value, _encoding|
        number = value.to_i
        # An OID is sent as an Int4, so the unsigned range is allowed too.
        raise RangeError, "integer #{number} does not fit in #{bits} bits" unless number.between?(-(1 << (bits - 1)), (1 << bits) - 1)

        [number].pack(directive)
      end
    end
  end

  { Float4: "g", Float8: "G" }.each do |name, directive|
    SimpleEncoder.__define(BinaryEncoder, name) do
      define_method(:__encode) { |value, _encoding| [value].pack(directive) }
    end
  end

  SimpleEncoder.__define(BinaryEncoder, :Timestamp) do
    def __encode(value, encoding)
      return Infinities.encode(value, 64, "q>") || __text(value, encoding) if String === value

      time = Time.at(value)
      offset = flags.anybits?(Coder::TIMESTAMP_DB_LOCAL) ? time.getlocal.utc_offset : 0
      microseconds = ((time.to_i + offset - EPOCH_SECOND) * 1_000_000) + time.usec
      raise RangeError, "#{time} is out of range for a timestamp" if microseconds.bit_length >= 64

      [microseconds].pack("q>")
    end
  end

  SimpleEncoder.__define(BinaryEncoder, :Date) do
    def __encode(value, encoding)
      return Infinities.encode(value, 32, "l>") || __text(value, encoding) if String === value

      [value.jd - EPOCH_DAY].pack("l>")
    end
  end

  CompositeEncoder.__define(BinaryEncoder, :FromBase64) do
    def __encode(value, encoding) = __encode_element(value, encoding).unpack1("m")
  end

  SimpleDecoder.__define(BinaryDecoder, :String) do
    def __decode(bytes, _row, _column, encoding) = bytes.force_encoding(encoding)
  end

  SimpleDecoder.__define(BinaryDecoder, :Bytea) do
    def __decode(bytes, _row, _column, _encoding) = bytes.force_encoding(Encoding::BINARY)
  end

  SimpleDecoder.__define(BinaryDecoder, :Boolean) do
    def __decode(bytes, row, column, _encoding)
      raise TypeError, "wrong data for binary boolean converter in tuple #{row} field #{column}" if bytes.empty?

      bytes.getbyte(0) != 0
    end
  end

  { Integer: ["binary integer", { 2 => "s>", 4 => "l>", 8 => "q>" }], Float: ["BinaryFloat", { 4 => "g", 8 => "G" }] }.each do |name, (label, directives)|
    SimpleDecoder.__define(BinaryDecoder, name) do
      define_method(:__decode) do |bytes, row, column, _encoding|
        directive = directives[bytes.bytesize] or
          raise TypeError, "wrong data for #{label} converter in tuple #{row} field #{column} length #{bytes.bytesize}"
        bytes.unpack1(directive)
      end
    end
  end

  SimpleDecoder.__define(BinaryDecoder, :Timestamp) do
    def __decode(bytes, row, column, _encoding)
      raise TypeError, "wrong data for timestamp converter in tuple #{row} field #{column} length #{bytes.bytesize}" if bytes.bytesize != 8

      microseconds = bytes.unpack1("q>")
      Infinities.decode(microseconds, 64) || __time(Time.at(EPOCH_SECOND, microseconds, :usec, in: "UTC"))
    end

    private def __time(time)
      if flags.anybits?(Coder::TIMESTAMP_DB_LOCAL)
        time = Time.local(time.year, time.month, time.day, time.hour, time.min, time.sec, time.usec)
      end
      flags.anybits?(Coder::TIMESTAMP_APP_LOCAL) ? time.localtime : time.utc
    end
  end

  CompositeDecoder.__define(BinaryDecoder, :ToBase64) do
    def __decode(bytes, row, column, encoding) = __decode_element([bytes].pack("m0"), row, column, encoding)
  end

  BinaryDecoder.define_singleton_method(:init_date) do
    require "date"
    SimpleDecoder.__define(BinaryDecoder, :Date) do
      def __decode(bytes, _row, _column, _encoding)
        raise TypeError, "unexpected date format != 4 bytes" if bytes.bytesize != 4

        days = bytes.unpack1("l>")
        Infinities.decode(days, 32) || Date.jd(EPOCH_DAY + days, Date::GREGORIAN)
      end
    end
  end

  # Reads the integers and the counted values of an array or of a row of COPY.
  class BinaryReader
    def initialize(bytes, subject)
      @bytes = bytes.b
      @subject = subject
      @position = 0
    end

    def remaining = @bytes.bytesize - @position
    def short = take(2).unpack1("s>")
    def integer = take(4).unpack1("l>")
    def skip?(prefix) = @bytes.byteslice(@position, prefix.bytesize) == prefix && take(prefix.bytesize)
    def cut_short = raise(ArgumentError, "premature end of #{@subject} data at position: #{@position + 1}")

    def take(count)
      cut_short if count < 0 || count > remaining
      @position += count
      @bytes.byteslice(@position - count, count)
    end

    # nil for NULL.
    def counted
      count = integer
      take(count) unless count == -1
    end

    def finish(subject = @subject)
      raise ArgumentError, "trailing data after #{subject} data at position: #{@position + 1}" if remaining > 0
    end

    def self.append_counted(output, bytes) = bytes ? [bytes.bytesize, bytes].pack("l>a*", buffer: output) : [-1].pack("l>", buffer: output)
  end
  private_constant :BinaryReader
end
