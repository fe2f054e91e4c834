# frozen_string_literal: true

# The rules that the collector, the layouts and compiled code keep for an extension.
require_relative "support/extension"
BINARY = build_extension("#{__dir__}/boxes.c")
require BINARY

KINDS = [Boxes::Plain, Boxes::WithBarrier, Boxes::Untyped].freeze

def collect_minor = 2.times { GC.start(full_mark: false) }
def overwrite_garbage = Array.new(2000) { "garbage #{_1}" }

# CRuby never compacts unless asked, and Prong does when it seals.
def seal = defined?(Prong) ? Process.warmup : GC.start

test "each type has CRuby's number" do
  { Object.new => 1, Class.new => 2, Module.new => 3, 1e300 => 4, "" => 5, /a/ => 6, [] => 7, {} => 8, Struct.new(:a).new => 9,
    (1..2) => 9, 2**70 => 10, $stdin => 11, proc {} => 12, Thread.current => 12, Mutex.new => 12, Boxes::Untyped.new => 12,
    "a".match(/a/) => 13, 1i => 14, 1r => 15 }.each do |object, number|
    assert_equal number, Boxes.type_number(object), object.inspect
  end
end

test "the class word follows a new singleton class, and is filled in by compiled code" do
  klass = Class.new { def initialize = @field = 1 }
  5000.times do |index|
    assert_equal [klass, Array], [Boxes.class_word(klass.new), Boxes.class_word([index])]
  end
  [+"", [], {}, klass.new, *KINDS.map(&:new)].each do |object|
    singleton = object.singleton_class
    object.instance_variable_set(:@added, 1)
    assert_equal singleton, Boxes.class_word(object)
  end
end

test "a string ends in NUL after any change" do
  random = Random.new(1)
  changes = [->(text) { text << ("x" * random.rand(90)) }, ->(text) { text[random.rand(9), random.rand(200)] || +"" },
             ->(text) { text.chop! || text }, ->(text) { text.tap { _1.slice!(0, random.rand(30)) } },
             ->(text) { text.tap { _1.slice!(random.rand(60)..) } }, ->(text) { text.dup.replace(text * 2)[0, 400] },
             ->(text) { text.squeeze! || text }, ->(text) { text.split("xx").first || +"" }, ->(text) { text.clear << "ab  " },
             ->(text) { text.rstrip! || text }, ->(text) { text.byteslice(0, text.size / 2) },
             ->(text) { text.tap { _1.insert(0, "y" * 70) } }, ->(text) { text[/y+/] || text }]
  earlier = [+""]
  2000.times do
    earlier = earlier.last(4) << changes.sample(random:).call(earlier.last)
    assert(earlier.all? { Boxes.terminated?(_1) })
  end
end if defined?(Prong)

test "what an old box was given outlives minor collections, also once sealed" do
  boxes = KINDS.map(&:new)
  [-> { 4.times { GC.start } }, -> { seal }].each do |age|
    age.call
    boxes.each_with_index { |box, index| box.put("content #{index}") }
    collect_minor
    overwrite_garbage
    assert_equal ["content 0", "content 1", "content 2"], boxes.map(&:get)
  end
end

test "an array that C writes with no barrier keeps its items" do
  afterwards = [->(_) { collect_minor }, ->(_) { GC.start }, ->(array) { array.concat(array.map { nil }) && collect_minor }]
  [3, 100, 50_000].product(afterwards) do |length, collect|
    array = Array.new(length)
    4.times { GC.start }
    Boxes.unprotect(array)
    collect_minor
    Thread.new { Boxes.poke(array, length - 1, "item #{length}") && nil }.join
    collect.call(array)
    overwrite_garbage
    assert_equal "item #{length}", array[length - 1]
  end
end

