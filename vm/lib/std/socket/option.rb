# frozen_string_literal: true

# The value of a socket option.
class Socket::Option
  class << self
    def int(family, level, name, number) = new(family, level, name, [Socket::Native.integer(number)].pack("i"))

    def byte(family, level, name, number) = new(family, level, name, [Socket::Native.integer(number)].pack("C"))

    def bool(family, level, name, switch) = int(family, level, name, switch ? 1 : 0)

    def linger(switch, seconds)
      switch = switch ? 1 : 0 if [true, false, nil].include?(switch)
      new(:UNSPEC, :SOCKET, :LINGER, [Socket::Native.integer(switch), Socket::Native.integer(seconds)].pack("ii"))
    end

    def ipv4_multicast_ttl(number) = int(:INET, :IP, :MULTICAST_TTL, number)

    def ipv4_multicast_loop(number) = int(:INET, :IP, :MULTICAST_LOOP, number)
  end

  attr_reader :family, :level, :optname, :data
  alias to_s data

  def initialize(family, level, name, data)
    @family = Socket::Names.family(family)
    @level = Socket::Names.level(@family, level)
    @optname = Socket::Names.option(@family, @level, name)
    @data = Socket::Native.string(data)
  end

  def unpack(format) = data.unpack(format)

  def int = fields("i", "int")[0]
  alias ipv4_multicast_ttl int
  alias ipv4_multicast_loop int

  def byte = fields("c", "char")[0]

  def bool = (data.bytesize == 1 ? byte : int) != 0

  def linger
    raise TypeError, "linger socket option expected" unless linger?

    switch, seconds = fields("ii", "struct linger")
    [{ 0 => false, 1 => true }.fetch(switch, switch), seconds]
  end

  def inspect
    name = Socket::Names.of(optname, Socket::Names.prefix(family, level, "SO_")) || "optname:#{optname}"
    "#<#{self.class}: #{Socket::Names.of(family, "AF_") || "family:#{family}"} " \
      "#{Socket::Names.of_level(family, level) || "level:#{level}"} #{name} #{inspect_data}>".b
  end

  private

  def linger? = level == Socket::SOL_SOCKET && optname == Socket::SO_LINGER

  def fields(format, type)
    size = [0, 0].pack(format).bytesize
    return data.unpack(format) if data.bytesize == size

    raise TypeError, "size differ.  expected as sizeof(#{type})=#{size} but #{data.bytesize}"
  end

  def inspect_data
    return data.bytesize == 4 ? int : data.dump unless linger? && data.bytesize == 8

    switch, seconds = linger
    "#{{ true => "on", false => "off" }.fetch(switch) { "on(#{switch})" }} #{seconds}sec"
  end
end
