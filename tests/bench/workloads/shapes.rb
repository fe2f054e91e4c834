# The longest stall while a large heap of one shape is replaced piece by piece. Prints JSON.
# usage: shapes.rb tree|list|fibers|weak [PERCENT_OF_FULL_SIZE]
PERCENT = Integer(ARGV[1] || 100)
Node = Struct.new(:left, :right)

# A full binary tree of a million nodes, under a spine of 100,000. A step replaces a twig of seven nodes.
class Tree
  TWIG = 3

  def initialize
    @depth = (PERCENT * 10_486).bit_length - 1
    @crown = grow(@depth)
    @root = @crown
    (PERCENT * 1000).times { @root = Node.new(@root, nil) }
  end

  def steps = PERCENT * 15_000
  def grow(depth) = depth.zero? ? nil : Node.new(grow(depth - 1), grow(depth - 1))

  def step(number)
    node = @crown
    (@depth - TWIG - 1).times { |level| node = number[level].zero? ? node.left : node.right }
    node.left = grow(TWIG)
  end
end

# A queue of a million links. A step adds one at the tail and drops the head.
class List
  def initialize
    @head = @tail = Node.new
    (PERCENT * 10_000).times { |number| append(number) }
  end

  def steps = PERCENT * 60_000
  def append(number) = @tail = @tail.right = Node.new("link #{number}", nil)

  def step(number)
    append(number)
    @head = @head.right
  end
end

# 10,000 fibers, suspended ten calls deep. A step resumes one, which replaces what it holds.
class Fibers
  def initialize
    @fibers = Array.new(PERCENT * 100) { Fiber.new { descend(10) }.tap(&:resume) }
  end

  def steps = PERCENT * 10_000
  def step(number) = @fibers[number % @fibers.size].resume(number)

  def descend(depth)
    held = ["level #{depth}"]
    return descend(depth - 1) + held if depth > 0

    loop { held = Array.new(8, Fiber.yield(held)).map(&:to_s) }
  end
end

# A weak map of a million live entries. A step adds one, and lets the oldest key die.
class Weak
  def initialize
    @map = ObjectSpace::WeakMap.new
    @keys = Array.new(PERCENT * 10_000)
    @keys.size.times { |number| step(number) }
  end

  def steps = PERCENT * 30_000

  def step(number)
    key = @keys[number % @keys.size] = Object.new
    @map[key] = key
  end
end

heap = { "tree" => Tree, "list" => List, "fibers" => Fibers, "weak" => Weak }.fetch(ARGV[0]).new
stalls = Array.new(heap.steps, 0)
majors = GC.stat(:major_gc_count)

started = previous = Process.clock_gettime(Process::CLOCK_MONOTONIC, :microsecond)
stalls.size.times do |step|
  heap.step(step)
  now = Process.clock_gettime(Process::CLOCK_MONOTONIC, :microsecond)
  stalls[step] = now - previous
  previous = now
end

majors = GC.stat(:major_gc_count) - majors
stalls.sort!
puts %({"worst_us":#{stalls[-1]},"tenth_worst_us":#{stalls[-10]},"total_ms":#{(previous - started) / 1000},"majors":#{majors}})
