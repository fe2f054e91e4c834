# frozen_string_literal: true

class BigDecimal < Numeric
  EXCEPTION_INFINITY = 1
  EXCEPTION_OVERFLOW = 1
  EXCEPTION_NaN = 2
  EXCEPTION_UNDERFLOW = 4
  EXCEPTION_ZERODIVIDE = 16
  EXCEPTION_ALL = 255

  ROUND_MODE = 256
  ROUND_UP = 1
  ROUND_DOWN = 2
  ROUND_HALF_UP = 3
  ROUND_HALF_DOWN = 4
  ROUND_CEILING = 5
  ROUND_FLOOR = 6
  ROUND_HALF_EVEN = 7

  # The settings of one fiber.
  class Modes
    ROUNDINGS = {
      up: ROUND_UP, down: ROUND_DOWN, truncate: ROUND_DOWN, half_up: ROUND_HALF_UP, default: ROUND_HALF_UP,
      half_down: ROUND_HALF_DOWN, half_even: ROUND_HALF_EVEN, banker: ROUND_HALF_EVEN, ceiling: ROUND_CEILING,
      ceil: ROUND_CEILING, floor: ROUND_FLOOR
    }.freeze
    EXCEPTIONS = EXCEPTION_INFINITY | EXCEPTION_NaN | EXCEPTION_UNDERFLOW | EXCEPTION_ZERODIVIDE

    attr_accessor :exceptions
    attr_reader :rounding, :limit

    def rounding=(rounding)
      BigDecimal.__note_mode(:rounding) unless rounding == ROUND_HALF_UP
      @rounding = rounding
    end

    def limit=(limit)
      BigDecimal.__note_mode(:limit) unless limit == 0
      @limit = limit
    end

    def self.current = Thread.current[:big_decimal_modes] ||= new

    def self.check(exception)
      raise FloatDomainError, yield if current.exceptions.anybits?(exception)
    end

    def self.integer(number)
      return number if Integer === number

      Integer.try_convert(number) or raise TypeError, "no implicit conversion of #{number.nil? ? 'nil' : number.class} into Integer"
    end

    def self.digits(number)
      integer(number).tap { |digits| raise ArgumentError, "negative precision" if digits < 0 }
    end

    def self.rounding(mode)
      return half_rounding(mode[:half]) if mode.is_a?(Hash)

      number = mode.is_a?(Symbol) ? ROUNDINGS[mode] : integer(mode)
      number&.between?(ROUND_UP, ROUND_HALF_EVEN) ? number : raise(ArgumentError, "invalid rounding mode (#{mode})")
    end

    def self.half_rounding(name)
      return current.rounding if name.nil?

      text = name.is_a?(Symbol) ? name.name : String.try_convert(name)
      ROUNDINGS[:"half_#{text&.downcase}"] or raise ArgumentError, "invalid rounding mode (#{name})"
    end

    def initialize
      @exceptions = 0
      @rounding = ROUND_HALF_UP
      @limit = 0
    end

    def keeping(setting)
      saved = public_send(setting)
      yield nil
    ensure
      public_send(:"#{setting}=", saved)
    end
  end
  private_constant :Modes

  class << self
    def mode(which, setting = nil)
      raise TypeError, "wrong argument type #{which.class} (expected Integer)" unless which.is_a?(Integer)

      modes = Modes.current
      return setting.nil? ? modes.rounding : modes.rounding = Modes.rounding(setting) if which == ROUND_MODE
      raise TypeError, "first argument for BigDecimal.mode invalid" unless which.anybits?(EXCEPTION_ALL)
      return modes.exceptions if setting.nil?
      raise ArgumentError, "second argument must be true or false" unless [true, false].include?(setting)

      modes.exceptions = setting ? modes.exceptions | (which & Modes::EXCEPTIONS) : modes.exceptions & ~which
    end

    def __rounding = Modes.current.rounding

    def limit(digits = nil)
      previous = Modes.current.limit
      return previous if digits.nil?
      raise ArgumentError, "argument must be positive" if (digits = Modes.integer(digits)) < 0

      Modes.current.limit = digits
      previous
    end

    def save_exception_mode(&) = Modes.current.keeping(:exceptions, &)
    def save_rounding_mode(&) = Modes.current.keeping(:rounding, &)
    def save_limit(&) = Modes.current.keeping(:limit, &)
  end
end
