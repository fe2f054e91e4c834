# frozen_string_literal: true

module OpenSSL
  # A mutable box around an Integer. As in OpenSSL, division truncates, and bits are those of the magnitude.
  class BN
    CONSTTIME = 4

    def initialize(source, base = 10)
      raise ArgumentError, "invalid value" if source.nil?

      @number = Integer === source || BN === source ? source.to_i : parse(source, base)
    end

    def to_i = @number
    alias to_int to_i

    def to_bn = self

    def to_s(base = 10)
      case base
      when 10 then @number.to_s.b
      when 16 then @number.zero? ? "0".b : "#{"-" if negative?}#{magnitude.unpack1("H*").upcase}".b
      when 2 then magnitude
      when 0 then mpi
      else raise ArgumentError, "invalid radix: #{base}"
      end
    end

    def coerce(other)
      case other
      when String then [other, to_s]
      when Integer then [other, @number]
      else raise TypeError, "Don't know how to coerce"
      end
    end

    def copy(other) = replace(integer(other))
    def num_bits = @number.abs.bit_length
    def num_bytes = (num_bits + 7) / 8
    def zero? = @number.zero?
    def one? = @number == 1
    def odd? = @number.odd?
    def negative? = @number.negative?
    def hash = [BN, @number].hash
    def eql?(other) = BN === other && @number == other.to_i
    def ==(other) = (BN === other || Integer === other) && @number == other.to_i
    alias === ==

    def cmp(other) = @number <=> integer(other)
    alias <=> cmp

    def ucmp(other) = @number.abs <=> integer(other).abs
    def +@ = BN.new(@number)
    def -@ = BN.new(-@number)
    def abs = BN.new(@number.abs)
    def sqr = BN.new(@number * @number)
    def +(other) = BN.new(@number + integer(other))
    def -(other) = BN.new(@number - integer(other))
    def *(other) = BN.new(@number * integer(other))
    def **(other) = BN.new(@number**integer(other).abs)
    def %(other) = BN.new(@number.remainder(divisor(other)))
    def gcd(other) = BN.new(@number.gcd(integer(other)))

    def /(other)
      rest = self % other
      [BN.new((@number - rest.to_i) / integer(other)), rest]
    end

    def mod_add(other, modulus) = reduce(@number + integer(other), modulus)
    def mod_sub(other, modulus) = reduce(@number - integer(other), modulus)
    def mod_mul(other, modulus) = reduce(@number * integer(other), modulus)
    def mod_sqr(modulus) = reduce(@number * @number, modulus)
    def <<(count) = BN.new(signed(@number.abs << bits(count)))
    def >>(count) = BN.new(signed(@number.abs >> bits(count)))
    def lshift!(count) = replace((self << count).to_i)
    def rshift!(count) = replace((self >> count).to_i)
    def bit_set?(index) = @number.abs[index] == 1
    def set_bit!(index) = replace(signed(@number.abs | (1 << bits(index))))
    def clear_bit!(index) = replace(signed(@number.abs & ~(1 << bits(index))))
    def mask_bits!(count) = replace(signed(@number.abs & ((1 << bits(count)) - 1)))

    # mod_exp takes constant time whatever the flags.
    def get_flags(mask) = (@flags || 0) & mask

    def set_flags(flags)
      @flags = get_flags(-1) | flags
      nil
    end

    def inspect = Kernel.instance_method(:to_s).bind_call(self)

    private

    def replace(number)
      @number = number
      self
    end

    def integer(other) = BN === other || Integer === other ? other.to_i : raise(TypeError, "Cannot convert into OpenSSL::BN")
    def divisor(other) = integer(other).nonzero? || raise(BNError, "div by zero")
    def bits(count) = count.negative? ? raise(BNError, "invalid shift") : count
    def reduce(number, modulus) = BN.new(number % divisor(modulus).abs)
    def signed(number) = negative? ? -number : number
    def magnitude = @number.zero? ? "".b : [@number.abs.to_s(16).rjust(num_bytes * 2, "0")].pack("H*")

    # A length, then the magnitude with the sign in its top bit.
    def mpi
      bytes = num_bits % 8 == 0 && !zero? ? "\0".b + magnitude : magnitude
      bytes.setbyte(0, bytes.getbyte(0) | 0x80) if negative?
      [bytes.bytesize, bytes].pack("Na*")
    end

    def parse(source, base)
      text = String.try_convert(source) or raise TypeError, "no implicit conversion of #{source.class} into String"
      case base
      when 2 then text.unpack1("H*").to_i(16)
      when 10 then digits(text, /\A-?\d+/).to_i
      when 16 then digits(text, /\A-?\h+/).to_i(16)
      when 0 then parse_mpi(text)
      else raise ArgumentError, "invalid radix: #{base}"
      end
    end

    def digits(text, pattern)
      raise ArgumentError, "string contains null byte" if text.include?("\0")

      text.b[pattern] or raise BNError, "not a number: #{text.inspect}"
    end

    def parse_mpi(text)
      length, bytes = text.unpack("Na*")
      raise BNError, "encoding error" unless length == bytes.bytesize

      number = parse(bytes, 2)
      length > 0 && number[length * 8 - 1] == 1 ? (1 << (length * 8 - 1)) - number : number
    end
  end
end
