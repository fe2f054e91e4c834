# frozen_string_literal: true

# What the date gem implements in C. Its date.rb requires this.
require "date/formatter.so"
require "date/strptime.so"
require_relative "date/calendar"
require_relative "date/date"
require_relative "date/date_time"
require_relative "date/from_text"

class Date
  autoload :Fragments, File.expand_path("date/fragments", __dir__)
  autoload :Heuristics, File.expand_path("date/heuristics", __dir__)
  autoload :Standards, File.expand_path("date/standards", __dir__)
  autoload :Zones, File.expand_path("date/zones", __dir__)
  private_constant :Calendar, :Formatter, :Fragments, :Heuristics, :Standards, :Strptime, :Zones
end

class Time
  def to_time = self
  def to_date = year > 1582 ? Date.new(year, mon, mday) : Date.new(year, mon, mday, Date::GREGORIAN).new_start

  def to_datetime
    DateTime.civil(year, mon, mday, hour, min, sec + subsec, Rational(utc_offset, 86_400), Date::GREGORIAN).new_start
  end
end
