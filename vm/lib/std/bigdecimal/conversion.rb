# frozen_string_literal: true

class BigDecimal < Numeric
  module Conversion
    SPECIAL = /\A\s*(?:(NaN)|([-+]?)Infinity)\s*\z/

    module_function

    def convert(object, digits)
      case object
      when BigDecimal then object
      when Integer then Make.finite(object, 0)
      when Float then from_float(object, digits || 0)
      when Rational then from_rational(object, digits || raise(ArgumentError, "can't omit precision for a Rational."))
      when Complex then from_complex(object, digits)
      else from_text(object)
      end
    end

    def from_complex(complex, digits)
      raise ArgumentError, "Unable to make a BigDecimal from non-zero imaginary number" unless complex.imag == 0

      convert(complex.real, digits)
    end

    def from_text(object)
      text = String.try_convert(object)
      raise TypeError, "can't convert #{[nil, true, false].include?(object) ? object.inspect : object.class} into BigDecimal" unless text

      parse(text, true) or raise ArgumentError, %(invalid value for BigDecimal(): "#{text}")
    end

    def parse(text, strict)
      raise ArgumentError, "string contains null byte" if text.include?("\0")

      BigDecimal.__parse(text, strict) || special(text)
    end

    def special(text)
      match = SPECIAL.match(text.b) or return
      match[1] ? Make.nan : Make.infinity(match[2] == "-" ? -1 : 1)
    end

    def from_float(float, digits)
      return float.nan? ? Make.nan : Make.infinity(float.infinite?) unless float.finite?
      raise ArgumentError, "precision too large." if digits > FLOAT_DIGITS && float != 0

      BigDecimal(float, [digits, FLOAT_DIGITS].min)
    end

    def from_rational(rational, digits) = Make.finite(rational.numerator, 0).div(rational.denominator, digits)
  end
  private_constant :Conversion

  class << self
    def interpret_loosely(text)
      raise TypeError, "no implicit conversion of #{text.class} into String" unless (string = String.try_convert(text))

      Conversion.parse(string, false) || Make.zero(string.b.lstrip.start_with?("-") ? -1 : 1)
    end

    def _load(text)
      number = text[/\A\d*:(.*)/m, 1] or raise TypeError, "load failed: invalid character in the marshaled string"
      Conversion.from_text(number)
    end

    private

    # Unlike a calculation, text may underflow in every mode.
    def from_far_text(coefficient, shift, direction)
      save_exception_mode do
        mode(EXCEPTION_UNDERFLOW, false)
        Make.finite(coefficient, shift, direction)
      end
    end

    # Kernel#BigDecimal, for all but text, Integers and Floats that are in order.
    def convert(object, digits = (no_digits = true; nil), exception: true)
      raise ArgumentError, "expected true or false as exception: #{exception.inspect}" unless [true, false].include?(exception)

      begin
        Conversion.convert(object, no_digits || (digits.nil? && !(Float === object)) ? nil : Modes.digits(digits))
      rescue ArgumentError, TypeError
        raise if exception
      end
    end
  end

  def _dump(_level = nil) = "#{stored_digits}:#{inspect}".b

  def to_r
    require_finite
    shift >= 0 ? Rational(to_i) : Rational(coefficient, BigDecimal.__power(-shift))
  end

  def to_f
    return nan? ? Float::NAN : Float::INFINITY * direction unless finite?
    return 0.0 * direction if zero?

    float = exponent.abs > 2 * Float::MAX_10_EXP ? Float::INFINITY**exponent * direction : "#{coefficient}e#{shift}".to_f
    Modes.check(float == 0 ? EXCEPTION_UNDERFLOW : EXCEPTION_OVERFLOW) { "BigDecimal to Float conversion" } if float == 0 || float.infinite?
    float
  end

  def split = [direction, (finite? ? coefficient.abs.to_s : (nan? ? "NaN" : "Infinity")).b, 10, exponent]

  private

  # The layout is a sign ("+" or " "), a size of group, and "F" for no exponent; or only a size.
  def laid_out(layout)
    positive, group, plain = parse_layout(layout)
    result = nan? ? +"NaN" : "#{sign < 0 ? '-' : positive}#{magnitude_text(group, plain)}"
    result.force_encoding(Encoding::US_ASCII)
  end

  def require_finite
    raise FloatDomainError, "Computation results in 'NaN' (Not a Number)" if nan?
    raise FloatDomainError, "Computation results in '#{'-' if sign < 0}Infinity'" if infinite?
  end

  def parse_layout(layout)
    return ["", 0, false] if layout.nil?
    return [layout[/\A[ +]/], layout[/\d+/].to_i, layout.match?(/\A[ +]?[\d\s]*[fF]/)] if layout.is_a?(String)
    raise ArgumentError, "argument must be positive" if (group = Modes.integer(layout)) <= 0

    ["", group, false]
  end

  def magnitude_text(group, plain)
    return "Infinity" if infinite?

    whole, fraction, power = (plain ? text("F") : text).delete_prefix("-").split(/[.e]/)
    "#{grouped(whole.reverse, group).reverse}.#{grouped(fraction, group)}#{"e#{power}" if power}"
  end

  def grouped(digits, size) = size == 0 ? digits : Array.new(digits.size.ceildiv(size)) { digits[_1 * size, size] }.join(" ")
end
