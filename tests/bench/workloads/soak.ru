# Memory over time: each request replaces a record of a table, and makes the kinds of object that have tables of their
# own. /burst builds some 300 MiB and drops it.
require "json"

ENTRIES = 50_000
table = {}
seen = ObjectSpace::WeakKeyMap.new
count = 0

run lambda { |env|
  count += 1
  if env["PATH_INFO"] == "/burst"
    Array.new(2_000_000) { |number| { id: number, name: "user #{number}" } }
  else
    record = { id: count, name: -"user #{count}", kind: :"kind_#{count}", text: "x" * (count % 2000) }
    table.delete(count - ENTRIES)
    table[count] = record
    seen[record[:name]] = record.object_id
    Fiber.new { Fiber.yield JSON.generate(record) }.resume if count % 100 == 0
  end
  [200, { "content-type" => "text/plain", "content-length" => "2" }, ["OK"]]
}
