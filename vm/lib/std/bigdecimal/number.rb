# frozen_string_literal: true

require "bigdecimal/modes"
require "bigdecimal/rounding"
require "bigdecimal/arithmetic"
require "bigdecimal/conversion"

# The half of the bigdecimal gem that is C on CRuby. vm/ext/bigdecimal has the layout, and the arithmetic of finite
# numbers; it calls the private methods named `unusual_` for everything else.
class BigDecimal < Numeric
  VERSION = "4.0.1"
  BASE = 1_000_000_000

  SIGN_NaN = 0
  SIGN_POSITIVE_ZERO = 1
  SIGN_NEGATIVE_ZERO = -1
  SIGN_POSITIVE_FINITE = 2
  SIGN_NEGATIVE_FINITE = -2
  SIGN_POSITIVE_INFINITE = 3
  SIGN_NEGATIVE_INFINITE = -3

  # Outside these, a number overflows to infinity or underflows to zero.
  EXPONENTS = (-9_223_372_036_854_775_808..9_223_372_036_854_775_800)
  # The decimal digits that it takes to tell nearly all Floats apart.
  FLOAT_DIGITS = 16
  private_constant :EXPONENTS, :FLOAT_DIGITS

  class << self
    undef_method :new

    def double_fig = FLOAT_DIGITS
  end

  NAN = __special(SIGN_NaN)
  INFINITY = __special(SIGN_POSITIVE_INFINITE)

  # How the other files make numbers.
  module Make
    NEGATIVE_INFINITY = BigDecimal.__special(SIGN_NEGATIVE_INFINITE)

    module_function

    def zero(direction) = finite(0, 0, direction)

    def nan
      Modes.check(EXCEPTION_NaN) { "Computation results in 'NaN' (Not a Number)" }
      NAN
    end

    def infinity(direction)
      Modes.check(EXCEPTION_INFINITY) { "Computation results in '#{'-' if direction < 0}Infinity'" }
      direction < 0 ? NEGATIVE_INFINITY : INFINITY
    end

    # `direction` is the sign of a result of zero.
    def finite(coefficient, shift, direction = 1) = BigDecimal.__finite(coefficient, shift, direction)
  end
  private_constant :Make

  def nan? = sign == SIGN_NaN
  def zero? = sign == 1 || sign == -1
  def nonzero? = zero? ? nil : self
  def infinite? = sign.abs == SIGN_POSITIVE_INFINITE ? direction : nil
  def finite? = sign != SIGN_NaN && sign.abs != SIGN_POSITIVE_INFINITE

  def precision = [exponent, 0].max + scale
  def scale = shift < 0 ? -shift : 0
  def precision_scale = [precision, scale]

  def dup = self
  alias clone dup

  def coerce(other)
    [operand(other) || raise(TypeError, "#{other.nil? || Symbol === other ? other.inspect : other.class} can't be coerced into BigDecimal"), self]
  end

  protected

  def direction = sign <=> 0

  private

  # The room that CRuby takes for the digits, in words of nine, on which some precisions depend.
  def stored_digits = 9 * (coefficient == 0 ? 1 : (exponent + 8) / 9 - shift / 9)

  # The argument as a BigDecimal, or nil if it has to be coerced.
  def operand(other, digits = 0)
    case other
    when BigDecimal then other
    when Integer then Make.finite(other, 0)
    when Float then Conversion.from_float(other, 0)
    when Rational then Conversion.from_rational(other, [digits == 0 ? stored_digits : digits, 2 * FLOAT_DIGITS].max)
    end
  end

  # -1, 0 or 1; nil for NaN; false if the other cannot be compared. What it coerces to is yielded.
  def compare(other)
    number = operand(other)
    return order_against(number) if number
    return false unless other.respond_to?(:coerce)

    pair = other.coerce(self)
    pair ? yield(*pair) : false
  end

  def order_against(other)
    return nil if nan? || other.nan?

    finite? && other.finite? ? self <=> other : sign <=> other.sign
  end

  def unusual_order(other) = compare(other) { |left, right| return left <=> right } || nil

  def unusual_relation(operator, other)
    return compare(other) { |left, right| return left == right ? true : false } == 0 if operator == :==

    order = compare(other) do |left, right|
      result = left.public_send(operator, right)
      result.nil? ? false : (return result)
    end
    raise ArgumentError, "comparison of BigDecimal with #{other.nil? ? 'nil' : other.class} failed" if order == false

    !order.nil? && order.__send__(operator, 0)
  end

  def within_range
    return self if EXPONENTS.cover?(exponent)

    Modes.check(shift > 0 ? EXCEPTION_OVERFLOW : EXCEPTION_UNDERFLOW) { "exponent #{shift > 0 ? 'over' : 'under'}flow" }
    shift > 0 ? Make.infinity(direction) : Make.zero(direction)
  end
end
