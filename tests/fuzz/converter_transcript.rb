# Prints what each converter makes of every character, in both directions. To compare two Rubies, in a few minutes:
#   diff <(build/prong-ruby tests/fuzz/converter_transcript.rb) <(ruby tests/fuzz/converter_transcript.rb)
# Names of encodings may follow.
require_relative "../ruby/encoding/characters"

(ARGV.empty? ? Characters.converted : ARGV).each { puts Characters.transcript(it, [0..0xd7ff, 0xe000..0x10ffff]) }
