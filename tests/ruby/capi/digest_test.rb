# frozen_string_literal: true

require "digest"
require_relative "support/extension"
require build_extension("#{__dir__}/support/byte_sum.c")

test "an extension's algorithm serves all of Digest's methods, in a subclass too" do
  [Digest::ByteSum, Class.new(Digest::ByteSum)].each do |algorithm|
    assert_equal "c3", algorithm.hexdigest("ab")
    digest = algorithm.new << "\1"
    assert_equal %w[03 01], [digest.dup << "\2", digest].map(&:hexdigest)
    assert_equal ["\1", "\0"], [digest.digest!, digest.digest]
    assert_equal [1, 8], [digest.digest_length, digest.block_length]
  end
end

test "state is not copied between algorithms" do
  assert_raises(TypeError) { Digest::ByteSum.new.send(:initialize_copy, Digest::MD5.new) }
  assert_raises(TypeError) { Digest::MD5.new.send(:initialize_copy, Digest::ByteSum.new) }
end
