# frozen_string_literal: true

require_relative "support/extension"

test "a variable with no @ is hidden, and is copied" do
  [Object.new, +"text", [], {}].each do |object|
    c(:rb_iv_set, "v:vsv", object, "secret", 7)
    assert_equal [], object.instance_variables
    refute object.inspect.include?("secret")
    assert_equal([7, 7], [object.dup, object.clone].map { c(:rb_iv_get, "v:vs", it, "secret") })
    assert_raises(FrozenError) { c(:rb_iv_set, "v:vsv", object.freeze, "secret", 8) }
  end
end

test "an exception's fields have CRuby's names" do
  error = assert_raises(IOError) { raise IOError, "first" }
  assert_equal "first", c(:rb_attr_get, "v:vi", error, :mesg)
  c(:rb_ivar_set, "v:viv", error, :mesg, "second")
  c(:rb_ivar_set, "v:viv", error, :bt, ["here"])
  assert_equal ["second", ["here"]], [error.message, error.backtrace]
end

test "a hidden object is revealed with its class" do
  klass = Class.new(Array)
  address = Probe.word_of("v", array = [1])
  c(:rb_obj_hide, "l:l", address)
  class_word = Probe.read("l", address + 8)
  c(:rb_obj_reveal, "l:lv", address, klass)
  assert_equal [0, klass, [1]], [class_word, array.class, array.to_a]
end

def wrap(klass) = c(:rb_data_object_wrap, "v:vlll", klass, 0, 0, 0)

