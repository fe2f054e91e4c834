# frozen_string_literal: true

class BigDecimal < Numeric
  # The decimal digits of Integers.
  module Digits
    POWERS = Array.new(80) { |count| 10**count }.freeze
    # Past this, a number such as 1e9999999999 would take all memory to write out.
    MOST = 100_000_000

    module_function

    def power(count)
      raise FloatDomainError, "BigDecimal would need more than #{MOST} digits" if count > MOST

      POWERS[count] || 10**count
    end

    def count(integer)
      magnitude = integer.abs
      estimate = (magnitude.bit_length * 0.30102999566398120).to_i
      magnitude >= power(estimate) ? estimate + 1 : estimate
    end

    # The Integer without its trailing zeros, and their number. Doubling the step keeps a long run quick.
    def without_zeros(integer, step = 1)
      unit = power(step)
      return [integer, 0] unless integer % unit == 0

      integer, zeros = without_zeros(integer / unit, step * 2)
      integer % unit == 0 ? [integer / unit, zeros + 2 * step] : [integer, zeros + step]
    end
  end

  module Rounding
    module_function

    # The coefficient without its last `count` digits.
    def drop(coefficient, count, mode)
      magnitude = coefficient.abs
      # With more places than digits, the answer is the same however many more there are.
      unit = Digits.power([count, magnitude.bit_length + 1].min)
      kept, lost = magnitude.divmod(unit)
      kept += 1 if lost != 0 && away_from_zero?(mode, coefficient < 0, kept, 2 * lost <=> unit)
      coefficient < 0 ? -kept : kept
    end

    def away_from_zero?(mode, negative, kept, against_half)
      case mode
      when ROUND_UP then true
      when ROUND_DOWN then false
      when ROUND_CEILING then !negative
      when ROUND_FLOOR then negative
      when ROUND_HALF_UP then against_half >= 0
      when ROUND_HALF_DOWN then against_half > 0
      else against_half > 0 || (against_half == 0 && kept.odd?)
      end
    end
  end
  private_constant :Digits, :Rounding

  def round(*arguments)
    raise ArgumentError, "wrong number of arguments (given #{arguments.size}, expected 0..2)" if arguments.size > 2

    places, mode = arguments
    return at_places(0, Modes.rounding(places)) if arguments.size == 1 && places.is_a?(Hash)
    return at_places(Modes.integer(places), Modes.rounding(mode)) if arguments.size == 2

    places = arguments.empty? ? 0 : Modes.integer(places)
    result = at_places(places, Modes.current.rounding)
    places < 1 ? result.to_i : result
  end

  def truncate(places = nil) = toward(places, ROUND_DOWN)
  def floor(places = nil) = toward(places, ROUND_FLOOR)
  def ceil(places = nil) = toward(places, ROUND_CEILING)
  def fix = at_places(0, ROUND_DOWN)

  def frac
    return checked unless finite?
    return Make.zero(direction) if @shift >= 0
    return self if exponent <= 0

    Make.finite(@coefficient.remainder(Digits.power(-@shift)), @shift)
  end

  private

  def toward(places, mode) = places.nil? ? at_places(0, mode).to_i : at_places(Modes.integer(places), mode)

  def at_places(places, mode)
    return checked if -@shift <= places || @coefficient == 0

    Make.finite(Rounding.drop(@coefficient, -@shift - places, mode), -places, direction)
  end

  # Itself, unless the modes make NaN or an infinity an error.
  def checked
    return self if finite?

    nan? ? Make.nan : Make.infinity(direction)
  end
end