test "a symbol that only C holds stays" do
  boxes = Array.new(30) { KINDS[_1 % 3].new }
  4.times { GC.start }
  boxes.each_with_index { |box, index| box.put("only in a box #{index}".to_sym) }
  3.times { GC.start }
  100.times { "another #{_1}".to_sym }
  assert_equal Array.new(30) { "only in a box #{_1}" }, boxes.map { _1.get.name }
end

test "GC.stat counts the boxes that have no barrier" do
  count = -> { GC.start || GC.stat(:remembered_wb_unprotected_objects) }
  before = count.call
  boxes = Array.new(3000) { KINDS[_1 % 3].new }
  assert (count.call - before).between?(1900, 2000), boxes.size.to_s
end if defined?(Prong)

test "a registered address is a root" do
  Boxes.swap_registered(["registered", 1].join)
  GC.start
  overwrite_garbage
  assert_equal "registered1", Boxes.swap_registered(nil)
end

test "sealing moves nothing that C points to, marked or not" do
  owners = Array.new(200) { overwrite_garbage.first(0) << Object.new << ("text #{_1} " * (_1.even? ? 1 : 200)) }
  boxes = owners.map { Boxes::WithBarrier.new.remember(*_1) }
  seal
  overwrite_garbage
  boxes.zip(owners) do |box, (object, text)|
    assert object.equal?(box.remembered_object)
    assert box.remembers_bytes_of?(text)
  end
end

test "dead boxes are freed, cycles too" do
  before = Boxes.freed
  pair = ->(box) { box.put(Boxes::Plain.new).put(box) }
  Thread.new { 300.times { pair.call(KINDS[_1 % 3].new) } }.join
  GC.start
  assert Boxes.freed - before > 500
end

test "a wrong argument for typed data raises" do
  assert_equal 1, Boxes.unwrap(Boxes::WithBarrier.new.tap { _1.put(1) })
  [nil, 1, "", Object.new, proc {}, Mutex.new, Time.now, /a/, Boxes::Untyped.new].each do |wrong|
    assert_match(/wrong argument type .* \(expected box\)/, assert_raises(TypeError) { Boxes.unwrap(wrong) }.message)
  end
end

test "a box has instance variables, and reports its size" do
  require "objspace"
  KINDS.each do |kind|
    subclass = Class.new(kind) { attr_accessor :first, :second }
    box = subclass.new
    3000.times { |index| box.first, box.second = index, box.put(index).to_s }
    GC.start
    assert_equal [2999, "2999", 2999], [box.first, box.second, box.get]
  end
  assert ObjectSpace.memsize_of(Boxes::Plain.new) > 12_345
end

test "every arity is called alike from compiled code" do
  20_000.times do |index|
    results = [Boxes.subtract(index, 1, 2), Boxes.seventh(1, 2, 3, 4, 5, 6, index), Boxes.last(1, index), Boxes.listed(index)]
    assert_equal [index - 3, index, index, [index]], results
  end
  assert_raises(ArgumentError) { Boxes.subtract(1) }
end

test "compiled code goes on rightly when a C method's callee redefines what it assumed" do
  klass = Class.new { def number = 1 }
  object = klass.new
  redefine = -> { klass.define_method(:number) { 2 } }
  nothing = -> {}
  total = 0
  verbose, $VERBOSE = $VERBOSE, nil
  20_000.times do |index|
    Boxes.send_to(index == 15_000 ? redefine : nothing)
    total += object.number
  end
  $VERBOSE = verbose
  assert_equal 25_000, total
end

test "a thread that waits for the GVL finds the C method that held it" do
  thread = Thread.new { loop { Boxes.hog(1) } }
  Thread.pass until thread.backtrace.first&.include?("Boxes.hog")
  assert thread.kill.join
end if defined?(Prong)

test "a crash report names the extension" do
  report = IO.popen([RbConfig.ruby, "-r", BINARY, "-e", "Boxes.crash"], err: %i[child out], rlimit_core: 0, &:read)
  assert_match "in 'crash' of the extension #{BINARY}", report
end if defined?(Prong)
