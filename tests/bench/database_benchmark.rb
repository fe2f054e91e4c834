# frozen_string_literal: true

# Reads from SQLite and PostgreSQL through HTTP, beside Puma with the same precompiled gems.
require_relative "../ruby/support/postgres"

ONE_ROW = "/books/7"
HUNDRED_ROWS = "/shelves/7"

def p99_latency(server, path)
  deadline = RunningServer.now + seconds
  times = server.latencies(path) { RunningServer.now < deadline }.sort
  times[(times.size * 0.99).ceil - 1]
end

def compare_reads(sides, url)
  variables = { "DATABASE_URL" => url }
  results = compare(sides) do |side|
    rates = side.serve("database.ru", variables:) do |server|
      rows = [ONE_ROW, HUNDRED_ROWS].map { |path| [JSON.parse(server.get(path))].flatten.size }
      raise BenchError, "#{side.name} answered with #{rows.join(" and ")} rows" unless rows == [1, 100]

      { "1 row/s" => warm_load(server, ONE_ROW).rate, "100 rows/s" => warm_load(server, HUNDRED_ROWS).rate }
    end
    side.serve("database.ru", threads: 8, pinned: false, variables:) do |server|
      server.load(1, ONE_ROW)
      rates.merge("p99 alone ms" => p99_latency(server, ONE_ROW),
                  "p99 beside ms" => beside(1, -> { server.get("/cpu") }) { p99_latency(server, ONE_ROW) })
    end
  end
  ["1 row/s", "100 rows/s"].each do |figure|
    results.ratio figure, "Prong", "Puma", at_least: 1.5
    results.ratio figure, "Prong", "Puma with sequel_pg"
  end
  results.ratio "p99 beside ms", "Prong", "Puma"
end

benchmark "database", "one row and a hundred through Roda and Sequel; the 99th percentile beside a computing request" do
  Peers.provide("sequel_pg")
  sides = [Server.prong(build), Server.puma("Puma", "NO_SEQUEL_PG" => "1")]

  puts " SQLite"
  compare_reads(sides, "sqlite://books.sqlite3")

  puts " PostgreSQL"
  postgres = Postgres.new.start
  # Its sessions inherit this, and so share wrk's core and leave the server's alone.
  system("taskset", "-cp", RunningServer.cores.last.to_s, postgres.pid.to_s, out: File::NULL, exception: true)
  compare_reads([*sides, Server.puma("Puma with sequel_pg")], postgres.url)
ensure
  postgres&.destroy
end
