# frozen_string_literal: true

# A control message of sendmsg and recvmsg.
class Socket::AncillaryData
  class << self
    def int(family, level, type, number) = new(family, level, type, [Socket::Native.integer(number)].pack("i"))

    def unix_rights(*streams)
      raise TypeError, "IO expected" unless streams.all?(IO)

      message = new(:UNIX, :SOCKET, :RIGHTS, streams.map(&:fileno).pack("i*"))
      message.instance_variable_set(:@unix_rights, streams.freeze) unless streams.empty?
      message
    end

    def ip_pktinfo(address, index, source = address)
      fields = [Socket::Native.integer(index), *[source, address].map { |each| raw(each, Socket::AF_INET, 4, 4) }]
      new(:INET, :IP, :PKTINFO, fields.pack("Ia4a4"))
    end

    def ipv6_pktinfo(address, index)
      new(:INET6, :IPV6, :PKTINFO, [raw(address, Socket::AF_INET6, 8, 16), Socket::Native.integer(index)].pack("a16I"))
    end

    private

    def raw(address, family, offset, size)
      packed = Addrinfo === address ? address.to_sockaddr : Socket::Native.string(address)
      raise ArgumentError, "addr is not AF_#{Socket::Names.of(family, "AF_")} sockaddr" if packed.unpack1("S") != family

      packed.byteslice(offset, size)
    end
  end

  attr_reader :family, :level, :type, :data

  def initialize(family, level, type, data)
    @family = Socket::Names.family(family)
    @level = Socket::Names.level(@family, level)
    @type = Socket::Names.control(@family, @level, type)
    @data = Socket::Native.string(data)
  end

  def cmsg_is?(level, type)
    level = Socket::Names.level(family, level)
    [level, Socket::Names.control(family, level, type)] == [@level, @type]
  end

  def int
    raise TypeError, "size differ.  expected as sizeof(int)=4 but #{data.bytesize}" unless data.bytesize == 4

    data.unpack1("i")
  end

  def unix_rights
    expect(Socket::SOL_SOCKET, Socket::SCM_RIGHTS, "SCM_RIGHTS")
    @unix_rights
  end

  def timestamp
    unit = type == Socket::SCM_TIMESTAMPNS ? :nsec : :usec
    expect(Socket::SOL_SOCKET, unit == :nsec ? type : Socket::SCM_TIMESTAMP, "timestamp")
    Time.at(*data.unpack("l!2"), unit)
  end

  def ip_pktinfo
    expect(Socket::IPPROTO_IP, Socket::IP_PKTINFO, "IP_PKTINFO")
    index, *addresses = data.unpack("Ia4a4")
    source, address = addresses.map { |raw| Addrinfo.new([Socket::AF_INET, raw].pack("Sx2a4x8"), :INET) }
    [address, index, source]
  end

  def ipv6_pktinfo
    expect(Socket::IPPROTO_IPV6, Socket::IPV6_PKTINFO, "IPV6_PKTINFO")
    raw, index = data.unpack("a16I")
    [Addrinfo.new([Socket::AF_INET6, raw].pack("Sx6a16x4"), :INET6), index]
  end

  def ipv6_pktinfo_addr = ipv6_pktinfo[0]

  def ipv6_pktinfo_ifindex = ipv6_pktinfo[1]

  def inspect
    name = Socket::Names.of(type, Socket::Names.prefix(family, level, "SCM_")) || "cmsg_type:#{type}"
    "#<#{self.class}: #{Socket::Names.of(family, "AF_") || "family:#{family}"} " \
      "#{Socket::Names.of_level(family, level) || "cmsg_level:#{level}"} #{name} #{data.dump}>"
  end

  private

  def expect(level, type, name)
    raise TypeError, "#{name} ancillary data expected" unless @level == level && @type == type
  end

  # Descriptors that arrive are owned by streams or closed at once, so that a peer cannot make them pile up.
  def receive_rights(wanted)
    return self unless level == Socket::SOL_SOCKET && type == Socket::SCM_RIGHTS

    streams = data.unpack("i*").map do |descriptor|
      (File.socket?("/proc/self/fd/#{descriptor}") ? Socket : IO).for_fd(descriptor)
    end
    wanted ? @unix_rights = streams.freeze : streams.each(&:close)
    self
  end
end
