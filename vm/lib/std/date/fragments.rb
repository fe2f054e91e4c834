# frozen_string_literal: true

class Date
  # Makes a day and a time out of what a parser found. Missing leading parts are today's, and trailing ones the first.
  class Fragments
    CLOCK = %i[hour min sec].freeze
    CIVIL = %i[year mon mday].freeze
    # Each way of naming a day, with its parts. The one with most parts present is used; of equals, the first.
    SCHEMES = [
      [:clock, []], [:ordinal, %i[year yday]], [:civil, CIVIL], [:commercial, %i[cwyear cweek cwday]],
      [:weekday, %i[wday]], [:sunday_week, %i[year wnum0 wday]], [:monday_week, %i[year wnum1 wday]],
      [:commercial, %i[cwyear cweek wday]], [:sunday_week, %i[year wnum0 cwday]], [:monday_week, %i[year wnum1 cwday]]
    ].freeze

    def initialize(found, start)
      @found = found
      @start = start
      split_unix_time if found[:seconds]
    end

    # nil when the parts name no day.
    def day_number(today_by_default: false)
      return @found[:jd] if @found[:jd]

      year = @found[:year]
      month = @found[:mon]
      day = @found[:mday]
      return Calendar.find_civil(year, month, day, @start) if year && month && day

      scheme, parts = SCHEMES.max_by { |_, keys| keys.count { |key| @found[key] } }
      return __send__(scheme, parts) unless scheme == :clock

      today.jd if today_by_default && CLOCK.any? { |key| @found[key] }
    end

    def seconds
      hour, minute, second = CLOCK.map { |key| @found[key] || 0 }
      raise Error, "invalid date" if minute > 59 || second > 60 || hour > 24 || (hour == 24 && minute + second > 0)

      hour * 3600 + minute * 60 + [second, 59].min + (@found[:sec_fraction] || 0)
    end

    def offset
      offset = @found[:offset] || 0
      offset.abs > Calendar::SECONDS_PER_DAY ? 0 : offset.to_i
    end

    private

    def today = @today ||= Date.today

    def split_unix_time
      days, rest = (@found[:seconds] + (@found[:offset] || 0)).divmod(Calendar::SECONDS_PER_DAY)
      @found = @found.merge(jd: Calendar::UNIX_EPOCH + days, hour: rest.div(3600), min: rest.div(60) % 60,
                            sec: rest.floor % 60, sec_fraction: rest % 1)
    end

    def completed(parts, *firsts)
      leading = parts.take_while { |key| !@found[key] }
      parts.zip([nil, *firsts]).map { |key, first| leading.include?(key) ? todays(key) : @found[key] || first }
    end

    def todays(key)
      case key
      when :wnum0 then today.strftime("%U").to_i
      when :wnum1 then today.strftime("%W").to_i
      else today.public_send(key)
      end
    end

    def ordinal(parts) = Calendar.find_ordinal(*completed(parts, 1), @start)
    def civil(parts) = Calendar.find_civil(*completed(parts, 1, 1), @start)
    def weekday(_parts) = today.jd - today.wday + @found[:wday]
    def sunday_week(parts) = Calendar.find_in_week(*completed(parts, 0, 0), 0, @start)
    def monday_week(parts) = Calendar.find_in_week(*completed(parts, 0, 1), 1, @start)

    def commercial(parts)
      year, week, day = completed(parts, 1, 1)
      Calendar.find_commercial(year, week, parts.last == :wday && day == 0 ? 7 : day, @start)
    end
  end
end
