# frozen_string_literal: true

class Socket
  class << self
    def pair(family, type = :STREAM, protocol = nil, &) = __open_pair(family, type, protocol, &)
    alias socketpair pair

    def tcp(host, port, local_host = nil, local_port = nil, connect_timeout: nil, resolv_timeout: nil,
            open_timeout: nil, fast_fallback: nil)
      if open_timeout && (connect_timeout || resolv_timeout)
        raise ArgumentError, "Cannot specify open_timeout along with connect_timeout or resolv_timeout"
      end

      deadline = open_timeout && (Process.clock_gettime(Process::CLOCK_MONOTONIC) + open_timeout)
      remotes = Addrinfo.getaddrinfo(host, port, nil, :STREAM, timeout: resolv_timeout || open_timeout)
      locals = Addrinfo.getaddrinfo(local_host, local_port, nil, :STREAM) if local_host || local_port
      socket = connect_to_any(remotes, locals) do
        deadline ? [deadline - Process.clock_gettime(Process::CLOCK_MONOTONIC), 0].max : connect_timeout
      end
      block_given? ? __closing([socket]) { yield socket } : socket
    end

    def unix(path, &) = Addrinfo.unix(path).connect(&)

    # Addresses are tried one after another, whatever this says.
    attr_accessor :tcp_fast_fallback

    private

    # The block gives the time allowed for the next attempt.
    def connect_to_any(remotes, locals)
      failure = SocketError.new("no appropriate local address")
      remotes.each do |remote|
        return remote.connect(timeout: yield) unless locals

        local = locals.find { |address| address.afamily == remote.afamily }
        return remote.connect_from(local, timeout: yield) if local
      rescue SystemCallError, IO::TimeoutError => e
        failure = e
      end
      raise failure
    end
  end

  def initialize(family, type = :STREAM, protocol = nil)
    __adopt(Native.open(Names.family(family), Names.type(type), protocol || 0))
  end

  def bind(address)
    address = __packed(address)
    __check(Native.bind(self, address)) { "bind(2) for #{Addrinfo.new(address).inspect_sockaddr}" }
  end

  def listen(backlog) = Native.listen(self, backlog)

  def connect(address) = __connect_within(address, nil)

  def connect_nonblock(address, exception: true)
    address = __packed(address)
    errno = Native.connect(self, address)
    return :wait_writable if errno == Errno::EINPROGRESS::Errno && !exception
    return 0 if errno == Errno::EISCONN::Errno && !exception
    raise IO::EINPROGRESSWaitWritable, "connect(2) would block" if errno == Errno::EINPROGRESS::Errno

    __check(errno) { "connect(2) for #{Addrinfo.new(address).inspect_sockaddr}" }
  end

  def accept = accept_socket(:wait)

  def accept_nonblock(exception: true) = accept_socket(exception)

  def sysaccept = __take_connection(:wait) { |descriptor, address| [descriptor, __address_info(address)] }

  def recvfrom(size, flags = nil, buffer = nil)
    __receive(size, flags, buffer, :wait) { |data, sender| [data, __address_info(sender)] }
  end

  def recvfrom_nonblock(size, flags = nil, buffer = nil, exception: true)
    __receive(size, flags, buffer, exception) { |data, sender| [data, __address_info(sender)] }
  end

  def ipv6only! = setsockopt(IPPROTO_IPV6, IPV6_V6ONLY, 1)

  private

  def accept_socket(patience)
    __take_connection(patience) { |descriptor, address| [Socket.for_fd(descriptor), __address_info(address)] }
  end
end
