# frozen_string_literal: true

# Coders of single values in the text format. The commonest decoders are C.
module PG
  SimpleEncoder.__define(TextEncoder, :String) do
    def __encode(value, encoding) = __text(value, encoding)
  end

  SimpleEncoder.__define(TextEncoder, :Boolean) do
    def __encode(value, encoding) = __text(true.equal?(value) ? +"t" : false.equal?(value) ? +"f" : value, encoding)
  end

  SimpleEncoder.__define(TextEncoder, :Integer) do
    def __encode(value, encoding) = __text(Float === value ? value : value.to_i, encoding)
  end

  # The shortest text that reads back as the same number.
  SimpleEncoder.__define(TextEncoder, :Float) do
    def __encode(value, encoding)
      raise TypeError, "can't convert #{value.class} into Float" unless Numeric === value

      text = value.to_f.to_s
      __text(text.include?("e") ? text.sub(/(?:\.0)?e\+?(-?)0*/, 'e\1') : text, encoding)
    end
  end

  SimpleEncoder.__define(TextEncoder, :Bytea) do
    def __encode(value, encoding)
      bytes = value.to_s
      # No message to the server can hold two digits for each of these bytes.
      raise ArgumentError, "too large input string for PG::TextEncoder::Bytea: #{bytes.bytesize}" if bytes.bytesize >= 1 << 29

      "\\x#{bytes.unpack1('H*')}".force_encoding(encoding)
    end
  end

  SimpleEncoder.__define(TextEncoder, :Identifier) do
    def __encode(names, encoding)
      quoted = (Array === names ? names : [names]).map do |name|
        bytes = PG.__export(name, encoding).b
        raise ArgumentError, "string contains null byte" if bytes.include?("\0")

        %("#{bytes.gsub('"', '""')}")
      end
      quoted.join(".").force_encoding(encoding)
    end
  end

  SimpleDecoder.__define(TextDecoder, :Identifier) do
    def __decode(string, _row, _column, encoding)
      parts = "#{string.b}.".scan(/\G((?:"(?:[^"]|"")*+"|[^.])*+)\./n).flatten
      parts.map { |part| part.gsub(/"((?:[^"]|"")*+)"?/n) { $1.gsub('""', '"') }.force_encoding(encoding) }
    end
  end

  CompositeEncoder.__define(TextEncoder, :QuotedLiteral) do
    def __encode(value, encoding)
      bytes = __encode_element(value, encoding).b
      (needs_quotation? ? "'#{bytes.gsub("'", "''")}'" : bytes).force_encoding(encoding)
    end
  end

  CompositeEncoder.__define(TextEncoder, :ToBase64) do
    def __encode(value, encoding) = [__encode_element(value, encoding)].pack("m0").force_encoding(encoding)
  end

  CompositeDecoder.__define(TextDecoder, :FromBase64) do
    def __decode(string, row, column, encoding) = __decode_element(string.unpack1("m"), row, column, encoding)
  end

  # The gem's Ruby half asks for the rest when they are first named, as they need libraries.

  TextEncoder.define_singleton_method(:init_numeric) do
    PG.require_bigdecimal_without_warning
    floats = TextEncoder::Float.new
    SimpleEncoder.__define(TextEncoder, :Numeric) do
      define_method(:__encode) do |value, encoding|
        next floats.__encode(value, encoding) if Float === value

        __text(BigDecimal === value ? value.to_s("F") : value, encoding)
      end
    end
  end

  TextDecoder.define_singleton_method(:init_numeric) do
    PG.require_bigdecimal_without_warning
    SimpleDecoder.__define(TextDecoder, :Numeric) do
      def __decode(string, _row, _column, _encoding) = BigDecimal(string)
    end
  end

  TextDecoder.define_singleton_method(:init_inet) do
    require "ipaddr"
    SimpleDecoder.__define(TextDecoder, :Inet) do
      def __decode(string, row, column, _encoding)
        IPAddr.new(string)
      rescue IPAddr::Error => e
        raise TypeError, "wrong data for text inet converter in tuple #{row} field #{column}: #{e.message}"
      end
    end
  end
end
