# frozen_string_literal: true

# The parts of the openssl gem that have no native half in Prong: TLS, public keys, certificates and ASN.1. Their names
# exist, because the gem's Ruby files extend them and libraries mention them while loading. Using one raises.
module OpenSSL
  module Unsupported
    def self.refuse(name)
      raise NotImplementedError, "#{name} is not available on Prong, whose openssl has only Digest, HMAC, Cipher, KDF and Random"
    end

    def self.define_class(outer, name, superclass = Object)
      outer.const_set(name, Class.new(superclass) { extend Unsupported })
    end

    def self.define_errors(outer, *names)
      names.each { |name| outer.const_set(name, Class.new(OpenSSLError)) }
    end

    def self.define_functions(outer, *names)
      names.each { |name| outer.define_singleton_method(name) { |*| Unsupported.refuse("#{outer}.#{name}") } }
    end

    def new(*) = Unsupported.refuse(name)
  end
  private_constant :Unsupported

  %i[BN Config PKCS7 PKCS12].each { |name| Unsupported.define_class(self, name) }
  Unsupported.define_errors(self, :BNError, :ConfigError)

  module ASN1
    Unsupported.define_errors(self, :ASN1Error)
    Unsupported.define_functions(self, :decode, :decode_all, :traverse, :Sequence, :Integer)
  end

  module PKey
    Unsupported.define_class(self, :PKey)
    %i[DH DSA EC RSA].each { |name| Unsupported.define_class(self, name, PKey) }
    %i[Group Point].each { |name| Unsupported.define_class(EC, name) }
    Unsupported.define_errors(self, :PKeyError)
    Unsupported.define_functions(self, :read, :generate_key, :generate_parameters, :new_raw_private_key, :new_raw_public_key)
  end

  module X509
    %i[Attribute CRL Certificate Extension ExtensionFactory Name Request Revoked StoreContext].each do |name|
      Unsupported.define_class(self, name)
    end
    Unsupported.define_errors(self, :AttributeError, :CRLError, :CertificateError, :ExtensionError, :NameError,
                              :RequestError, :RevokedError, :StoreError)
    Unsupported.define_functions(Certificate, :load)
    Name::OBJECT_TYPE_TEMPLATE = {}.freeze

    # The gem makes one as it loads, and points it at the system's certificates.
    class Store
      def set_default_paths = nil

      %i[add_cert add_crl add_file add_path flags= purpose= time= trust= verify verify_callback=].each do |name|
        define_method(name) { |*| Unsupported.refuse("OpenSSL::X509::Store##{name}") }
      end
    end
  end

  module SSL
    VERIFY_NONE = 0
    VERIFY_PEER = 1
    VERIFY_FAIL_IF_NO_PEER_CERT = 2
    VERIFY_CLIENT_ONCE = 4
    OP_ALL = 0x80000850
    OP_DONT_INSERT_EMPTY_FRAGMENTS = 0x800
    OP_NO_COMPRESSION = 0x20000
    OP_NO_SSLv2 = 0
    OP_NO_SSLv3 = 0x2000000
    TLS1_VERSION = 0x301
    TLS1_1_VERSION = 0x302
    TLS1_2_VERSION = 0x303
    TLS1_3_VERSION = 0x304
    SSL2_VERSION = 0x2
    SSL3_VERSION = 0x300

    class SSLError < OpenSSLError; end

    class SSLErrorWaitReadable < SSLError
      include IO::WaitReadable
    end

    class SSLErrorWaitWritable < SSLError
      include IO::WaitWritable
    end

    %i[SSLContext SSLSocket Session].each { |name| Unsupported.define_class(self, name) }
  end
end
