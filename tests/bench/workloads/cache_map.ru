# cache.ru with its table in a Prong::Map, where the collector never sees the buffers.
ENTRIES = 250_000
table = Prong::Map.new
ENTRIES.times { |key| table[key] = "x" * 1024 }
count = 0

run lambda { |_env|
  count += 1
  table[count % ENTRIES] = (count % 256).chr * 1024
  [200, { "content-type" => "text/plain", "content-length" => "2" }, ["OK"]]
}
