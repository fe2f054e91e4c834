# frozen_string_literal: true

require "rack/bad_request"
require "roda"
require "tilt/erubi"
require_relative "notices"

# The pages. Templates escape whatever `<%= %>` prints, and every POST needs the token of its form.
class Noticeboard < Roda
  UNAVAILABLE = [Sequel::DatabaseConnectionError, Sequel::DatabaseDisconnectError, Sequel::PoolTimeout].freeze
  CachedPage = Data.define(:revision, :html)
  CACHE = {}
  # Part of the ETag, as a new release may draw the same notices differently.
  RELEASE = SecureRandom.hex(4)

  plugin :render, escape: true, views: File.join(__dir__, "views")
  plugin :sessions, key: "noticeboard", secret: ENV.fetch("SESSION_SECRET") { DB[:secrets].get(:session) }
  plugin :route_csrf, csrf_failure: :empty_403
  plugin :caching
  plugin :head
  plugin(:not_found) { view(content: "<p>There is no such page.</p>") }
  plugin :default_headers, "content-type" => "text/html; charset=utf-8", "cache-control" => "no-store",
                           "x-content-type-options" => "nosniff",
                           "content-security-policy" => "default-src 'none'; form-action 'self'; frame-ancestors 'none'"

  plugin :error_handler, classes: [Rack::BadRequest, *UNAVAILABLE] do |error|
    if Rack::BadRequest === error
      response.status = 400
      next view(content: "<p>The form is malformed.</p>")
    end

    # Sequel has dropped the broken connection, and opens another for the next request.
    env["rack.errors"].puts "the database is unavailable: #{error.message.inspect}"
    response.status = 503
    response["retry-after"] = "1"
    view(content: "<p>The database is unavailable. Try again in a moment.</p>")
  end

  route do |r|
    r.root { front_page }

    check_csrf!

    r.is("register") { account_form("Register") { |name, password| Accounts.register(name, password) } }
    r.is("login") { account_form("Log in") { |name, password| Accounts.log_in(name, password) } }

    r.post "logout" do
      Accounts.log_out(session["login"])
      clear_session
      r.redirect "/", 303
    end

    r.is "mine" do
      user = Accounts.user(session["login"]) or r.redirect("/login", 303)
      form("mine", -> { { user:, notices: Notices.latest(user_id: user[:id]) } }) { Notices.post(user, field("text")) }
    end
  end

  private

  # The same for every visitor, so a worker renders it once for each revision, and a browser fetches it once.
  def front_page
    revision = Notices.revision
    response["cache-control"] = "no-cache"
    request.etag "#{RELEASE}-#{revision}"
    page = CACHE[:front]
    page = CACHE[:front] = CachedPage.new(revision, view("notices", locals: { notices: Notices.latest }).freeze) if page&.revision != revision
    page.html
  end

  def account_form(action)
    form("account", -> { { action: } }) do
      token = yield field("name"), field("password")
      clear_session
      session["login"] = token
    end
  end

  # Shows a form. When it is posted, the block acts on it, or refuses and has it shown again.
  def form(template, locals)
    request.get { view(template, locals: locals.call) }
    request.post do
      yield
      request.redirect "/mine", 303
    rescue Refusal => e
      response.status = 422
      @refusal = e.message
      view(template, locals: locals.call)
    end
  end

  def field(name)
    text = request.POST[name]
    return text if text.is_a?(String) && text.encoding == Encoding::UTF_8 && text.valid_encoding? && !text.include?("\0")

    raise Refusal, "The #{name} is missing, or is not text."
  end

  # What the user typed, for showing a refused form again.
  def typed(name)
    field(name) if request.post?
  rescue Refusal
    nil
  end
end
