require_relative "../support/check"
require "json"
require "objspace"

test "GC.config can hold major collections back, and says when one is due" do
  output, = run_ruby(<<~RUBY, env: { "PRONG_GC_STRESS" => "0", "PRONG_GC_VERIFY" => "0" })
    GC.start
    GC.config(rgengc_allow_full_mark: false)
    majors = GC.stat(:major_gc_count)
    kept = []
    until GC.latest_gc_info(:need_major_by) || kept.size > 500
      kept << Array.new(2000) { "x" * 200 }
      GC.start(full_mark: false)
    end
    p [GC.stat(:major_gc_count) - majors, kept.size < 500, GC.config[:rgengc_allow_full_mark]]
  RUBY
  assert_equal "[0, true, false]\n", output
end if defined?(Prong)

test "a compaction reports its moves by type" do
  kept = Array.new(500) { |number| { number => number } }
  moves = GC.verify_compaction_references(expand_heap: true, toward: :empty)
  assert moves[:moved][:T_HASH] > 400
  assert_equal moves[:moved][:T_HASH], moves.values_at(:moved_up, :moved_down).sum { _1.fetch(:T_HASH, 0) } if defined?(Prong)
  assert_equal [%i[considered moved moved_up moved_down], 499], [GC.latest_compact_info.keys, kept.last[499]]
end

test "the profiler keeps every pause while it is on" do
  GC::Profiler.enable
  70.times { GC.start(full_mark: false) }
  assert GC::Profiler.raw_data.size >= 70
  assert(GC::Profiler.raw_data.all? { |pause| pause[:HEAP_USE_SIZE].between?(1, pause[:HEAP_TOTAL_SIZE]) })
  assert_match(/\AGC \d+ invokes.\nIndex .*\n +1 /, GC::Profiler.result)
  GC::Profiler.disable
  GC::Profiler.clear
  assert_equal [nil, "", 0.0], [GC::Profiler.raw_data, GC::Profiler.result, GC::Profiler.total_time]
end

test "an id leads back to its object, and no other number does" do
  [nil, true, false, 0, -42, 2**62 - 1, 2**80, 1.5, :name, "text", Object].each { |object| assert_same object, ObjectSpace._id2ref(object.object_id) }
  [1 << 60, (1 << 40) + 12, 36, -8, (1 << 70) + 1].each { |id| assert_raises(RangeError) { ObjectSpace._id2ref(id) } }
end

test "counts and sizes add up" do
  kept = Array.new(10) { |number| number.to_s * 100_000 }
  counts = ObjectSpace.count_objects({ stale: 5 })
  assert_equal [0, counts[:TOTAL]], [counts[:stale], counts.except(:TOTAL).values.sum]
  sizes = ObjectSpace.count_objects_size
  assert_equal sizes[:TOTAL], sizes.except(:TOTAL).values.sum
  assert sizes[:T_STRING] > kept.sum(&:size)
  assert ObjectSpace.memsize_of(kept[0]).between?(100_000, 200_000)
end

test "roots are named" do
  $rooted = Object.new
  assert(ObjectSpace.reachable_objects_from_root.to_a.assoc("global_tbl").last.any? { |object| $rooted.equal?(object) })
end

class Maker
  LINE = __LINE__ + 3

  def make(number) = [
    [Object.new, [number], { number => 1 }, "text #{number}", -> {}, (number..), +"literal"],
  ].first
end

test "an allocation's site survives compaction, and is not passed on to later objects" do
  before = GC.count
  made = ObjectSpace.trace_object_allocations { Array.new(50) { |number| Maker.new.make(number) } }.last
  ObjectSpace.trace_object_allocations { 2000.times { Array.new(20) { Object.new }.first(9) } }
  GC.verify_compaction_references(expand_heap: true, toward: :empty)
  made.each do |object|
    assert_equal [__FILE__, Maker::LINE], [ObjectSpace.allocation_sourcefile(object), ObjectSpace.allocation_sourceline(object)], object.inspect
    assert ObjectSpace.allocation_generation(object).between?(before, GC.count)
  end
  assert_equal ["Maker", :make], [ObjectSpace.allocation_class_path(made[1]), ObjectSpace.allocation_method_id(made[1])]
  assert_equal [__FILE__, Maker::LINE, "make"], JSON.parse(ObjectSpace.dump(made[1])).values_at("file", "line", "method")
  later = Array.new(3000) { |number| number.even? ? Object.new : "x" * (number % 200) }
  assert(later.none? { |object| ObjectSpace.allocation_generation(object) }) if defined?(Prong)
  ObjectSpace.trace_object_allocations_clear
  assert_nil ObjectSpace.allocation_sourcefile(made[1])
end

test "dump_all(since:) has only what was traced from that generation on" do
  kept = ObjectSpace.trace_object_allocations { [+"earlier", GC.start, GC.count, +"later"] }
  values = ObjectSpace.dump_all(output: :string, since: kept[2]).lines.map { JSON.parse(_1)["value"] }
  assert_equal ["later"], values & %w[earlier later]
end
