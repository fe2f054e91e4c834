# frozen_string_literal: true

module Prong
  module Server
    # What a streaming body is called with. It reads the request's body and writes the response's, from any thread.
    class Stream
      # How often a body that has returned with its stream open is checked for a client that has left.
      DEPARTURE_CHECK_SECONDS = 1

      def initialize(input, writer)
        @input = input
        @writer = writer
        @lock = Thread::Mutex.new
        @finished = Thread::ConditionVariable.new
      end

      # The response lasts until the stream is closed, which may be after `call` has returned.
      def serve(body)
        body.call(self)
        @writer&.detach
        @lock.synchronize do
          @finished.wait(@lock, DEPARTURE_CHECK_SECONDS) while @writer && !@writer.abandoned?
        end
      ensure
        @writer = nil
      end

      def read(...)
        raise IOError, "not opened for reading" unless @input

        @input.read(...)
      end

      def write(*parts)
        @lock.synchronize do
          writer = @writer or raise IOError, "not opened for writing"
          parts.sum { |part| writer.write(part.to_s) }
        end
      end

      def <<(part)
        write(part)
        self
      end

      def flush = self

      # Puma hands a body the socket itself, so bodies written for it use these too.
      def write_nonblock(part, **) = write(part)

      def print(*parts) = write_as(:print, parts)

      def puts(*parts) = write_as(:puts, parts)

      def printf(*parts) = write_as(:printf, parts)

      def sync = true

      def sync=(_ignored)
      end

      def close_read
        @input = nil
      end

      def close_write
        @lock.synchronize do
          @writer&.finish
        ensure
          @writer = nil
          @finished.signal
        end
        nil
      end

      def close
        close_read
        close_write
      end

      def closed? = @input.nil? && @writer.nil?

      private

      def write_as(method, parts)
        text = StringIO.new(String.new)
        text.public_send(method, *parts)
        write(text.string)
        nil
      end
    end
  end
end
