# frozen_string_literal: true

require_relative "accounts"

# The notices. Each change also advances the board's revision, which tells every worker that its cached page is stale.
module Notices
  LONGEST = 500
  SHOWN = 50

  module_function

  def post(user, text)
    raise Refusal, "A notice is 1 to #{LONGEST} characters long." unless text.strip.size.between?(1, LONGEST)

    DB.transaction do
      DB[:board].update(revision: Sequel[:revision] + 1)
      DB[:notices].insert(user_id: user[:id], text: text.strip, posted_at: Time.now)
    end
  end

  def revision = DB[:board].get(:revision)

  def latest(**filter)
    DB[:notices].where(filter).join(:users, id: :user_id).select(:text, :posted_at, :name).reverse(Sequel[:notices][:id]).limit(SHOWN).all
  end
end
