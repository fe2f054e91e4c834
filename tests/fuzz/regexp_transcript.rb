# Prints what seeded random regexps match. To compare two Rubies:
#   diff <(build/prong-ruby tests/fuzz/regexp_transcript.rb 1 20000) <(ruby tests/fuzz/regexp_transcript.rb 1 20000)
# A third argument is "loops" for loops that may consume nothing, "case" for case folding, or an encoding's name.
require_relative "../ruby/regexp/random_patterns"

LEGACY_SETS = ['\w', '\W', '\s', '\S', "[^a]", "[[:alpha:]]", "[[:^alnum:]1]", "[[:upper:]]", "[[:word:]&&[^b]]",
               "[[:graph:]]", "[[:punct:]]", ".", '\X', '\R'].freeze

def encodable?(letter, encoding) = !letter.encode(encoding, undef: :replace, replace: "").empty?

def alphabet(kind, encoding)
  case kind
  when nil then {}
  when "loops" then {letters: %w[a b], sets: ["()", ".", "(a*)"], empty_loops: true}
  when "case" then {letters: %w[s s S ß ſ t f i ﬁ ﬃ ﬆ é], sets: ["[ßa]", "[^ß]", "[ßs]", "[ﬀ-ﬆ]", "[a-z]", "."]}
  else
    wide = %W[é É ß ² \u00a0 ж Ж 表 ソ ア ｱ Ａ ａ 日 한].select { encodable?(it, encoding) }
    ranges = wide.sort_by { it.encode(encoding).ord }.each_cons(3).map { "[#{it.first}-#{it.last}]" }
    {letters: ["a", "b", "A", "s", " ", "\n", "\\", *wide], sets: LEGACY_SETS + ranges}
  end
end

$VERBOSE = nil
kind = ARGV[2]
encoding = [nil, "loops", "case"].include?(kind) ? "UTF-8" : kind
random = RandomPatterns.new(Integer(ARGV.fetch(0)), **alphabet(kind, encoding))
Integer(ARGV.fetch(1)).times do
  source = random.pattern
  Array.new(6) { random.subject }.each do |subject|
    match = Regexp.new(source.encode(encoding), kind == "case").match(subject.encode(encoding))
    puts "#{source}  #{subject.inspect}  #{match&.begin(0)} #{match&.to_a&.map { it&.encode('UTF-8') }.inspect}"
  rescue RegexpError
    puts "#{source}  invalid"
  end
end
