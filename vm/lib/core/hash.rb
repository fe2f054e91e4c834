# atomic: true
# The iterators that are hot enough to need a cheap yield. Between hash_begin and hash_end, new keys are refused.
# Each loop finds and reads an entry with no jump backwards in between, which is where threads switch.
class Hash
  def each
    return Primitive.hash_enumerator unless defined?(yield)

    split = Primitive.hash_block_splits_pairs
    position = Primitive.hash_begin
    begin
      while (position = Primitive.hash_after(self, position))
        if split
          yield Primitive.hash_key_at(self, position), Primitive.hash_value_at(self, position)
        else
          yield [Primitive.hash_key_at(self, position), Primitive.hash_value_at(self, position)]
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
      while (position = Primitive.hash_after(self, position))
        yield Primitive.hash_key_at(self, position)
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
      while (position = Primitive.hash_after(self, position))
        yield Primitive.hash_value_at(self, position)
      end
    ensure
      Primitive.hash_end
    end
    self
  end

  def any?(pattern = (no_pattern = true))
    return Primitive.hash_has_match(pattern) unless no_pattern
    return !Primitive.hash_after(self, -1).nil? unless defined?(yield)

    split = Primitive.enumerable_block_arity > 1
    position = Primitive.hash_begin
    begin
      while (position = Primitive.hash_after(self, position))
        key = Primitive.hash_key_at(self, position)
        content = Primitive.hash_value_at(self, position)
        return true if split ? yield(key, content) : yield([key, content])
      end
    ensure
      Primitive.hash_end
    end
    false
  end

  def to_h
    return Primitive.hash_plain unless defined?(yield)

    result = Primitive.hash_same_capacity
    position = Primitive.hash_begin
    begin
      while (position = Primitive.hash_after(self, position))
        Primitive.hash_add_pair(result, yield(Primitive.hash_key_at(self, position), Primitive.hash_value_at(self, position)))
      end
    ensure
      Primitive.hash_end
    end
    result
  end

  # These three walk a copy, so the block may change the hash, and sees the entries that it had.

  def select
    return Primitive.hash_enumerator unless defined?(yield)

    copy = Primitive.hash_copy
    position = -1
    while (position = Primitive.hash_after(copy, position))
      accepted = yield Primitive.hash_key_at(copy, position), Primitive.hash_value_at(copy, position)
      Primitive.hash_remove_at(copy, position) unless accepted
    end
    Primitive.hash_shrink(copy)
  end
  alias filter select

  def reject
    return Primitive.hash_enumerator unless defined?(yield)

    copy = Primitive.hash_copy
    position = -1
    while (position = Primitive.hash_after(copy, position))
      rejected = yield Primitive.hash_key_at(copy, position), Primitive.hash_value_at(copy, position)
      Primitive.hash_remove_at(copy, position) if rejected
    end
    Primitive.hash_shrink(copy)
  end

  def transform_values
    return Primitive.hash_enumerator unless defined?(yield)

    copy = Primitive.hash_copy
    position = -1
    while (position = Primitive.hash_after(copy, position))
      Primitive.hash_store_at(copy, position, yield(Primitive.hash_value_at(copy, position)))
    end
    copy
  end
end

# Here rather than with Set, which is loaded only once it is named.
module Enumerable
  def to_set(klass = Set, *arguments, &)
    dynamic(klass).new(self, *arguments, &)
  end
end