test "wrapped data is an object like any other" do
  klass = Object.const_set(:Wrapped, Class.new)
  c(:rb_undef_alloc_func, "0:v", klass)
  object = wrap(klass)
  object.instance_variable_set(:@size, 1)
  def object.extra = @size
  assert_equal [1, [:@size], [:extra], klass], [object.extra, object.instance_variables, object.singleton_methods, object.class]
  assert_match(/\A#<Wrapped:0x\h+ @size=1>\z/, object.inspect)
  assert_raises(TypeError, "allocator undefined for Wrapped") { object.dup }
  assert_raises(TypeError, "no _dump_data is defined for class Wrapped") { Marshal.dump(wrap(klass)) }
end

test "wrapped data is marshalled by _dump_data" do
  klass = Object.const_set(:Dumped, Class.new { def _dump_data = 42 })
  c(:rb_undef_alloc_func, "0:v", klass)
  assert_equal "\x04\bd:\vDumpedi/".b, Marshal.dump(wrap(klass))
end

test "conversions say what went wrong" do
  wrong = Struct.new(:to_str).new(1)
  assert_raises(TypeError, "no implicit conversion of nil into String") { c(:rb_convert_type, "v:vlss", nil, 5, "String", "to_str") }
  assert_raises(TypeError, /gives Integer/) { c(:rb_check_convert_type, "v:vlss", wrong, 5, "String", "to_str") }
  assert_nil c(:rb_check_convert_type, "v:vlss", 1, 5, "String", "to_str")
end

test "a recursion is reported where it is met, or to the outermost call" do
  { rb_exec_recursive: [[:met]], rb_exec_recursive_outer: :met }.each do |name, expected|
    body = lambda do |object, _data, recursive|
      recursive == false ? [object == 1 ? c(name, "v:fvv", body, 2, nil) : c(name, "v:fvv", body, 1, nil)] : :met
    end
    assert_equal expected, c(name, "v:fvv", body, 1, nil)
  end
end

def scan(format, count, *arguments)
  room = c(:ruby_xcalloc, "l:ll", count, 8)
  slots = Array.new(count) { room + (it * 8) }
  c(:rb_scan_args_kw, "n:llas#{'l' * count}", 3, arguments.size, arguments, format, *slots)
  slots.map { Probe.read("v", it) }
ensure
  c(:ruby_xfree, "0:l", room)
end

test "rb_scan_args fills optional arguments before the rest" do
  assert_equal [1, nil, [], 2, nil], scan("11*1:", 5, 1, 2)
  assert_equal [1, 2, [3], 4, { a: 1 }], scan("11*1:", 5, 1, 2, 3, 4, { a: 1 })
  assert_raises(ArgumentError, "wrong number of arguments (given 3, expected 1..2)") { scan("11", 2, 1, 2, 3) }
end

test "errors carry their details" do
  assert_equal :gone, assert_raises(NameError, "no 3") { c(:rb_name_error, "0:isl", :gone, "no %d", 3) }.name
  assert_equal "a", assert_raises(LoadError, "b") { c(:rb_loaderror_with_path, "0:vs", "a", "b") }.path
  error = assert_raises(Errno::ENOENT, "No such file or directory - x") { c(:rb_mod_syserr_fail, "0:vls", Comparable, 2, "x") }
  assert error.is_a?(Comparable)
end

test "a warning names its caller and its category" do
  seen = []
  Warning.define_singleton_method(:warn) { |text, category: nil| seen << [text, category] }
  c(:rb_category_warn, "0:lsl", 2, "%d left", 3)
  c(:rb_category_warn, "0:ls", 3, "off by default")
  Warning.singleton_class.remove_method(:warn)
  assert_equal [:experimental], seen.map(&:last)
  assert_match(/extension\.rb:\d+: warning: 3 left\n\z/, seen[0][0])
end

test "a provided feature is not looked for" do
  c(:rb_provide, "0:s", "provided_from_c.so")
  assert_equal 1, c(:rb_provided, "n:s", "provided_from_c")
  assert_equal false, c(:rb_require, "v:s", "provided_from_c")
end

test "procs and methods are called" do
  assert_equal 3, c(:rb_proc_call_kw, "v:vvl", ->(a, b:) { a + b }, [1, { b: 2 }], 1)
  assert_equal [2], c(:rb_method_call, "v:lav", 0, [], [1].method(:map)) { it + 1 }
  assert_raises(TypeError) { c(:rb_method_call, "v:lav", 0, [], Array.instance_method(:map)) }
end

test "rb_iter_break ends the Ruby block that called the C method" do
  breaker = Module.new
  c(:rb_define_singleton_method, "0:vsll", breaker, "stop", Probe.address_of("rb_iter_break"), 0)
  counts = Array.new(3000) do
    count = 0
    5.times { |index| index == 3 ? breaker.stop : count += 1 }
    count
  end
  assert_equal [3], counts.uniq
end

test "C gets the binding of its Ruby caller, but not from Kernel#binding" do
  assert_equal "v:", c(:rb_binding_new, "v:").local_variable_get(:signature)
  assert_raises(RuntimeError) { c(:rb_funcallv, "v:vila", self, :binding, 0, []) }
end

test "a stream that would block says what to wait for" do
  assert_raises(IO::EAGAINWaitWritable, /- write\z/) { c(:rb_readwrite_syserr_fail, "0:lls", 1, Errno::EAGAIN::Errno, "write") }
  assert assert_raises(Errno::EINTR) { c(:rb_readwrite_syserr_fail, "0:lls", 0, Errno::EINTR::Errno, nil) }.is_a?(IO::WaitReadable)
end

test "a memory view's format gives an item's size and members" do
  sizes = { "C" => 1, "cd" => 9, "|cd" => 16, "|dc" => 16, "l!2 n" => 18, "x3s>" => 5, "a" => -1, "d<" => -1 }
  assert_equal(sizes, sizes.to_h { |format, _| [format, c(:rb_memory_view_item_size_from_format, "l:sl", format, 0)] })
  room = c(:ruby_xcalloc, "l:ll", 2, 8)
  c(:rb_memory_view_parse_item_format, "l:slll", "cxs>2E", room, room + 8, 0)
  parts, count = [room, room + 8].map { Probe.read("l", it) }
  assert_equal [-1, 2, 3, 0.5], c(:rb_memory_view_extract_item_members, "v:sll", [-1, 2, 3, 0.5].pack("cxs>2E"), parts, count)
  [parts, room].each { c(:ruby_xfree, "0:l", it) }
end

test "a symbol is resolved in the binary that is loaded, though a built-in library has its name" do
  Dir.mktmpdir do |folder|
    File.write("#{folder}/digest.c", "void Init_digest(void) {}\nvoid rb_digest_wrap_metadata(void) {}\n")
    FileUtils.mv(build_extension("#{folder}/digest.c"), folder)
    $LOAD_PATH.unshift(folder)
    require "digest.so"
    address = c(:rb_ext_resolve_symbol, "l:ss", "digest.so", "rb_digest_wrap_metadata")
    assert_equal [Probe.address_of("rb_digest_wrap_metadata"), false], [address, address.zero?]
    assert_equal 0, c(:rb_ext_resolve_symbol, "l:ss", "absent", "Init_absent")
  ensure
    $LOAD_PATH.delete(folder)
  end
end
