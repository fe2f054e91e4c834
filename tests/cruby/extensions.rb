# frozen_string_literal: true

# What the other tests of extensions take on trust, checked with CRuby 4.0 itself.
require "open3"
require "tmpdir"
require_relative "../bench/lib/peers"
require_relative "../ruby/support/check"

TOP = File.expand_path("../..", __dir__)
PRONG = File.join(ENV.fetch("PRONG_BUILD"), "prong-ruby")
CRUBY = Peers.ruby
HEADERS = [File.join(Peers::PREFIX, "include/ruby-4.0.0"), *Dir.glob("#{Peers::PREFIX}/include/ruby-4.0.0/*-linux*")].freeze

def output_of(*command, **options)
  output, status = Open3.capture2e(*command, **options)
  assert status.success?, output
  output
end

def compile_with_headers(text, *flags)
  output_of("gcc", *HEADERS.map { "-I#{_1}" }, "-I#{TOP}/tests/ruby/capi/support", *flags, "-x", "c", "-", stdin_data: text)
end

# Ours on the left, and CRuby's on the right.
OFFSETS = {
  "abi_basic, flags" => "RBasic, flags", "abi_basic, klass" => "RBasic, klass",
  "abi_string, length" => "RString, len", "abi_string, bytes" => "RString, as.heap.ptr",
  "abi_array, length" => "RArray, as.heap.len", "abi_array, items" => "RArray, as.heap.ptr",
  "abi_typed_data, type" => "RTypedData, type", "abi_typed_data, data" => "RTypedData, data",
  "abi_data_type, mark" => "rb_data_type_struct, function.dmark", "abi_data_type, free" => "rb_data_type_struct, function.dfree",
  "abi_data_type, size" => "rb_data_type_struct, function.dsize", "abi_data_type, parent" => "rb_data_type_struct, parent",
  "abi_data_type, flags" => "rb_data_type_struct, flags",
}.to_h { |ours, theirs| ["offsetof(struct #{ours})", "offsetof(struct #{theirs})"] }.freeze
NUMBERS = {
  "ABI_FALSE" => "RUBY_Qfalse", "ABI_NIL" => "RUBY_Qnil", "ABI_TRUE" => "RUBY_Qtrue", "ABI_TYPE_MASK" => "RUBY_T_MASK",
  "ABI_TYPED_DATA" => "RUBY_TYPED_FL_IS_TYPED_DATA", "ABI_FROZEN" => "RUBY_FL_FREEZE", "ABI_STRING_HAS_POINTER" => "RSTRING_NOEMBED",
  "ABI_ARRAY_IS_EMBEDDED" => "RARRAY_EMBED_FLAG", "1 << ABI_CODE_RANGE_SHIFT" => "RUBY_ENC_CODERANGE_7BIT",
  "ABI_ENCODING_SHIFT" => "RUBY_ENCODING_SHIFT", "ABI_TYPE_HAS_BARRIER" => "RUBY_TYPED_WB_PROTECTED",
  "16" => "offsetof(struct RData, dmark)", "24" => "offsetof(struct RData, dfree)", "32" => "offsetof(struct RData, data)",
  "2 * sizeof(VALUE)" => "offsetof(struct RFile, fptr)",
}.freeze

test "the layouts that the tests assume are those of CRuby's headers" do
  checks = OFFSETS.merge(NUMBERS).map { |ours, theirs| %(_Static_assert((long)(#{ours}) == (long)(#{theirs}), "#{theirs}");) }
  compile_with_headers(["#include <ruby.h>", "#include <ruby/encoding.h>", '#include "abi.h"', *checks].join("\n"), "-fsyntax-only")
end

test "Prong exports each name of CRuby's library that the public headers mention, and nothing unlisted" do
  exported = ->(file) { output_of("nm", "--dynamic", "--defined-only", file).lines.map { _1.split.last }.map { _1[/[^@]*/] } }
  text = Dir.glob("#{HEADERS.first}/**/*.h").map { File.binread(_1).gsub(%r{/\*.*?\*/|//[^\n]*}m, "") }.join
  public_names = exported.call("#{Peers::PREFIX}/lib/libruby.so.4.0") & text.scan(/\w+/)
  ours = exported.call(PRONG)
  # A program also lists the variables that it takes from its libraries.
  borrowed = output_of("ldd", PRONG).scan(%r{=> (/\S+)}).flatten.flat_map(&exported)
  assert_equal [], public_names - ours - borrowed - %w[_init]
  listed = File.readlines("#{TOP}/vm/capi/exports.list").grep_v(/\A#/).map { _1.split.first }
  assert_equal [], (ours - listed - borrowed).grep_v(/\A(_|data_start\z)/)
end

Dir.glob("#{TOP}/tests/ruby/capi/*_test.rb").each do |file|
  test "CRuby passes #{File.basename(file)}" do
    assert_match(/^\d+ passed, 0 failed$/, output_of(CRUBY, file))
  end if File.basename(file) != "loading_test.rb"
end

test "source gems that CRuby has compiled give the same results on Prong" do
  Peers.provide("msgpack", "nio4r")
  program = <<~'RUBY'
    require "msgpack"
    require "nio"
    packed = { "list" => [1, 2.5, nil, "é", 2**63] }.to_msgpack
    p packed, MessagePack.unpack(packed)
    reader, writer = IO.pipe
    selector = NIO::Selector.new
    selector.register(reader, :r).value = :pipe
    p selector.select(0)
    writer << "x"
    p NIO.engine, selector.select.map(&:value)
  RUBY
  assert_equal output_of(Peers.environment, CRUBY, "-e", program), output_of(Peers.environment, PRONG, "-e", program)
end
