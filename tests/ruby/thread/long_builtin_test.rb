require_relative "../support/check"
%w[json timeout zlib].each { |library| require library }

Thread.report_on_exception = false

CATASTROPHIC = /\A(a*)*\1\d/

test "Timeout ends a catastrophic match, and regexps work afterwards" do
  assert_raises(Timeout::Error) { Timeout.timeout(0.005) { CATASTROPHIC.match?("#{"a" * 64}!1") } }
  assert_equal "aa1", CATASTROPHIC.match("aa1")[0]
end

return unless defined?(Prong)

# Tries the method until another thread has found this one inside it, and has run the block there. The other thread
# runs only at a poll, so a builtin that has none is never found.
def meddle_in(name, operation)
  target = Thread.current
  found = false
  meddler = Thread.new do
    sleep 0.0001 until target.backtrace_locations(0, 1).first&.base_label == name
    found = true
    yield target
  end
  give_up = Process.clock_gettime(Process::CLOCK_MONOTONIC) + 10
  result = operation.call until found || Process.clock_gettime(Process::CLOCK_MONOTONIC) > give_up
  assert found, "#{name} never let another thread run"
  meddler.join
  result
ensure
  meddler.kill
end

WORDS = Array.new(10_000) { |index| "wörd#{index * 7919 % 10_007}".freeze }.freeze
TEXT = WORDS.join(" ").freeze
BIG = 7**60_000

# The label of each builtin's frame, its input, and the call.
CALLS = [
  ["sort", WORDS, :sort.to_proc],
  ["uniq", WORDS, :uniq.to_proc],
  ["-", WORDS, ->(words) { words - WORDS.first(100) }],
  ["&", WORDS, ->(words) { WORDS & words }],
  ["inspect", WORDS, :inspect.to_proc],
  ["gsub", TEXT, ->(text) { text.gsub(/\d/, "<\\0>") }],
  ["scan", TEXT, ->(text) { text.scan(/\d+/) }],
  ["split", TEXT, :split.to_proc],
  ["chars", TEXT, :chars.to_proc],
  ["lines", TEXT, ->(text) { text.lines(" ") }],
  ["tr", TEXT, ->(text) { text.tr("öd", "dö") }],
  ["squeeze", TEXT, :squeeze.to_proc],
  ["unpack", TEXT, ->(text) { text.unpack("U*") }],
  ["shuffle", WORDS, ->(words) { words.shuffle(random: Random.new(1)) }],
  ["upcase", TEXT, :upcase.to_proc],
  ["inspect", TEXT, :inspect.to_proc],
  ["encode", TEXT, ->(text) { text.encode("ISO-8859-1") }],
  ["*", TEXT, ->(text) { text * 9 }],
  ["crc32", TEXT * 9, ->(text) { Zlib.crc32(text) }],
  ["parse", JSON.generate(WORDS), ->(text) { JSON.parse(text) }],
  ["load", Marshal.dump(WORDS), ->(bytes) { Marshal.load(bytes) }],
  ["to_s", BIG, :to_s.to_proc],
  ["to_i", BIG.to_s, :to_i.to_proc],
  ["pow", BIG, ->(number) { number.pow(3) }],
  ["divmod", BIG * BIG, ->(number) { number.divmod(BIG + 1) }]
].freeze

CALLS.each do |name, input, call|
  test "another thread runs during a long #{name}, and may do the same work, raise, or empty the input" do
    expected = call.call(input)
    assert expected == meddle_in(name, -> { call.call(input) }) { assert expected == call.call(input) }
    assert_raises(IOError) { meddle_in(name, -> { call.call(input) }) { |target| target.raise(IOError) } }
    next if input.is_a?(Integer)

    victim = input.dup
    result = meddle_in(name, -> { call.call(victim) }) { victim.clear }
    assert expected == result
  end
end

test "a long match survives other matches, and starts afresh on a subject that grew" do
  many_groups = Regexp.new("(a)" * 200)
  subject = "#{"a" * 10}!"
  assert_equal "!", meddle_in("match", -> { /(a*)*\1\d|a+(!)/.match(subject)[2] }) { many_groups.match("a" * 200) }
  [TEXT.dup, "a" * 10].zip([/\d\s*[x-z]\d/, /(a*)*\1\d[x-z]\d/]) do |buffer, pattern|
    assert meddle_in("match?", -> { pattern.match?(buffer) }) { buffer << "1x1" }
  end
end

test "a long match refuses a subject that shrank" do
  buffer = TEXT.dup
  assert_raises(RuntimeError, "string modified") { meddle_in("match?", -> { /\d\s*[x-z]\d/.match?(buffer) }) { buffer.clear } }
end
