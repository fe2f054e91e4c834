# frozen_string_literal: true

module OpenSSL
  module X509
    class AttributeError < OpenSSLError; end

    module Signed
      def sign(key, digest)
        raise ArgumentError, "private key is needed" if key.respond_to?(:private?) && !key.private?

        __sign(key, digest)
        self
      end
    end

    module Extended
      def extensions=(extensions)
        raise TypeError, "expected an Array of OpenSSL::X509::Extension" unless Array === extensions && extensions.all?(Extension)

        __clear_extensions(nil)
        extensions.each { add_extension(it) }
      end
    end

    # What Store and SSLSocket do with a verify_callback. An exception that is no StandardError, as a timeout's is
    # not, goes on to the caller.
    module Verification
      def self.ask(callback, passed, context)
        callback.call(passed, context) == true if callback
      rescue StandardError
        warn "exception in verify_callback is ignored", uplevel: 0
        false
      end
    end
    private_constant :Signed, :Extended

    class Name
      include Comparable

      # The ASN.1 tags of UTF8String, PrintableString and IA5String. Naming them would load OpenSSL::ASN1.
      DEFAULT_OBJECT_TYPE = 12
      OBJECT_TYPE_TEMPLATE = Hash.new(DEFAULT_OBJECT_TYPE).update(
        %w[C countryName serialNumber dnQualifier].to_h { [it, 19] }, %w[DC domainComponent emailAddress].to_h { [it, 22] }
      ).freeze
      ESCAPE_HIGH_BYTES = 4
      private_constant :ESCAPE_HIGH_BYTES

      alias __load initialize
      private :__load

      def initialize(source = nil, template = nil)
        entries = Array.try_convert(source)
        source.nil? || entries ? __load : __load(source)
        entries&.each do |entry|
          raise TypeError, "wrong argument type #{entry.class} (expected Array)" unless Array === entry

          oid, value, type = entry
          add_entry(oid, value, type || (template || OBJECT_TYPE_TEMPLATE)[oid] || DEFAULT_OBJECT_TYPE)
        end
      end

      def add_entry(oid, value, type = nil, loc: -1, set: 0)
        __add(oid, value, type || OBJECT_TYPE_TEMPLATE[oid], loc, set)
        self
      end

      def to_utf8 = to_s(RFC2253 & ~ESCAPE_HIGH_BYTES).force_encoding(Encoding::UTF_8)
      def inspect = "#<#{self.class} #{to_utf8}>"
    end

    class Extension
      alias __load initialize
      private :__load

      def initialize(oid_or_der, value = nil, critical = false)
        value.nil? ? __load(oid_or_der) : __load
        return if value.nil?

        self.oid = oid_or_der
        self.value = value
        self.critical = critical
      end
    end

    class ExtensionFactory
      attr_accessor :issuer_certificate, :subject_certificate, :subject_request, :crl, :config

      def initialize(issuer_certificate = nil, subject_certificate = nil, subject_request = nil, crl = nil)
        @issuer_certificate = issuer_certificate
        @subject_certificate = subject_certificate
        @subject_request = subject_request
        @crl = crl
      end
    end

    class Certificate
      include Signed
      include Extended

      def self.load(input)
        input = IO === input ? input.read : input.to_str
        blocks = input.b.scan(/^-----BEGIN (?:X509 )?CERTIFICATE-----.*?(?:^-----END .*?-----|\z)/m)
        raise CertificateError, "Could not detect format of certificate data!" if blocks.empty? && !input.start_with?("0")

        (blocks.empty? ? [input] : blocks).map { new(it) }
      end
    end

    class CRL
      include Signed
      include Extended
    end

    class Revoked
      include Extended
    end

    class Request
      include Signed

      def attributes = __attributes.map { Attribute.new(it) }

      def attributes=(attributes)
        raise TypeError, "expected an Array of OpenSSL::X509::Attribute" unless Array === attributes && attributes.all?(Attribute)

        __clear_attributes(nil)
        attributes.each { add_attribute(it) }
      end
    end

    class Attribute
      def initialize(oid_or_der, value = nil)
        oid_or_der, value = __split(ASN1.decode(oid_or_der)) if value.nil?
        self.oid = oid_or_der
        self.value = value
      rescue ASN1::ASN1Error => e
        raise AttributeError, e.message
      end

      def oid = @oid.sn || @oid.oid
      def value = ASN1.decode(@value)
      def to_der = ASN1::Sequence.new([@oid, @value]).to_der

      def oid=(name)
        @oid = ASN1::ObjectId.new(name).tap(&:oid)
      rescue ASN1::ASN1Error => e
        raise AttributeError, e.message
      end

      def value=(set)
        raise TypeError, "wrong argument type #{set.class} (expected OpenSSL::ASN1::ASN1Data)" unless ASN1::ASN1Data === set
        raise AttributeError, "attribute value must be ASN1::Set" unless ASN1::Set === ASN1.decode(set)

        @value = set.to_der
      end

      private def __split(sequence)
        parts = ASN1::Sequence === sequence ? sequence.value : []
        raise AttributeError, "not an attribute" unless parts in [ASN1::ObjectId, ASN1::Set]

        [parts[0].value, parts[1]]
      end
    end

    class Store
      attr_accessor :verify_callback
      attr_reader :error, :error_string, :chain

      def add_file(path) = tap { __add_file(path) }
      def add_path(path) = tap { __add_path(path) }
      def add_cert(certificate) = tap { __add_cert(certificate) }
      def add_crl(crl) = tap { __add_crl(crl) }

      def verify(certificate, chain = nil, &block)
        context = StoreContext.new(self, certificate, chain)
        context.instance_variable_set(:@verify_callback, block)
        result = context.verify
        @error = context.error
        @error_string = context.error_string
        @chain = context.chain
        result
      end

      undef_method :initialize_copy
    end

    class StoreContext
      undef_method :initialize_copy

      private def __verify(passed, _) = Verification.ask(@verify_callback || @store.verify_callback, passed, self)
    end
  end
end
