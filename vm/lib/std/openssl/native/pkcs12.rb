# frozen_string_literal: true

module OpenSSL
  class PKCS12
    attr_accessor :key, :certificate, :ca_certs

    def self.create(...) = allocate.__send__(:__create, ...)

    def initialize(input, password = nil)
      @der = (input.respond_to?(:read) ? input.read : input).b
      @key, @certificate, @ca_certs = __unpack(@der, password)
    end

    def to_der = @der.dup
    def set_mac(*) = raise(NotImplementedError, "OpenSSL::PKCS12#set_mac is not available on Prong")

    private

    def __create(password, name, key, certificate, others = nil, key_algorithm = nil, certificate_algorithm = nil,
                 key_rounds = nil, mac_rounds = nil, usage = nil)
      @der = __pack(password, name, key, certificate, others, key_algorithm, certificate_algorithm, key_rounds || 0,
                    mac_rounds || 0, usage || 0)
      @key = key
      @certificate = certificate
      @ca_certs = others
      self
    end
  end
end
