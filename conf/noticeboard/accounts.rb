# frozen_string_literal: true

require "bcrypt"
require "digest"
require "securerandom"
require_relative "database"

# Something that the user can put right. The message is for them.
class Refusal < StandardError; end

# Users, and who is logged in. A login is a row, so logging out ends it even for a stolen cookie.
module Accounts
  NAME = /\A[a-z0-9_]{2,30}\z/
  PASSWORD_BYTES = 10..72 # bcrypt ignores what comes after 72.
  LOGIN_SECONDS = 14 * 24 * 3600

  module_function

  # This and `log_in` return the token of a new login.
  def register(name, password)
    raise Refusal, "A name is 2 to 30 small letters, digits or underscores." unless NAME.match?(name)
    raise Refusal, "A password is 10 to 72 bytes long." unless PASSWORD_BYTES.cover?(password.bytesize)

    start_login(DB[:users].insert(name:, password_hash: BCrypt::Password.create(password).to_s))
  rescue Sequel::UniqueConstraintViolation
    raise Refusal, "That name is taken."
  end

  def log_in(name, password)
    user = DB[:users].first(name:) if PASSWORD_BYTES.cover?(password.bytesize)
    return start_login(user[:id]) if user && BCrypt::Password.new(user[:password_hash]) == password

    raise Refusal, "The name or the password is wrong."
  end

  def log_out(token) = logins(token).delete

  def user(token) = logins(token).where { expires_at > Time.now }.join(:users, id: :user_id).select(:id, :name).first

  def start_login(user_id)
    token = SecureRandom.hex(32)
    DB[:logins].where { expires_at < Time.now }.delete
    DB[:logins].insert(token_digest: Digest::SHA256.hexdigest(token), user_id:, expires_at: Time.now + LOGIN_SECONDS)
    token
  end

  def logins(token) = DB[:logins].where(token_digest: Digest::SHA256.hexdigest(token.to_s))
end
