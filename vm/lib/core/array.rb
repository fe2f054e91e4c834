# atomic: true
# The iterators that are hot enough to need a cheap yield. Each reads the length afresh, as its block may change it.
class Array
  def initialize(size = (no_size = true), item = (no_item = true))
    length = Primitive.array_construct(no_size ? 0 : no_item ? 1 : 2, size, item)
    index = 0
    while index < length
      Primitive.array_store(index, yield(index))
      index += 1
    end
    self
  end

  def each
    return Primitive.array_enumerator unless defined?(yield)

    index = 0
    while index < Primitive.array_length
      yield Primitive.array_at(index)
      index += 1
    end
    self
  end

  def each_index
    return Primitive.array_enumerator unless defined?(yield)

    index = 0
    while index < Primitive.array_length
      yield index
      index += 1
    end
    self
  end

  def reverse_each
    return Primitive.array_enumerator unless defined?(yield)

    index = Primitive.array_length
    while index > 0
      index -= 1
      yield Primitive.array_at(index)
      index = Primitive.array_length if index > Primitive.array_length
    end
    self
  end

  def map
    return Primitive.array_enumerator unless defined?(yield)

    result = Primitive.array_same_capacity
    index = 0
    while index < Primitive.array_length
      result << yield(Primitive.array_at(index))
      index += 1
    end
    result
  end
  alias collect map

  def map!
    return Primitive.array_enumerator unless defined?(yield)

    Primitive.array_check_frozen
    index = 0
    while index < Primitive.array_length
      Primitive.array_store(index, yield(Primitive.array_at(index)))
      index += 1
    end
    self
  end
  alias collect! map!

  def select
    return Primitive.array_enumerator unless defined?(yield)

    result = []
    index = 0
    while index < Primitive.array_length
      item = Primitive.array_at(index)
      result << item if yield item
      index += 1
    end
    result
  end
  alias filter select

  def reject
    return Primitive.array_enumerator unless defined?(yield)

    result = []
    index = 0
    while index < Primitive.array_length
      item = Primitive.array_at(index)
      result << item unless yield item
      index += 1
    end
    result
  end

  def find(if_none = nil)
    return Primitive.array_unsized_enumerator(if_none) unless defined?(yield)

    index = 0
    while index < Primitive.array_length
      item = Primitive.array_at(index)
      return item if yield item

      index += 1
    end
    dynamic(if_none)&.call
  end
  alias detect find

  def index(item = (no_item = true))
    return Primitive.array_index_of(item) unless no_item
    return Primitive.array_unsized_enumerator(nil) unless defined?(yield)

    index = 0
    while index < Primitive.array_length
      return index if yield Primitive.array_at(index)

      index += 1
    end
    nil
  end
  alias find_index index

  def count(item = (no_item = true))
    return Primitive.array_count_of(item) unless no_item
    return Primitive.array_length unless defined?(yield)

    count = index = 0
    while index < Primitive.array_length
      count += 1 if yield Primitive.array_at(index)
      index += 1
    end
    count
  end

  # Anything but Integers goes on in C, which compensates for rounding.
  def sum(total = 0)
    return Primitive.array_sum(total) unless defined?(yield) && Integer === total

    index = 0
    while index < Primitive.array_length
      term = yield Primitive.array_at(index)
      index += 1
      return Primitive.array_sum_on(total, term, index) unless Integer === term

      total += term
    end
    total
  end

  def to_h
    result = Primitive.array_hash_of_same_capacity
    index = 0
    while index < Primitive.array_length
      item = Primitive.array_at(index)
      Primitive.array_add_pair(result, defined?(yield) ? yield(item) : item, index)
      index += 1
    end
    result
  end

  def any?(pattern = (no_pattern = true))
    return Primitive.array_has_outcome(true, no_pattern, pattern) unless no_pattern && defined?(yield)

    index = 0
    while index < Primitive.array_length
      return true if yield Primitive.array_at(index)

      index += 1
    end
    false
  end

  def all?(pattern = (no_pattern = true))
    return !Primitive.array_has_outcome(false, no_pattern, pattern) unless no_pattern && defined?(yield)

    index = 0
    while index < Primitive.array_length
      return false unless yield Primitive.array_at(index)

      index += 1
    end
    true
  end

  def none?(pattern = (no_pattern = true))
    return !Primitive.array_has_outcome(true, no_pattern, pattern) unless no_pattern && defined?(yield)

    index = 0
    while index < Primitive.array_length
      return false if yield Primitive.array_at(index)

      index += 1
    end
    true
  end
end
