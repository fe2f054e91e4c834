# frozen_string_literal: true

class BigDecimal < Numeric
  def round(places = (no_places = true; 0), mode = (no_mode = true; nil))
    return at_places(0, Modes.rounding(places)) if no_mode && Hash === places
    return at_places(Modes.integer(places), Modes.rounding(mode)) unless no_mode

    places = Modes.integer(places) unless no_places
    places < 1 ? at_places(places, nil).to_i : at_places(places, nil)
  end

  def truncate(places = nil) = toward(places, ROUND_DOWN)
  def floor(places = nil) = toward(places, ROUND_FLOOR)
  def ceil(places = nil) = toward(places, ROUND_CEILING)
  def fix = at_places(0, ROUND_DOWN)

  def frac
    return checked unless finite?
    return Make.zero(direction) if shift >= 0
    return self if exponent <= 0

    Make.finite(coefficient.remainder(BigDecimal.__power(-shift)), shift)
  end

  private

  def toward(places, mode) = places.nil? ? at_places(0, mode).to_i : at_places(Modes.integer(places), mode)

  # Itself, unless the modes make NaN or an infinity an error.
  def checked
    return self if finite?

    nan? ? Make.nan : Make.infinity(direction)
  end
end
