# frozen_string_literal: true

# The parts of the openssl gem's native half that are written in Ruby. vm/ext/openssl loads this file.
module OpenSSL
  class OpenSSLError
    attr_reader :errors

    def detailed_message(**)
      return super if errors.nil? || errors.empty?

      "#{super}\nOpenSSL error queue reported #{errors.size} errors:\n#{errors.join("\n")}"
    end
  end

  autoload :ASN1, "openssl/native/asn1"
  %i[Netscape OCSP PKCS7 Provider Timestamp].each { autoload it, "openssl/native/unsupported" }

  class << self
    attr_writer :debug

    def debug = @debug || false
  end
end

require_relative "native/number"
require_relative "native/key"
require_relative "native/curve"
require_relative "native/config"
require_relative "native/x509"
require_relative "native/pkcs12"
require_relative "native/context"
require_relative "native/socket"
