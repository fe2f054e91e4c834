# The longest stall while garbage is made beside live nokogiri nodes, which have no write barrier. Prints JSON.
# usage: nodes.rb NODES
require "nokogiri"

STEPS = 4_000_000
document = Nokogiri::XML("<list>#{"<item/>" * Integer(ARGV[0])}</list>")
nodes = document.root.children.to_a
recent = Array.new(1000)
stalls = Array.new(STEPS, 0)

started = previous = Process.clock_gettime(Process::CLOCK_MONOTONIC, :microsecond)
STEPS.times do |step|
  recent[step % recent.size] = { id: step, name: "user #{step}" }
  now = Process.clock_gettime(Process::CLOCK_MONOTONIC, :microsecond)
  stalls[step] = now - previous
  previous = now
end

stalls.sort!
puts %({"worst_us":#{stalls[-1]},"tenth_worst_us":#{stalls[-10]},"total_ms":#{(previous - started) / 1000},"entries":#{nodes.size}})
