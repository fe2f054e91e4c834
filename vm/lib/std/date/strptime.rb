# frozen_string_literal: true

class Date
  # Date._strptime: reads text by a pattern of strftime's directives.
  class Strptime
    DIRECTIVE = /%[-0^#_]?(?:E(?=[cCxXyY])|O(?=[deHImMSuUVwWy])|:{1,3}(?=z))?(.)|(.)/m
    # A number that another follows at once takes only its usual count of digits.
    NUMBER_NEXT = /\G(?:\d|%[EO]?[CDdeFGgHIjkLlMmNQRrSsTUuVvWwXxYy])/
    COMPOSITES = {
      "c" => "%a %b %e %H:%M:%S %Y", "D" => "%m/%d/%y", "x" => "%m/%d/%y", "F" => "%Y-%m-%d", "R" => "%H:%M",
      "r" => "%I:%M:%S %p", "T" => "%H:%M:%S", "X" => "%H:%M:%S", "v" => "%e-%b-%Y", "+" => "%a %b %e %H:%M:%S %Z %Y"
    }.freeze

    spaced = /\G(?: \d|\d\d?)/
    two = /\G\d\d?/
    NUMBERS = {
      "d" => [:mday, spaced, 1..31], "e" => [:mday, spaced, 1..31], "H" => [:hour, spaced, 0..24],
      "k" => [:hour, spaced, 0..24], "I" => [:hour, spaced, 1..12], "l" => [:hour, spaced, 1..12],
      "U" => [:wnum0, spaced, 0..53], "W" => [:wnum1, spaced, 0..53], "V" => [:cweek, two, 1..53],
      "M" => [:min, two, 0..59], "m" => [:mon, two, 1..12], "S" => [:sec, two, 0..60], "y" => [:year, two, 0..99],
      "g" => [:cwyear, two, 0..99], "j" => [:yday, /\G\d{1,3}/, 1..366], "u" => [:cwday, /\G\d/, 1..7],
      "w" => [:wday, /\G\d/, 0..6]
    }.freeze

    SIGNED_DIGITS = [2, 3, 4, 9].to_h { |count| [count, /\G[-+]?\d{1,#{count}}/] }.freeze
    WEEKDAY = /\G(?:#{(DAYNAMES + ABBR_DAYNAMES).join('|')})/i
    MONTH = /\G(?:#{(MONTHNAMES + ABBR_MONTHNAMES).compact.join('|')})/i
    ZONE = /\G(?:(?:gmt|utc?)?[-+]\d+(?:[,.:]\d+(?::\d+)?)?|[[:alpha:].\s]+(?:standard|daylight)\s+time\b|[[:alpha:]]+(?:\s+dst)?\b)/i

    # A program uses few patterns, unless they come from its input.
    MOST_PATTERNS_KEPT = 64
    @steps = {}

    # For each directive or literal character: its conversion or nil, its text, and whether a number follows it.
    def self.steps(pattern)
      @steps.fetch(pattern) do
        steps = []
        pattern.scan(DIRECTIVE) { |conversion, _| steps << [conversion, $&, NUMBER_NEXT.match?(pattern, $~.end(0))] }
        @steps.shift if @steps.size >= MOST_PATTERNS_KEPT
        @steps[pattern] = steps
      end
    end

    def initialize(text)
      @text = text
      @position = 0
      @found = {}
      @century = nil
      @meridian = nil
    end

    # nil when the text does not fit.
    def fragments(pattern)
      return unless follow(pattern)

      @found[:leftover] = @text[@position..] if @position < @text.size
      %i[cwyear year].each { |key| @found[key] &&= @found[key] + @century * 100 } if @century
      @found[:hour] &&= @found[:hour] % 12 + @meridian if @meridian
      @found
    end

    private

    def follow(pattern)
      Strptime.steps(pattern).all? { |conversion, text, number_next| conversion ? directive(conversion, text, number_next) : literal(text) }
    end

    def scan(pattern)
      text = pattern.match(@text, @position)&.[](0) or return
      @position += text.size
      text
    end

    def literal(text)
      return scan(/\G\s*/) if text.match?(/\A\s\z/)

      @position += text.size if @text[@position, text.size] == text
    end

    def directive(conversion, text, number_next)
      return follow(COMPOSITES[conversion]) if COMPOSITES.key?(conversion)
      return bounded_number(conversion) if NUMBERS.key?(conversion)

      case conversion
      when "A", "a" then name(:wday, WEEKDAY, ABBR_DAYNAMES)
      when "B", "b", "h" then name(:mon, MONTH, ABBR_MONTHNAMES)
      when "C" then @century = digits(number_next, 2)&.to_i
      when "Y" then year(:year, number_next)
      when "G" then year(:cwyear, number_next)
      when "L" then decimals(digits(number_next, 3))
      when "N" then decimals(digits(number_next, 9))
      when "P", "p" then @meridian = scan(/\G[ap](?:m|\.m\.)/i)&.then { |word| word.start_with?("a", "A") ? 0 : 12 }
      when "s" then @found[:seconds] = scan(/\G-?\d+/)&.to_i
      when "Q" then @found[:seconds] = scan(/\G-?\d+/)&.then { |count| Rational(count.to_i, 1000) }
      when "Z", "z" then zone
      when "n", "t" then literal(" ")
      when "%" then literal("%")
      else literal(text)
      end
    end

    def bounded_number(conversion)
      key, pattern, range = NUMBERS[conversion]
      number = scan(pattern)&.to_i
      return unless range.cover?(number)

      @century ||= number >= 69 ? 19 : 20 if key == :year || key == :cwyear
      @meridian = nil if range == (0..24)
      @found[key] = number
    end

    def digits(number_next, usual_count)
      scan(number_next ? SIGNED_DIGITS[usual_count] : /\G[-+]?\d+/)
    end

    def name(key, pattern, names)
      @found[key] = scan(pattern)&.then { |text| names.index(text[0, 3].capitalize) }
    end

    def year(key, number_next)
      @century = nil
      @found[key] = digits(number_next, 4)&.to_i
    end

    def decimals(text)
      @found[:sec_fraction] = Rational(text.to_i, 10**text.count("0-9")) if text
    end

    def zone
      @found[:zone] = scan(ZONE) or return
      @found[:offset] = Zones.offset(@found[:zone])
      true
    end
  end
end
