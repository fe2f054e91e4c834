class Range
  def each
    return enum_for(:each) { Primitive.range_size } unless block_given?

    item = Primitive.range_begin
    if (limit = Primitive.range_integer_limit)
      while item < limit
        yield item
        item += 1
      end
    elsif (last = Primitive.range_end) && String === item
      item.upto(last, Primitive.range_is_exclusive) { |string| yield string }
    elsif Symbol === item && Symbol === last
      item.name.upto(last.name, Primitive.range_is_exclusive) { |name| yield name.to_sym }
    else
      Primitive.range_each_by_succ
    end
    self
  end

  def map
    return super unless block_given? && (limit = Primitive.range_plain_limit)

    results = []
    item = Primitive.range_begin
    while item < limit
      results << yield(item)
      item += 1
    end
    results
  end
  alias collect map

  def reverse_each
    first = Primitive.range_begin
    item = Primitive.range_end
    unless block_given?
      return enum_for(:reverse_each) do
        next Float::INFINITY if first.nil? && Integer === item
        raise TypeError, "can't iterate from #{item.class}" if first.nil? || item.nil? || (Integer === item && !(Integer === first))

        Primitive.range_size
      end
    end
    raise TypeError, "can't iterate from NilClass" if item.nil?
    return super unless Integer === item && (first.nil? || Integer === first)

    item -= 1 if Primitive.range_is_exclusive
    until first && item < first
      yield item
      item -= 1
    end
    self
  end

  def step(unit = (implied = true; 1))
    item = Primitive.range_begin
    last = Primitive.range_end
    exclusive = Primitive.range_is_exclusive
    numeric = Numeric === item || (item.nil? && Numeric === last)
    textual = String === item || Symbol === item
    raise ArgumentError, "step is required for non-numeric ranges" if implied && !numeric && !textual
    raise ArgumentError, "step can't be 0" if (numeric || textual) && 0.equal?(unit) || (Numeric === item && Primitive.enumerable_equal(unit, 0))

    numeric &&= Numeric === unit && (last.nil? || Numeric === last)
    unless block_given?
      arguments = implied ? [] : [unit]
      return Primitive.range_arithmetic_sequence([item, last, unit, exclusive], [self, :step, arguments]) if numeric
      raise ArgumentError, "#step for non-numeric beginless ranges is meaningless" if item.nil?

      return enum_for(:step, *arguments)
    end
    raise ArgumentError, "#step iteration for beginless ranges is meaningless" if item.nil?

    if textual && Integer === unit
      raise ArgumentError, "step can't be negative" if unit < 0

      index = -1
      return each { |text| yield text if (index += 1) % unit == 0 }
    end
    return Primitive.range_step_objects(unit) unless numeric
    return self if Primitive.range_step_floats(item, last, unit, exclusive)

    are_integers = Integer === item && Integer === unit
    ascending = are_integers ? unit > 0 : dynamic(unit) > 0
    while last.nil? || (are_integers ? (ascending ? item < last : item > last) : (ascending ? dynamic(item) < last : dynamic(item) > last))
      yield item
      item = are_integers ? item + unit : dynamic(item) + unit
    end
    yield item if !exclusive && Primitive.enumerable_equal(item, last)
    self
  end

  def %(unit, &block)
    sequence = step(unit, &block)
    return sequence if block || !(Enumerator::ArithmeticSequence === sequence)

    Primitive.range_arithmetic_sequence([sequence.begin, sequence.end, unit, exclude_end?], [self, :%, [unit]])
  end
end
