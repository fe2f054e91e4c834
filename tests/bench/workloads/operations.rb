# frozen_string_literal: true

# Prints the CPU nanoseconds of the core library's common operations, on small and large inputs, ASCII and not.
# usage: operations.rb [REGEXP]
require "cgi/escape"
require "date"
require "json"
require "stringio"
require "tempfile"

SAMPLE_SECONDS = 0.003
SAMPLES = 3
SIZES = { "small" => 6, "large" => 3000 }.freeze
VOCABULARIES = {
  "ascii" => 'Order shipped <b>to</b> warehouse 4417, "pending" review: coffee & teapots'.split,
  "utf-8" => 'Заказ livré <b>à</b> 倉庫 4417, "größer" revisão: coffee & чайники'.split
}.freeze

# Each line is one operation. Those under TEXT run on both vocabularies.
TEXT = <<~'RUBY'.lines(chomp: true)
  text + text
  text * 3
  "#{text}: #{count}"
  words.each_with_object(+"") { |word, out| out << word }
  text == twin
  text == text.dup
  text <=> twin
  text.hash
  text.dup.force_encoding("UTF-8").valid_encoding?
  text.size
  text[count, 9]
  text.byteslice(3, count)
  text.index("absent")
  text.rindex("absent")
  text.end_with?("s", "x")
  text.split
  text.split(", ")
  text.split(/[,:] /)
  text.partition("4417")
  text.lines
  text.chars
  text.bytes
  text.each_char { |character| character }
  text.upcase
  text.downcase
  text.capitalize
  text.casecmp?(twin)
  text.strip
  text.chomp
  text.reverse
  text.center(count * 12)
  text.tr("a-f", "A-F")
  text.delete("aeiou")
  text.count("a-m")
  text.squeeze
  text.squeeze(" ")
  text.inspect
  text.scrub
  text.encode("UTF-16LE")
  text.to_sym
  text.dup.insert(count, "x")
  text.unpack1("H*")
  [text].pack("m0")
  format("%-8s %05d %.2f", text, count, 1.5)
  text.sub("coffee", "tea")
  text.gsub("e", "3")
  text.gsub(/\s+/, " ")
  text.gsub(/[<>&]/, ENTITIES)
  text.gsub(/(\d)(\d)/) { $2 + $1 }
  text.scan(/[[:alpha:]]+/)
  text.match?(/\d{5}-\d+/)
  text =~ /COFFEE\s+\z/i
  text.match(/(?<number>\d+), (?<rest>\S+)/)[:rest]
  words.grep(/\A[a-z]+\d*\z/)
  Regexp.escape(text)
  CGI.escapeHTML(text)
  CGI.escape(text)
  CGI.unescape(escaped)
  words.join(" ")
  words.sort
  words.uniq
  words.tally
  words.inspect
  words.include?("absent")
  words.map(&:to_sym)
  words.each { |word| table[word] }
  words.to_h { |word| [word, 1] }
  JSON.generate(records)
  JSON.pretty_generate(records)
  JSON.parse(json)
  JSON.parse(json, symbolize_names: true)
  Marshal.load(Marshal.dump(records))
  StringIO.new(text).each_line { |line| line }
  StringIO.new(text).then { |io| nil while io.read(16) }
  StringIO.new(text).then { |io| nil while io.getc }
  StringIO.new.then { |io| words.each { |word| io << word } }
  StringIO.new.puts(words)
RUBY

