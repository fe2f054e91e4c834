# frozen_string_literal: true

require "digest"

# The Bubble Babble encoding, which spells bytes as pronounceable words with a running checksum.
module Digest
  def bubblebabble(data)
    bytes = (String.try_convert(data) or raise TypeError, "no implicit conversion of #{data.class} into String").bytes
    vowels = "aeiouy"
    consonants = "bcdfghklmnprstvzx"
    text = "x".b
    seed = 1
    bytes.each_slice(2) do |first, second|
      text << vowels[((first >> 6) + seed) % 6] << consonants[(first >> 2) & 15] << vowels[((first & 3) + (seed / 6)) % 6]
      next unless second

      text << consonants[second >> 4] << "-" << consonants[second & 15]
      seed = ((seed * 5) + (first * 7) + second) % 36
    end
    text << vowels[seed % 6] << "x" << vowels[seed / 6] if bytes.size.even?
    text << "x"
  end
  module_function :bubblebabble

  class Class
    def self.bubblebabble(...) = Digest.bubblebabble(digest(...))
  end

  module Instance
    def bubblebabble = Digest.bubblebabble(digest)
  end
end
