require_relative "../support/check"
require "json"
require "objspace"

def dumped(object) = JSON.parse(ObjectSpace.dump(object))
def calm(source) = run_ruby(source, "-robjspace", env: { "PRONG_GC_STRESS" => "0", "PRONG_GC_VERIFY" => "0" }).first

test "an object is old after three collections" do
  assert_equal "[false, false, true]\n", calm(<<~RUBY)
    object = Object.new
    p Array.new(3) { GC.start; ObjectSpace.dump(object).include?('"old":true') }
  RUBY
end

test "GC.start's keywords choose the kind of collection" do
  assert_equal "[1, 0]\n[0, 1]\n:marking\n:sweeping\n:none\n", calm(<<~RUBY)
    def counts = GC.stat.values_at(:minor_gc_count, :major_gc_count).then { |before| yield; GC.stat.values_at(:minor_gc_count, :major_gc_count).zip(before).map { _1 - _2 } }
    3.times { GC.start }
    p counts { GC.start(full_mark: false) }, counts { GC.start }
    [{ immediate_mark: false, immediate_sweep: false }, { immediate_sweep: false }, {}].each { |options| GC.start(**options); p GC.latest_gc_info(:state) }
  RUBY
  assert_raises(ArgumentError) { GC.start(unknown: 1) }
end

test "GC.stat counts allocations exactly" do
  counts = Array.new(2) do
    before = GC.stat(:total_allocated_objects)
    100.times { Object.new }
    GC.stat(:total_allocated_objects) - before
  end
  assert_equal 100, counts.last
  assert_raises(ArgumentError) { GC.stat(:unknown) }
  assert_equal 3, GC::INTERNAL_CONSTANTS[:RVALUE_OLD_AGE]
end

test "GC.stress collects at every allocation" do
  before = GC.count
  GC.stress = true
  texts = Array.new(10) { |number| "text #{number}" }
  GC.stress = false
  assert GC.count - before >= 10
  assert_equal "text 9", texts.last
end

test "a dump has the address and the references" do
  child = Object.new
  holder = Object.new
  holder.instance_variable_set(:@child, child)
  [holder, [child], [child] * 100, { key: child }, Struct.new(:child).new(child)].each do |parent|
    assert dumped(parent)["references"].include?(dumped(child)["address"])
  end
  assert dumped("short")["embedded"]
end

test "every line of a heap dump is JSON, whatever the names and contents" do
  odd = ["quote \" slash \\ \n \0", "\xff".b, Class.new.set_temporary_name("odd \" name")]
  lines = ObjectSpace.dump_all(output: :string).lines
  assert(lines.grep(/quote|odd|"ROOT"/).map { |line| JSON.parse(line) }.any? { |entry| entry["value"] == odd[0] })
  assert(lines.all? { |line| line.start_with?("{") && line.end_with?("}\n") && line.valid_encoding? })
end

test "compaction keeps ids, identity hashes, fields, weak maps and warm caches right" do
  Moving = Array.new(300) { |number| "constant #{number}" }
  read = -> { Moving.last }
  read.call
  objects = Array.new(900) { |number| [Object.new, +"text", []][number % 3].tap { _1.instance_variable_set(:@number, number) } }
  objects.select!.with_index { |_, index| index % 5 == 0 }
  ids = objects.map(&:object_id)
  table = objects.each_with_object({}.compare_by_identity) { |object, all| all[object] = true }
  weak = ObjectSpace::WeakMap.new
  objects.each { |object| weak[object] = object }
  GC.compact
  assert_equal ids, objects.map(&:object_id)
  assert(objects.all? { |object| table[object] && weak[object].equal?(object) })
  assert_equal (0...900).step(5).to_a, objects.map { _1.instance_variable_get(:@number) }
  assert_equal "constant 299", read.call
end

