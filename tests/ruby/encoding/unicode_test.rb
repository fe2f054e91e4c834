# String and Regexp must know Unicode as CRuby 4.0 does, whatever version the system's libraries have.
# tests/fuzz/unicode_transcript.rb shows where they differ, and CRuby prints a new digest in this test's failure.
require "digest"
require_relative "../support/check"
require_relative "unicode"

{
  "cases" => "84666df5d5befcf5",
  "inspection" => "302dbbadbe0317c2",
  "successors" => "659c705361808e94",
  "clusters" => "c9fbc64b1d338f7c",
  "normalization" => "27bb445cd1fe1591",
  "properties" => "c582b6b199b90ead",
  "patterns" => "75560c5d38b66274",
  "legacy" => "2facab602eb8b79e"
}.each do |topic, digest|
  test "#{topic}: as on CRuby" do
    assert_equal digest, Digest::SHA256.hexdigest(UnicodeTranscript.send(topic).join("\n"))[0, 16]
  end
end

test "an emoji of Unicode 15 is printable" do
  assert_equal %("\u{1fae8}"), "\u{1fae8}".inspect
  assert_equal "a\u{1fae8}", "a\u{1fae8}\0".gsub(/[^[:print:]]/, "")
end

test "a long run of marks is put in order" do
  assert_equal "a#{"\u0323" * 50_000}#{"\u0301" * 50_000}", "a#{"\u0301\u0323" * 50_000}".unicode_normalize(:nfd)
end
