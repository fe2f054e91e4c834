require_relative "../support/check"

test "tr, count and delete with long seeded lists agree with a Hash" do
  random = Random.new(5)
  letter = -> { (0x4e00 + random.rand(120)).chr("UTF-8") }
  list = -> { Array.new(random.rand(1..80)) { random.rand(10).zero? ? [letter.call, letter.call].sort : [letter.call] } }
  60.times do
    from, to = Array.new(2) { list.call }
    sources, targets = [from, to].map { |ranges| ranges.flat_map { |range| (range.first.ord..range.last.ord).map { it.chr("UTF-8") } } }
    table = sources.each_with_index.to_h { |source, index| [source, targets[index] || targets.last] }
    from, to = [from, to].map { |ranges| ranges.map { it.join("-") }.join }
    letters = Array.new(random.rand(300)) { letter.call }
    listed, unlisted = letters.partition { table.key?(it) }
    text = letters.join
    assert_equal letters.map { table.fetch(it, it) }.join, text.tr(from, to)
    assert_equal [listed.size, unlisted.join, listed.join], [text.count(from), text.delete(from), text.delete("^#{from}")]
  end
end
