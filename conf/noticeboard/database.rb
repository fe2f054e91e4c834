# frozen_string_literal: true

require "sequel"

Sequel.default_timezone = :utc
Sequel.extension :migration

DB = Sequel.connect(ENV.fetch("DATABASE_URL", "sqlite://noticeboard.sqlite3"), keep_reference: false, connect_timeout: 5)

if DB.database_type == :sqlite
  # Readers never wait for the writer. A writer takes its lock at once, so two cannot deadlock over an upgrade.
  DB.run "PRAGMA journal_mode = WAL"
  DB.transaction_mode = :immediate
end

# A release migrates as it boots, while the last one still serves. The lock is for several machines that boot at once.
Sequel::Migrator.run(DB, File.join(__dir__, "migrations"), use_transactions: true, use_advisory_lock: DB.database_type == :postgres)
