require_relative "../support/check"

test "a seed gives CRuby's numbers" do
  random = Random.new(42)
  assert_equal [0.3745401188473625, 92, 1.1834347878424436],
               [random.rand, random.rand(100), random.rand(1.0..2.0)]
  assert_equal [307513896636, 245620097319933358425380985, [210, 65, 239]],
               [random.rand(2**40), random.rand(2**90), random.bytes(3).bytes]
  random = Random.new(4294967296)
  assert_equal [0.8444218515250481, 44, 1.890243918267212],
               [random.rand, random.rand(100), random.rand(1.0..2.0)]
  assert_equal [224450338362, 977666709332909217024426469, [120, 195, 169]],
               [random.rand(2**40), random.rand(2**90), random.bytes(3).bytes]
  random = Random.new(1180591620717411303427)
  assert_equal [0.16339507200642456, 23, 1.2450324806034079],
               [random.rand, random.rand(100), random.rand(1.0..2.0)]
  assert_equal [1083037684208, 158187035227001933003763929, [125, 130, 96]],
               [random.rand(2**40), random.rand(2**90), random.bytes(3).bytes]
end

test "numbers stay inside their limits and reach both ends" do
  random = Random.new(4)
  { 3 => [0, 1, 2], (-1..1) => [-1, 0, 1], (5...7) => [5, 6] }.each do |limit, expected|
    assert_equal expected, Array.new(60) { random.rand(limit) }.uniq.sort
  end
  [0, -1, -0.5, 1...1, nil].each { |limit| assert_raises(ArgumentError) { random.rand(limit) } }
end

test "a copy goes on from the same place" do
  random = Random.new(5)
  random.bytes(3000)
  copies = [random.dup, Marshal.load(Marshal.dump(random))]
  assert_equal [random.rand] * 2, copies.map(&:rand)
end

test "srand restarts the default generator" do
  srand(6)
  first = rand(1000)
  assert_equal 6, srand(6)
  assert_equal first, Random.rand(1000)
end

test "Formatter draws from any source of bytes" do
  source = Object.new.extend(Random::Formatter)
  def source.bytes(count) = "\0" * count
  assert_equal [0, 0.0, 5], [source.random_number(10), source.random_number, source.rand(5..9)]
  refute Random.urandom(16) == Random.urandom(16)
end
