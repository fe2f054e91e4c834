# atomic: true
# The iterators that do so little for each item that the yield is most of their cost.
class String
  def each_byte
    return Primitive.string_byte_enumerator unless defined?(yield)

    offset = 0
    while (byte = Primitive.string_byte_at(offset))
      yield byte
      offset += 1
    end
    self
  end

  def each_char
    return Primitive.string_character_enumerator unless defined?(yield)

    cursor = Primitive.string_cursor
    while (character = Primitive.string_next_character(cursor))
      yield character
    end
    self
  end
end
