# frozen_string_literal: true

# Middleware and habits that Rack 3 dropped: capitals in header names, a session in Rack itself, an input that rewinds.
use Rack::Lint
use Rack::Deflater
use Rack::Session::Cookie, secret: "0123456789abcdef" * 4

run(lambda do |env|
  request = Rack::Request.new(env)
  request.session[:visits] = request.session[:visits].to_i + 1
  sizes = Array.new(2) { env["rack.input"].read.bytesize.tap { env["rack.input"].rewind } }
  text = [Rack.release[/\A\d+\.\d+/], request.session[:visits], *sizes].join(" ")
  [200, { "Content-Type" => "text/plain", "Set-Cookie" => "a=1\nb=2" }, [text]]
end)
