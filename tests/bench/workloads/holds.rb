# frozen_string_literal: true

# Runs long builtins beside a thread that wakes every millisecond, and prints for each the most CPU time, in
# milliseconds, that the process used between two of those wakings.
# usage: holds.rb [REGEXP]
%w[digest json openssl zlib].each { |library| require library }

numbers = Array.new(300_000) { |index| index * 7919 % 1_000_003 }
words = numbers.map { |number| "wörd#{number}" }
text = words.each_slice(8).map { |line| line.join(" ") }.join("\n")
ascii = text.tr("ö", "o")
table = words.zip(numbers).to_h
json = JSON.generate(table)
dump = Marshal.dump(words)
deflated = Zlib.deflate(text)
big = 7**1_000_000
digits = big.to_s
inputs = { numbers:, words:, text:, ascii:, table:, json:, dump:, deflated:, big:, digits: }

OPERATIONS = <<~'RUBY'.lines(chomp: true)
  numbers.sort
  words.sort
  words.sort_by(&:size)
  words.uniq
  words - words
  words.join(",")
  words.inspect
  words.hash
  words.zip(numbers).flatten
  words.tally
  numbers.shuffle
  numbers.pack("N*")
  table.merge(table)
  table.invert
  table.to_a
  table.inspect
  table == table.dup
  text.match?(/\w+\d\s+x/)
  ("a" * 24).match?(/\A(a*)*\1\d/)
  text.gsub(/\d/, "x")
  text.gsub("ö", "o")
  text.scan(/\d+/)
  text.split
  text.lines
  text.chars
  text.tr("öd", "dö")
  ascii.tr("a-y", "b-z")
  ascii.squeeze
  text.encode("UTF-16LE")
  text.encode("ISO-8859-1")
  text * 10
  text.inspect
  text.upcase
  text.reverse
  text.unpack("U*")
  JSON.generate(table)
  JSON.parse(json)
  Marshal.dump(words)
  Marshal.load(dump)
  big * big
  big.to_s
  digits.to_i
  3**3_000_000
  Zlib.deflate(text)
  Zlib.inflate(deflated)
  Digest::SHA512.digest(text)
  OpenSSL::HMAC.digest("SHA512", "key", text)
RUBY

def cpu_ms = Process.clock_gettime(Process::CLOCK_PROCESS_CPUTIME_ID, :float_millisecond)

def longest_hold
  longest = 0
  running = true
  before = cpu_ms
  sleeper = Thread.new do
    while running
      sleep 0.001
      longest = [longest, cpu_ms - before].max
      before = cpu_ms
    end
  end
  Thread.pass until sleeper.stop?
  yield
  running = false
  sleeper.join
  longest
end

holds = OPERATIONS.grep(Regexp.new(ARGV.fetch(0, ""))).to_h do |operation|
  runner = eval("->(#{inputs.keys.join(", ")}) { #{operation} }")
  hold = longest_hold do
    runner.call(*inputs.values)
  rescue Regexp::TimeoutError
    nil
  end
  [operation, hold]
end
puts JSON.generate(holds:)
