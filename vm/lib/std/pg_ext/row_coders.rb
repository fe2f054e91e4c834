# frozen_string_literal: true

# Coders of whole rows, for COPY and for records. A type map chooses the coder of each column.
module PG
  module RowCoding
    def type_map = @type_map || TypeMap::ALL_STRINGS

    def type_map=(map)
      PG.__check_frozen(self)
      raise TypeError, "wrong elements type #{map.class} (expected some kind of PG::TypeMap)" unless TypeMap === map

      @type_map = map
    end

    private

    # The bytes of each value, and nil for NULL.
    def __encode_parts(values, encoding)
      map = type_map
      map.__fit_to_query(PG.__expect(values, Array))
      Array.new(values.size) do |column|
        value = values[column]
        __encode_by(map.__encoder(value, column), value, encoding).b unless value.nil?
      end
    end

    def __decode_parts(parts, format, encoding)
      map = type_map
      map.__fit_to_row
      Array.new(parts.size) { |column| (bytes = parts[column]) && map.__decode_part(bytes, column, format, encoding) }
    end
  end
  private_constant :RowCoding

  class CopyCoder < Coder
    include RowCoding

    def delimiter = (@delimiter || "\t").b
    def null_string = @null_string || "\\N"

    def delimiter=(delimiter)
      @delimiter = __one_byte(delimiter)
    end

    def null_string=(text)
      @null_string = PG.__string(text)
    end
  end

  class CopyEncoder < CopyCoder; end
  class CopyDecoder < CopyCoder; end

  class RecordCoder < Coder
    include RowCoding
  end

  class RecordEncoder < RecordCoder; end
  class RecordDecoder < RecordCoder; end

  COPY_ESCAPES = { "b" => "\b", "f" => "\f", "n" => "\n", "r" => "\r", "t" => "\t", "v" => "\v" }.freeze
  COPY_SIGNATURE = "PGCOPY\n\xFF\r\n\0".b.freeze
  COPY_SPECIALS = __patterns_by_delimiter { "[\\\\\\n\\r#{it}]" }
  COPY_FIELDS = __patterns_by_delimiter { "\\G((?:[^\\\\\\n#{it}]|\\\\.?)*+)(.?)" }
  private_constant :COPY_ESCAPES, :COPY_SIGNATURE, :COPY_SPECIALS, :COPY_FIELDS

  CopyEncoder.__define(TextEncoder, :CopyRow) do
    # The gem gives this class and its decoder the format 1, though they are for text.
    include Coder::BinaryFormatting

    def __encode(values, encoding)
      special = COPY_SPECIALS[@delimiter || "\t"]
      parts = __encode_parts(values, encoding).map! do |bytes|
        next null_string.b unless bytes

        bytes.match?(special) ? bytes.gsub(special) { "\\#{it}" } : bytes
      end
      (parts.join(@delimiter || "\t") << "\n").force_encoding(encoding)
    end
  end

  CopyDecoder.__define(TextDecoder, :CopyRow) do
    include Coder::BinaryFormatting

    def __decode(line, _row, _column, encoding)
      null = null_string.b
      __decode_parts(__split(line.b).map! { __unescaped(it) unless it == null }, 0, encoding)
    end

    private def __split(bytes)
      # Only an escape can hide a delimiter or a line feed, and only the last line feed is expected.
      unless @delimiter || bytes.bytesize < 2 || bytes.match?(/\\[\t\n]|\n./mn)
        return bytes.delete_suffix("\n").split("\t", -1)
      end

      fields = []
      bytes.scan(COPY_FIELDS[delimiter]) do |text, ending|
        fields << text
        next if ending == delimiter
        raise ArgumentError, "trailing data after linefeed at position: #{$~.end(0) + 1}" if $~.end(0) < bytes.bytesize

        break
      end
      fields
    end

    private def __unescaped(bytes)
      return bytes unless bytes.include?("\\")

      bytes.gsub(/\\(?:([0-7]{1,3})|x(\h{1,2})|(.?))/mn) { $3 ? COPY_ESCAPES.fetch($3, $3) : [$1 ? $1.to_i(8) : $2.hex].pack("C") }
    end
  end

  CopyEncoder.__define(BinaryEncoder, :CopyRow) do
    def __encode(values, encoding)
      if PG.__expect(values, Array).size.bit_length >= 16
        raise ArgumentError, "too many columns in array for PG::BinaryEncoder::CopyRow: #{values.size}"
      end

      output = [values.size].pack("n")
      __encode_parts(values, encoding).each { BinaryReader.append_counted(output, it) }
      output.force_encoding(encoding)
    end
  end

  # The first row comes with the file's header, and the last is followed by a count of -1, which decodes as nil.
  CopyDecoder.__define(BinaryDecoder, :CopyRow) do
    def __decode(bytes, _row, _column, encoding)
      reader = BinaryReader.new(bytes, "COPY")
      if reader.skip?(COPY_SIGNATURE)
        reader.integer
        reader.take(reader.integer)
      end
      count = reader.short
      reader.cut_short if count < -1
      parts = Array.new(count) { reader.counted } if count >= 0
      reader.finish("row")
      __decode_parts(parts, 1, encoding) if parts
    end
  end

  RecordEncoder.__define(TextEncoder, :Record) do
    def __encode(values, encoding)
      parts = __encode_parts(values, encoding).map! { |bytes| %("#{bytes.gsub(/["\\]/) { it * 2 }}") if bytes }
      "(#{parts.join(',')})".force_encoding(encoding)
    end
  end

  RecordDecoder.__define(TextDecoder, :Record) do
    def __decode(string, _row, _column, encoding)
      bytes = string.b
      position = (bytes[/\A\s*\(/n] or __malformed(string, "Missing left parenthesis")).bytesize
      parts = []
      ending = nil
      until ending == ")"
        bytes.byteindex(/\G((?:"(?:[^"\\]|\\.)*+"|\\.|[^,)"\\])*+)([,)])?/mn, position)
        text, ending = Regexp.last_match.captures
        __malformed(string, "Unexpected end of input") unless ending
        position += text.bytesize + 1
        parts << (__unquoted(text) unless text.empty?)
      end
      __malformed(string, "Junk after right parenthesis") if bytes.byteindex(/\S/n, position)
      __decode_parts(parts, 0, encoding)
    end

    private def __unquoted(text) = text.gsub(/"((?:[^"\\]|\\.|"")*+)"|\\(.)/mn) { $2 || $1.gsub(/[\\"](.)/mn, '\1') }
    private def __malformed(string, reason) = raise(ArgumentError, %(malformed record literal: "#{string}" - #{reason}.))
  end
end
