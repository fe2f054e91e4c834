# frozen_string_literal: true

# A socket address, with the family, type and protocol of the sockets that it suits.
class Addrinfo
  class << self
    def getaddrinfo(host, service, family = nil, type = nil, protocol = nil, flags = nil, timeout: nil)
      Socket::Resolver.resolve(host, service, family:, type:, protocol:, flags:, timeout:).map do |row|
        allocate.__send__(:__adopt, *row).__send__(:remember, host, service)
      end
    end

    def foreach(*arguments, **options, &) = getaddrinfo(*arguments, **options).each(&)

    def ip(host) = getaddrinfo(host, nil)[0].__send__(:retype, 0, 0)

    def tcp(host, port) = getaddrinfo(host, port, nil, Socket::SOCK_STREAM, Socket::IPPROTO_TCP)[0]

    def udp(host, port) = getaddrinfo(host, port, nil, Socket::SOCK_DGRAM, Socket::IPPROTO_UDP)[0]

    def unix(path, type = nil) = new(Socket.sockaddr_un(path), Socket::PF_UNIX, type || Socket::SOCK_STREAM)
  end

  attr_reader :pfamily, :socktype, :protocol, :canonname

  def initialize(address, family = nil, type = nil, protocol = nil)
    family = family ? Socket::Names.family(family) : Socket::PF_UNSPEC
    type = type ? Socket::Names.type(type) : 0
    protocol = protocol ? Socket::Native.integer(protocol) : 0
    summary = Array.try_convert(address)
    kind = [family, type, protocol]
    summary ? adopt_summary(summary, *kind) : __adopt(Socket::Native.string(address), *kind)
  end

  def to_sockaddr = @address.dup
  alias to_s to_sockaddr

  def afamily = @address.unpack1("S") || Socket::AF_UNSPEC

  def ipv4? = afamily == Socket::AF_INET

  def ipv6? = afamily == Socket::AF_INET6

  def ip? = ipv4? || ipv6?

  def unix? = afamily == Socket::AF_UNIX

  def ip_unpack
    raise SocketError, "need IPv4 or IPv6 address" unless ip?

    host, port = Socket::Resolver.describe(@address)
    [host, port.to_i]
  end

  def ip_address = ip_unpack[0]

  def ip_port = ip_unpack[1]

  def unix_path
    raise SocketError, "need AF_UNIX address" unless unix?

    Socket.unpack_sockaddr_un(@address)
  end

  def getnameinfo(flags = nil)
    flags = Socket::Native.integer(flags || 0)
    Socket::Resolver.describe(@address, socktype == Socket::SOCK_DGRAM ? flags | Socket::NI_DGRAM : flags)
  end

  def ipv4_private? = ipv4_in?(0x0a, 8) || ipv4_in?(0xac1, 12) || ipv4_in?(0xc0a8, 16)

  def ipv4_loopback? = ipv4_in?(127, 8)

  def ipv4_multicast? = ipv4_in?(0xe, 4)

  def ipv6_unspecified? = ipv6_in?(0, 128)

  def ipv6_loopback? = ipv6_in?(1, 128)

  def ipv6_multicast? = ipv6_in?(0xff, 8)

  def ipv6_linklocal? = ipv6_in?(0xfe80 >> 6, 10)

  def ipv6_sitelocal? = ipv6_in?(0xfec0 >> 6, 10)

  def ipv6_unique_local? = ipv6_in?(0xfc >> 1, 7)

  def ipv6_v4mapped? = ipv6_in?(0xffff, 96)

  def ipv6_v4compat? = ipv6_in?(0, 96) && !ipv6_in?(0, 127)

  { nodelocal: 1, linklocal: 2, sitelocal: 5, orglocal: 8, global: 14 }.each do |name, scope|
    define_method(:"ipv6_mc_#{name}?") { ipv6_multicast? && @address.getbyte(9) & 0xf == scope }
  end

  def ipv6_to_ipv4
    return unless ipv6_v4mapped? || ipv6_v4compat?

    Addrinfo.new([Socket::AF_INET, @address.byteslice(20, 4)].pack("Sx2a4x8"), Socket::PF_INET, socktype, protocol)
  end

  def inspect_sockaddr = inspect_address.b

  def inspect
    family = Socket::Names.in_full(pfamily, "PF_") unless pfamily == 0 || pfamily == afamily
    parts = [inspect_sockaddr, family, *inspect_kind, canonname, @query && "(#{@query})"]
    "#<#{self.class}: #{parts.compact.join(" ")}>".b
  end

  # The names are interned, as CRuby's are, so that a repeat is dumped as a link.
  def marshal_dump
    name = ->(number, prefix) { -Socket::Names.in_full(number, prefix) }
    [name.call(afamily, "AF_"), unix? ? unix_path : Socket::Resolver.describe(@address).map(&:b), name.call(pfamily, "PF_"),
     socktype == 0 ? 0 : name.call(socktype, "SOCK_"), protocol == 0 ? 0 : name.call(protocol, "IPPROTO_"), canonname, @query]
  end

  def marshal_load(parts)
    family, place, *kind, canonical_name, @query = parts
    address = family == "AF_UNIX" ? Socket.sockaddr_un(place) : Socket.sockaddr_in(place[1], place[0])
    __adopt(address, *kind.map { |name| Socket::Names::NUMBERS.fetch(name, 0) }, canonical_name)
  end

  def family_addrinfo(*place)
    raise ArgumentError, "no address specified" if place.empty?
    return checked_relative(*place) if Addrinfo === place[0]
    raise ArgumentError, "IP address needs host and port but #{place.size} arguments given" if ip? && place.size != 2
    if unix? && place.size != 1
      raise ArgumentError, "UNIX socket needs single path argument but #{place.size} arguments given"
    end
    raise ArgumentError, "unexpected family" unless ip? || unix?

    unix? ? Addrinfo.unix(place[0], socktype) : Addrinfo.getaddrinfo(*place, pfamily, socktype, protocol)[0]
  end

  def connect(timeout: nil, &block) = open_socket(block) { |socket| socket.__send__(:__connect_within, self, timeout) }

  def connect_from(*place, timeout: nil, &block)
    local = family_addrinfo(*place)
    open_socket(block) do |socket|
      socket.bind(local)
      socket.__send__(:__connect_within, self, timeout)
    end
  end

  def connect_to(*place, timeout: nil, &) = family_addrinfo(*place).connect_from(self, timeout:, &)

  def bind(&block) = open_socket(block) { |socket| bind_reusably(socket) }

  def listen(backlog = Socket::SOMAXCONN, &block)
    open_socket(block) do |socket|
      bind_reusably(socket)
      socket.listen(backlog)
    end
  end

  private

  def __adopt(address, family, type, protocol, canonical_name = nil)
    @address = address.b
    @pfamily = family
    @canonname = canonical_name
    retype(type, protocol)
  end

  def retype(type, protocol)
    @socktype = type
    @protocol = protocol
    self
  end

  # `inspect` shows the names that were asked for, where they are not just the numbers.
  def remember(host, service)
    numeric_host, numeric_port = Socket::Resolver.describe(@address)
    host = nil if !(String === host) || host == numeric_host
    service = nil if service == 0 || (service.to_s == numeric_port && (String === service || !host))
    @query = "#{host}#{":#{service}" if service}" if host || service
    self
  end

  def adopt_summary(summary, family, type, protocol)
    name = Socket::Native.string(summary[0])
    address_family = Socket::Names.family(name)
    return __adopt(Socket.sockaddr_un(summary[1]), Socket::PF_UNIX, type, protocol) if address_family == Socket::AF_UNIX
    raise SocketError, "unexpected address family" unless Socket::Names::IP_FAMILIES.include?(address_family)

    port = Socket::Native.integer(summary[1])
    host = summary[2] && Socket::Native.string(summary[2])
    family = address_family if family == Socket::PF_UNSPEC
    flags = Socket::AI_NUMERICHOST | Socket::AI_NUMERICSERV
    service = port unless type == Socket::SOCK_RAW
    hints = { family:, protocol:, flags:, type: type == 0 ? Socket::SOCK_DGRAM : type }
    rows = Socket::Resolver.resolve(Socket::Native.string(summary[3]), service, **hints)
    __adopt(rows[0][0], family, type, protocol)
    remember(host, port)
  end

  def ipv4_in?(prefix, bits) = ipv4? && @address.unpack1("N", offset: 4) >> (32 - bits) == prefix

  def ipv6_in?(prefix, bits) = ipv6? && @address.unpack1("H32", offset: 8).hex >> (128 - bits) == prefix

  def inspect_address
    return "empty-sockaddr" if @address.empty?
    return inspect_path if unix?
    return Socket::Names.of(afamily, "AF_") || "unknown address family #{afamily}" unless ip?

    host, port = ip_unpack
    return host if port == 0

    ipv6? ? "[#{host}]:#{port}" : "#{host}:#{port}"
  end

  def inspect_path
    path = unix_path
    return +"empty-path-AF_UNIX-sockaddr" if path.empty?
    return "UNIX:#{path.unpack1("H*").scan(/../).join(":")}" unless path.b.match?(/\A[!-~]+\z/)

    path.start_with?("/") ? path : "UNIX #{path}"
  end

  def inspect_kind
    is_ip = Socket::Names::IP_FAMILIES.include?(pfamily)
    return "TCP" if is_ip && socktype == Socket::SOCK_STREAM && [0, Socket::IPPROTO_TCP].include?(protocol)
    return "UDP" if is_ip && socktype == Socket::SOCK_DGRAM && [0, Socket::IPPROTO_UDP].include?(protocol)

    [("SOCK_#{Socket::Names.of(socktype, "SOCK_") || socktype}" unless socktype == 0),
     ((is_ip && Socket::Names.of(protocol, "IPPROTO_")) || "UNKNOWN_PROTOCOL(#{protocol})" unless protocol == 0)]
  end

  def checked_relative(other, *rest)
    raise ArgumentError, "too many arguments" unless rest.empty?
    raise ArgumentError, "Addrinfo type mismatch" unless pfamily == other.pfamily && socktype == other.socktype

    other
  end

  def bind_reusably(socket)
    socket.setsockopt(Socket::SOL_SOCKET, Socket::SO_REUSEADDR, 1)
    socket.bind(self)
  end

  # Prepares a new socket by the block. If there is a `user`, the socket is closed once that has had it.
  def open_socket(user)
    socket = Socket.new(pfamily, socktype, protocol)
    socket.ipv6only! if ipv6?
    yield socket
    user ? user.call(socket) : (kept = socket)
  ensure
    socket&.close unless kept
  end
end
