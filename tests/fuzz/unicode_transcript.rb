# Prints what String and Regexp make of Unicode's characters. To compare two Rubies:
#   diff <(build/prong-ruby tests/fuzz/unicode_transcript.rb) <(ruby tests/fuzz/unicode_transcript.rb)
# Topics may follow.
require_relative "../ruby/encoding/unicode"

(ARGV.empty? ? UnicodeTranscript::TOPICS : ARGV).each { |topic| UnicodeTranscript.send(topic).each { puts "#{topic} #{it}" } }