test "weak maps let go of dead keys" do
  weak = ObjectSpace::WeakMap.new
  by_value = ObjectSpace::WeakKeyMap.new
  Thread.new { 200.times { |number| weak[Object.new] = by_value["key #{number}"] = Comparable } }.join
  GC.start
  assert weak.size < 50
  assert (0...200).count { |number| by_value.key?("key #{number}") } < 50
end

test "symbols, classes and code made at run time are collected" do
  assert_equal "[true, true, :kept_7]\n", calm(<<~RUBY)
    kept = "kept_\#{7}".to_sym
    base = Class.new
    Thread.new { 5000.times { |n| "made_\#{n}".to_sym; Class.new(base) { class_eval "def x = \#{n}" }.new.x } }.join
    2.times { GC.start }
    p [Symbol.all_symbols.grep(/\\Amade_/).size < 100, base.subclasses.size < 100, kept]
  RUBY
end

test "a call site is not fooled when a dead class's shape is used again" do
  assert_equal "true\n", calm(<<~RUBY)
    kinds = Array.new(3) { |n| Module.new { define_method(:kind) { n } } }
    p (0...60_000).all? { |n| GC.start if n % 10_000 == 0; Object.new.extend(kinds[n % 3]).kind == n % 3 }
  RUBY
end

test "a bad debugging switch is refused by name" do
  _, error, status = run_ruby("1", env: { "PRONG_GC_STRESS_MODE" => "often" })
  assert_match "PRONG_GC_STRESS_MODE must be", error
  refute status.success?
end if defined?(Prong)

test "a symbol that is asked for between the marking and the sweeping stays itself" do
  assert_equal "true\n", calm(<<~'RUBY')
    Thread.new { 3000.times { |n| "lazy_#{n}".to_sym } }.join
    GC.start(immediate_sweep: false)
    kept = Array.new(1000) { |n| "lazy_#{n * 3}".to_sym } + Symbol.all_symbols.select { |name| name.end_with?("77") }
    texts = kept.map(&:to_s)
    20_000.times { |n| "other_#{n}".to_sym }
    GC.start
    p kept.map(&:to_s) == texts && texts.map(&:to_sym) == kept
  RUBY
end

test "compaction leaves right what threads inside blocking calls hold" do
  reader, writer = IO.pipe
  queue = Queue.new
  waits = [-> { reader.read(4, +"") }, -> { queue.pop }, -> { sleep && "woke" }]
  threads = waits.map { |wait| Thread.new { Array.new(50) { |n| "held #{n}" }.then { |held| [wait.call, held.last] } } }
  Thread.pass until threads.all?(&:stop?)
  GC.verify_compaction_references(expand_heap: true, toward: :empty)
  writer.write("read")
  queue << "item"
  threads.last.wakeup
  assert_equal [["read", "held 49"], ["item", "held 49"], ["woke", "held 49"]], threads.map(&:value)
end

test "exhausted memory raises NoMemoryError, and what was built is intact" do
  env = { "PRONG_GC_STRESS" => "0", "PRONG_GC_VERIFY" => "0" }
  assert_equal "[true, true, true, true]\n", run_ruby(<<~'RUBY', env:).first
    USUAL, HARD = Process.getrlimit(:DATA)
    def limit(bytes) = Process.setrlimit(Process::RLIMIT_DATA, bytes, HARD)

    def fill(store, sample)
      count = 0
      # The second round lifts the limit through call sites that the first has warmed, and so allocates nothing.
      2.times do |round|
        limit(File.read("/proc/self/status").split("VmData:").last.to_i * 1024 + (8 << 20))
        raise NoMemoryError if round == 0
        loop { store[count] = sample.call(count) and count += 1 }
      rescue NoMemoryError
        limit(USUAL)
      end
      store.size == count && count > 100 && count.times.all? { |n| store[n] == sample.call(n) }
    end
    p [[], {}].product([->(n) { n.to_s * 2000 }, ->(n) { [n, n.to_s * 20] }]).map { |store, sample| fill(store, sample) }
  RUBY
end unless File.read("/proc/self/maps").include?("libasan")
