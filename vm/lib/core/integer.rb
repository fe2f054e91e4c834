class Integer
  def times
    return enum_for(:times) { self < 0 ? 0 : self } unless block_given?

    index = 0
    while index < self
      yield index
      index += 1
    end
    self
  end

  def upto(limit)
    return enum_for(:upto, limit) { self > limit ? 0 : Primitive.range_step_count(self, limit, 1, false) } unless block_given?

    number = self
    until number > limit
      yield number
      number += 1
    end
    self
  end

  def downto(limit)
    return enum_for(:downto, limit) { self < limit ? 0 : Primitive.range_step_count(self, limit, -1, false) } unless block_given?

    number = self
    until number < limit
      yield number
      number -= 1
    end
    self
  end
end

class Numeric
  def step(limit = (no_limit = true; nil), step = (no_step = true; 1), to: (no_to = true; limit), by: (no_by = true; step))
    raise ArgumentError, "to is given twice" unless no_limit || no_to
    raise ArgumentError, "step is given twice" unless no_step || no_by
    raise TypeError, "step must be numeric" if step.nil? && block_given?

    unit = by.nil? ? 1 : by
    raise ArgumentError, "step can't be 0" if Primitive.enumerable_equal(unit, 0)

    unless block_given?
      arguments = [*([limit] unless no_limit), *([step] unless no_step)]
      keywords = { **({ by: } unless no_by), **({ to: } unless no_to) }
      return enum_for(:step, *arguments, **keywords) { dynamic(unit) > 0 } unless Numeric === unit

      return Primitive.range_arithmetic_sequence([self, to, unit, false], [self, :step, arguments, keywords])
    end

    ascending = Integer === unit || Float === unit ? unit > 0 : dynamic(unit) > 0
    return self if Primitive.range_step_floats(self, to, unit, false)

    number = self
    if Integer === self && Integer === unit && (to.nil? || Integer === to)
      until to && (ascending ? number > to : number < to)
        yield number
        number += unit
      end
    else
      until to && (ascending ? dynamic(number) > to : dynamic(number) < to)
        yield number
        number = dynamic(number) + unit
      end
    end
    self
  end
end
