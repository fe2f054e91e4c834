# Databases for the tests of the sqlite3 driver. On CRuby they need the gem.
require_relative "check"
require "tmpdir"

begin
  require "sqlite3"
rescue LoadError => e
  test("a build without the driver says so") { assert_match "built without sqlite3", e.message }
  exit
end

def memory_database(**options) = SQLite3::Database.new(":memory:", options)

# Yields the path of a new database that has the table t(n), and a connection to it.
def with_database_file(journal: "delete")
  Dir.mktmpdir do |folder|
    SQLite3::Database.new(path = "#{folder}/test.db") do |database|
      database.execute_batch("pragma journal_mode = #{journal}; pragma synchronous = off; create table t(n)")
      yield path, database
    end
  end
end

ENDLESS = "with recursive numbers(n) as (select 1 union all select n + 1 from numbers)".freeze
