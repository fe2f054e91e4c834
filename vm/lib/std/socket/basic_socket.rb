# frozen_string_literal: true

class BasicSocket
  # No datagram is larger, and a stream can be read again.
  DEFAULT_MESSAGE_SIZE = 212_992
  # Room for the 253 descriptors that one message can carry, and for the smaller control messages beside them.
  DEFAULT_CONTROL_SIZE = 4096
  # No event tells a Unix socket that its listener's backlog has room again, so it asks this often.
  BACKLOG_RETRY_SECONDS = 0.01
  private_constant :DEFAULT_MESSAGE_SIZE, :DEFAULT_CONTROL_SIZE, :BACKLOG_RETRY_SECONDS

  @do_not_reverse_lookup = true

  class << self
    def do_not_reverse_lookup = BasicSocket.instance_variable_get(:@do_not_reverse_lookup)

    def do_not_reverse_lookup=(switch)
      BasicSocket.instance_variable_set(:@do_not_reverse_lookup, switch ? true : false)
    end

    def for_fd(descriptor) = allocate.__send__(:__adopt, descriptor)

    private

    def __open_pair(family, type, protocol)
      descriptors = Socket::Native.pair(Socket::Names.family(family), Socket::Names.type(type), protocol || 0)
      sockets = descriptors.map { |descriptor| for_fd(descriptor) }
      block_given? ? __closing(sockets) { yield sockets } : sockets
    end

    def __closing(sockets)
      yield
    ensure
      sockets.each(&:close)
    end
  end

  attr_reader :do_not_reverse_lookup

  def do_not_reverse_lookup=(switch)
    @do_not_reverse_lookup = switch ? true : false
  end

  def getsockname = Socket::Native.local_address(self)

  def getpeername = Socket::Native.remote_address(self)

  def local_address = __address_info(getsockname)

  def remote_address = __address_info(getpeername)

  def connect_address
    address = local_address
    raise SocketError, "unbound IP socket" if address.ip? && address.ip_port == 0
    raise SocketError, "unbound Unix socket" if address.unix? && address.unix_path.empty?

    loopback = address.ip? && { "0.0.0.0" => "127.0.0.1", "::" => "::1" }[address.ip_address]
    loopback ? __address_info(Socket.sockaddr_in(address.ip_port, loopback)) : address
  end

  def getpeereid
    raise ArgumentError, "Only Unix sockets are supported" unless __address_family == Socket::AF_UNIX

    getsockopt(Socket::SOL_SOCKET, Socket::SO_PEERCRED).unpack("x4II")
  end

  def getsockopt(level, name)
    family = __address_family
    level = Socket::Names.level(family, level)
    name = Socket::Names.option(family, level, name)
    Socket::Option.new(family, level, name, Socket::Native.option(self, level, name))
  end

  def setsockopt(*arguments)
    unless [1, 3].include?(arguments.size)
      raise ArgumentError, "wrong number of arguments (given #{arguments.size}, expected 3)"
    end
    if arguments.size == 1 && !(Socket::Option === arguments[0])
      raise TypeError, "wrong number of arguments (given 1, expected 3)"
    end

    level, name, data = arguments.size == 1 ? [arguments[0].level, arguments[0].optname, arguments[0].data] : arguments
    family = __address_family
    level = Socket::Names.level(family, level)
    data = data ? 1 : 0 if [true, false].include?(data)
    data = [data].pack("i") if Integer === data
    Socket::Native.set_option(self, level, Socket::Names.option(family, level, name), data)
  end

  def shutdown(how = nil)
    how = how.nil? ? Socket::SHUT_RDWR : Socket::Names.shutdown(how)
    raise ArgumentError, "'how' should be either :SHUT_RD, :SHUT_WR, :SHUT_RDWR" unless how.between?(0, 2)

    Socket::Native.shutdown(self, how)
  end

  def close_read = Socket::Native.close_half(self, true)

  def close_write = Socket::Native.close_half(self, false)

  def send(data, flags = 0, address = nil)
    __transmit(data, flags, address, nil, :wait, address ? "sendto(2)" : "send(2)")
  end

  def sendmsg(data, flags = nil, address = nil, *controls)
    __transmit(data, flags || 0, address, __control_rows(controls), :wait, "sendmsg(2)")
  end

  def sendmsg_nonblock(data, flags = nil, address = nil, *controls, exception: true)
    __transmit(data, flags || 0, address, __control_rows(controls), exception, "sendmsg(2)")
  end

  def recv(size, flags = nil, buffer = nil) = __receive(size, flags, buffer, :wait) { |data| data }

  def recv_nonblock(size, flags = nil, buffer = nil, exception: true)
    __receive(size, flags, buffer, exception) { |data| data }
  end

  def recvmsg(size = nil, flags = nil, control_size = nil, scm_rights: false)
    __receive_message(size, flags, control_size, scm_rights, :wait)
  end

  def recvmsg_nonblock(size = nil, flags = nil, control_size = nil, scm_rights: false, exception: true)
    __receive_message(size, flags, control_size, scm_rights, exception)
  end

  private

  def __adopt(descriptor)
    Socket::Native.adopt(self, descriptor)
    @do_not_reverse_lookup = BasicSocket.do_not_reverse_lookup
    self
  end

  def __address_family = Socket::Native.local_address(self).unpack1("S")

  def __socket_type = Socket::Native.option(self, Socket::SOL_SOCKET, Socket::SO_TYPE).unpack1("i")

  def __address_info(address) = Addrinfo.new(address, address.unpack1("S"), __socket_type)

  def __packed(address) = Addrinfo === address ? address.to_sockaddr : Socket::Native.string(address)

  # The block names the call.
  def __check(errno)
    raise SystemCallError.new(yield, errno) unless errno == 0

    0
  end

  # Repeats the block until it gives a result. `patience` is :wait, or the `exception` of a call that does not block.
  def __attempt(event, patience, call)
    until (result = yield)
      is_reading = event == IO::READABLE
      return is_reading ? :wait_readable : :wait_writable unless patience
      raise is_reading ? IO::EAGAINWaitReadable : IO::EAGAINWaitWritable, "#{call} would block" unless patience == :wait

      Socket::Native.await(self, event)
    end
    result
  end

  def __transmit(data, flags, address, controls, patience, call)
    data = Socket::Native.string(data)
    address &&= __packed(address)
    patience = true if patience == :wait && Socket::Native.integer(flags).anybits?(Socket::MSG_DONTWAIT)
    count = __attempt(IO::WRITABLE, patience, call) { Socket::Native.send_message(self, data, flags, address, controls) }
    __check(-count) { call } if Integer === count && count < 0
    count
  end

  def __control_rows(controls)
    controls.map do |control|
      next [control.level, control.type, control.data] unless Array === control
      raise ArgumentError, "an argument of ancillary data should be [level, type, data]" unless control.size == 3

      level = Socket::Names.level(__address_family, control[0])
      [level, Socket::Names.control(__address_family, level, control[1]), control[2]]
    end
  end

  # Yields the data, the sender's address, the flags and the control messages. Gives nil at the end of a stream.
  def __receive(size, flags, buffer, patience, control_size = 0)
    flags = Socket::Native.integer(flags || 0)
    patience = true if patience == :wait && flags.anybits?(Socket::MSG_DONTWAIT)
    message = __attempt(IO::READABLE, patience, "recvfrom(2)") { Socket::Native.receive(self, size, flags, control_size) }
    return message if Symbol === message

    data = message[0]
    wants_all = flags.anybits?(Socket::MSG_WAITALL) && flags.nobits?(Socket::MSG_PEEK)
    __complete(data, size, flags) if wants_all && patience == :wait
    message[0] = buffer.replace(data.force_encoding(buffer.encoding)) if buffer
    yield(*message) unless data.empty? && size != 0 && __socket_type != Socket::SOCK_DGRAM
  end

  def __complete(data, size, flags)
    while __socket_type == Socket::SOCK_STREAM && data.bytesize < size
      more = recv(size - data.bytesize, flags & ~Socket::MSG_WAITALL) or break
      data << more
    end
  end

  def __receive_message(size, flags, control_size, wants_rights, patience)
    control_size ||= DEFAULT_CONTROL_SIZE
    __receive(size || DEFAULT_MESSAGE_SIZE, flags, nil, patience, control_size) do |data, sender, found, rows|
      controls = rows.map { |row| Socket::AncillaryData.new(__address_family, *row) }
      controls.each { |control| control.__send__(:receive_rights, wants_rights) }
      [data, __address_info(sender), found, *controls]
    end
  end

  # Yields the descriptor and the peer's address.
  def __take_connection(patience)
    connection = __attempt(IO::READABLE, patience, "accept(2)") { Socket::Native.accept(self) }
    Symbol === connection ? connection : yield(*connection)
  end

  def __connect_within(address, seconds)
    address = __packed(address)
    errno = Socket::Native.connect(self, address)
    errno = __await_backlog(address, seconds) if errno == Errno::EAGAIN::Errno && __address_family == Socket::AF_UNIX
    errno = __await_connection(seconds) if errno == Errno::EINPROGRESS::Errno || errno == Errno::EALREADY::Errno
    raise IO::TimeoutError, "user specified timeout for #{Addrinfo.new(address).inspect_sockaddr}" unless errno

    __check(errno) { "connect(2) for #{Addrinfo.new(address).inspect_sockaddr}" }
  end

  # These two give errno, or nil when the time is up.

  def __await_connection(seconds) = wait_writable(seconds) && getsockopt(Socket::SOL_SOCKET, Socket::SO_ERROR).int

  def __await_backlog(address, seconds)
    deadline = Process.clock_gettime(Process::CLOCK_MONOTONIC) + (seconds || timeout || Float::INFINITY)
    while Process.clock_gettime(Process::CLOCK_MONOTONIC) < deadline
      sleep BACKLOG_RETRY_SECONDS
      errno = Socket::Native.connect(self, address)
      return errno unless errno == Errno::EAGAIN::Errno
    end
  end
end
