# frozen_string_literal: true

class UNIXSocket < BasicSocket
  class << self
    def pair(type = :STREAM, protocol = 0, &) = __open_pair(:UNIX, type, protocol, &)
    alias socketpair pair
  end

  def initialize(path)
    __open_at(path) { |address| __connect_within(address, nil) }
  end

  def path = (@path ||= Socket.unpack_sockaddr_un(getsockname)).dup

  def addr = __summary(getsockname)

  def peeraddr = __summary(getpeername)

  def recvfrom(size, flags = nil, buffer = nil)
    __receive(size, flags, buffer, :wait) { |data, sender| [data, __summary(sender)] }
  end

  def send_io(stream)
    descriptor = stream.respond_to?(:fileno) ? stream.fileno : Integer.try_convert(stream)
    raise TypeError, "neither IO nor file descriptor" unless descriptor

    sendmsg("\0", 0, nil, [Socket::SOL_SOCKET, Socket::SCM_RIGHTS, [descriptor].pack("i")])
    nil
  end

  def recv_io(stream_class = IO, mode = nil)
    rows = __receive(1, 0, nil, :wait, 64) { |*message| message.last }
    rights = rows&.find { |level, type| level == Socket::SOL_SOCKET && type == Socket::SCM_RIGHTS }
    descriptor, *surplus = rights ? rights[2].unpack("i*") : raise(SocketError, "file descriptor was not passed")
    surplus.each { |each| IO.for_fd(each).close }
    stream_class ? stream_class.for_fd(descriptor, *mode) : descriptor
  end

  private

  def __summary(address) = ["AF_UNIX".b, address.empty? ? "".b : Socket.unpack_sockaddr_un(address)]

  def __open_at(path)
    address = Socket.sockaddr_un(String === path && path.start_with?("\0") ? path : File.path(path))
    __adopt(Socket::Native.open(Socket::AF_UNIX, Socket::SOCK_STREAM, 0))
    begin
      is_ready = yield address
    ensure
      close unless is_ready
    end
  end
end

class UNIXServer < UNIXSocket
  def initialize(path)
    __open_at(path) do |address|
      __check(Socket::Native.bind(self, address)) { "bind(2) for #{path}" }
      listen(Socket::SOMAXCONN)
    end
  end

  def listen(backlog) = Socket::Native.listen(self, backlog)

  def accept = __take_connection(:wait) { |descriptor| UNIXSocket.for_fd(descriptor) }

  def accept_nonblock(exception: true) = __take_connection(exception) { |descriptor| UNIXSocket.for_fd(descriptor) }

  def sysaccept = __take_connection(:wait) { |descriptor| descriptor }
end
