# frozen_string_literal: true

module PG
  # The driver calls a coder through `__encode` and `__decode`, which know the connection's encoding. By default they
  # call the `encode` or `decode` of a coder that the program wrote.
  class Coder
    TIMESTAMP_DB_UTC = 0
    TIMESTAMP_APP_UTC = 0
    FORMAT_ERROR_MASK = 0xc
    FORMAT_ERROR_TO_RAISE = 0x4
    FORMAT_ERROR_TO_STRING = 0x8
    FORMAT_ERROR_TO_PARTIAL = 0xc

    # The gem's Ruby half makes this set the format.
    module BinaryFormatting; end

    # For the driver's own encoders, which define `__encode`.
    module OwnEncoder
      def encode(value, encoding = Encoding::BINARY)
        __encode(value, Encoding.find(encoding)) unless value.nil?
      end
    end

    # For the driver's own decoders, which define `__decode`.
    module OwnDecoder
      def decode(string, row = -1, column = -1)
        return if string.nil?

        string = PG.__string(string)
        raise ArgumentError, "string contains null byte" if format == 0 && string.b.include?("\0")

        __decode(string.dup, row, column, string.encoding)
      end
    end
    private_constant :OwnEncoder, :OwnDecoder

    class << self
      # Defines one of the driver's own coders under `holder`, whose name tells the format and the direction.
      def __define(holder, name, &)
        coder = holder.const_set(name, Class.new(self))
        coder.include(holder.name.end_with?("Encoder") ? OwnEncoder : OwnDecoder)
        coder.include(BinaryFormatting) if holder.name.start_with?("PG::Binary")
        coder.class_eval(&)
      end
    end

    attr_accessor :name

    def oid = @oid || 0
    def format = @format || 0
    def flags = @flags || 0

    def oid=(oid)
      @oid = PG.__integer(oid)
    end

    def format=(format)
      @format = PG.__integer(format)
    end

    def flags=(flags)
      @flags = PG.__integer(flags)
    end

    def __encode(value, encoding)
      method(:encode).arity == 1 ? PG.__export(encode(value), encoding) : PG.__string(encode(value, encoding))
    end

    def __decode(string, row, column, _encoding) = decode(string, row, column)

    private

    def __text(value, encoding) = PG.__export(String === value ? value : value.to_s, encoding)
    def __encode_by(coder, value, encoding) = coder ? coder.__encode(value, encoding) : __text(value, encoding)

    def __one_byte(delimiter)
      raise ArgumentError, "delimiter size must be one byte" unless PG.__string(delimiter).bytesize == 1

      delimiter.to_str.b.freeze
    end
  end

  # A pattern for each delimiter, made on first use. The block is given the delimiter as it is written in a class of bytes.
  def self.__patterns_by_delimiter(&source)
    Hash.new do |patterns, delimiter|
      patterns[delimiter] = Regexp.new(source.call(format("\\x%02X", delimiter.getbyte(0))), Regexp::MULTILINE | Regexp::NOENCODING)
    end
  end

  class SimpleEncoder < SimpleCoder; end

  class CompositeCoder < Coder
    attr_reader :elements_type, :dimensions

    def needs_quotation? = !@unquoted
    def delimiter = (@delimiter || ",").b

    def needs_quotation=(needed)
      @unquoted = !needed
    end

    def delimiter=(delimiter)
      @delimiter = __one_byte(delimiter)
    end

    def dimensions=(count)
      count &&= PG.__integer(count)
      raise ArgumentError, "dimensions must be nil or >= 0" if count&.negative?

      @dimensions = count
    end

    def elements_type=(coder)
      raise TypeError, "wrong elements type #{coder.class} (expected some kind of PG::Coder)" unless coder.nil? || Coder === coder

      @elements_type = coder
    end

    private

    def __encode_element(value, encoding) = __encode_by(@elements_type, value, encoding)

    def __decode_element(bytes, row, column, encoding, format = self.format)
      bytes.force_encoding(format == 0 ? encoding : Encoding::BINARY)
      @elements_type ? @elements_type.__decode(bytes, row, column, encoding) : bytes
    end
  end

  class CompositeEncoder < CompositeCoder; end
  class CompositeDecoder < CompositeCoder; end

  module TextEncoder; end
  module BinaryEncoder; end
  module BinaryDecoder; end
end
