# frozen_string_literal: true

require_relative "support/extension"

def with_verbose(level)
  before = $VERBOSE
  $VERBOSE = level
  yield
ensure
  $VERBOSE = before
end

test "a class is defined once, with its hooks in CRuby's order" do
  log = []
  outer = Module.new { define_singleton_method(:const_added) { log << it } }
  parent = Class.new { define_singleton_method(:inherited) { log << it.name[/\w+\z/] } }
  klass = c(:rb_define_class_under, "v:vsv", outer, "Child", parent)
  assert_equal [:Child, "Child"], log
  assert_same klass, c(:rb_define_class_under, "v:vsv", outer, "Child", parent)
  assert_equal 2, log.size
end

test "a definition does not replace something else" do
  assert_raises(TypeError, "Kernel is not a class (Module)") { c(:rb_define_class, "v:sv", "Kernel", Object) }
  assert_raises(TypeError, "String is not a module (Class)") { c(:rb_define_module, "v:s", "String") }
  assert_raises(TypeError, "superclass mismatch for class String") { c(:rb_define_class, "v:sv", "String", Array) }
  assert_raises(TypeError, "superclass mismatch for class Errno::EIO (SystemCallError is given but was Array)") do
    c(:rb_define_class_under, "v:vsv", Errno, "EIO", Array)
  end
  assert_raises(ArgumentError, "no super class for 'Orphan'") { c(:rb_define_class, "v:sl", "Orphan", 0) }
end

test "what C defines outlives its constant" do
  address = Probe.word_of("v", c(:rb_define_class, "v:sv", "Removed", Object))
  Object.send(:remove_const, :Removed)
  2.times { GC.start }
  assert_equal "Removed", c(:rb_class2name, "s:l", address)
end

test "paths lead to classes and back" do
  assert_same File::Stat, c(:rb_path2class, "v:s", "File::Stat")
  assert_raises(ArgumentError, "undefined class/module File::Nothing::") { c(:rb_path2class, "v:s", "File::Nothing::A") }
  assert_raises(ArgumentError, "undefined class/module File::String") { c(:rb_path2class, "v:s", "File::String") }
  assert_raises(TypeError, "Math::PI does not refer to class/module") { c(:rb_path2class, "v:s", "Math::PI") }
  assert_equal "String", c(:rb_class_name, "v:v", (+"").singleton_class)
  assert_match(/\A#<Class:0x\h+>\z/, c(:rb_obj_classname, "s:v", Class.new.new))
  klass = Class.new
  c(:rb_set_class_path, "0:vvs", klass, File, "Named")
  assert_equal "File::Named", klass.name
end

test "rb_undef_method needs no method and calls no hook" do
  klass = Class.new { def self.method_undefined(_name) = raise("called") }
  %w[to_s absent].each { c(:rb_undef_method, "0:vs", klass, it) }
  refute klass.new.respond_to?(:to_s)
end

test "attributes from C are public" do
  klass = Class.new
  c(:rb_define_attr, "0:vsll", klass, "size", 1, 1)
  assert_equal 3, klass.new.tap { it.size = 3 }.size
  assert_equal([0, 1, 0], %i[size size= absent].map { c(:rb_mod_method_arity, "n:vi", klass, it) })
end

test "a C method shows its arity and no source" do
  klass = Class.new
  { 2 => [2, [[:req], [:req]]], -1 => [-1, [[:rest]]], -2 => [-1, [[:rest]]] }.each do |declared, expected|
    c(:rb_define_method, "0:vsll", klass, "m#{declared}", Probe.address_of("rb_obj_class"), declared)
    method = klass.instance_method("m#{declared}")
    assert_equal expected, [method.arity, method.parameters]
    assert_nil method.source_location
  end
end

test "nothing responds to a method that is not implemented" do
  klass = Class.new
  c(:rb_define_method, "0:vsll", klass, "lacking", Probe.address_of("rb_f_notimplement"), -1)
  klass.alias_method :also_lacking, :lacking
  object = klass.new
  assert_equal 0, 20_000.times.count { object.respond_to?(:lacking) }
  refute object.respond_to?(:also_lacking)
  assert_equal 0, c(:rb_respond_to, "n:vi", object, :lacking)
  assert_raises(NotImplementedError, "lacking() function is unimplemented on this machine") { object.lacking(1) }
end

test "a hooked global reaches C, also through an alias" do
  read = -> { $hooked_count }
  with_verbose(nil) { 20_000.times { read.call } }
  storage = c(:ruby_xcalloc, "l:ll", 1, 8)
  c(:rb_define_variable, "0:sl", "hooked_count", storage)
  alias $other_count $hooked_count
  $other_count = 5
  assert_equal [5, 5], [Probe.read("v", storage), read.call]
  c(:rb_define_readonly_variable, "0:sl", "$fixed_count", storage)
  assert_raises(NameError, "$fixed_count is a read-only variable") { c(:rb_gv_set, "v:sv", "fixed_count", 1) }
end

test "the separators' variables follow the globals" do
  with_verbose(nil) do
    { "rb_output_fs" => "$,", "rb_output_rs" => "$\\", "rb_fs" => "$;", "rb_rs" => "$/" }.each do |variable, name|
      before = c(:rb_gv_get, "v:s", name)
      c(:rb_gv_set, "v:sv", name, "-")
      seen = Probe.read("v", Probe.address_of(variable))
      c(:rb_gv_set, "v:sv", name, before)
      assert_equal "-", seen
    end
  end
end

test "RubyVM is defined only where its bytecode is, yet its figures can be read" do
  assert_equal defined?(RubyVM::InstructionSequence), defined?(RubyVM)
  assert Module.new.module_eval("RubyVM.stat", __FILE__, __LINE__).is_a?(Hash)
  assert_equal "RubyVM", ::RubyVM.name
end
