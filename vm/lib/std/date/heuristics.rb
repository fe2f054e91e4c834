# frozen_string_literal: true

class Date
  # Date._parse: finds a date in free text. Each pattern that matches is cut out, so later ones see only the rest.
  class Heuristics
    MONTH = ABBR_MONTHNAMES.compact.join("|")
    ERA = /\b(c(?:e|\.e\.)|b(?:ce|\.c\.e\.)|a(?:d|\.d\.)|b(?:c|\.c\.))(?!(?<!\.)[a-z])/i
    ORDINAL = /(?:st|nd|rd|th)/i
    MERIDIAN = /[ap](?:m\b|\.m\.)/i
    WEEKDAY = %r{\b(#{ABBR_DAYNAMES.join('|')})[^-/\d\s]*}i
    ZONE = /(?:gmt|utc?)?[-+]\d+(?:[,.:]\d+(?::\d+)?)?|[[:alpha:].\s]+(?:standard|daylight)\stime\b|[[:alpha:]]+(?:\sdst)?\b/i
    CLOCK = /((?<!\d)\d+(?:(?:\s*:\s*\d+(?:\s*:\s*\d+(?:[,.]\d*)?(?:\s*s\b)?)?|\s*h(?:\s*\d+m(?:\s*\d+s)?)?\b)
              (?:\s*#{MERIDIAN})?|\s*#{MERIDIAN}))(?:\s*(#{ZONE}))?/ix
    CLOCK_PARTS = /\A(\d+)\s*h?(?:\s*:?\s*(\d+)m?(?:\s*:?\s*(\d+)(?:[.,](\d*))?\s*s?)?)?(?:\s*([ap]))?/i
    DIGITS = /('?-?)((?<!\d)\d{2,14})(?:\s*t?\s*(\d{2,6})?(?:[,.](\d*))?)?(?:\s*(z\b|[-+]\d{1,4}\b|\[[-+]?\d+[^\]]*\]))?/i

    # In order of preference: the pattern, and the method that takes its groups, or the keys that they are numbers for.
    FORMS = [
      [/('?(?<!\d)\d+)[^-\d\s]*\s*(#{MONTH})[^-\d\s']*(?:\s*#{ERA}?\s*('?-?\d+(?:#{ORDINAL}\b)?))?/i, :day_first],
      [/\b(#{MONTH})[^-\d\s']*\s*('?\d+)[^-\d\s']*(?:\s*+,?\s*+#{ERA}?\s*('?-?\d+))?/i, :month_first],
      [/('?[-+]?(?<!\d)\d+)-(\d+)-('?-?\d+)/, :year_first],
      [/\b([mtshr])(\d+)\.(\d+)\.(\d+)/i, :japanese],
      [/('?-?(?<!\d)\d+)-(#{MONTH})[^-.]*-('?-?\d+)/i, :day_first_dashed],
      [/\b(#{MONTH})[^-.]*-('?-?\d+)(?:-('?-?\d+))?/i, :month_first_dashed],
      [%r{('?-?(?<!\d)\d+)/\s*('?\d+)(?:\D\s*('?-?\d+))?}, :year_first],
      [/('?-?(?<!\d)\d+)\.\s*('?\d+)\.\s*('?-?\d+)/, :year_first],
      [/\b(\d{2}|\d{4})?-?w(\d{2})(?:-?(\d))?\b/i, %i[cwyear cweek cwday]],
      [/-w-(\d)\b/i, %i[cwday]],
      [/--(\d{2})?-(\d{2})\b/, %i[mon mday]],
      [/--(\d{2})(\d{2})?\b/, %i[mon mday]],
      [/(?<![,.])\b(\d{2}|\d{4})-(\d{3})\b/, %i[year yday]],
      [/\B-(\d{3})\b/, %i[yday]],
      [/'(\d+)\b/, %i[year]],
      [/\b(#{MONTH})\S*/i, :month_alone],
      [/((?<!\d)\d+)#{ORDINAL}\b/, %i[mday]],
      [DIGITS, :digits]
    ].freeze

    # What a run of digits means, by its length: each key with its number of digits.
    DIGIT_LAYOUTS = {
      2 => { mday: 2 }, 3 => { yday: 3 }, 4 => { mon: 2, mday: 2 }, 5 => { year: 2, yday: 3 },
      6 => { year: 2, mon: 2, mday: 2 }, 7 => { year: 4, yday: 3 }, 8 => { year: 4, mon: 2, mday: 2 },
      10 => { year: 4, mon: 2, mday: 2, hour: 2 }, 12 => { year: 4, mon: 2, mday: 2, hour: 2, min: 2 },
      14 => { year: 4, mon: 2, mday: 2, hour: 2, min: 2, sec: 2 }
    }.freeze

    def initialize(text, complete_year)
      @text = text.gsub(%r{[^-+',./:@[:alnum:]\[\]]+}, " ")
      @complete_year = complete_year
      @before_christ = false
      @found = {}
    end

    def fragments
      cut(WEEKDAY) { |name| @found[:wday] = ABBR_DAYNAMES.index(name.capitalize) }
      cut(CLOCK) { |clock, zone| read_clock(clock, zone) }
      FORMS.any? { |pattern, reader| cut(pattern) { |*groups| reader.is_a?(Symbol) ? __send__(reader, *groups) : numbers(reader, groups) } }
      cut(/\b(bc\b|bce\b|b\.c\.|b\.c\.e\.)/i) { @before_christ = true }
      cut(/\A\s*(\d{1,2})\s*\z/) { |digits| lone_number(digits.to_i) }
      %i[cwyear year].each { |key| @found[key] &&= full_year(@found[key]) }
      @found[:offset] ||= Zones.offset(@found[:zone]) if @found[:zone]
      @found
    end

    private

    def cut(pattern)
      match = pattern.match(@text) or return false
      @text = "#{match.pre_match} #{match.post_match}"
      yield(*match.captures)
      true
    end

    def numbers(keys, texts)
      keys.zip(texts) { |key, text| @found[key] = text.to_i if text }
    end

    def decimals(digits)
      @found[:sec_fraction] = Rational(digits.to_i, 10**digits.size) if digits
    end

    def full_year(year)
      return 1 - year if @before_christ

      @complete_year && year.between?(0, 99) ? year + (year >= 69 ? 1900 : 2000) : year
    end

    def read_clock(clock, zone)
      *parts, fraction, meridian = CLOCK_PARTS.match(clock).captures
      numbers(%i[hour min sec], parts)
      @found[:hour] = @found[:hour] % 12 + (meridian.casecmp?("p") ? 12 : 0) if meridian
      decimals(fraction) unless fraction == ""
      @found[:zone] = zone if zone
    end

    def lone_number(number)
      if @found[:hour] && !@found[:mday]
        @found[:mday] = number if number.between?(1, 31)
      elsif @found[:mday] && !@found[:hour]
        @found[:hour] = number if number <= 24
      end
    end

    def month_number(name) = ABBR_MONTHNAMES.index(name.capitalize).to_s
    def month_alone(name) = @found[:mon] = month_number(name).to_i
    def day_first_dashed(day, month, year) = year_first(year, month_number(month), day)
    def month_first_dashed(month, day, year) = year_first(year, month_number(month), day)
    def month_first(month, day, era, year) = day_first(day, month, era, year)

    def day_first(day, month, era, year)
      @before_christ = era&.start_with?("b", "B")
      year_first(year, month_number(month), day)
    end

    def japanese(initial, year, month, day)
      numbers(%i[year mon mday], [year, month, day])
      @found[:year] += ERAS.assoc(initial.upcase).last
    end

    def looks_like_year?(text) = text && (text.start_with?("'") || text[/\d+/].size > 2)

    # The order is only a guess: a number of three digits, or after an apostrophe, is the year wherever it stands.
    def year_first(year, month, day)
      year, month, day = nil, year, month if year && month && !day
      year, day = day, nil if !year && looks_like_year?(day)
      year, day = day, year[/\d+/] if year&.match?(/\d\D/)
      year, month, day = month, day, year if looks_like_year?(month)
      year, day = day, year if looks_like_year?(day)
      @complete_year = false if year&.match?(/[-+]|\d{3}/)
      numbers(%i[year mon mday], [year&.slice(/[-+]?\d+/), month&.slice(/\d+/), day&.slice(/\d+/)])
    end

    def digits(prefix, run, clock, fraction, zone)
      if fraction && !clock
        digits_ending_in_seconds(run)
      else
        digits_by_layout(run, prefix.start_with?("'") && run.size == 4 ? { year: 2, mon: 2 } : DIGIT_LAYOUTS[run.size])
      end
      @found[:year] &&= -@found[:year] if prefix.end_with?("-")
      fraction ? digits_ending_in_seconds(clock) : numbers(%i[hour min sec], clock.scan(/\d\d/)) if clock
      decimals(fraction)
      digits_zone(zone) if zone
    end

    def digits_by_layout(run, layout)
      return unless layout

      numbers(layout.keys, run.unpack(layout.values.map { |width| "a#{width}" }.join))
      @complete_year = false if layout[:year] == 4
    end

    def digits_ending_in_seconds(run)
      pairs = run.reverse.scan(/\d\d?/).map(&:reverse)
      numbers(%i[sec min hour mday mon year], pairs.first(5) << (run[0...-10] if run.size > 10))
      @complete_year = false if run.size == 14
    end

    # In brackets it is an offset in hours, and then perhaps a name.
    def digits_zone(zone)
      return @found[:zone] = zone unless zone.start_with?("[")

      offset, name = zone[1...-1].split(":", 2)
      @found[:zone] = name || offset
      @found[:offset] = Zones.offset(offset.match?(/\A\d/) ? "+#{offset}" : offset)
    end
  end
end
