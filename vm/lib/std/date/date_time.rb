# frozen_string_literal: true

# A Date that shows its time of day and its offset.
class DateTime < Date
  class << self
    undef_method :today

    def jd(number = 0, *clock)
      allocate.__send__(:__place_clock, number, *clock) { |day| day }
    end

    def ordinal(year = -4712, day = 1, *clock)
      allocate.__send__(:__place_clock, day, *clock) { |whole_day, start| Date.ordinal(year, whole_day, start).jd }
    end

    def commercial(year = -4712, week = 1, day = 1, *clock)
      allocate.__send__(:__place_clock, day, *clock) { |whole_day, start| Date.commercial(year, week, whole_day, start).jd }
    end

    def now(start = Date::ITALY)
      time = Time.now
      civil(time.year, time.mon, time.mday, time.hour, time.min, time.sec + time.subsec, time.utc_offset / 86_400r, start)
    end
  end

  def initialize(*parts)
    __place_civil(*parts)
  end

  public :hour, :min, :minute, :sec, :second

  def sec_fraction = Rational(@seconds % 1)
  def offset = Rational(@offset, Calendar::SECONDS_PER_DAY)
  def zone = __ascii("%:z")
  def new_offset(offset = 0) = __at_offset(__offset_in_seconds(offset))
  alias second_fraction sec_fraction

  def to_date = Date.jd(@jd, @start)
  def to_datetime = self
  def to_time = Time.at(__unix_seconds, in: @offset)

  def strftime(pattern = "%FT%T%:z".encode(Encoding::US_ASCII)) = __formatted(pattern)
  def to_s = __ascii("%FT%T%:z")
  def iso8601(digits = 0) = __ascii("%F") << __time_of_day(digits)
  def jisx0301(digits = 0) = super() << __time_of_day(digits)
  alias xmlschema iso8601
  alias rfc3339 iso8601

  def deconstruct_keys(keys) = __readings(%i[year month day yday wday hour min sec sec_fraction zone], keys)

  private

  def __time_of_day(digits) = __ascii(digits.to_int > 0 ? "T%T.%#{digits.to_int}N%:z" : "T%T%:z")

  def __place_civil(year = -4712, month = 1, day = 1, *clock)
    __place_clock(day, *clock) do |whole_day, start|
      Calendar.find_civil(Calendar.whole(year, "year"), Calendar.whole(month, "month"), whole_day, start)
    end
  end

  # The block finds the day's number. Only the last part that is given may have a fraction.
  def __place_clock(day, hour = nil, minute = nil, second = nil, offset = 0, start = ITALY)
    start = Calendar.checked_start(start)
    seconds = __clock_part(hour, "hour", 24, 3600) + __clock_part(minute, "minute", 60, 60) + __clock_part(second, "second", 60, 1)
    day_part = Calendar.numeric(day, "day") % 1
    raise Error, "invalid fraction" if (hour && day_part != 0) || (minute && hour % 1 != 0) || (second && minute % 1 != 0)
    raise Error, "invalid date" if seconds > Calendar::SECONDS_PER_DAY

    seconds += Calendar.seconds_in(day_part, Calendar::SECONDS_PER_DAY)
    __place(yield(day.floor, start), seconds, __offset_in_seconds(offset), start)
  end

  # A negative part counts from the end. Only the hour may reach its limit: 24:00 is the end of the day.
  def __clock_part(part, name, limit, unit)
    return 0 if part.nil?

    part += limit if Calendar.numeric(part, name) < 0
    raise Error, "invalid date" unless part >= 0 && (part < limit || part == 24)

    Calendar.seconds_in(part, unit)
  end

  # From a part of a day or a zone's name. One that is not valid counts as UTC.
  def __offset_in_seconds(offset)
    raise TypeError, "expected numeric" unless offset.is_a?(String) || offset.is_a?(Numeric)

    seconds = offset.is_a?(String) ? Zones.offset(offset) : offset * Calendar::SECONDS_PER_DAY
    return seconds.round if seconds && seconds.abs <= Calendar::SECONDS_PER_DAY

    warn "invalid offset is ignored", uplevel: 2 if $VERBOSE
    0
  end
end
