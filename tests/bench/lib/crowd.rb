# frozen_string_literal: true

require "socket"

# Connections that stay open and do next to nothing: idle after one request, or sending a body at a byte a second.
module Crowd
  REQUEST = "GET / HTTP/1.1\r\nHost: localhost\r\n\r\n"
  UPLOAD = "POST / HTTP/1.1\r\nHost: localhost\r\nContent-Length: 100000\r\n\r\n"
  BURSTS_PER_SECOND = 20

  # They last as long as the block.
  def self.gather(port, idle:, trickling:)
    Process.setrlimit(:NOFILE, Process.getrlimit(:NOFILE).last)
    sockets = []
    idle.times { (sockets << TCPSocket.new("127.0.0.1", port)).last.write(REQUEST) }
    trickling.times { (sockets << TCPSocket.new("127.0.0.1", port)).last.write(UPLOAD) }
    sockets.first(idle).each { |socket| socket.readpartial(4096) }
    trickler = Thread.new { trickle(sockets.last(trickling)) }
    yield
  ensure
    trickler&.kill&.join
    sockets&.each(&:close)
  end

  def self.trickle(sockets)
    sockets.each_slice(sockets.size.fdiv(BURSTS_PER_SECOND).ceil).cycle do |burst|
      burst.each { |socket| socket.write("x") }
      sleep 1.0 / BURSTS_PER_SECOND
    end
  end
end
