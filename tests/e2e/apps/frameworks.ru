# frozen_string_literal: true

# One small site, written once for Sinatra and once for Roda, behind gzip and Rack::Lint.
require "json"
require "rack/session"
require "roda"
require "sinatra/base"

SECRET = "0123456789abcdef" * 4
PAGE = "<h1><%= Rack::Utils.escape_html(name) %></h1><% 3.times do |number| %><i><%= number %></i><% end %>"
DESCRIBE_UPLOAD = ->(upload) { "#{upload[:filename]} #{upload[:tempfile].read.sum}" }

class SinatraSite < Sinatra::Base
  use Rack::Session::Cookie, secret: SECRET

  get("/page/:name") { |name| erb PAGE, locals: { name: } }
  get("/visits") { (session[:visits] = session[:visits].to_i + 1).to_s }
  post("/upload") { DESCRIBE_UPLOAD.call(params["file"]) }
  post("/json") do
    content_type :json
    JSON.generate(doubled: JSON.parse(request.body.read)["numbers"].map { _1 * 2 })
  end
end

class RodaSite < Roda
  plugin :json
  plugin :json_parser
  plugin :render
  plugin :sessions, secret: SECRET

  route do |r|
    r.get("page", String) { |name| render(inline: PAGE, locals: { name: Rack::Utils.unescape(name) }) }
    r.get("visits") { (session["visits"] = session["visits"].to_i + 1).to_s }
    r.post("upload") { DESCRIBE_UPLOAD.call(r.params["file"]) }
    r.post("json") { { doubled: r.params["numbers"].map { _1 * 2 } } }
  end
end

use Rack::Lint
use Rack::Deflater
map("/sinatra") { run SinatraSite }
map("/roda") { run RodaSite.freeze.app }
