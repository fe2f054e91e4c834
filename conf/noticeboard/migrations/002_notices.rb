# frozen_string_literal: true

Sequel.migration do
  up do
    create_table(:notices) do
      primary_key :id
      foreign_key :user_id, :users, null: false, index: true
      String :text, text: true, null: false
      Time :posted_at, null: false
    end

    create_table(:board) { Bignum :revision, null: false }
    self[:board].insert(revision: 0)
  end

  down { drop_table(:board, :notices) }
end
