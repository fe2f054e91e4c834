# frozen_string_literal: true

# Echoes WebSocket messages of up to 64 KiB from a hijacked socket, and streams events. The rest is routes.ru.
require "digest/sha1"

SOCKETS = []
Prong.on_drain { SOCKETS.reject(&:closed?).each { |socket| (socket << frame(8, "")).close } }

def frame(opcode, payload)
  length = payload.bytesize < 126 ? [payload.bytesize].pack("C") : [126, payload.bytesize].pack("Cn")
  [0x80 | opcode].pack("C") + length + payload
end

def echo(socket)
  while (head = socket.read(2))
    length = head.getbyte(1) & 127
    length = socket.read(2).unpack1("n") if length == 126
    mask = socket.read(4).bytes
    socket.write(frame(head.getbyte(0) & 15, socket.read(length).bytes.each_with_index.map { |byte, i| byte ^ mask[i % 4] }.pack("C*")))
  end
  EVENTS << "websocket ended"
  socket.close
end

routes = Rack::Builder.parse_file(File.join(__dir__, "routes.ru"))

run lambda { |env|
  if env["PATH_INFO"] == "/websocket"
    accept = Digest::SHA1.base64digest("#{env["HTTP_SEC_WEBSOCKET_KEY"]}258EAFA5-E914-47DA-95CA-C5AB0DC85B11")
    socket = env["rack.hijack"].call
    SOCKETS << socket
    socket.write("HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Accept: #{accept}\r\n\r\n")
    Thread.new { echo(socket) }.report_on_exception = false
    [200, {}, []]
  elsif env["PATH_INFO"] == "/sse"
    [200, { "content-type" => "text/event-stream" }, lambda { |stream|
      2.times do |number|
        sleep 0.002 until File.exist?("gate-#{env["QUERY_STRING"]}#{number}")
        stream.write("data: #{number}\n\n")
      end
      stream.close
    }]
  else
    routes.call(env)
  end
}
