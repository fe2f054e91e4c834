# frozen_string_literal: true

class Date
  # Readers of the standard formats. Each gives the fragments, or an empty Hash for text that is not in its format.
  module Standards
    ZONE = /(?<zone>z|[-+]\d+(?::?\d{2})?)?/i
    STRICT_ZONE = /(?<zone>z|[-+]\d{2}:\d{2})/i
    EXTENDED_CLOCK = /(?<hour>\d{2}):(?<min>\d{2})(?::(?<sec>\d{2})(?:[,.](?<sec_fraction>\d+))?)?#{ZONE}/
    BASIC_CLOCK = /(?<hour>\d{2})(?<min>\d{2})(?:(?<sec>\d{2})(?:[,.](?<sec_fraction>\d+))?)?#{ZONE}/
    CLOCK = /(?<hour>\d{2}):(?<min>\d{2}):(?<sec>\d{2})/
    DECIMALS = /(?:\.(?<sec_fraction>\d+))?/
    WEEKDAY = /(?<wday>#{ABBR_DAYNAMES.join('|')})/i
    MONTH = /(?<mon>#{ABBR_MONTHNAMES.compact.join('|')})/i

    def self.whole_text(*patterns) = patterns.map { |pattern| /\A\s*#{pattern}\s*\z/ }.freeze

    ISO8601 = whole_text(
      /(?:(?<year>[-+]?\d{2,})-(?<mon>\d{2})(?:-(?<mday>\d{2}))?|--(?<mon>\d{2})?(?:-(?<mday>\d{2}))?|
          (?<year>[-+]?\d{2,})?-(?<yday>\d{3})|(?<cwyear>\d{4}|\d{2})?-w(?<cweek>\d{2})-(?<cwday>\d)|-w-(?<cwday>\d))
       (?:t#{EXTENDED_CLOCK})?/ix,
      /(?:(?:(?<year>\d{4}|\d{2})(?<mon>\d{2})|--(?:(?<mon>\d{2})|-))(?<mday>\d{2})|(?:(?<year>\d{4}|\d{2})|-)(?<yday>\d{3})|
          (?<cwyear>\d{4}|\d{2})w(?<cweek>\d{2})(?<cwday>\d)|-w(?:(?<cweek>\d{2})|-)(?<cwday>\d))
       (?:t?#{BASIC_CLOCK})?/ix,
      EXTENDED_CLOCK, BASIC_CLOCK
    )
    RFC3339 = whole_text(/(?<year>-?\d{4})-(?<mon>\d{2})-(?<mday>\d{2})[t\s]#{CLOCK}#{DECIMALS}#{STRICT_ZONE}/i)
    XMLSCHEMA = whole_text(
      /(?<year>-?\d{4,})(?:-(?<mon>\d{2})(?:-(?<mday>\d{2}))?)?(?:t#{CLOCK}#{DECIMALS})?#{STRICT_ZONE}?/i,
      /#{CLOCK}#{DECIMALS}#{STRICT_ZONE}?/,
      /--(?:(?<mon>\d{2})(?:-(?<mday>\d{2}))?|-(?<mday>\d{2}))#{STRICT_ZONE}?/
    )
    RFC2822 = whole_text(
      /(?:#{WEEKDAY}\s*,\s+)?(?<mday>\d{1,2})\s+#{MONTH}\s+(?<year>-?\d{2,})\s+
       (?<hour>\d{2}):(?<min>\d{2})(?::(?<sec>\d{2}))?\s*(?<zone>[-+]\d{4}|ut|gmt|[ecmp][sd]t|[a-ik-z])/ix
    )
    HTTPDATE = whole_text(
      /#{WEEKDAY}\s*,\s+(?<mday>\d{2})\s+#{MONTH}\s+(?<year>-?\d{4})\s+#{CLOCK}\s+(?<zone>gmt)/i,
      /(?<wday>#{DAYNAMES.join('|')})\s*,\s+(?<mday>\d{2})\s*-\s*#{MONTH}\s*-\s*(?<year>\d{2})\s+#{CLOCK}\s+(?<zone>gmt)/i,
      /#{WEEKDAY}\s+#{MONTH}\s+(?<mday>\d{1,2})\s+#{CLOCK}\s+(?<year>\d{4})/
    )
    JISX0301 = whole_text(/(?<era>[mtshr])?(?<year>\d{2})\.(?<mon>\d{2})\.(?<mday>\d{2})(?:t#{EXTENDED_CLOCK}?)?/i)

    class << self
      def iso8601(text) = read(ISO8601, text)
      def rfc3339(text) = read(RFC3339, text)
      def xmlschema(text) = read(XMLSCHEMA, text)
      def httpdate(text) = read(HTTPDATE, text)
      def rfc2822(text) = read(RFC2822, text) { |year| year + (year >= 50 ? 1900 : 2000) }

      def jisx0301(text)
        found = read(JISX0301, text, &:itself)
        return iso8601(text) if found.empty?

        found[:year] += ERAS.assoc((found.delete(:era) || "H").upcase).last
        found
      end

      private

      # The block completes a year of fewer than four digits.
      def read(patterns, text, &completion)
        match = nil
        patterns.any? { |pattern| match = pattern.match(text) } or return {}
        found = {}
        match.named_captures(symbolize_names: true).each { |key, part| found[key] = convert(key, part, completion) if part }
        found[:offset] = Zones.offset(found[:zone]) if found[:zone]
        found
      end

      def convert(key, text, completion)
        case key
        when :zone, :era then text
        when :wday then ABBR_DAYNAMES.index(text[0, 3].capitalize)
        when :mon then text.size == 2 ? text.to_i : ABBR_MONTHNAMES.index(text.capitalize)
        when :sec_fraction then Rational(text.to_i, 10**text.size)
        when :year, :cwyear then text.size < 4 ? complete_year(text.to_i, completion) : text.to_i
        else text.to_i
        end
      end

      def complete_year(year, completion) = completion ? completion.call(year) : year + (year >= 69 ? 1900 : 2000)
    end
  end
end
