require_relative "../support/check"
require "tmpdir"

def with_files(files)
  Dir.mktmpdir do |temporary|
    directory = File.realpath(temporary)
    files.each { |name, text| File.write("#{directory}/#{name}", text) }
    $LOAD_PATH.unshift(directory)
    $log = []
    yield directory
  ensure
    $LOAD_PATH.delete(directory)
  end
end

test "a file is required once, by whatever path" do
  with_files("once.rb" => "$log << __FILE__") do |directory|
    File.symlink("once.rb", "#{directory}/link.rb")
    assert require("once")
    ["once", "once.rb", "#{directory}/once", "#{directory}/./once.rb", "link"].each { |name| refute require(name), name }
    Dir.chdir(directory) { refute require("./once") }
    assert_equal ["#{directory}/once.rb"], $log
  end
end

test "changes to $LOADED_FEATURES are honoured" do
  with_files("again.rb" => "$log << 1", "never.rb" => "$log << 2") do |directory|
    require "again"
    $LOADED_FEATURES.delete("#{directory}/again.rb")
    $LOADED_FEATURES.unshift("#{directory}/never.rb")
    assert_equal [true, false, [1, 1]], [require("again"), require("never"), $log]
  end
end

test "a file that fails can be required again" do
  with_files("failing.rb" => "$log << 1; raise 'first' if $log.size == 1", "invalid.rb" => "\nend") do
    assert_raises(RuntimeError, "first") { require "failing" }
    assert require("failing")
    assert_raises(SyntaxError, /invalid\.rb:2/) { require "invalid" }
    assert_equal "absent", assert_raises(LoadError, "cannot load such file -- absent") { require "absent" }.path
  end
end

test "a cycle ends" do
  with_files("hen.rb" => "$log << require_relative('egg')", "egg.rb" => "$log << require('hen')") do
    require "hen"
    assert_equal [false, true], $log
  end
end

test "a second thread waits for the file to finish" do
  with_files("slow.rb" => "$gate.pop; $log << :loaded") do
    $gate = Queue.new
    threads = Array.new(3) { Thread.new { [require("slow"), $log.dup] } }
    Thread.pass until threads.all?(&:stop?)
    $gate << :go
    assert_equal({ [true, [:loaded]] => 1, [false, [:loaded]] => 2 }, threads.map(&:value).tally)
  end
end

test "load runs every time, inside a module if asked" do
  with_files("wrapped.rb" => "WRAPPED = 1; def wrapped = 2; $log << to_s") do
    wrapper = Module.new
    load "wrapped.rb", wrapper
    load "wrapped.rb", true
    assert_equal [%w[main main], 1, [:wrapped]], [$log, wrapper::WRAPPED, wrapper.private_instance_methods]
    refute Object.const_defined?(:WRAPPED)
  end
end

module Lazy
end

test "autoload goes through an overridden require" do
  with_files("lazy.rb" => "class Lazy::Thing; end") do
    define_singleton_method(:require) { |name| super(name).tap { $log << name } }
    Lazy.autoload(:Thing, "lazy")
    assert_equal "lazy", Lazy.autoload?(:Thing)
    assert_equal ["Lazy::Thing", ["lazy"], nil], [Lazy::Thing.name, $log, Lazy.autoload?(:Thing)]
  ensure
    singleton_class.remove_method(:require)
  end
end

test "core features count as loaded, and a broken extension is refused by name" do
  %w[thread fiber enumerator rational complex ruby2_keywords enc/encdb enc/trans/transdb].each { |name| refute require(name), name }
  with_files("foreign.so" => "") do
    error = assert_raises(LoadError) { require "foreign" }
    message = error.message
    assert_nil error.path
    assert_match "foreign.so", message
    assert_match "not a shared library", message if defined?(Prong)
  end
end
