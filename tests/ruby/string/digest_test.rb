require_relative "../support/check"
require "digest"
require "digest/bubblebabble"

# How each standard's digest of "abc" starts.
KNOWN = { MD5: "900150983cd24fb0", RMD160: "8eb208f7e05d987a", SHA1: "a9993e364706816a", SHA256: "ba7816bf8f01cfea",
          SHA384: "cb00753f45a35e8b", SHA512: "ddaf35a193617aba" }.freeze

test "each algorithm gives the published digest, at once or in pieces" do
  KNOWN.each do |name, start|
    algorithm = Digest.const_get(name)
    assert_equal start, algorithm.hexdigest("abc")[0, 16]
    digest = algorithm.new << "a"
    copy = digest.dup
    assert_equal algorithm.digest("a"), digest.digest
    assert_equal algorithm.hexdigest("abc"), (digest << "bc").hexdigest!
    assert_equal algorithm.base64digest(""), digest.base64digest
    assert_equal copy, algorithm.hexdigest("a")
    assert_equal algorithm.digest("").bytesize, digest.size
  end
end

test "a class written in Ruby gets the rest from update, finish and reset" do
  assert_equal Digest::SHA384.hexdigest("abc"), Digest::SHA2.hexdigest("abc", 384)
  assert_raises(RuntimeError) { Class.new(Digest::Class).new.update("a") }
end

test "Bubble Babble" do
  assert_equal "xexax", Digest.bubblebabble("")
  assert_equal "xigak-nyryk-humil-bosek-sonax", Digest.bubblebabble("Pineapple")
end
