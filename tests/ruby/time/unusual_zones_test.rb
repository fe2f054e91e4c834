require_relative "../support/check"

def in_zone(name)
  before = ENV.fetch("TZ", nil)
  ENV["TZ"] = name
  yield
ensure
  ENV["TZ"] = before
end

test "an offset keeps its fraction of a second" do
  random = Random.new(1)
  100.times do
    offset = Rational(random.rand(-99_999..99_999), 2) + Rational(1, 7)
    time = Time.at(random.rand(10**9), in: offset)
    assert_equal (time + offset).utc.to_a.first(8), time.to_a.first(8)
    assert_equal [offset] * 3, [time, time + 1, Marshal.load(Marshal.dump(time))].map(&:utc_offset)
    assert_equal Time.utc(2000) - offset, Time.new(2000, 1, 1, 0, 0, 0, offset)
    assert_nil time.zone
  end
  assert_equal "+00:00:02", Time.at(0, in: 1.5).strftime("%::z")
end

test "under a zone with leap seconds, every Time counts them" do
  leap = 1_483_228_826
  in_zone("right/America/New_York") do
    assert_equal %w[18:59:59 18:59:60 19:00:00], (leap - 1..leap + 1).map { Time.at(it).strftime("%T") }
    assert_equal ["2016-12-31 23:59:60 UTC", "2017-01-01 00:59:60 +0100"], [Time.at(leap).utc.to_s, Time.at(leap, in: "+01:00").to_s]
    [0, 78_796_800, leap, 2**32].flat_map { (it - 2..it + 2).to_a }.each do |second|
      time = Time.at(second)
      rebuilt = [Time.local(*time.to_a), Time.utc(*time.getutc.to_a), Marshal.load(Marshal.dump(time))]
      assert_equal [second] * 3, rebuilt.map(&:to_i)
    end
  end
  in_zone("UTC") { assert_equal 1_483_228_800, Time.utc(2017).to_i }
end
