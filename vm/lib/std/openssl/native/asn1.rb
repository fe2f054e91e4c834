# frozen_string_literal: true

module OpenSSL
  # The values of X.690 and their encoding. Decoding is in asn1_decoder.rb.
  module ASN1
    class ASN1Error < OpenSSLError; end

    UNIVERSAL_TAG_NAME = [
      "EOC", "BOOLEAN", "INTEGER", "BIT_STRING", "OCTET_STRING", "NULL", "OBJECT", "OBJECT_DESCRIPTOR", "EXTERNAL", "REAL",
      "ENUMERATED", "EMBEDDED_PDV", "UTF8STRING", "RELATIVE_OID", nil, nil, "SEQUENCE", "SET", "NUMERICSTRING",
      "PRINTABLESTRING", "T61STRING", "VIDEOTEXSTRING", "IA5STRING", "UTCTIME", "GENERALIZEDTIME", "GRAPHICSTRING",
      "ISO64STRING", "GENERALSTRING", "UNIVERSALSTRING", "CHARACTER_STRING", "BMPSTRING"
    ].each(&:freeze).freeze
    UNIVERSAL_TAG_NAME.each_with_index { |name, tag| const_set(name, tag) if name }

    TAG_CLASSES = %i[UNIVERSAL APPLICATION CONTEXT_SPECIFIC PRIVATE].freeze
    CONSTRUCTED = 0x20
    LONG_TAG = 0x1f
    LONG_LENGTH = 0x80
    private_constant :TAG_CLASSES, :CONSTRUCTED, :LONG_TAG, :LONG_LENGTH

    class ASN1Data
      attr_accessor :value, :tag, :tag_class, :indefinite_length
      alias infinite_length indefinite_length
      alias infinite_length= indefinite_length=

      def initialize(value, tag, tag_class)
        raise ASN1Error, "invalid tag class" unless Symbol === tag_class

        @tag = tag
        @value = value
        @tag_class = tag_class
        @indefinite_length = false
      end

      def to_der
        return encode(members, true) if Array === @value
        raise ASN1Error, "indefinite length form cannot be used with the primitive encoding" if @indefinite_length

        encode(string(@value), false)
      end

      private

      def string(value) = String.try_convert(value)&.b || raise(TypeError, "no implicit conversion of #{value.class} into String")
      def encode(content, constructed) = frame(@tag, @tag_class, content, constructed)

      def members
        raise TypeError, "no implicit conversion of #{@value.class} into Array" unless @value.respond_to?(:to_a)

        list = @value.to_a
        list = list[0...-1] if @indefinite_length && EndOfContent === list.last
        raise ASN1Error, "illegal EOC octets in value" if @indefinite_length && list.any?(EndOfContent)

        list.each_with_object("".b) { |member, bytes| bytes << string(member.respond_to?(:to_der) ? member.to_der : member) }
      end

      def frame(tag, tag_class, content, constructed)
        raise ASN1Error, "tag number not specified" if tag.nil?

        bits = (TAG_CLASSES.index(tag_class || :UNIVERSAL) or raise ASN1Error, "invalid tag class: #{tag_class}") << 6
        bits |= CONSTRUCTED if constructed
        head = tag < LONG_TAG ? [bits | tag].pack("C") : [bits | LONG_TAG, tag].pack("Cw")
        return head << LONG_LENGTH << content << "\0\0" if constructed && @indefinite_length
        return head << content.bytesize << content if content.bytesize < LONG_LENGTH

        length = content.bytesize.digits(256).reverse
        head << [LONG_LENGTH | length.size, *length].pack("C*") << content
      end
    end

    # What the universal types share: a tag of their own, which another may replace or enclose.
    module Tagged
      attr_accessor :tagging

      def initialize(value, tag = (untagged = true; nil), tagging = nil, tag_class = nil)
        tag = universal_tag if untagged
        raise ASN1Error, "must specify tag number" if tag.nil?
        raise ASN1Error, "invalid tagging method" unless tagging.nil? || Symbol === tagging

        @tag, @value, @tagging = tag, value, tagging # In the order in which CRuby dumps them.
        super(value, tag, tag_class || (tagging ? :CONTEXT_SPECIFIC : :UNIVERSAL))
      end

      private

      def universal_tag = nil

      def encode(content, constructed)
        return super unless @tagging == :EXPLICIT
        raise ASN1Error, "explicit tagging of unknown tag" unless universal_tag

        super(frame(universal_tag, :UNIVERSAL, content, constructed), true)
      end
    end
    private_constant :Tagged

    class Primitive < ASN1Data
      include Tagged
      undef_method :indefinite_length=, :infinite_length=

      def to_der = encode(content, false)

      private def content = string(@value)
    end

    class Constructive < ASN1Data
      include Tagged
      include Enumerable

      def to_der = encode(members, true)

      def each(&)
        @value.each(&)
        self
      end
    end

    CLASSES = {
      Boolean: BOOLEAN, Integer: INTEGER, BitString: BIT_STRING, OctetString: OCTET_STRING, Null: NULL, ObjectId: OBJECT,
      Enumerated: ENUMERATED, UTF8String: UTF8STRING, Sequence: SEQUENCE, Set: SET, NumericString: NUMERICSTRING,
      PrintableString: PRINTABLESTRING, T61String: T61STRING, VideotexString: VIDEOTEXSTRING, IA5String: IA5STRING,
      UTCTime: UTCTIME, GeneralizedTime: GENERALIZEDTIME, GraphicString: GRAPHICSTRING, ISO64String: ISO64STRING,
      GeneralString: GENERALSTRING, UniversalString: UNIVERSALSTRING, BMPString: BMPSTRING, EndOfContent: EOC
    }.to_h do |name, tag|
      klass = const_set(name, Class.new({ SEQUENCE => Constructive, SET => Constructive, EOC => ASN1Data }.fetch(tag, Primitive)))
      klass.class_eval { private define_method(:universal_tag) { tag } }
      define_method(name) { |*arguments| klass.new(*arguments) }
      module_function name
      [tag, klass]
    end.freeze
    private_constant :CLASSES

    class EndOfContent
      def initialize = super("", EOC, :UNIVERSAL)
    end

    class Boolean
      private def content = @value.nil? ? raise(TypeError, "Can't convert nil into Boolean") : (@value ? "\xff" : "\0").b
    end

    class Null
      private def content = @value.nil? ? "".b : raise(ASN1Error, "nil expected")
    end

    [Integer, Enumerated].each do |klass|
      klass.class_eval do
        private def content
          raise TypeError, "Cannot convert #{@value.inspect} into OpenSSL::BN" unless BN === @value || ::Integer === @value

          size = @value.to_i.bit_length / 8 + 1
          [(@value.to_i % (1 << (size * 8))).to_s(16).rjust(size * 2, "0")].pack("H*")
        end
      end
    end

    class BitString
      attr_writer :unused_bits

      def unused_bits = @unused_bits || 0

      private def content
        raise ASN1Error, "unused_bits for a bitstring value must be in the range 0 to 7" unless (0..7).cover?(unused_bits)

        bytes = string(@value)
        bytes.setbyte(-1, bytes.getbyte(-1) & (0xff << unused_bits)) unless bytes.empty?
        [unused_bits, bytes].pack("Ca*")
      end
    end

    class ObjectId
      def self.register(oid, short_name, long_name) = OpenSSL.__register_identifier(oid, short_name, long_name, ASN1Error)

      def oid = description[0].encode(Encoding::US_ASCII)
      def sn = OpenSSL.__describe_identifier(@value, false)&.at(1)
      def ln = OpenSSL.__describe_identifier(@value, false)&.at(2)
      alias short_name sn
      alias long_name ln

      def ==(other) = ObjectId === other && oid == other.oid

      private

      def description = OpenSSL.__describe_identifier(@value, false) || raise(ASN1Error, "invalid OBJECT ID #{@value.inspect}")
      def content = description[3]
    end

    class UTCTime
      private def content
        time = Time.at(@value.to_i).utc
        raise ASN1Error, "a UTCTime must be from 1950 to 2049" unless (1950..2049).cover?(time.year)

        time.strftime("%y%m%d%H%M%SZ").b
      end
    end

    class GeneralizedTime
      private def content
        time = Time.at(@value.to_i).utc
        raise ASN1Error, "a GeneralizedTime must have a year of four digits" unless (0..9999).cover?(time.year)

        time.strftime("%Y%m%d%H%M%SZ").b
      end
    end
  end
end

require_relative "asn1_decoder"
