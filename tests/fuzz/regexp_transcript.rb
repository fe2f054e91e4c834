# Prints what seeded random regexps match. To compare two Rubies:
#   diff <(build/prong-ruby tests/fuzz/regexp_transcript.rb 1 20000) <(ruby tests/fuzz/regexp_transcript.rb 1 20000)
require_relative "../ruby/regexp/random_patterns"

$VERBOSE = nil
random = RandomPatterns.new(Integer(ARGV.fetch(0)))
Integer(ARGV.fetch(1)).times do
  source = random.pattern
  Array.new(6) { random.subject }.each do |subject|
    match = Regexp.new(source).match(subject)
    puts "#{source}  #{subject.inspect}  #{match&.begin(0)} #{match&.to_a.inspect}"
  rescue RegexpError
    puts "#{source}  invalid"
  end
end
