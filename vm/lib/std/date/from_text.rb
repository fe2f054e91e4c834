# frozen_string_literal: true

# Reading dates. A method with an underscore gives the fragments that it found; its namesake makes a date of them.
class Date
  # Longer text is refused, because some of the patterns take quadratic time.
  LONGEST_TEXT = 128
  # What each standard's reader makes of no text: the first day of the Julian period.
  FIRST_DAY_TEXTS = {
    iso8601: "-4712-01-01", rfc3339: "-4712-01-01T00:00:00+00:00", xmlschema: "-4712-01-01",
    rfc2822: "Mon, 1 Jan -4712 00:00:00 +0000", httpdate: "Mon, 01 Jan -4712 00:00:00 GMT", jisx0301: "-4712-01-01"
  }.freeze
  private_constant :LONGEST_TEXT, :FIRST_DAY_TEXTS

  class << self
    def _parse(text, complete_year = true, limit: LONGEST_TEXT)
      Heuristics.new(__checked_text(text, limit), complete_year).fragments
    end

    def parse(text = "-4712-01-01", complete_year = true, start = ITALY, limit: LONGEST_TEXT)
      __from_fragments(_parse(text, complete_year, limit:), start)
    end

    def _strptime(text, pattern = "%F")
      Strptime.fragments(__checked_text(text, nil), __checked_text(pattern, nil))
    end

    def strptime(text = "-4712-01-01", pattern = "%F", start = ITALY)
      __from_fragments(Date._strptime(text, pattern), start)
    end

    FIRST_DAY_TEXTS.each do |standard, first_day|
      define_method(:"_#{standard}") do |text, limit: LONGEST_TEXT|
        text.nil? ? {} : Standards.public_send(standard, __checked_text(text, limit))
      end

      define_method(standard) do |text = first_day, start = ITALY, limit: LONGEST_TEXT|
        __from_fragments(public_send(:"_#{standard}", text, limit:), start)
      end
    end
    alias _rfc822 _rfc2822
    alias rfc822 rfc2822

    private

    def __checked_text(object, limit)
      text = String === object ? object : String.try_convert(object)
      raise TypeError, "no implicit conversion of #{object.nil? ? 'nil' : object.class} into String" unless text
      raise ArgumentError, "string length (#{text.bytesize}) exceeds the limit #{limit}" if limit && text.bytesize > limit
      raise ArgumentError, "invalid string (not ASCII compatible)" unless text.encoding.ascii_compatible?

      text
    end

    def __from_fragments(found, start)
      raise Error, "invalid date" if found.nil?

      start = Calendar.checked_start(start)
      fragments = Fragments.new(found, start)
      return __on_day(fragments.day_number, start) unless self <= DateTime

      allocate.__send__(:__place, fragments.day_number(today_by_default: true), fragments.seconds, fragments.offset, start)
    end
  end
end

class DateTime
  def self._strptime(text, pattern = "%FT%T%z") = super
  def self.strptime(text = "-4712-01-01T00:00:00+00:00", pattern = "%FT%T%z", start = ITALY) = super
end
