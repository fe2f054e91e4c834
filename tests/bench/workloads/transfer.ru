# frozen_string_literal: true

# A PUT is read and answered with its size. GET /?N streams N MiB.
PIECE = ("x" * 65_536).freeze

run lambda { |env|
  if env["REQUEST_METHOD"] == "PUT"
    buffer = +""
    size = 0
    size += buffer.bytesize while env["rack.input"].read(PIECE.size, buffer)
    [200, {}, [size.to_s]]
  else
    pieces = env["QUERY_STRING"].to_i * 16
    [200, { "content-length" => (pieces * PIECE.size).to_s }, Enumerator.new { |out| pieces.times { out << PIECE } }]
  end
}
