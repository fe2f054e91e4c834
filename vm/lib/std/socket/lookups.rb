# frozen_string_literal: true

# Socket's class methods for addresses, names and interfaces.
class Socket
  UNIX_PATH_SIZE = 108
  private_constant :UNIX_PATH_SIZE

  # One address of a network interface.
  class Ifaddr
    attr_reader :name, :ifindex, :flags, :addr, :netmask

    def initialize(name, index, flags, *addresses)
      @name = name
      @ifindex = index
      @flags = flags
      @addr, @netmask, @peer = addresses.map { |address| address && Addrinfo.new(address) }
    end

    def broadaddr = flags.anybits?(IFF_BROADCAST) ? @peer : nil

    def dstaddr = flags.anybits?(IFF_POINTOPOINT) ? @peer : nil

    def inspect = "#<#{self.class} #{name} #{addr&.inspect_sockaddr}>"
  end

  class << self
    def sockaddr_in(port, host)
      Resolver.resolve(host, port.nil? || port == "" ? 0 : port, type: SOCK_DGRAM)[0][0]
    rescue ResolutionError => e
      raise unless e.error_code == EAI_SERVICE

      Resolver.resolve(host, port)[0][0]
    end
    alias pack_sockaddr_in sockaddr_in

    def sockaddr_un(path)
      path = Native.string(path)
      if path.bytesize > UNIX_PATH_SIZE
        raise ArgumentError, "too long unix socket path (#{path.bytesize} bytes given but #{UNIX_PATH_SIZE} bytes max)"
      end

      # A name in the abstract namespace is as long as the address says.
      [AF_UNIX, path].pack(path.empty? || path.getbyte(0) == 0 ? "Sa*" : "Sa#{UNIX_PATH_SIZE}")
    end
    alias pack_sockaddr_un sockaddr_un

    def unpack_sockaddr_in(address)
      address = Addrinfo.new(address) unless Addrinfo === address
      raise ArgumentError, "not an AF_INET/AF_INET6 sockaddr" unless address.ip?

      address.ip_unpack.reverse
    end

    def unpack_sockaddr_un(address)
      family, path = (Addrinfo === address ? address.to_sockaddr : Native.string(address)).unpack("Sa*")
      raise ArgumentError, "not an AF_UNIX sockaddr" unless family == AF_UNIX

      path.sub(/\0+\z/, "")
    end

    def getaddrinfo(host, service, family = nil, type = nil, protocol = nil, flags = nil, reverse_lookup = nil)
      looks_up = Resolver.looks_up?(reverse_lookup, !do_not_reverse_lookup)
      Resolver.resolve(host, service, family:, type:, protocol:, flags:).map do |address, *kind, canonical_name|
        summary = Resolver.summary(address, looks_up)
        summary[2] = canonical_name if canonical_name
        summary + kind
      end
    end

    def getnameinfo(address, flags = nil)
      flags = Native.integer(flags || 0)
      address = address.to_sockaddr if Addrinfo === address
      summary = Array.try_convert(address) or return Resolver.describe(address, flags)
      raise ArgumentError, "array size should be 3 or 4, #{summary.size} given" if summary.size < 3

      type = flags.anybits?(NI_DGRAM) ? SOCK_DGRAM : SOCK_STREAM
      Resolver.describe(Resolver.resolve(summary[3] || summary[2], summary[1], family: summary[0], type:)[0][0], flags)
    end

    def gethostname = Native.host_name

    def gethostbyname(host)
      warn "Socket.gethostbyname is deprecated; use Addrinfo.getaddrinfo instead.", uplevel: 1
      host_entry(host) { |address| address.to_sockaddr.unpack1(address.ipv4? ? "x4a4" : "x8a16") }
    end

    def gethostbyaddr(raw, family = nil)
      warn "Socket.gethostbyaddr is deprecated; use Addrinfo#getnameinfo instead.", uplevel: 1
      raw = Native.string(raw)
      family = family ? Names.family(family) : { 16 => AF_INET6 }.fetch(raw.bytesize, AF_INET)
      raise SocketError, "host not found" unless raw.bytesize == { AF_INET => 4, AF_INET6 => 16 }[family]

      address = [family, raw].pack(family == AF_INET ? "Sx2a4x8" : "Sx6a16x4")
      [Resolver.describe(address, NI_NAMEREQD)[0], [], family, raw.b]
    end

    def getservbyname(name, protocol = nil)
      protocol ||= "tcp"
      Native.service_port(name, protocol) || Integer(name, exception: false) ||
        raise(SocketError, "no such service #{name}/#{protocol}")
    end

    def getservbyport(port, protocol = nil)
      protocol ||= "tcp"
      unless Native.integer(port).between?(0, 0xffff)
        raise RangeError, "integer #{port} too big to convert into 'int16_t'"
      end

      Native.service_name(port, protocol) || raise(SocketError, "no such service for port #{port}/#{protocol}")
    end

    def getifaddrs = Native.interfaces.map { |row| Ifaddr.new(*row) }

    def ip_address_list
      addresses = getifaddrs.select { |interface| interface.flags.anybits?(IFF_UP) }.filter_map(&:addr).select(&:ip?)
      addresses.map { |address| Addrinfo.new(address.to_sockaddr, address.afamily) }
    end

    private

    def host_entry(host, &)
      addresses = Addrinfo.getaddrinfo(host, nil, nil, :STREAM, nil, AI_CANONNAME)
      family = addresses[0].afamily
      [addresses[0].canonname.dup, [], family, *addresses.select { |address| address.afamily == family }.map(&)]
    end
  end
end
