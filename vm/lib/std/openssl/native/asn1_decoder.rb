# frozen_string_literal: true

module OpenSSL
  module ASN1
    # Reads BER. Every length is checked against what encloses it before anything is read.
    class Decoder
      # Far deeper than any certificate, and far from the end of a fiber's stack.
      DEEPEST = 200
      # Tag numbers are 32-bit in OpenSSL.
      LARGEST_TAG = (1 << 31) - 1

      def initialize(input, &observer)
        input = input.to_der if input.respond_to?(:to_der)
        @bytes = String.try_convert(input)&.b or raise TypeError, "no implicit conversion of #{input.class} into String"
        @observer = observer
        @offset = 0
      end

      def one
        result = element(@bytes.bytesize, 0)
        return result if @offset == @bytes.bytesize

        raise ASN1Error, "Type mismatch. Total bytes read: #{@offset} Bytes available: #{@bytes.bytesize}"
      end

      def all
        results = []
        results << element(@bytes.bytesize, 0) while @offset < @bytes.bytesize
        results
      end

      private

      def byte(limit)
        raise ASN1Error, "header too long" if @offset >= limit

        @bytes.getbyte((@offset += 1) - 1)
      end

      def long_tag(limit)
        tag = 0
        loop do
          part = byte(limit)
          tag = (tag << 7) | (part & 0x7f)
          raise ASN1Error, "header too long" if tag > LARGEST_TAG
          return tag if part < 0x80
        end
      end

      # nil for an indefinite one.
      def content_length(limit)
        length = byte(limit)
        return if length == LONG_LENGTH

        length = (length - LONG_LENGTH).times.inject(0) { |sum, _| (sum << 8) | byte(limit) } if length > LONG_LENGTH
        length <= limit - @offset ? length : raise(ASN1Error, "value is too short")
      end

      def element(limit, depth)
        raise ASN1Error, "nesting depth #{depth} exceeds limit" if depth > DEEPEST

        start = @offset
        first = byte(limit)
        tag = first & LONG_TAG == LONG_TAG ? long_tag(limit) : first & LONG_TAG
        tag_class = TAG_CLASSES[first >> 6]
        length = content_length(limit)
        constructed = first.anybits?(CONSTRUCTED)
        @observer&.call([depth, start, @offset - start, length || 0, constructed, tag_class, tag])
        return constructive(tag, tag_class, length, limit, depth) if constructed
        raise ASN1Error, "indefinite length for primitive value" unless length

        content = @bytes.byteslice(@offset, length)
        @offset += length
        tag_class == :UNIVERSAL && CLASSES[tag] ? primitive(tag, content, start) : ASN1Data.new(content, tag, tag_class)
      end

      def constructive(tag, tag_class, length, limit, depth)
        members = length ? members_until(@offset + length, depth + 1) : members_until_mark(limit, depth + 1)
        result = container(members, tag, tag_class)
        result.indefinite_length = length.nil?
        result
      end

      def container(members, tag, tag_class)
        return ASN1Data.new(members, tag, tag_class) unless tag_class == :UNIVERSAL

        tag == SEQUENCE || tag == SET ? CLASSES[tag].new(members) : Constructive.new(members, tag, nil, tag_class)
      end

      def members_until(limit, depth)
        members = []
        members << element(limit, depth) while @offset < limit
        members
      end

      def members_until_mark(limit, depth)
        members = []
        while @offset < limit
          member = element(limit, depth)
          return members if EndOfContent === member

          members << member
        end
        raise ASN1Error, "EOC missing in indefinite length encoding"
      end

      def primitive(tag, content, start)
        case tag
        when EOC then content.empty? ? EndOfContent.new : raise(ASN1Error, "EOC has content")
        when BOOLEAN then content.bytesize == 1 ? Boolean.new(content != "\0") : raise(ASN1Error, "invalid length for BOOLEAN")
        when NULL then content.empty? ? Null.new(nil) : raise(ASN1Error, "null is wrong length")
        when INTEGER, ENUMERATED then CLASSES[tag].new(integer(content))
        when BIT_STRING then bit_string(content)
        when OBJECT then identifier(@bytes.byteslice(start...@offset))
        when UTCTIME, GENERALIZEDTIME then CLASSES[tag].new(time(content, tag))
        when SEQUENCE, SET then raise ASN1Error, "a SEQUENCE or SET must be constructed"
        else CLASSES[tag].new(content)
        end
      end

      def integer(content)
        raise ASN1Error, "illegal zero content" if content.empty?

        number = content.unpack1("H*").to_i(16)
        number -= 1 << (content.bytesize * 8) if content.getbyte(0) >= 0x80
        raise ASN1Error, "illegal padding" if number.bit_length / 8 + 1 < content.bytesize

        BN.new(number)
      end

      def bit_string(content)
        unused = content.getbyte(0)
        raise ASN1Error, "invalid bit string bits left" unless unused && unused <= 7

        bytes = content.byteslice(1..)
        bytes.setbyte(-1, bytes.getbyte(-1) & (0xff << unused)) unless bytes.empty?
        BitString.new(bytes).tap { it.unused_bits = unused }
      end

      def identifier(der)
        dotted, short_name = OpenSSL.__describe_identifier(der, true) || raise(ASN1Error, "invalid object encoding")
        ObjectId.new(short_name || dotted.encode(Encoding::US_ASCII))
      end

      def time(content, tag)
        pattern = tag == UTCTIME ? /\A(\d\d)(\d\d)(\d\d)(\d\d)(\d\d)(\d\d)?(Z|[+-]\d{4})\z/ : /\A(\d{4})(\d\d)(\d\d)(\d\d)(\d\d)(\d\d)?(?:\.\d+)?(Z|[+-]\d{4})\z/
        *fields, zone = pattern.match(content)&.captures || raise(ASN1Error, "invalid time")
        year, *rest = fields.map(&:to_i)
        year += year < 50 ? 2000 : 1900 if tag == UTCTIME
        Time.new(year, *rest, zone).utc
      rescue ArgumentError
        raise ASN1Error, "invalid time"
      end
    end
    private_constant :Decoder

    module_function

    def decode(input) = Decoder.new(input).one
    def decode_all(input) = Decoder.new(input).all

    def traverse(input, &)
      Decoder.new(input, &).one
      nil
    end
  end
end
