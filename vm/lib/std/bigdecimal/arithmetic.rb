# frozen_string_literal: true

class BigDecimal < Numeric
  def +@ = self

  def -@
    return Make.finite(-@coefficient, @shift, -direction) if finite?

    nan? ? Make.nan : Make.infinity(-direction)
  end

  def abs = @sign < 0 ? -self : checked

  def +(other) = (number = operand(other)) ? sum(number, 0) : coerced(:+, other)
  def -(other) = (number = operand(other)) ? sum(-number, 0) : coerced(:-, other)
  def *(other) = (number = operand(other)) ? product(number, 0) : coerced(:*, other)
  def /(other) = (number = operand(other)) ? quotient(number, 0) : coerced(:/, other)

  def add(other, digits) = (digits = Modes.digits(digits)) == 0 ? self + other : sum(exact_operand(other, digits), digits)
  def sub(other, digits) = (digits = Modes.digits(digits)) == 0 ? self - other : sum(-exact_operand(other, digits), digits)
  def mult(other, digits) = (digits = Modes.digits(digits)) == 0 ? self * other : product(exact_operand(other, digits), digits)
  def quo(other, digits = 0) = (digits = Modes.digits(digits)) == 0 ? self / other : div(other, digits)

  def div(other, digits = nil)
    return (number = operand(other)) ? floored_division(number).first.to_i : coerced(:div, other) if digits.nil?

    digits = Modes.digits(digits)
    quotient(exact_operand(other, digits), digits)
  end

  def divmod(other)
    number = operand(other) or return coerced(:divmod, other)
    whole, rest = floored_division(number)
    [whole.to_i, rest]
  end

  def %(other) = (number = operand(other)) ? floored_division(number).last : coerced(:%, other)
  alias modulo %

  def remainder(other)
    number = operand(other) or return coerced(:remainder, other)
    return Make.nan if nan? || number.nan?
    raise ZeroDivisionError, "divided by 0" if number.zero?
    return Make.nan if infinite?
    return self if number.infinite? || zero?

    left, right, shift = aligned_with(number)
    Make.finite(left.remainder(right), shift)
  end

  def _decimal_shift(places) = @coefficient == 0 ? self : Make.finite(@coefficient, @shift + Modes.integer(places))

  private

  def exact_operand(other, digits) = operand(other, digits) || coerce(other).first

  def coerced(operator, other)
    left, right = other.respond_to?(:coerce) ? other.coerce(self) : coerce(other)
    left.__send__(operator, right)
  end

  def sum(other, digits)
    return special_sum(other) unless finite? && other.finite?

    digits = Modes.current.limit if digits == 0
    left, right, shift = digits == 0 ? aligned_with(other) : aligned_for_rounding(other, digits)
    Make.rounded(left + right, shift, digits, @sign < 0 && other.sign < 0 ? -1 : 1)
  end

  def special_sum(other)
    return Make.nan if nan? || other.nan? || @sign == -other.sign

    Make.infinity(finite? ? other.direction : direction)
  end

  # A term that lies wholly below both the other and the digits wanted affects the rounding only by its sign.
  def aligned_for_rounding(other, digits)
    return aligned_with(other) if zero? || other.zero?

    large, small = exponent > other.exponent ? [self, other] : [other, self]
    floor = [large.shift, large.exponent - digits].min - 2
    return aligned_with(other) if small.exponent > floor

    [large.coefficient * Digits.power(large.shift - floor), small.direction, floor]
  end

  def product(other, digits)
    sign = direction * other.direction
    return Make.rounded(@coefficient * other.coefficient, @shift + other.shift, digits, sign) if finite? && other.finite?

    sign == 0 || zero? || other.zero? ? Make.nan : Make.infinity(sign)
  end

  def quotient(other, digits)
    return special_quotient(other) if @coefficient == 0 || other.coefficient == 0

    digits = default_digits(other) if digits == 0
    places = [digits + 1 + other.n_significant_digits - n_significant_digits, 0].max
    whole, rest = (@coefficient.abs * Digits.power(places)).divmod(other.coefficient.abs)
    # One more digit stands for the rest, so that a tie is told from a little more than one.
    magnitude = whole * 10 + (rest == 0 ? 0 : 1)
    Make.rounded(magnitude * direction * other.direction, @shift - other.shift - places - 1, digits)
  end

  def default_digits(other)
    digits = [precision, other.precision, FLOAT_DIGITS].max + FLOAT_DIGITS
    limit = Modes.current.limit
    limit == 0 ? digits : [limit, digits].min
  end

  def special_quotient(other)
    sign = direction * other.direction
    return Make.nan if sign == 0 || (infinite? && other.infinite?)
    return Make.infinity(sign) if infinite?
    return Make.zero(sign) unless other.zero?
    return Make.nan if zero?

    Make.infinity(sign).tap do
      raise ZeroDivisionError, "divided by 0" if Modes.current.exceptions.anybits?(EXCEPTION_ZERODIVIDE)
    end
  end

  def floored_division(other)
    return [Make.nan, Make.nan] if nan? || other.nan? || (infinite? && other.infinite?)
    raise ZeroDivisionError, "divided by 0" if other.zero?
    return [Make.infinity(direction * other.direction), Make.nan] if infinite?
    return [Make.zero(1), self] if zero? || (other.infinite? && direction == other.direction)
    return [Make.finite(-1, 0), other] if other.infinite?

    left, right, shift = aligned_with(other)
    whole, rest = left.divmod(right)
    [Make.finite(whole, 0), Make.finite(rest, shift)]
  end
end
