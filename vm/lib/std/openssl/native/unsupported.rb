# frozen_string_literal: true

# The parts of the openssl gem that Prong lacks. Their names exist, because libraries mention them while loading.
module OpenSSL
  module Unsupported
    def new(*) = refuse(name)

    def const_missing(constant) = refuse("#{name}::#{constant}")

    def method_missing(method, *) = method.start_with?("to_") ? super : refuse("#{name}.#{method}")

    def respond_to_missing?(*) = false

    private def refuse(what) = raise(NotImplementedError, "#{what} is not available on Prong")
  end
  private_constant :Unsupported

  %i[PKCS7 Provider].each { const_set(it, Class.new.extend(Unsupported)) }
  %i[Netscape OCSP Timestamp].each { const_set(it, Module.new.extend(Unsupported)) }
end
