# frozen_string_literal: true

# Binaries that cannot run are refused with the reason.
require_relative "support/extension"

def with_binary(name, text, *flags)
  Dir.mktmpdir do |folder|
    File.write("#{folder}/#{name}.c", text)
    yield build_extension("#{folder}/#{name}.c", *flags), folder
  end
end

def refusal(path) = assert_raises(LoadError) { require path }.message

test "a function that is not implemented raises when it is called, with its name" do
  with_binary("unimplemented", "void onig_end(void); void Init_unimplemented(void) { onig_end(); }") do |path|
    assert_equal [nil, ["onig_end"]], Prong::Installation.examine_extension(path)
    assert_match "onig_end", assert_raises(NotImplementedError) { require path }.message
  end
end

test "a binary that needs CRuby's private names is refused" do
  with_binary("private", "extern long ruby_current_vm_ptr; long Init_private(void) { return ruby_current_vm_ptr; }") do |path|
    assert_match(/private structures.*ruby_current_vm_ptr/, refusal(path))
  end
end

test "a binary for another version of Ruby is refused, by its library or its folder" do
  with_binary("old_ruby", "int stand_in;", "-Wl,-soname,libruby.so.3.4") do |library|
    with_binary("linked", "void Init_linked(void) {}", "-Wl,--no-as-needed", library) do |path|
      assert_match "it needs libruby.so.3.4", refusal(path)
    end
  end
  with_binary("placed", "void Init_placed(void) {}") do |path, folder|
    FileUtils.mkdir_p(home = "#{folder}/ruby/3.4.0/gems/placed-1.0")
    FileUtils.cp(path, home)
    assert_match "built for Ruby 3.4", refusal("#{home}/placed.so")
  end
end

test "a binary that was linked against CRuby 4.0's library loads without it" do
  with_binary("same_ruby", "int stand_in;", "-Wl,-soname,libruby.so.4.0") do |library|
    with_binary("current", "void Init_current(void) {}", "-Wl,--no-as-needed", library) { assert require(_1) }
  end
end

test "a binary with no Init function, or one that is cut short or damaged, is refused" do
  with_binary("nameless", "void Init_other(void) {}") do |path, folder|
    assert_match "no function Init_nameless", refusal(path)
    bytes = File.binread(path)
    0.step(bytes.size - 1, 499) do |length|
      File.binwrite("#{folder}/cut.so", bytes[0, length])
      assert_match "cut short", refusal("#{folder}/cut.so")
    end
  end
end
