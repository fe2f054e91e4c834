# frozen_string_literal: true

# A day. It also carries a time of day and an offset, as DateTime does, because arithmetic may give it a fraction.
class Date
  include Comparable

  class Error < ArgumentError; end

  ITALY = 2_299_161
  ENGLAND = 2_361_222
  JULIAN = Float::INFINITY
  GREGORIAN = -Float::INFINITY

  names = ->(list) { list.map { |name| name&.encode(Encoding::US_ASCII).freeze }.freeze }
  MONTHNAMES = names[%w[January February March April May June July August September October November December].unshift(nil)]
  DAYNAMES = names[%w[Sunday Monday Tuesday Wednesday Thursday Friday Saturday]]
  ABBR_MONTHNAMES = names[MONTHNAMES.map { |name| name&.slice(0, 3) }]
  ABBR_DAYNAMES = names[DAYNAMES.map { |name| name[0, 3] }]

  # Japan's eras, latest first: the initial, the first day, and the year before the first.
  ERAS = [["R", 2_458_605, 2018], ["H", 2_447_535, 1988], ["S", 2_424_875, 1925], ["T", 2_419_614, 1911],
          ["M", 2_405_160, 1867]].freeze
  private_constant :ERAS

  class << self
    def civil(...) = allocate.__send__(:__place_civil, ...)

    def jd(number = 0, start = ITALY)
      __on_day(Calendar.numeric(number, "jd").floor, Calendar.checked_start(start))
    end

    def ordinal(year = -4712, day = 1, start = ITALY)
      start = Calendar.checked_start(start)
      __on_day(Calendar.find_ordinal(Calendar.whole(year, "year"), Calendar.whole(day, "yday"), start), start)
    end

    def commercial(year = -4712, week = 1, day = 1, start = ITALY)
      start = Calendar.checked_start(start)
      parts = [Calendar.whole(year, "year"), Calendar.whole(week, "cweek"), Calendar.whole(day, "cwday")]
      __on_day(Calendar.find_commercial(*parts, start), start)
    end

    def today(start = ITALY)
      now = Time.now
      __on_day(Calendar.day_number(now.year, now.mon, now.mday, GREGORIAN), Calendar.checked_start(start))
    end

    def valid_jd?(number, _start = ITALY) = number.respond_to?(:to_int)
    def valid_civil?(year, month, day, start = ITALY) = __exists?(:find_civil, [year, month, day], start)
    def valid_ordinal?(year, day, start = ITALY) = __exists?(:find_ordinal, [year, day], start)
    def valid_commercial?(year, week, day, start = ITALY) = __exists?(:find_commercial, [year, week, day], start)
    alias valid_date? valid_civil?

    def julian_leap?(year) = Calendar.numeric(year, "year") % 4 == 0
    def gregorian_leap?(year) = julian_leap?(year) && (year % 100 != 0 || year % 400 == 0)
    alias leap? gregorian_leap?

    def _load(text) = allocate.tap { |date| date.marshal_load(Marshal.load(text)) }

    private

    def __on_day(number, start) = allocate.__send__(:__place, number, 0, 0, start)

    def __exists?(finder, parts, start)
      parts.all? { |part| part.respond_to?(:to_int) } &&
        !Calendar.public_send(finder, *parts.map(&:to_int), Calendar.checked_start(start)).nil?
    end
  end

  attr_reader :jd

  def year = __civil_parts[0]
  def month = __civil_parts[1]
  def day = __civil_parts[2]
  alias mon month
  alias mday day

  def initialize(year = -4712, month = 1, day = 1, start = ITALY)
    __place_civil(year, month, day, start)
  end

  def ajd = Rational(__utc_seconds, Calendar::SECONDS_PER_DAY) - Rational(1, 2)
  def amjd = ajd - Rational(4_800_001, 2)
  def mjd = @jd - 2_400_001
  def ld = @jd - 2_299_160
  def yday = @jd - Calendar.month_start(year, 1, @start) + 1
  def wday = (@jd + 1) % 7
  def cwyear = Calendar.commercial(@jd, @start)[0]
  def cweek = Calendar.commercial(@jd, @start)[1]
  def cwday = @jd % 7 + 1
  def day_fraction = @seconds == 0 && !is_a?(DateTime) ? 0 : Rational(@seconds, Calendar::SECONDS_PER_DAY)

  DAYNAMES.each_with_index { |name, number| define_method(:"#{name.downcase}?") { wday == number } }

  def start = @start.to_f
  def julian? = @jd < @start
  def gregorian? = !julian?
  def leap? = gregorian? ? Date.gregorian_leap?(year) : !Calendar.find_civil(year, 2, 29, @start).nil?
  def new_start(start = ITALY) = self.class.allocate.__place(@jd, @seconds, @offset, Calendar.checked_start(start))
  def italy = new_start(ITALY)
  def england = new_start(ENGLAND)
  def julian = new_start(JULIAN)
  def gregorian = new_start(GREGORIAN)

  def +(other)
    return __moved_to(@jd + other) if other.is_a?(Integer)
    raise TypeError, "expected numeric" unless other.is_a?(Numeric) && other.to_r.is_a?(Rational)

    self.class.allocate.__place(@jd, @seconds + Calendar.seconds_in(other, Calendar::SECONDS_PER_DAY), @offset, @start)
  end

  def -(other)
    return Rational(__utc_seconds - other.__utc_seconds, Calendar::SECONDS_PER_DAY) if other.is_a?(Date)
    raise TypeError, "expected numeric" unless other.is_a?(Numeric)

    self + -other
  end

  # Moves by months, to the last day there is if the month is too short.
  def >>(other)
    raise TypeError, "expected numeric" unless other.is_a?(Numeric)

    year, month = (__civil_parts[0] * 12 + __civil_parts[1] - 1 + other).floor.divmod(12)
    day = __civil_parts[2]
    day -= 1 until (number = Calendar.find_civil(year, month + 1, day, @start)) || day == 1
    __moved_to(number)
  end

  def <<(other)
    raise TypeError, "expected numeric" unless other.is_a?(Numeric)

    self >> -other
  end

  def next_day(count = 1) = self + count
  def prev_day(count = 1) = self - count
  def next_month(count = 1) = self >> count
  def prev_month(count = 1) = self << count
  def next_year(count = 1) = self >> (count * 12)
  def prev_year(count = 1) = self << (count * 12)
  def succ = self + 1
  alias next succ

  def step(limit, by = 1)
    return to_enum(:step, limit, by) unless block_given?

    direction = by <=> 0
    raise ArgumentError, "#{by.inspect} not comparable with 0" unless direction.is_a?(Integer)

    date = self
    while direction == 0 || (date <=> limit) * direction <= 0
      yield date
      date += by
    end
    self
  end

  def upto(limit, &block) = block ? step(limit, 1, &block) : to_enum(:upto, limit)
  def downto(limit, &block) = block ? step(limit, -1, &block) : to_enum(:downto, limit)

  def <=>(other)
    return __utc_seconds <=> other.__utc_seconds if other.is_a?(Date)
    return ajd <=> other if other.is_a?(Numeric)

    other.coerce(self).then { |left, right| left <=> right } if other.respond_to?(:coerce)
  end

  def ===(other)
    return @jd == other.jd if other.is_a?(Date)
    return @jd == other if other.is_a?(Numeric)

    other.coerce(self).then { |left, right| left == right } if other.respond_to?(:coerce)
  end

  def eql?(other) = other.is_a?(Date) && __utc_seconds == other.__utc_seconds
  def hash = __utc_seconds.hash

  def to_date = self
  def to_datetime = DateTime.allocate.__place(@jd, 0, 0, @start)
  def to_time = Time.local(*Calendar.civil(@jd, GREGORIAN))

  def strftime(pattern = "%F".encode(Encoding::US_ASCII)) = __formatted(pattern)
  def to_s = format("%.4d-%02d-%02d", *__civil_parts).force_encoding(Encoding::US_ASCII)
  alias iso8601 to_s
  def rfc3339 = __ascii("%FT%T%:z")
  def rfc2822 = __ascii("%a, %-d %b %Y %T %z")
  def httpdate = __at_offset(0).__ascii("%a, %d %b %Y %T GMT")
  def asctime = __ascii("%c")
  alias xmlschema iso8601
  alias rfc822 rfc2822
  alias ctime asctime

  def jisx0301
    initial, _, base = ERAS.find { |_, first_day, _| @jd >= first_day }
    __ascii(initial ? "#{initial}#{(year - base).to_s.rjust(2, '0')}.%m.%d" : "%F")
  end

  def inspect
    day, seconds, nanoseconds = __utc_parts
    moment = "(#{day}j,#{seconds}s,#{nanoseconds.inspect}n)"
    format("#<%s: %s (%s,%+ds,%.0fj)>", self.class, self, moment, @offset, start).force_encoding(Encoding::US_ASCII)
  end

  def deconstruct_keys(keys) = __readings(%i[year month day yday wday], keys)

  # The gem counts days in periods of this many, and dumps the period apart.
  MARSHAL_PERIOD = 213_447_717
  OWN_VARIABLES = %i[@jd @seconds @offset @start @civil].freeze
  private_constant :MARSHAL_PERIOD, :OWN_VARIABLES

  def marshal_dump
    day, seconds, nanoseconds = __utc_parts
    __copy_variables(self, [*day.divmod(MARSHAL_PERIOD), seconds, nanoseconds, @offset, start])
  end

  def marshal_load(parts)
    raise TypeError, "expected array" unless parts.is_a?(Array)

    __copy_variables(parts, self)
    case parts
    in [period, day, seconds, nanoseconds, offset, start]
      __place(period * MARSHAL_PERIOD + day, seconds + offset + Rational(nanoseconds, 1_000_000_000), offset, start)
    in [astronomical_day, offset, start]
      seconds = (astronomical_day + offset + Rational(1, 2)) * Calendar::SECONDS_PER_DAY
      __place(0, seconds, (offset * Calendar::SECONDS_PER_DAY).round, start)
    else
      raise TypeError, "invalid size"
    end
  end

  protected

  # `seconds` is exact, counts from local midnight, and may lie outside the day.
  def __place(number, seconds, offset, start, civil = [])
    raise Error, "invalid date" unless number

    @jd = number
    @seconds = seconds
    unless seconds == 0 && seconds.is_a?(Integer)
      @jd += seconds.div(Calendar::SECONDS_PER_DAY)
      @seconds = (seconds.denominator == 1 ? seconds.numerator : seconds) % Calendar::SECONDS_PER_DAY
    end
    @offset = offset
    @start = start
    @civil = civil
    self
  end

  def __utc_seconds = @jd * Calendar::SECONDS_PER_DAY + @seconds - @offset
  def __ascii(pattern) = __formatted(pattern).force_encoding(Encoding::US_ASCII)

  private

  def __place_civil(year = -4712, month = 1, day = 1, start = ITALY)
    start = Calendar.checked_start(start) unless ITALY.equal?(start)
    if Integer === year && Integer === month && Integer === day
      return __place(Calendar.find_civil(year, month, day, start), 0, 0, start, month > 0 && day > 0 ? [year, month, day] : [])
    end

    number = Calendar.find_civil(Calendar.whole(year, "year"), Calendar.whole(month, "month"), Calendar.whole(day, "day"), start)
    __place(number, Calendar.seconds_in(day % 1, Calendar::SECONDS_PER_DAY), 0, start)
  end

  # Worked out on first use, and kept in an Array so that a frozen date can keep them too.
  def __civil_parts
    return @civil unless @civil.empty?

    @civil.frozen? ? Calendar.civil(@jd, @start) : @civil.replace(Calendar.civil(@jd, @start))
  end

  # Those that a subclass or a program has added.
  def __copy_variables(source, target)
    (source.instance_variables - OWN_VARIABLES).each { |name| target.instance_variable_set(name, source.instance_variable_get(name)) }
    target
  end

  def __moved_to(number) = self.class.allocate.__place(number, @seconds, @offset, @start)
  def __at_offset(offset) = self.class.allocate.__place(@jd, @seconds - @offset + offset, offset, @start)
  def __unix_seconds = __utc_seconds - Calendar::UNIX_EPOCH * Calendar::SECONDS_PER_DAY
  def __formatted(pattern) = Formatter.format(pattern, *__civil_parts, yday, __unix_seconds, @offset)

  def hour = @seconds.div(3600)
  def min = @seconds.div(60) % 60
  def sec = @seconds.floor % 60
  alias minute min
  alias second sec

  def __utc_parts
    day, seconds = __utc_seconds.divmod(Calendar::SECONDS_PER_DAY)
    [day, seconds.floor, Calendar.seconds_in(seconds % 1, 1_000_000_000)]
  end

  def __readings(known, keys)
    raise TypeError, "wrong argument type #{keys.class} (expected Array or nil)" unless keys.nil? || keys.is_a?(Array)

    (keys ? keys & known : known).to_h { |key| [key, __send__(key)] }
  end
end
