# frozen_string_literal: true

class Date
  # Between Julian day numbers and the ways of naming a day. `start` is the first day of the Gregorian calendar;
  # earlier days are in the Julian. Each `find` method gives nil for a day that does not exist, and counts a negative
  # number from the end.
  module Calendar
    SECONDS_PER_DAY = 86_400
    UNIX_EPOCH = 2_440_588
    # From Scotland's change to the last one in Europe, with room to spare: the days that may be a `start`.
    REFORM_DAYS = (2_298_874..2_426_355)

    module_function

    # Years are counted from March here, which puts the leap day last. It is nil for a day that the reform skipped.
    def day_number(year, month, day, start)
      year += 4800 - (month <= 2 ? 1 : 0)
      julian = day + (153 * ((month + 9) % 12) + 2) / 5 + 365 * year + year / 4 - 32_083
      gregorian = julian - year / 100 + year / 400 + 38
      return gregorian unless gregorian < start

      julian if julian < start
    end

    def civil(number, start)
      centuries = 0
      days = number + 32_082
      unless number < start
        centuries = (4 * (number + 32_044) + 3) / 146_097
        days = number + 32_044 - 146_097 * centuries / 4
      end
      years = (4 * days + 3) / 1461
      days -= 1461 * years / 4
      months = (5 * days + 2) / 153
      [100 * centuries + years - 4800 + months / 10, (months + 2) % 12 + 1, days - (153 * months + 2) / 5 + 1]
    end

    def find_civil(year, month, day, start)
      month += 13 if month < 0
      return unless month >= 1 && month <= 12 && day >= -31 && day <= 31

      number = day < 0 ? month_start(year + month / 12, month % 12 + 1, start) + day : day_number(year, month, day, start)
      return number if number.nil? || (day > 0 && day <= (month == 2 ? 28 : 30))

      found_year, found_month, found_day = civil(number, start)
      number if found_year == year && found_month == month && (day < 0 || found_day == day)
    end

    # A reform may have skipped the first days of the month.
    def month_start(year, month, start)
      day_number(year, month, 1, start) || start.to_i
    end

    def find_ordinal(year, day, start)
      number = day < 0 ? month_start(year + 1, 1, start) + day : month_start(year, 1, start) + day - 1
      number if civil(number, start)[0] == year
    end

    def first_monday(year, start)
      fourth = month_start(year, 1, start) + 3
      fourth - fourth % 7
    end

    # The year and week by ISO 8601.
    def commercial(number, start)
      year = civil(number - number % 7 + 3, start)[0]
      [year, (number - first_monday(year, start)) / 7 + 1]
    end

    def find_commercial(year, week, day, start)
      day += 8 if day < 0
      return unless day >= 1 && day <= 7

      monday = week < 0 ? first_monday(year + 1, start) + 7 * week : first_monday(year, start) + 7 * (week - 1)
      monday + day - 1 if commercial(monday, start)[0] == year
    end

    # Weeks as %U and %W count them: week 1 begins on the year's first `first_weekday`.
    def find_in_week(year, week, weekday, first_weekday, start)
      seventh = month_start(year, 1, start) + 6
      number = seventh - (seventh + 1 - first_weekday) % 7 + 7 * (week - 1) + (weekday - first_weekday) % 7
      number if civil(number, start)[0] == year
    end

    def checked_start(start)
      return start if ITALY.equal?(start)
      raise TypeError, "invalid start (not numeric)" unless start.is_a?(Numeric)
      return start if start.infinite? || REFORM_DAYS.cover?(start)

      warn "invalid start is ignored", uplevel: 2 if $VERBOSE
      ITALY
    end

    def numeric(number, name)
      number.is_a?(Numeric) ? number : raise(TypeError, "invalid #{name} (not numeric)")
    end

    def whole(number, name)
      number.is_a?(Integer) ? number : numeric(number, name).to_i
    end

    # A span as an exact number of seconds. A Float counts to the nearest nanosecond.
    def seconds_in(number, unit)
      return number * unit if number.is_a?(Integer)

      seconds = number.to_r * unit
      seconds = seconds.round(9) unless number.is_a?(Rational)
      seconds.denominator == 1 ? seconds.numerator : seconds
    end
  end
end
