# Each library must make of a seeded run of strings what CRuby 4.0 does. tests/fuzz/encoding_transcript.rb shows where a
# library differs, and CRuby prints a new digest in this test's failure.
require_relative "../support/check"
require_relative "transcript"

{
  "stringio" => "9767f459333992c2",
  "csv" => "728a44d14e285584",
  "strscan" => "052a04c6f5dce801",
  "zlib" => "1e7fbd26edd70f8f",
  "io" => "561f3deb14deb6e3",
  "json" => "616491942cd14979",
  "psych" => "83d16630e773a8e4",
  "digest" => "f21ee6c8903888a4",
  "openssl" => "2474d1f62a53880a",
  "escape" => "f3dbf3abc2c6dd20",
  "date" => "75501d2a60cdcc8d",
  "bigdecimal" => "5ee8c84e408eb03e",
  "pathname" => "60e05846f8c507d3",
  "socket" => "c0c147ebf42dab4a",
  "etc" => "990db9ecc98ff8a3",
  "pack" => "5e5d37249ccada75",
  "format" => "ec32047f67d3fc52",
  "marshal" => "f116fa9e73cdda97"
}.each do |library, digest|
  test "#{library} gives the bytes, encodings and errors that CRuby does" do
    assert_equal digest, Digest::SHA256.hexdigest(EncodingTranscript.each_line(library, 1, 40).to_a.join("\n"))[0, 16]
  end
end

test "CSV.generate gives valid UTF-8" do
  csv = CSV.generate { |rows| rows << %w[id name] << [1, "Zoë"] }
  assert_equal ["id,name\n1,Zoë\n", Encoding::UTF_8], [csv, csv.encoding]
end
