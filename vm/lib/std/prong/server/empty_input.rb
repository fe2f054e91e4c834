# frozen_string_literal: true

module Prong
  module Server
    # The `rack.input` of every request that has no body. It has no state, so they all share one.
    class EmptyInput
      def read(length = nil, buffer = nil)
        buffer&.clear
        buffer || String.new if length.nil? || length.zero?
      end

      def readpartial(length, buffer = nil) = read(length, buffer) || raise(EOFError, "end of file reached")

      def each = block_given? ? self : to_enum

      def gets(*) = nil

      def string = String.new

      def size = 0
      alias length size
      alias pos size
      alias rewind size

      def seek(*) = 0

      def sync = true

      def sync=(_ignored)
      end

      def flush = self

      def eof? = true

      def close = nil

      def closed? = false

      def external_encoding = Encoding::BINARY

      def binmode? = true

      def binmode = self

      def set_encoding(*) = self
    end
  end
end
