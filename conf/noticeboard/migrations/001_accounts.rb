# frozen_string_literal: true

require "securerandom"

Sequel.migration do
  up do
    create_table(:users) do
      primary_key :id
      String :name, null: false, unique: true
      String :password_hash, null: false
    end

    create_table(:logins) do
      String :token_digest, primary_key: true
      foreign_key :user_id, :users, null: false, on_delete: :cascade
      Time :expires_at, null: false, index: true
    end

    create_table(:secrets) { String :session, null: false }
    self[:secrets].insert(session: SecureRandom.hex(64))
  end

  down { drop_table(:secrets, :logins, :users) }
end
