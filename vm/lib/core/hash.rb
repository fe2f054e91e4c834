# The iterators that are hot enough to need a cheap yield. Between hash_begin and hash_end, new keys are refused.
# Each loop finds and reads an entry with no jump backwards in between, which is where threads switch.
class Hash
  def each
    return Primitive.hash_enumerator unless defined?(yield)

    split = Primitive.hash_block_splits_pairs
    position = Primitive.hash_begin
    begin
      while (position = Primitive.hash_after(position))
        if split
          yield Primitive.hash_key_at(position), Primitive.hash_value_at(position)
        else
          yield [Primitive.hash_key_at(position), Primitive.hash_value_at(position)]
        end
      end
    ensure
      Primitive.hash_end
    end
    self
  end
  alias each_pair each

  def each_key
    return Primitive.hash_enumerator unless defined?(yield)

    position = Primitive.hash_begin
    begin
      while (position = Primitive.hash_after(position))
        yield Primitive.hash_key_at(position)
      end
    ensure
      Primitive.hash_end
    end
    self
  end

  def each_value
    return Primitive.hash_enumerator unless defined?(yield)

    position = Primitive.hash_begin
    begin
      while (position = Primitive.hash_after(position))
        yield Primitive.hash_value_at(position)
      end
    ensure
      Primitive.hash_end
    end
    self
  end
end

# Here rather than with Set, which is loaded only once it is named.
module Enumerable
  def to_set(klass = Set, *arguments, &)
    klass.new(self, *arguments, &)
  end
end
