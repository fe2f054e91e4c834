require_relative "../support/check"
require "time"

test "every way of naming a day converts both ways, in both calendars" do
  random = Random.new(8)
  [*2_299_150..2_299_170, *Array.new(100) { random.rand(3_000_000) }].each do |number|
    date = Date.jd(number)
    assert_equal date, Date.new(date.year, date.mon, date.day)
    assert_equal date, Date.ordinal(date.year, date.yday)
    assert_equal date, Date.commercial(date.cwyear, date.cweek, date.cwday)
  end
end

test "the reform skips days, and months clamp" do
  assert_equal "1582-10-15", Date.new(1582, 10, 4).succ.to_s
  assert_raises(Date::Error) { Date.new(1582, 10, 10) }
  assert_equal Date.new(2000, 2, -1), Date.new(2000, 1, 31) >> 1
  assert_equal 366, Date.new(2001) - Date.new(2000)
end

test "a DateTime keeps its instant through offsets, Time and Marshal" do
  moment = DateTime.new(2001, 2, 3, 4, 5, Rational(13, 2), "+07:00")
  assert_equal "2001-02-02T21:05:06.500+00:00", moment.new_offset(0).iso8601(3)
  assert_equal "981147906500 +07:00", moment.strftime("%Q %Z")
  assert_equal [moment, moment], [moment.to_time.to_datetime, Marshal.load(Marshal.dump(moment))]
end

test "parse finds the date in the usual spellings" do
  ["2001-02-03", "20010203", "3rd Feb 2001", "Feb 3, 2001", "Sat, 03-Feb-01", "2001/2/3", "3.2.2001", "2001-W05-6",
   "2001-034", "H13.02.03"].each { |text| assert_equal Date.new(2001, 2, 3), Date.parse(text), text }
  assert_equal Time.utc(2001, 2, 3, 21, 5), Time.parse("Feb 3 2001 4:05 pm EST")
  assert_raises(Date::Error) { Date.parse("no such thing") }
  assert_raises(ArgumentError, /exceeds the limit/) { Date.parse("1" * 200) }
end

test "each standard reads what it writes" do
  moment = DateTime.new(2001, 2, 3, 4, 5, 6, "-03:00")
  %i[iso8601 rfc3339 xmlschema rfc2822 httpdate jisx0301].each do |standard|
    assert_equal moment, DateTime.public_send(standard, moment.public_send(standard)), standard
  end
  ["%c %z", "%Y%m%d%H%M%S%z", "%G %V %u %r %Z", "%Y %U %w %T %:z", "%s"].each do |pattern|
    assert_equal moment, DateTime.strptime(moment.strftime(pattern), pattern), pattern
  end
end

test "damaged text gives a date or an ArgumentError" do
  random = Random.new(9)
  pieces = %w[2001 02 3 - / . : T Z + W Feb Sat ' pm BC th [ ] 123456 % , h] << " "
  300.times do
    text = Array.new(random.rand(1..9)) { pieces.sample(random:) }.join
    [[:parse], [:iso8601], [:strptime, "%Y-%m-%d"]].each do |name, *rest|
      assert DateTime.public_send(name, text, *rest).is_a?(DateTime)
    rescue ArgumentError
      next
    end
  end
end

test "strptime reads what strftime writes, and any pattern on any text gives fragments or nil" do
  random = Random.new(1)
  directives = [*"a".."z", *"A".."Z", "%", ":z", "::", "E", "Ey", "-", "+"].map { "%#{it}" } + ["%", " ", "1", "\0"]
  1000.times do
    moment = DateTime.jd(random.rand(2_440_588..2_460_000), random.rand(24), random.rand(60), random.rand(60), "+02:00")
    whole = ["%FT%T%z", "%Y%m%d%H%M%S%:z", "%e %B %C%y %r %Z", "%s %z", "%G-%V-%u %X.%L%z", "%Y %j %T %z"].sample(random:)
    assert_equal moment, DateTime.strptime(moment.strftime(whole), whole)
    pattern = Array.new(random.rand(4)) { directives.sample(random:) }.join
    text = moment.strftime(pattern)
    assert [Hash, NilClass].include?(Date._strptime(text[0, random.rand(text.size + 1)], pattern).class)
  end
end
