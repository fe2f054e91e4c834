# frozen_string_literal: true

# Socket's ready-made servers.
class Socket
  # Where a datagram came from, and the way to answer it.
  class UDPSource
    attr_reader :remote_address, :local_address

    def initialize(remote_address, local_address, &replier)
      @remote_address = remote_address
      @local_address = local_address
      @replier = replier
    end

    def reply(message) = @replier.call(message)

    def inspect = "#<#{self.class}: #{remote_address.inspect_sockaddr} to #{local_address.inspect_sockaddr}>"
  end

  class << self
    def tcp_server_sockets(host = nil, port)
      sockets = bind_all(host, port, :STREAM, &:listen)
      block_given? ? __closing(sockets) { yield sockets } : sockets
    end

    def udp_server_sockets(host = nil, port)
      sockets = bind_all(host, port, :DGRAM, &:bind)
      block_given? ? __closing(sockets) { yield sockets } : sockets
    end

    def unix_server_socket(path)
      File.unlink(path) if !path.start_with?("\0") && File.socket?(path) && File.owned?(path)
      socket = Addrinfo.unix(path).listen
      return socket unless block_given?

      begin
        yield socket
      ensure
        socket.close
        File.unlink(path) unless path.start_with?("\0")
      end
    end

    def accept_loop(*sockets)
      sockets = sockets.flatten(1)
      raise ArgumentError, "no sockets" if sockets.empty?

      loop do
        IO.select(sockets)[0].each do |socket|
          connection, address = socket.accept_nonblock(exception: false)
          yield connection, address unless connection == :wait_readable
        end
      end
    end

    def tcp_server_loop(host = nil, port, &block)
      tcp_server_sockets(host, port) { |sockets| accept_loop(sockets, &block) }
    end

    def unix_server_loop(path, &block) = unix_server_socket(path) { |socket| accept_loop(socket, &block) }

    def udp_server_recv(sockets)
      sockets.each do |socket|
        message, sender = socket.recvmsg_nonblock(exception: false)
        next if message == :wait_readable

        yield message, UDPSource.new(sender, socket.local_address) { |reply| socket.send(reply, 0, sender) }
      end
    end

    def udp_server_loop_on(sockets, &block) = loop { udp_server_recv(IO.select(sockets)[0], &block) }

    def udp_server_loop(host = nil, port, &block)
      udp_server_sockets(host, port) { |sockets| udp_server_loop_on(sockets, &block) }
    end

    private

    # A socket for each of the host's addresses that works, all on the port that the first one gets.
    def bind_all(host, port, type)
      sockets = []
      failure = nil
      Addrinfo.getaddrinfo(host, port, nil, type, nil, AI_PASSIVE).uniq(&:to_sockaddr).each do |address|
        address = address.family_addrinfo(address.ip_address, sockets[0].local_address.ip_port) if sockets.any?
        sockets << yield(address)
      rescue SystemCallError => e
        failure = e
      end
      sockets.empty? ? raise(failure) : sockets
    end
  end
end
