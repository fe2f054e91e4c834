# The fixtures hold the dumps of the samples, as each Ruby wrote them.
require_relative "../support/check"
require_relative "samples"

ENV["TZ"] = "UTC"
SAMPLES = Samples.all

def each_dump(writer)
  Marshal.load(File.binread("#{__dir__}/fixtures/#{writer}.dump")).each do |kind, dumps|
    dumps.zip(SAMPLES.fetch(kind)) { |dump, sample| yield dump, sample, kind }
  end
end

# All that a program can tell of a value, found without Marshal.
def state(object)
  details = case object
            when Array, Set then [object.map { state(it) }, object.is_a?(Set) && object.compare_by_identity?]
            when Hash then [object.map { state(it) }, state(object.default), object.compare_by_identity?]
            when Struct, Data then state(object.to_h)
            when String, Symbol then [object, object.encoding]
            when Time then [object.to_r, object.utc_offset, object.utc?, object.zone]
            when Random then [object.seed, object.dup.bytes(8)]
            when Exception then state(%i[message backtrace key name args errno status].select { object.respond_to?(it) }.map { object.send(it) })
            when Samples::Account then nil
            else object.inspect
            end
  [object.class, object.is_a?(Samples::Tagged), details, *%i[@note @code @after @name].map { object.instance_variable_get(it).inspect }]
end

test "the bytes are CRuby's" do
  each_dump("cruby-4.0.6") { |dump, sample, kind| assert_equal dump, Marshal.dump(sample), kind }
end

%w[cruby-4.0.6 prong-0.1.0].each do |writer|
  next unless defined?(Prong) || writer.start_with?("cruby")

  test "what #{writer} dumped loads whole" do
    each_dump(writer) { |dump, sample, kind| assert_equal state(sample), state(Marshal.load(dump)), kind }
  end
end

test "a raised exception is dumped with CRuby's fields" do
  error = assert_raises(IOError) { raise IOError, "a" }
  assert_match(/\A\x04\x08o:\fIOError\x08:\tmesg.*:\abt\[.*:\x11bt_locations@\a\z/mn, Marshal.dump(error))
  assert_equal Marshal.dump(FrozenError.new("a")), Marshal.dump(FrozenError.new("a", receiver: proc {}))
end

test "the details of an error come back, also from a second dump" do
  {
    -> { require "absent" } => %i[path], -> { eval("1 1", nil, "a.rb", 1) } => %i[path], -> { 1.absent(2) } => %i[name args private_call?],
    -> { "é".encode("US-ASCII") } => %i[error_char source_encoding destination_encoding_name],
    -> { "\xff".encode("UTF-16LE") } => %i[error_bytes readagain_bytes incomplete_input? source_encoding],
    -> { Thread.new { proc { return 1 } }.tap { it.report_on_exception = false }.value.then { |body| Fiber.new(&body).resume } } => %i[reason exit_value],
    -> { Integer("a") rescue raise "b" } => %i[cause backtrace]
  }.each do |action, readers|
    error = assert_raises(Exception, &action)
    copy = Marshal.load(Marshal.dump(Marshal.load(Marshal.dump(error))))
    readers.each { |reader| assert_equal error.send(reader).inspect, copy.send(reader).inspect }
  end
end

test "CRuby's NameError and Process::Status load, and so do those of 0.1.0" do
  error = Marshal.load("\x04\bo:\x0ENameError\b:\tmesgIu:\x17NameError::message\tgone\x06:\x06EF:\abt0:\tname:\bFoo")
  assert_equal ["gone", :Foo], [error.message, error.name]
  status = "\x04\bo:\x14Process::Status\a:\vstatusi\x02\x00\x03:\bpidi\f".b
  assert_equal [3, 7, status], Marshal.load(status).then { [it.exitstatus, it.pid, Marshal.dump(it)] }
  next unless defined?(Prong)

  assert_equal status, Marshal.dump(Marshal.load("\x04\bo:\x14Process::Status\a:\t@pidi\f:\f@statusi\x02\x00\x03"))
  assert_equal 1, Marshal.load("\x04\bo:\x10FrozenError\b:\tmesg0:\abt0:\rreceiveri\x06").receiver
end

test "a Date keeps its instance variables" do
  [Date.new(2000), DateTime.new(2000)].each do |object|
    object.instance_variable_set(:@note, 1)
    assert_equal state(object), state(Marshal.load(Marshal.dump(object)))
  end
end

test "what CRuby keeps in C and cannot dump is refused" do
  [[1].each, [1].lazy, 1.step(2), Enumerator.product([1]), ThreadGroup.new, Ractor.current].each do |object|
    assert_raises(TypeError, "no _dump_data is defined for class #{object.class}") { Marshal.dump(object) }
  end
end
