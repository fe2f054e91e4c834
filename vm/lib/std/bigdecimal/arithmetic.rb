# frozen_string_literal: true

class BigDecimal < Numeric
  def +@ = self

  def -@
    return Make.finite(-coefficient, shift, -direction) if finite?

    nan? ? Make.nan : Make.infinity(-direction)
  end

  def abs = sign < 0 ? -self : checked

  def add(other, digits) = (digits = Modes.digits(digits)) == 0 ? self + other : sum(exact_operand(other, digits), digits)
  def sub(other, digits) = (digits = Modes.digits(digits)) == 0 ? self - other : difference(exact_operand(other, digits), digits)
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

    left, right, places = aligned_with(number)
    Make.finite(left.remainder(right), places)
  end

  def _decimal_shift(places) = coefficient == 0 ? checked : Make.finite(coefficient, shift + Modes.integer(places))

  private

  def exact_operand(other, digits) = operand(other, digits) || coerce(other).first

  def coerced(operator, other)
    left, right = other.respond_to?(:coerce) ? other.coerce(self) : coerce(other)
    left.__send__(operator, right)
  end

  def unusual_sum(other, digits)
    number = operand(other) or return coerced(:+, other)
    return sum(number, digits) if finite? && number.finite?
    return Make.nan if nan? || number.nan? || sign == -number.sign

    Make.infinity(finite? ? number.direction : direction)
  end

  def unusual_difference(other, digits) = (number = operand(other)) ? sum(-number, digits) : coerced(:-, other)

  def unusual_product(other, digits)
    number = operand(other) or return coerced(:*, other)
    return product(number, digits) if finite? && number.finite?

    nan? || number.nan? || zero? || number.zero? ? Make.nan : Make.infinity(direction * number.direction)
  end

  def unusual_quotient(other, digits)
    number = operand(other) or return coerced(:/, other)
    coefficient == 0 || number.coefficient == 0 ? special_quotient(number) : quotient(number, digits)
  end

  def special_quotient(other)
    way = direction * other.direction
    return Make.nan if way == 0 || (infinite? && other.infinite?)
    return Make.infinity(way) if infinite?
    return Make.zero(way) unless other.zero?
    return Make.nan if zero?

    Make.infinity(way).tap { Modes.check(EXCEPTION_ZERODIVIDE) { "divided by 0" } }
  end

  def floored_division(other)
    return [Make.nan, Make.nan] if nan? || other.nan? || (infinite? && other.infinite?)
    raise ZeroDivisionError, "divided by 0" if other.zero?
    return [Make.infinity(direction * other.direction), Make.nan] if infinite?
    return [Make.zero(1), self] if zero? || (other.infinite? && direction == other.direction)
    return [Make.finite(-1, 0), other] if other.infinite?

    left, right, places = aligned_with(other)
    whole, rest = left.divmod(right)
    [Make.finite(whole, 0), Make.finite(rest, places)]
  end
end
