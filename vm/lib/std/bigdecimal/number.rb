# frozen_string_literal: true

require "bigdecimal/modes"
require "bigdecimal/rounding"
require "bigdecimal/arithmetic"
require "bigdecimal/conversion"

# The half of the bigdecimal gem that is C on CRuby. A finite number is @coefficient * 10**@shift, where the
# coefficient is an Integer that does not end in zero. @sign is one of the SIGN_ constants, and alone tells NaN, the
# infinities and the two zeros apart: their other fields are 0.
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

  # A number whose exponent is larger overflows to infinity, or underflows to zero.
  EXPONENT_LIMIT = 2**63 - 1
  # The decimal digits that it takes to tell nearly all Floats apart.
  FLOAT_DIGITS = 16
  private_constant :EXPONENT_LIMIT, :FLOAT_DIGITS

  class << self
    alias build new
    undef_method :new
    private :build

    def double_fig = FLOAT_DIGITS
  end

  def initialize(sign, coefficient = 0, shift = 0)
    @sign = sign
    @coefficient = coefficient
    @shift = shift
    freeze
  end

  NAN = build(SIGN_NaN)
  INFINITY = build(SIGN_POSITIVE_INFINITE)

  # How the other files make numbers.
  module Make
    ZEROS = { 1 => BigDecimal.send(:build, 1), -1 => BigDecimal.send(:build, -1) }.freeze
    NEGATIVE_INFINITY = BigDecimal.send(:build, SIGN_NEGATIVE_INFINITE)

    module_function

    def zero(direction) = ZEROS[direction]

    def nan
      Modes.check(EXCEPTION_NaN) { "Computation results in 'NaN' (Not a Number)" }
      NAN
    end

    def infinity(direction)
      Modes.check(EXCEPTION_INFINITY) { "Computation results in '#{'-' if direction < 0}Infinity'" }
      direction < 0 ? NEGATIVE_INFINITY : INFINITY
    end

    # `direction` is the sign of a result of zero.
    def finite(coefficient, shift, direction = 1)
      return zero(direction) if coefficient == 0

      if coefficient % 10 == 0
        coefficient, zeros = Digits.without_zeros(coefficient)
        shift += zeros
      end
      return out_of_range(coefficient <=> 0, shift) if shift > EXPONENT_LIMIT || shift < -EXPONENT_LIMIT

      BigDecimal.__send__(:build, coefficient < 0 ? SIGN_NEGATIVE_FINITE : SIGN_POSITIVE_FINITE, coefficient, shift)
    end

    # With at most `digits` significant digits; 0 means BigDecimal.limit.
    def rounded(coefficient, shift, digits, direction = 1)
      digits = Modes.current.limit if digits == 0
      excess = digits == 0 ? 0 : Digits.count(coefficient) - digits
      return finite(coefficient, shift, direction) if excess <= 0

      finite(Rounding.drop(coefficient, excess, Modes.current.rounding), shift + excess)
    end

    def out_of_range(direction, shift)
      Modes.check(shift > 0 ? EXCEPTION_OVERFLOW : EXCEPTION_UNDERFLOW) { "exponent #{shift > 0 ? 'over' : 'under'}flow" }
      shift > 0 ? infinity(direction) : zero(direction)
    end
  end
  private_constant :Make

  attr_reader :sign

  def nan? = @sign == SIGN_NaN
  def zero? = @sign == 1 || @sign == -1
  def nonzero? = zero? ? nil : self
  def infinite? = @sign.abs == SIGN_POSITIVE_INFINITE ? direction : nil
  def finite? = @sign != SIGN_NaN && @sign.abs != SIGN_POSITIVE_INFINITE

  def n_significant_digits = Digits.count(@coefficient)
  def exponent = n_significant_digits + @shift
  def precision = [exponent, 0].max + scale
  def scale = @shift < 0 ? -@shift : 0
  def precision_scale = [precision, scale]

  def dup = self
  alias clone dup

  def hash = [@sign, @coefficient, @shift].hash

  def <=>(other)
    order = compare(other) { |left, right| return left <=> right }
    order || nil
  end

  def ==(other)
    compare(other) { |left, right| return left == right ? true : false } == 0
  end
  alias === ==
  alias eql? ==

  def <(other) = relation(:<, other)
  def <=(other) = relation(:<=, other)
  def >(other) = relation(:>, other)
  def >=(other) = relation(:>=, other)

  def coerce(other)
    [operand(other) || raise(TypeError, "#{other.nil? ? 'nil' : other.class} can't be coerced into BigDecimal"), self]
  end

  protected

  attr_reader :coefficient, :shift

  def direction = @sign <=> 0

  private

  # The room that CRuby takes for the digits, in words of nine, on which some precisions depend.
  def stored_digits = 9 * (@coefficient == 0 ? 1 : (exponent + 8) / 9 - @shift / 9)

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
    return 0 if zero? && other.zero?
    return @sign <=> other.sign if @sign != other.sign || !finite?
    return @coefficient <=> other.coefficient if @shift == other.shift

    by_size = exponent <=> other.exponent
    return by_size * direction if by_size != 0

    left, right = aligned_with(other)
    left <=> right
  end

  def relation(operator, other)
    order = compare(other) do |left, right|
      result = left.public_send(operator, right)
      result.nil? ? false : (return result)
    end
    raise ArgumentError, "comparison of BigDecimal with #{other.nil? ? 'nil' : other.class} failed" if order == false

    !order.nil? && order.__send__(operator, 0)
  end

  # Both coefficients at the lesser shift, and that shift.
  def aligned_with(other)
    gap = @shift - other.shift
    return [@coefficient, other.coefficient, @shift] if gap == 0
    return [@coefficient, 0, @shift] if other.zero?
    return [0, other.coefficient, other.shift] if zero?
    return [@coefficient * Digits.power(gap), other.coefficient, other.shift] if gap > 0

    [@coefficient, other.coefficient * Digits.power(-gap), @shift]
  end
end
