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

    # The key, the most digits, the bounds, and whether a space may stand for a leading zero.
    NUMBERS = {
      "d" => [:mday, 2, 1, 31, true], "e" => [:mday, 2, 1, 31, true], "H" => [:hour, 2, 0, 24, true],
      "k" => [:hour, 2, 0, 24, true], "I" => [:hour, 2, 1, 12, true], "l" => [:hour, 2, 1, 12, true],
      "U" => [:wnum0, 2, 0, 53, true], "W" => [:wnum1, 2, 0, 53, true], "V" => [:cweek, 2, 1, 53],
      "M" => [:min, 2, 0, 59], "m" => [:mon, 2, 1, 12], "S" => [:sec, 2, 0, 60], "y" => [:year, 2, 0, 99],
      "g" => [:cwyear, 2, 0, 99], "j" => [:yday, 3, 1, 366], "u" => [:cwday, 1, 1, 7], "w" => [:wday, 1, 0, 6]
    }.freeze

    SPACE = 32
    ZERO = 48
    # Reading more digits than this one by one would be quadratic.
    MOST_SUMMED_DIGITS = 18
    SIGNED_DIGITS = [2, 3, 4, 9].to_h { |count| [count, /\G[-+]?\d{1,#{count}}/] }.freeze
    WEEKDAY = /\G(?:#{(DAYNAMES + ABBR_DAYNAMES).join('|')})/i
    MONTH = /\G(?:#{(MONTHNAMES + ABBR_MONTHNAMES).compact.join('|')})/i
    ZONE = /\G(?:(?:gmt|utc?)?[-+]\d+(?:[,.:]\d+(?::\d+)?)?|[[:alpha:].\s]+(?:standard|daylight)\s+time\b|[[:alpha:]]+(?:\s+dst)?\b)/i

    # A program uses few patterns, unless they come from its input.
    MOST_PATTERNS_KEPT = 64
    @steps = {}

    # For each directive or literal character: its conversion or nil, its text, whether a number follows it, and
    # a shortcut: its row of NUMBERS, or the one byte that it stands for.
    def self.steps(pattern)
      @steps.fetch(pattern) do
        steps = []
        pattern.scan(DIRECTIVE) do |conversion, character|
          shortcut = conversion ? NUMBERS[conversion] : (character.ord if character.match?(/[!-~]/))
          steps << [conversion, $&, NUMBER_NEXT.match?(pattern, $~.end(0)), shortcut]
        end
        @steps.shift if @steps.size >= MOST_PATTERNS_KEPT
        @steps[pattern] = steps
      end
    end

    def initialize(text)
      @text = text
      @position = 0 # In bytes.
      @found = {}
      @century = nil
      @meridian = nil
    end

    # nil when the text does not fit.
    def fragments(pattern)
      return unless follow(pattern)

      @found[:leftover] = @text.byteslice(@position..) if @position < @text.bytesize
      %i[cwyear year].each { |key| @found[key] &&= @found[key] + @century * 100 } if @century
      @found[:hour] &&= @found[:hour] % 12 + @meridian if @meridian
      @found
    end

    private

    def follow(pattern)
      Strptime.steps(pattern).each do |conversion, text, number_next, shortcut|
        if conversion
          return false unless shortcut ? bounded_number(*shortcut) : directive(conversion, text, number_next)
        else
          return false unless shortcut ? byte(shortcut) : literal(text)
        end
      end
    end

    def scan(pattern)
      @text.byteindex(pattern, @position) or return
      @position = $~.byteend(0)
      $&
    end

    def byte(wanted) = @text.getbyte(@position) == wanted && @position += 1

    # nil if there is no digit.
    def unsigned(most_digits)
      number = nil
      stop = @position + most_digits
      while @position < stop && (digit = @text.getbyte(@position)) && (digit -= ZERO) >= 0 && digit <= 9
        number = (number || 0) * 10 + digit
        @position += 1
      end
      number
    end

    def literal(text)
      return scan(/\G\s*/) if text.match?(/\A\s\z/)

      @position += text.bytesize if @text.byteslice(@position, text.bytesize) == text
    end

    def directive(conversion, text, number_next)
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
      else COMPOSITES.key?(conversion) ? follow(COMPOSITES[conversion]) : literal(text)
      end
    end

    def bounded_number(key, most_digits, least, greatest, spaced = false)
      number = unsigned(spaced && byte(SPACE) ? 1 : most_digits)
      return unless number && number >= least && number <= greatest

      @century ||= number >= 69 ? 19 : 20 if key == :year || key == :cwyear
      @meridian = nil if greatest == 24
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
      start = @position
      number = unsigned(number_next ? 4 : MOST_SUMMED_DIGITS)
      return @found[key] = number if number && @position - start < MOST_SUMMED_DIGITS

      @position = start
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
