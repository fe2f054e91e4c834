# frozen_string_literal: true

class IPSocket < BasicSocket
  def self.getaddress(host) = Addrinfo.ip(host).ip_address

  def addr(reverse_lookup = nil) = __summary(getsockname, reverse_lookup)

  def peeraddr(reverse_lookup = nil) = __summary(getpeername, reverse_lookup)

  def recvfrom(size, flags = nil, buffer = nil) = __receive_from(size, flags, buffer, :wait)

  def inspect
    return super if closed?

    family, port, _, address = addr(false)
    "#{super.chop}, #{family}, #{address}, #{port}>"
  end

  private

  def __summary(address, reverse_lookup = nil)
    Socket::Resolver.summary(address, Socket::Resolver.looks_up?(reverse_lookup, !do_not_reverse_lookup))
  end

  def __receive_from(size, flags, buffer, patience)
    __receive(size, flags, buffer, patience) { |data, sender| [data, sender.empty? ? nil : __summary(sender)] }
  end

  # The block's result for the first address for which it does not fail.
  def __with_any(rows, call, host, port)
    errno = nil
    rows.each do |address, family|
      return yield address, family
    rescue SystemCallError => e
      errno = e.errno
    end
    __check(errno) { "#{call} for #{host.inspect} port #{port}" }
  end

  # Becomes the stream of a Socket's descriptor.
  def __take_over(socket)
    __adopt(socket.fileno)
    socket.autoclose = false
    socket.close
  end
end

class TCPSocket < IPSocket
  def self.gethostbyname(host)
    warn "TCPSocket.gethostbyname is deprecated; use Addrinfo.getaddrinfo instead.", uplevel: 1
    Socket.__send__(:host_entry, host, &:ip_address)
  end

  def initialize(host, port, local_host = nil, local_port = nil, **options)
    __take_over(Socket.tcp(host, port, local_host, local_port, **options))
  rescue SystemCallError => e
    raise SystemCallError.new("connect(2) for #{host.inspect} port #{port}", e.errno), cause: nil
  end
end

class TCPServer < TCPSocket
  def initialize(host = nil, port)
    rows = Socket::Resolver.resolve(host, port.nil? || port == "" ? 0 : port, type: :STREAM, flags: Socket::AI_PASSIVE)
    __with_any(rows, "bind(2)", host, port) do |address, family|
      socket = Socket.new(family)
      socket.setsockopt(Socket::SOL_SOCKET, Socket::SO_REUSEADDR, 1)
      socket.bind(address)
      socket.listen(Socket::SOMAXCONN)
      __take_over(socket)
    ensure
      socket&.close
    end
  end

  def listen(backlog) = Socket::Native.listen(self, backlog)

  def accept = __take_connection(:wait) { |descriptor| TCPSocket.for_fd(descriptor) }

  def accept_nonblock(exception: true) = __take_connection(exception) { |descriptor| TCPSocket.for_fd(descriptor) }

  def sysaccept = __take_connection(:wait) { |descriptor| descriptor }
end

class UDPSocket < IPSocket
  def initialize(family = Socket::AF_INET)
    __adopt(Socket::Native.open(Socket::Names.family(family), Socket::SOCK_DGRAM, 0))
  end

  def bind(host, port)
    __with_address("bind(2)", host, port) { |address| __check(Socket::Native.bind(self, address)) { "" } }
  end

  def connect(host, port) = __with_address("connect(2)", host, port) { |address| __connect_within(address, nil) }

  def send(data, flags = 0, *place)
    return super if place.size < 2

    __with_address("sendto(2)", *place) { |address| super(data, flags, address) }
  end

  def recvfrom_nonblock(size, flags = nil, buffer = nil, exception: true) = __receive_from(size, flags, buffer, exception)

  private

  def __with_address(call, host, port, &)
    __with_any(Socket::Resolver.resolve(host, port, family: __address_family, type: :DGRAM), call, host, port, &)
  end
end
