require_relative "../support/check"
%w[digest json timeout].each { |library| require library }

# Wakes as often as it can, and changes the subject with one call each time. It counts its changes, and keeps any error.
class Meddler
  attr_reader :changes, :error

  def initialize(&change)
    @changes = 0
    @thread = Thread.new do
      until @is_done
        change.call(@changes)
        @changes += 1
        sleep 0.00005
      end
    rescue StandardError => e
      @error = e
    end
  end

  # Repeats the block until it has had that many changes around it.
  def during(count)
    yield while @changes < count && !@error
    self
  ensure
    @is_done = true
    @thread.join
  end
end

# CRuby gives a waiting thread its turn only every 100 ms.
CHANGES = defined?(Prong) ? 12 : 1
SIZES = [300, 6000].freeze

# Each gives the sum of the items. The order of the items changes, and their sum does not.
ARRAY_READERS = [
  "it.inject(:+)", "it.sum", "it.uniq.sum", "(it - [0]).sum", "(it & it).sum", "(it | []).sum", "it.flatten.sum",
  "it.to_set.sum", "Set.new(it).sum", "it.sort.sum", "it.tally.keys.sum", "it.zip(it).sum { |a, b| a == b ? a : 0 }",
  "it.each_slice(7).to_a.flatten.sum", "it.each_with_index.to_h.keys.sum", "it.each_entry.to_a.sum", "it.grep(Integer).sum",
  "it.join(' ').split.sum(&:to_i)", "JSON.parse(JSON.generate([it]))[0].sum", "Marshal.load(Marshal.dump([it]))[0].sum",
  "it.max(it.size).sum", "it.lazy.to_a.sum", "it.each_cons(1).to_a.flatten.sum", "[it].transpose.flatten.sum"
].freeze

def compile(source) = eval("-> { #{source} }")

ARRAY_READERS.each do |source|
  test "#{source} sees an Array as it was at one moment" do
    read = compile(source)
    SIZES.each do |size|
      array = (1..size).to_a.shuffle(random: Random.new(size))
      assert_nil Meddler.new { array.rotate!(7) }.during(CHANGES) { assert_equal size * (size + 1) / 2, read.call(array) }.error
    end
  end
end

["it.sort!", "it.uniq!", "it.push([]).flatten!", "it.shuffle!", "it.compact!", "it.reverse!"].each do |source|
  test "#{source} loses no item that another thread appends" do
    change = compile(source)
    array = (1..6000).to_a
    meddler = Meddler.new { |count| array.push(-count - 1, -count - 1) }.during(CHANGES) { change.call(array) }
    assert_equal meddler.changes, array.flatten.uniq.count(&:negative?)
  end
end

["it.gsub!(/a|b/, 'a' => 'b', 'b' => 'a')", "it.gsub!(/[ab]/, 'b')", "it.gsub!('é', 'é')", "it.tr!('aé', 'éa')", "it.swapcase!",
 "it.squeeze!('!')", "it.delete!('!')", "it.encode!('UTF-8', 'UTF-8', newline: :universal)"].each do |source|
  test "#{source} loses no text that another thread appends" do
    change = compile(source)
    text = "ab é " * 3000
    meddler = Meddler.new { text << "!!0" }.during(CHANGES) { change.call(text) }
    assert_equal meddler.changes, text.count("0")
  end
end

SET_READERS = ["Set[1] - it", "Set.new(1..400) & it", "it & Set.new(1..400)", "Set[1] ^ it", "Set[1] | it", "it.sort", "it.min",
               "it.flatten", "it.intersect?(Set.new(1000..2000))", "it.first(500)", "it.to_h { [1, 2] } if it.empty?", "it.sum",
               "it.tally", "it.count", "it.inspect", "it == it.dup", "Set.new(it)", "it.each.to_a", "it.zip([1])"].freeze
HASH_READERS = ["it.sort", "it.min", "it.first(500)", "it.count", "it.include?(0)", "it.each_key.to_a", "it.tally", "it.to_set",
                "it.each_slice(3).to_a", "it.invert", "it == it.dup", "it.zip([1])", "it.uniq", "JSON.generate(it)"].freeze

{ SET_READERS => -> { Set.new(1..200) }, HASH_READERS => -> { (1..200).to_h { |key| [key, 1] } } }.each do |sources, make|
  sources.each do |source|
    test "#{source} lets another thread add to the #{make.call.class}" do
      read = compile(source)
      table = make.call
      meddler = Meddler.new { |count| table.is_a?(Set) ? table << -count : table[-count] = 1 }
      assert_nil meddler.during(CHANGES) { read.call(table) }.error
    end
  end
end

test "a digest takes each update whole" do
  piece = "a" * 200_000
  digest = Digest::MD5.new
  order = []
  Meddler.new { order << (digest << "b" && "b") }.during(CHANGES) { order << (digest << piece && piece) }
  assert_equal Digest::MD5.hexdigest(order.join), digest.hexdigest
end

test "an endless builtin with a block, and a catastrophic gsub!, can still be timed out" do
  assert_raises(Timeout::Error) { Timeout.timeout(0.01) { [1].cycle.each_slice(2) { nil } } }
  assert_raises(Timeout::Error) { Timeout.timeout(0.01) { (1..(2**50)).inject(:+) } }
  assert_raises(Timeout::Error) { Timeout.timeout(0.01) { [1].then { |items| items.each { items << items.pop << 1 } } } }
  assert_raises(Timeout::Error) { Timeout.timeout(0.01) { "#{"a" * 64}!1".gsub!(/\A(a*)*\1\d/, "") } }
end

test "an exception that waited for an atomic builtin arrives after it" do
  array = (1..6000).to_a
  assert_raises(Timeout::Error) { Timeout.timeout(0.01) { loop { array.inject(:+) } } }
  assert_raises(Timeout::Error) { Timeout.timeout(0.01) { loop { array.shuffle!.sort! } } }
end
