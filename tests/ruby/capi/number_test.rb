# frozen_string_literal: true

require_relative "support/extension"

test "each conversion to C takes its whole range, and nothing beyond" do
  {
    rb_num2int: [-2**31, (2**31) - 1], rb_num2uint: [-2**31, (2**32) - 1],
    rb_num2long: [-2**63, (2**63) - 1], rb_num2ulong: [-2**63, (2**64) - 1],
    rb_num2ll: [-2**63, (2**63) - 1], rb_num2ull: [-2**63, (2**64) - 1]
  }.each do |name, (least, most)|
    [least, -1, 0, most].each { assert_equal _1 % (2**64), c(name, "l:v", _1) % (2**64) }
    [least - 1, most + 1, 2**70, 1e30, Float::NAN].each { |bad| assert_raises(RangeError) { c(name, "l:v", bad) } }
    [nil, "1", true].each { |bad| assert_raises(TypeError) { c(name, "l:v", bad) } }
    assert_equal 2, c(name, "l:v", 2.9)
  end
end

test "text becomes a number, strictly or not" do
  assert_equal 255, c(:rb_cstr2inum, "v:sl", "ff", 16)
  assert_equal 12, c(:rb_cstr2inum, "v:sl", "12 monkeys", 10)
  assert_raises(ArgumentError) { c(:rb_cstr_to_inum, "v:sll", "12 monkeys", 10, 1) }
  assert_equal 1.5, c(:rb_cstr_to_dbl, "d:sl", "1.5x", 0)
  assert_raises(ArgumentError) { c(:rb_str_to_dbl, "d:vl", "1.5x", 1) }
end

test "Integers are packed and unpacked in every order and size of word" do
  random = Random.new(1)
  400.times do
    count, size, unused = random.rand(1..4), random.rand(1..9), random.rand(8)
    high_word, high_byte, complement = Array.new(3) { random.rand(2) == 1 }
    flags = (high_word ? 1 : 2) | (high_byte ? 0x10 : 0x20) | (complement ? 0x80 : 0)
    bits = (size * 8) - unused
    limit = 2**(bits * count)
    number = [random.rand(-limit..limit), random.rand(-limit * 4..limit * 4), limit, -limit, 0].sample(random:)
    kept = (complement ? number : number.abs) % limit
    words = Array.new(count) { |i| Array.new(size) { |j| kept[i * bits, bits][j * 8, 8] } }
    words.map!(&:reverse) if high_byte
    words.reverse! if high_word
    fits = complement ? (-limit...limit).cover?(number) : number.abs < limit

    buffer = "?" * (count * size)
    assert_equal (number <=> 0) * (fits ? 1 : 2), c(:rb_integer_pack, "n:vsllll", number, buffer, count, size, unused, flags)
    assert_equal words.flatten, buffer.bytes
    unpacked = complement && kept >= limit / 2 ? kept - limit : kept
    assert_equal unpacked, c(:rb_integer_unpack, "v:sllll", buffer, count, size, unused, flags)
  end
end

test "a seeded Random gives C the numbers that it gives Ruby" do
  assert_equal Random.new(3).rand, c(:rb_random_real, "d:v", Random.new(3))
  assert_equal Random.new(3).rand(1000), c(:rb_random_ulong_limited, "l:vl", Random.new(3), 999)
  assert_equal Random.new(3).bytes(7), c(:rb_random_bytes, "v:vl", Random.new(3), 7)
end

test "a Time's nanoseconds may overflow into its seconds" do
  assert_equal Time.at(8, 999_999_999, :nsec), c(:rb_time_nano_new, "v:ll", 10, -1_000_000_001)
  assert c(:rb_time_timespec_new, "v:sl", [1, 2].pack("q2"), (2**31) - 2).utc?
end
