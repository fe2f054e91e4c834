# frozen_string_literal: true

module OpenSSL
  # Reading and writing keys, and the numbers of each family. Keys are immutable, as OpenSSL 3 has them.
  module PKey
    def read(input, password = nil, &) = OpenSSL::PKey.__read(input, nil, password, &)
    module_function :read

    # A password comes from the argument or the block, and is never asked for on the terminal.
    def self.__read(input, family, password)
      input = input.respond_to?(:to_der) ? input.to_der : IO === input ? input.read : input
      key = __decode(input, family, password)
      key = __decode(input, family, yield(false)) if key == false && password.nil? && block_given?
      raise PKeyError, "Could not parse PKey: the password is missing or wrong" if key == false
      return key if key

      other = family && __decode(input, nil, password)
      raise PKeyError, other ? "incorrect pkey type: #{other.oid}" : "Could not parse PKey"
    end

    class PKey
      def self.__numbers(names)
        names.each { |method, name| define_method(method) { __number(name) } }
      end

      def self.__immutable(*names)
        names.each { |name| define_method(name) { |*| raise PKeyError, "#{name} is incompatible with OpenSSL 3.0: keys are immutable" } }
      end
      private_class_method :__numbers, :__immutable

      def initialize
        raise TypeError, "OpenSSL::PKey::PKey can't be instantiated directly; see docs"
      end

      def inspect = "#{Kernel.instance_method(:to_s).bind_call(self).chop} #{__summary}>"
      def public_to_pem = __encode(:public, "PEM", "SubjectPublicKeyInfo", nil, nil)
      def private_to_der(cipher = nil, password = nil, &) = __encode_private("DER", "PrivateKeyInfo", cipher, password, &)
      def private_to_pem(cipher = nil, password = nil, &) = __encode_private("PEM", "PrivateKeyInfo", cipher, password, &)

      private

      def __load(family, input, password, &)
        raise ArgumentError, "#{self.class}.new cannot be called without arguments; pkeys are immutable with OpenSSL 3.0" if input.nil?

        initialize_copy(OpenSSL::PKey.__read(input, family, password, &))
      end

      def __encode_private(format, structure, cipher, password)
        return __encode(:private, format, structure, nil, nil) if cipher.nil?

        password ||= yield(true) if block_given?
        raise PKeyError, "a cipher needs a password" if password.nil?

        __encode(:private, format, structure, (Cipher === cipher ? cipher : Cipher.new(cipher)).name, password)
      end
    end

    # The formats that came before PKCS #8.
    module Traditional
      def to_der = private? ? __encode(:private, "DER", "type-specific", nil, nil) : public_to_der

      def export(cipher = nil, password = nil, &)
        private? ? __encode_private("PEM", "type-specific", cipher, password, &) : public_to_pem
      end
      alias to_pem export
    end
    private_constant :Traditional

    class RSA
      include Traditional
      alias to_s export
      __numbers n: "n", e: "e", d: "d", p: "rsa-factor1", q: "rsa-factor2", dmp1: "rsa-exponent1",
                dmq1: "rsa-exponent2", iqmp: "rsa-coefficient1"
      __immutable :set_key, :set_factors, :set_crt_params

      def initialize(input = nil, password = nil, &) = __load("RSA", input, password, &)
      def public? = true
      def private? = !d.nil?

      def sign_pss(digest, data, salt_length:, mgf1_hash:)
        sign(digest, data, __pss_options(salt_length, mgf1_hash, %i[digest max]))
      end

      def verify_pss(digest, signature, data, salt_length:, mgf1_hash:)
        verify(digest, signature, data, __pss_options(salt_length, mgf1_hash, %i[digest auto]))
      end

      private def __pss_options(salt_length, hash, words)
        raise PKeyError, "unsupported salt length type" if Symbol === salt_length && !words.include?(salt_length)

        { rsa_padding_mode: "pss", rsa_pss_saltlen: salt_length, rsa_mgf1_md: Digest === hash ? hash.name : hash }
      end
    end

    class DSA
      include Traditional
      alias to_s export
      __numbers p: "p", q: "q", g: "g", pub_key: "pub", priv_key: "priv"
      __immutable :set_pqg, :set_key

      def initialize(input = nil, password = nil, &) = __load("DSA", input, password, &)
      def public? = !pub_key.nil?
      def private? = !priv_key.nil?
    end

    class DH
      __numbers p: "p", q: "q", g: "g", pub_key: "pub", priv_key: "priv"
      __immutable :set_pqg, :set_key

      def initialize(input = nil) = __load("DH", input, nil)
      def public? = !pub_key.nil?
      def private? = !priv_key.nil?
      def to_der = __encode(:parameters, "DER", "type-specific", nil, nil)
      def export = __encode(:parameters, "PEM", "type-specific", nil, nil)
      alias to_pem export
      alias to_s export

      def params_ok?
        __check(:parameters)
      rescue PKeyError
        false
      end
    end

    class EC
      include Traditional
      __numbers private_key: "priv"
      __immutable :group=, :private_key=, :public_key=, :generate_key!, :generate_key

      def self.generate(curve) = new(OpenSSL::PKey.generate_key(new(curve)))

      def initialize(input = nil, password = nil, &)
        input = OpenSSL::PKey.generate_parameters("EC", ec_paramgen_curve: input) if String === input && Group::NAME.match?(input.b)
        EC === input ? initialize_copy(input) : __load("EC", input, password, &)
      end

      def public_key = (octets = __octets("pub")) && Point.new(group, octets)
      def public? = !__octets("pub").nil?
      def private? = !private_key.nil?
      alias public_key? public?
      alias private_key? private?

      def check_key = __check(private? ? :private : :public)
    end
  end
end
