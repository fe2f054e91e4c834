# frozen_string_literal: true

# Random text in common formats, for any source that has `bytes` and `random_number`.
module Random::Formatter
  ALPHANUMERIC = [*"A".."Z", *"a".."z", *"0".."9"].each(&:freeze).freeze

  def random_bytes(n = nil) = gen_random(n ? n.to_int : 16)
  def hex(n = nil) = random_bytes(n).unpack1("H*")
  def base64(n = nil) = [random_bytes(n)].pack("m0")
  def alphanumeric(n = nil, chars: ALPHANUMERIC) = choose(chars, n.nil? ? 16 : n)

  def urlsafe_base64(n = nil, padding = false)
    text = [random_bytes(n)].pack("m0").tr("+/", "-_")
    padding ? text : text.delete("=")
  end

  def uuid = format_uuid(random_bytes(16), 4)
  alias uuid_v4 uuid

  # RFC 9562: 48 bits of milliseconds, the version, then 12 bits that may start with a fraction of the millisecond.
  def uuid_v7(extra_timestamp_bits: 0)
    bits = Integer(extra_timestamp_bits)
    raise ArgumentError, "extra_timestamp_bits must be in 0..12" unless bits.between?(0, 12)

    milliseconds, nanoseconds = Process.clock_gettime(Process::CLOCK_REALTIME, :nanosecond).divmod(1_000_000)
    noise, tail = random_bytes(10).unpack("na8")
    fraction = ((nanoseconds << bits) / 1_000_000) << (12 - bits)
    format_uuid([(milliseconds << 16) | fraction | (noise & (0xfff >> bits)), tail].pack("Q>a8"), 7)
  end

  private

  def gen_random(n) = bytes(n)

  def choose(source, n)
    size = source.size
    Array.new(n.clamp(0..)) { source[random_number(size)] }.join
  end

  def format_uuid(octets, version)
    octets.setbyte(6, (octets.getbyte(6) & 0x0f) | (version << 4))
    octets.setbyte(8, (octets.getbyte(8) & 0x3f) | 0x80)
    octets.unpack("H8H4H4H4H12").join("-")
  end
end
