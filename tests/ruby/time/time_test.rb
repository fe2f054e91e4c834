require_relative "../support/check"

# A rule rather than a name, so that no zone files are needed.
def in_new_york
  before = ENV.fetch("TZ", nil)
  ENV["TZ"] = "EST5EDT,M3.2.0,M11.1.0"
  yield
ensure
  ENV["TZ"] = before
end

test "the wall clock and the count of seconds convert both ways" do
  assert_equal [20, 46, 1, 9, 9, 2001, 0, 252, false, "UTC"], Time.at(999_999_980).utc.to_a
  random = Random.new(7)
  500.times do
    time = Time.at(random.rand(-(10**12)..10**12), in: random.rand(-86_399..86_399))
    assert_equal time, Time.new(time.year, time.mon, time.day, time.hour, time.min, time.sec, time.utc_offset)
    assert_equal (time.wday + 1) % 7, (time + 86_400).wday
  end
end

test "the local zone follows TZ, through skipped and repeated hours" do
  in_new_york do
    assert_equal "2024-03-10 03:30:00 -0400", Time.local(2024, 3, 10, 2, 30).to_s
    repeated = Time.local(2024, 11, 3, 1, 30)
    assert_equal [["EDT", true], ["EST", false]], [repeated - 3600, repeated].map { |time| [time.zone, time.dst?] }
  end
end

test "parts of a second are exact" do
  third = Time.at(0, in: "UTC") + Rational(1, 3)
  assert_equal Time.at(1), third + Rational(2, 3)
  assert_equal "1970-01-01 00:00:00 1/3 UTC", third.inspect
  assert_equal "333333333333", third.strftime("%12N")
  assert_equal 1.1.to_r, Time.at(1.1).to_r
  assert_equal [-1, 750_000], [Time.at(-0.25).to_i, Time.at(-0.25).usec]
  assert_equal [330_000, 330_000, 340_000], [third.round(2), third.floor(2), third.ceil(2)].map(&:usec)
end

test "strftime takes every conversion, with flags and widths" do
  time = Time.new(2005, 1, 2, 15, 4, Rational(5125, 1000), "-03:30")
  {
    "%Y %C %y %m %d %e %j" => "2005 20 05 01 02  2 002", "%H %k %I %l %M %S %L %N %p %P" => "15 15 03  3 04 05 125 125000000 PM pm",
    "%A %a %B %b %u %w" => "Sunday Sun January Jan 7 0", "%G %g %V %U %W" => "2004 04 53 01 00",
    "%c|%D|%F|%T|%R|%r|%v" => "Sun Jan  2 15:04:05 2005|01/02/05|2005-01-02|15:04:05|15:04|03:04:05 PM| 2-JAN-2005",
    "%z %:z %::z %_8z %s" => "-0330 -03:30 -03:30:00     -330 1104690845",
    "%-d %_m %05e %^a %#p %8b %3N" => "2  1 00002 SUN pm      Jan 125", "%% %Q %:d é" => "% %Q %:d é"
  }.each { |pattern, text| assert_equal text, time.strftime(pattern) }
  assert_raises(ArgumentError) { time.strftime("100%") }
  assert_raises(Errno::ERANGE) { time.strftime("%1000000000Y") }
end

test "text and parts that name no time are refused" do
  assert_equal Time.utc(2020, 12, 24, 15, 56, 17.5), Time.new("2020-12-25T00:56:17.5+09:00")
  ["2020-12", "2020-12-25 00:56", "2020-13-01 00:00:00", "2020-12-25 00:00:00 +25:00", ""].each do |text|
    assert_raises(ArgumentError) { Time.new(text) }
  end
  [[13], [1, 32], [1, 1, 24, 1], [1, 1, 0, 60], [1, 1, 0, 0, -1]].each do |parts|
    assert_raises(ArgumentError) { Time.utc(2000, *parts) }
  end
  assert_raises(TypeError) { Time.at("1") }
end

test "a timezone object decides the offset" do
  zone = Object.new
  def zone.utc_to_local(time) = time + 3600
  def zone.local_to_utc(time) = time - 3600
  time = Time.new(2000, 1, 1, in: zone) + 60
  assert_equal [Time.utc(1999, 12, 31, 23, 1), 3600, zone], [time, time.utc_offset, time.zone]
end

test "Marshal keeps the instant and the offset" do
  [Time.utc(1, 2, 3), Time.utc(70_000), Time.at(Rational(1, 7), in: "+05:30"), Time.at(5, 123_456_789, :nsec)].each do |time|
    assert_equal time.inspect, Marshal.load(Marshal.dump(time)).inspect
  end
end

test "Time.new keeps any number of decimals from its text" do
  (1..12).each do |count|
    digits = "123456789123"[0, count]
    assert_equal Rational(digits.to_i, 10**count), Time.new("2024-05-17 09:30:15.#{digits}", in: "UTC", precision: nil).subsec
  end
end
