# frozen_string_literal: true

class OpenSSL::PKey::EC
  class Group
    # What tells a curve's name from DER or PEM.
    NAME = /\A[A-Za-z][\w-]*\z/
    FORMS = { compressed: 2, uncompressed: 4, hybrid: 6 }.freeze
    private_constant :FORMS

    def self.__form_number(form) = FORMS.fetch(form) { raise ArgumentError, "unsupported point conversion form #{form.inspect}" }

    def initialize(source, *parameters)
      raise ArgumentError, "wrong number of arguments (given #{parameters.size + 1}, expected 1 or 4)" unless [0, 3].include?(parameters.size)
      raise NotImplementedError, "a curve made from its parameters is not available on Prong" unless parameters.empty?

      Group === source ? initialize_copy(source) : __parse(source.respond_to?(:to_der) ? source.to_der : source.to_s)
    end

    def generator = Point.new(self, __generator)
    def point_conversion_form = FORMS.key(__form)

    def point_conversion_form=(form)
      __set_form(Group.__form_number(form))
    end

    def to_pem = "-----BEGIN EC PARAMETERS-----\n#{[to_der].pack("m48")}-----END EC PARAMETERS-----\n"
    def to_text = OpenSSL::PKey::EC.new(self).to_text

    private def __parse(source)
      NAME.match?(source.b) ? __from_name(source) : __from_key(OpenSSL::PKey::EC.new(source))
    rescue OpenSSL::PKey::PKeyError => e
      raise Error, e.message
    end
  end

  # Held as its uncompressed octets, which OpenSSL has checked to be on the curve.
  class Point
    INFINITY = "\0".b.freeze
    private_constant :INFINITY

    attr_reader :group

    def initialize(group, encoded = nil)
      group, encoded = group.group, group.to_octet_string(:uncompressed) if Point === group
      raise TypeError, "wrong argument type #{group.class} (expected OpenSSL::PKey::EC::Group)" unless Group === group

      encoded = encoded.zero? ? nil : encoded.to_s(2) if OpenSSL::BN === encoded
      @group = group
      @octets = encoded ? group.__convert(encoded, Group.__form_number(:uncompressed)) : INFINITY
    end

    def to_octet_string(form) = @group.__convert(@octets, Group.__form_number(form))
    def infinity? = @octets == INFINITY
    def on_curve? = true
    def make_affine! = self
    def add(other) = Point.new(@group, @group.__add(@octets, octets_of(other)))
    def ==(other) = Point === other && @group == other.group && @octets == other.octets
    alias eql? ==

    def mul(factor, generator_factor = nil)
      raise NotImplementedError, "OpenSSL::PKey::EC::Point#mul with arrays is no longer supported" if Array === factor

      product = Point.new(@group, @group.__multiply(@octets, factor))
      generator_factor ? product.add(@group.generator.mul(generator_factor)) : product
    end

    def invert!
      @octets = mul(-1).octets
      self
    end

    def set_to_infinity!
      @octets = INFINITY
      self
    end

    protected

    attr_reader :octets

    private

    def octets_of(other) = Point === other ? other.octets : raise(TypeError, "wrong argument type #{other.class} (expected a Point)")
  end
end
