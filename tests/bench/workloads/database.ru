# Reads through Roda and Sequel, from the database at DATABASE_URL: /books/7 is one row and /shelves/7 a hundred, as
# JSON. /cpu computes for 1 s.
require "json"
require "roda"
require "sequel"

DB = Sequel.connect(ENV.fetch("DATABASE_URL"), max_connections: 8)
DB.run "PRAGMA journal_mode = WAL" if DB.database_type == :sqlite
DB.create_table!(:books) do
  primary_key :id
  Integer :shelf, null: false, index: true
  String :title, null: false
  String :author, null: false
  Integer :pages, null: false
  Float :rating
  TrueClass :in_stock, null: false
end
rows = Array.new(10_000) { |i| [i / 100, "The Collected Works, volume #{i}", "Author #{i % 977}", 80 + (i % 700), (i % 50) / 10.0, i % 3 > 0] }
DB[:books].import(%i[shelf title author pages rating in_stock], rows, slice: 500)
DB.run "ANALYZE"

class Book < Sequel::Model; end
DB.disconnect

class Bookshop < Roda
  plugin :json

  route do |r|
    r.get("books", Integer) { |id| Book.with_pk!(id).values }
    r.get("shelves", Integer) { |shelf| Book.where(shelf:).order(:id).map(&:values) }
    r.get "cpu" do
      deadline = Process.clock_gettime(Process::CLOCK_MONOTONIC) + 1
      rounds = 0
      rounds += 1 while 200.times.sum { |i| "row #{i}".upcase.size } && Process.clock_gettime(Process::CLOCK_MONOTONIC) < deadline
      [rounds]
    end
  end
end

run Bookshop.freeze.app
