# frozen_string_literal: true

module PG
  MOST_DIMENSIONS = 6
  ARRAY_ELEMENTS = __patterns_by_delimiter { "\\G((?:\"(?:[^\"\\\\]|\\\\.)*+\"|[^#{it}}\"])*+)([#{it}}])?" }
  private_constant :MOST_DIMENSIONS, :ARRAY_ELEMENTS

  CompositeEncoder.__define(TextEncoder, :Array) do
    def __encode(value, encoding)
      Array === value ? __braced(value, 1, delimiter, encoding).force_encoding(encoding) : __text(value, encoding)
    end

    private def __braced(items, depth, separator, encoding)
      __check_depth(depth) if items.empty?
      parts = items.map do |item|
        next __braced(item, depth + 1, separator, encoding) if Array === item && (@dimensions.nil? || depth < @dimensions)

        __check_depth(depth)
        item.nil? ? "NULL" : __quoted(__encode_element(item, encoding).b, separator)
      end
      "{".b << parts.join(separator) << "}"
    end

    private def __quoted(bytes, separator)
      return bytes unless needs_quotation? && (bytes.match?(/[\s{}"\\]|\A(?:null)?\z/i) || bytes.include?(separator))

      %("#{bytes.gsub(/["\\]/) { "\\#{it}" }}")
    end

    private def __check_depth(depth)
      return if @dimensions.nil? || depth == @dimensions

      raise ArgumentError, "less array dimensions to encode (#{depth}) than expected (#{@dimensions})"
    end
  end

  # Malformed text gives what could be read, unless the flags ask for an error.
  CompositeDecoder.__define(TextDecoder, :Array) do
    def __decode(string, row, column, encoding)
      bytes = string.b
      # Most arrays have one dimension and no quotes.
      return __nested(bytes, row, column, encoding) if @delimiter || !bytes.match?(/\A\{[^{}"]*+\}\z/n)

      bytes.byteslice(1, bytes.bytesize - 2).split(",", -1).map! { __element(it, row, column, encoding) }
    end

    private def __nested(bytes, row, column, encoding)
      open = [[]]
      position = __skip_bounds(bytes)
      element = ARRAY_ELEMENTS[@delimiter || ","]
      while position < bytes.bytesize
        case bytes.getbyte(position)
        when 0x7b # {
          open.last << (inner = [])
          open << inner
          position += 1
        when 0x7d # }
          return __closed(open.first, bytes, position + 1) if open.size == 1

          open.pop
          position += bytes.byteslice(position + 1, 1) == delimiter ? 2 : 1
        else
          bytes.byteindex(element, position)
          word, ending = $1, $2
          break unless ending

          position += word.bytesize + (ending == "}" ? 0 : 1)
          open.last << __element(word, row, column, encoding)
          open.last << __element(+"", row, column, encoding) if ending != "}" && bytes.getbyte(position) == 0x7d
        end
      end
      __malformed("premature end of the array string")
      open.first
    end

    private def __element(word, row, column, encoding)
      return if word == "NULL"

      word = word.gsub(/\\(.)|"/mn, '\1') if word.include?('"')
      __decode_element(word, row, column, encoding, 0)
    end

    # The position after the first brace, which bounds such as "[0:2]=" may precede.
    private def __skip_bounds(bytes)
      return 1 if bytes.start_with?("{")

      match = /\A((?:\s*+\[[-+:\d]*+\])*+)\s*+(\[[-+:\d]*+)?(=)?\s*+/n.match(bytes)
      __malformed('missing "]" in array dimensions') if match[2]
      __malformed("missing assignment operator") unless match[1].empty? || match[3]
      __malformed("missing dimensions") if match[1].empty? && match[3]
      __malformed('array value must start with "{" or dimension information') unless match.post_match.start_with?("{")
      match.end(0) + 1
    end

    private def __closed(array, bytes, position)
      __malformed("malformed array literal: Junk after closing right brace.") if bytes.byteindex(/\S/n, position)
      array
    end

    private def __malformed(message)
      raise TypeError, message if flags & Coder::FORMAT_ERROR_MASK == Coder::FORMAT_ERROR_TO_RAISE
    end
  end

  CompositeEncoder.__define(BinaryEncoder, :Array) do
    def __encode(value, encoding)
      return __text(value, encoding) unless Array === value

      sizes = __sizes(value)
      # The number of dimensions, that there may be NULLs, the type, and each dimension's size and lower bound.
      output = [sizes.size, 1, @elements_type&.oid || 0, *sizes.flat_map { [it, 1] }].pack("N*")
      __append(output, value, sizes, 1, encoding)
      output
    end

    private def __sizes(array)
      sizes = array.empty? ? [] : [array.size]
      while Array === (array = array.first) && (@dimensions.nil? || sizes.size < @dimensions)
        sizes << array.size
        raise ArgumentError, "unsupported number of array dimensions: >#{sizes.size}" if sizes.size > MOST_DIMENSIONS
      end
      return sizes if @dimensions.nil? || @dimensions == [sizes.size, 1].max

      raise ArgumentError, "less array dimensions to encode (#{sizes.size}) than expected (#{@dimensions})"
    end

    private def __append(output, items, sizes, depth, encoding)
      items.each do |item|
        next BinaryReader.append_counted(output, (__encode_element(item, encoding) unless item.nil?)) if depth == sizes.size
        raise ArgumentError, "expected Array instead of #{item.inspect} in dimension #{depth}" unless Array === item
        if item.size != sizes[depth]
          raise ArgumentError, "varying number of array elements (#{sizes[depth]} and #{item.size}) in dimension #{depth}"
        end

        __append(output, item, sizes, depth + 1, encoding)
      end
    end
  end

  CompositeDecoder.__define(BinaryDecoder, :Array) do
    def __decode(bytes, row, column, encoding)
      reader = BinaryReader.new(bytes, "binary array")
      sizes = __sizes(reader)
      count = sizes.inject(:*) || 0
      raise ArgumentError, "unsupported array size: #{count}" if sizes.any?(&:negative?) || count.bit_length >= 32

      reader.cut_short if count > reader.remaining / 4
      items = Array.new(count) { reader.counted&.then { |element| __decode_element(element, row, column, encoding) } }
      reader.finish
      items.empty? ? items : sizes.drop(1).reverse.inject(items) { |level, size| level.each_slice(size).to_a }
    end

    private def __sizes(reader)
      depth = reader.integer
      raise ArgumentError, "unsupported number of array dimensions: #{depth}" unless depth.between?(0, MOST_DIMENSIONS)

      has_nulls = reader.integer
      raise ArgumentError, "unsupported binary array flags: #{has_nulls}" unless has_nulls.between?(0, 1)

      reader.integer
      Array.new(depth) { reader.take(8).unpack1("l>") }
    end
  end
end
