# frozen_string_literal: true

require "io/wait"
require "json"
require "socket"

# One connection, with no help from an HTTP library, so that tests see exactly what the server sends.
class Client
  # Only a failing test waits this long.
  PATIENCE = Integer(ENV.fetch("PRONG_TEST_PATIENCE", 60))

  Response = Struct.new(:status, :fields, :body, :complete) do
    def all(name) = fields.filter_map { |field, value| value if field.casecmp?(name) }
    def [](name) = all(name).first
    def json = JSON.parse(body)
  end

  attr_reader :socket

  def initialize(address)
    @socket = address.is_a?(Integer) ? TCPSocket.new("127.0.0.1", address) : UNIXSocket.new(address)
    @buffer = "".b
  end

  def write(text) = tap { @socket.write(text) }

  def close = @socket.close

  def send_request(target, method: "GET", headers: {}, body: nil)
    headers = { "Host" => "localhost", "Content-Length" => body&.bytesize, **headers }.compact
    write("#{method} #{target} HTTP/1.1\r\n#{headers.map { |name, value| "#{name}: #{value}\r\n" }.join}\r\n#{body}")
  end

  def request(target, **options) = send_request(target, **options).response(head: options[:method] == "HEAD")

  def head
    status, *lines = (read_until("\r\n\r\n") or raise EOFError, "no response").split("\r\n")
    Response.new(Integer(status[%r{\AHTTP/1\.1 (\d{3}) }, 1]), lines.map { _1.split(": ", 2) }, "".b, true)
  end

  def response(head: false)
    response = self.head
    head || response.status < 200 || [204, 304].include?(response.status) ? response : read_body(response)
  end

  def read_body(response)
    if response["transfer-encoding"]
      while (part = chunk) && !part.empty?
        response.body << part
      end
      response.complete = !part.nil?
    else
      length = response["content-length"]&.to_i
      response.body = length ? read(length) : rest
      response.complete = length.nil? || response.body.bytesize == length
    end
    response
  end

  # Empty for the last chunk, and nil if the connection ended first.
  def chunk
    size = read_until("\r\n")&.hex or return
    data = read(size + 2)
    data.byteslice(0, size) if data.bytesize == size + 2
  end

  def read(length)
    nil while @buffer.bytesize < length && fill
    take(length)
  end

  # Everything up to the end of the connection.
  def rest = read(2**40)

  def read_until(separator)
    until (position = @buffer.index(separator))
      return unless fill
    end
    take(position + separator.size)
  end

  private

  def take(length)
    front = @buffer.byteslice(0, length)
    @buffer = @buffer.byteslice(front.bytesize..)
    front
  end

  def fill
    @socket.wait_readable(PATIENCE) or raise "the server sent nothing for #{PATIENCE} s"
    @buffer << @socket.readpartial(1 << 20)
  rescue EOFError
    nil
  end
end