OTHER = <<~'RUBY'.lines(chomp: true)
  numbers + numbers
  numbers - few
  numbers & numbers
  numbers | few
  numbers == numbers.dup
  numbers == numbers + []
  numbers.hash
  numbers[1..]
  numbers.reverse
  numbers.rotate(2)
  numbers.compact
  numbers.index(-1)
  numbers.sum
  numbers.minmax
  numbers.sort
  numbers.sort { |a, b| b <=> a }
  numbers.sort_by { |number| -number }
  numbers.max_by { |number| number % 7 }
  numbers.map { |number| number + 1 }
  numbers.select(&:even?)
  numbers.inject { |a, b| a ^ b }
  numbers.each_slice(2).to_a
  numbers.each_with_index.map { |number, index| number + index }
  numbers.group_by { |number| number % 9 }
  numbers.partition(&:odd?)
  numbers.flat_map { |number| [number, 0] }
  numbers.zip(numbers)
  numbers.join(",")
  numbers.pack("N*")
  numbers.dup.then { |queue| count.times { queue.push(queue.shift) } }
  numbers.each_with_object([]) { |number, list| list.unshift(number) }
  numbers.each { |number| forward(number, 1) }
  numbers.each { |number| :"key_#{number}" }
  pairs.flatten
  pairs.transpose
  pairs.to_h
  pairs.sort
  table.dup
  table.merge(table)
  table == table.dup
  table.keys
  table.to_a
  table.invert
  table.each { |_key, number| number }
  table.map { |key, _number| key }
  table.select { |_key, number| number.odd? }
  table.transform_values(&:succ)
  table.transform_keys(&:to_sym)
  table.slice(*words)
  table.except("coffee")
  table.dup.then { |copy| words.each { |word| copy.delete(word) } }
  table.inspect
  numbers.to_set
  set & set
  set | set
  JSON.generate(floats)
  JSON.parse(float_json)
  File.open(DATA_FILE.path) { |file| 4.times { file.read(65_536) } }
  Date.new(2024, 2, count % 28 + 1)
  Date.strptime("2024-02-17", "%Y-%m-%d")
RUBY

ENTITIES = { "<" => "&lt;", ">" => "&gt;", "&" => "&amp;" }.freeze
DATA_FILE = Tempfile.new("operations").tap { |file| file.write("x" * 300_000) }.tap(&:flush)

def add(left, right) = left + right
def forward(...) = add(...)
def cpu_time = Process.clock_gettime(Process::CLOCK_THREAD_CPUTIME_ID)

def inputs(vocabulary, count)
  numbers = Array.new(count) { |index| index * 7919 % 10_007 }
  words = numbers.each_with_index.map { |number, index| "#{vocabulary[index % vocabulary.size]}#{number % 97 if index > 9}" }
  text = words.each_slice(8).map { |line| line.join(" ") }.join("\n")
  records = words.zip(numbers).map { |word, number| { "id" => number, "name" => word, "tags" => [word, nil, true] } }
  floats = numbers.map { |number| number / 7.0 }
  { count:, numbers:, words:, text:, records:, floats:, twin: text.reverse.reverse, few: numbers.first(count / 3),
    escaped: CGI.escape(text), table: words.zip(numbers).to_h, pairs: numbers.zip(numbers.reverse), set: numbers.to_set,
    json: JSON.generate(records), float_json: JSON.generate(floats) }
end

# The operation is written into its loop, so that no call is timed with it.
def nanoseconds(operation, inputs)
  runner = eval("->(runs, #{inputs.keys.join(", ")}) { while (runs -= 1) >= 0 do kept = (#{operation}) end; kept }")
  sample = lambda do |runs|
    started = cpu_time
    runner.call(runs, *inputs.values)
    cpu_time - started
  end
  runs = 1
  runs *= 3 while sample.call(runs) < SAMPLE_SECONDS
  Array.new(SAMPLES) { sample.call(runs) }.min * 1e9 / runs
end

wanted = Regexp.new(ARGV.fetch(0, ""))
times = {}
SIZES.each do |size, count|
  VOCABULARIES.each do |script, vocabulary|
    given = inputs(vocabulary, count)
    (script == "ascii" ? TEXT + OTHER : TEXT).grep(wanted).each do |operation|
      times["#{operation} (#{size}, #{script})"] = nanoseconds(operation, given)
    end
  end
end
puts JSON.generate(times:)
