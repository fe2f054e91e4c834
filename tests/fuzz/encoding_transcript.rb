# Prints what the native libraries make of seeded random strings in many encodings. To compare two Rubies:
#   diff <(build/prong-ruby tests/fuzz/encoding_transcript.rb 1 500) <(ruby tests/fuzz/encoding_transcript.rb 1 500)
# Names of libraries may follow the seed and the number of rounds.
require_relative "../ruby/encoding/transcript"

seed, rounds, *libraries = ARGV
libraries = EncodingTranscript::LIBRARIES.keys if libraries.empty?
libraries.each { |library| EncodingTranscript.each_line(library, Integer(seed), Integer(rounds)) { puts it } }
