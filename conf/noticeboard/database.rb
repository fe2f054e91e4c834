# frozen_string_literal: true

require "sequel"

Sequel.default_timezone = :utc
Sequel.extension :migration

# SQLite's own way of waiting for a lock keeps the GVL, which stops the very thread that holds the lock.
wait_in_ruby = ->(connection) { connection.busy_handler_timeout = 5000 if connection.respond_to?(:busy_handler_timeout=) }

DB = Sequel.connect(ENV.fetch("DATABASE_URL", "sqlite://noticeboard.sqlite3"),
                    keep_reference: false, connect_timeout: 5, after_connect: wait_in_ruby)

if DB.database_type == :sqlite
  # Readers never wait for the writer. A writer takes its lock at once, so two cannot deadlock over an upgrade.
  DB.run "PRAGMA journal_mode = WAL"
  DB.transaction_mode = :immediate
end

# A release migrates as it boots, while the last one still serves. The lock is for several machines that boot at once.
Sequel::Migrator.run(DB, File.join(__dir__, "migrations"), use_transactions: true, use_advisory_lock: DB.database_type == :postgres)
