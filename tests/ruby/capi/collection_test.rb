# frozen_string_literal: true

require "bigdecimal" if defined?(Prong)
require "date"
require_relative "support/extension"

CONTINUE, STOP, DELETE = 0, 1, 2

test "writing in place leaves an array's copies alone" do
  [3, 100, 10_000].each do |length|
    original = Array.new(length, 1)
    copy = c(:rb_ary_dup, "v:v", original)
    c(:rb_mem_clear, "0:ll", c(:rb_ary_ptr_use_start, "l:v", copy), 1)
    c(:rb_ary_ptr_use_end, "0:v", copy)
    assert_equal [1, nil], [original.first, copy.first]
  end
end

test "rb_hash_foreach deletes, stops, and refuses new keys" do
  hash = { a: 1, b: 2, c: 3, d: 4 }
  c(:rb_hash_foreach, "0:vFv", hash, ->(_key, content, stop) { content == stop ? STOP : content % 2 * DELETE }, 3)
  assert_equal({ b: 2, c: 3, d: 4 }, hash)
  assert_raises(RuntimeError) { c(:rb_hash_foreach, "0:vFv", hash, ->(_key) { hash[:new] = CONTINUE }, nil) }
  hash[:later] = 5
  assert_equal 4, hash.size
end

def table_pairs(table)
  pairs = []
  c(:rb_st_foreach, "n:lFl", table, ->(key, content) { (pairs << [key, content]) && CONTINUE }, 0)
  pairs
end

test "an st_table behaves as a Hash does" do
  random = Random.new(2)
  table = c(:rb_st_init_numtable, "l:")
  model = {}
  5000.times do |step|
    key = random.rand(200)
    if random.rand(3) == 0
      assert_equal model.delete(key) ? 1 : 0, c(:rb_st_delete, "n:lsl", table, [Probe.word_of("v", key)].pack("q"), 0)
    else
      assert_equal model.key?(key) ? 1 : 0, c(:rb_st_insert, "n:lvv", table, key, step)
      model[key] = step
    end
  end
  assert_equal model.size, Probe.read("l", table + 16)
  copy = c(:rb_st_copy, "l:l", table)
  c(:rb_st_free_table, "0:l", table)
  assert_equal model.to_a, table_pairs(copy)
end

test "an iteration of an st_table survives its growth" do
  table = c(:rb_st_init_numtable, "l:")
  c(:rb_st_insert, "n:lvv", table, 1, 0)
  seen = []
  visit = lambda do |key|
    seen << key
    [key * 2, (key * 2) + 1].each { c(:rb_st_insert, "n:lvv", table, _1, 0) } if key < 128
    key.odd? ? DELETE : CONTINUE
  end
  c(:rb_st_foreach, "n:lFl", table, visit, 0)
  assert_equal (1..255).to_a, seen
  assert_equal seen.select(&:even?), table_pairs(table).map(&:first)
end

test "a table of texts may ignore their case" do
  table = c(:rb_st_init_strcasetable, "l:")
  key = +"Content-Type"
  c(:rb_st_insert, "n:lsv", table, key, 1)
  assert_equal [1, 0], ["content-type", "content"].map { c(:rb_st_lookup, "n:lsl", table, _1, 0) }
end

test "a Range is a struct of three members" do
  assert_equal [1, 5, true], Array.new(3) { c(:rb_struct_aref, "v:vv", 1...5, _1) }
  assert_equal 3, c(:rb_struct_size, "v:v", 1..2)
  assert_raises(IndexError) { c(:rb_struct_aref, "v:vv", 1..2, 3) }
end

test "classes that CRuby writes in C are data to an extension, also from compiled code" do
  makers = [-> { Set.new }, -> { Class.new(Set)[1] }, -> { Date.new(2020, 1, 2) }, -> { DateTime.now }, -> { Time.now }]
  makers << -> { BigDecimal("1.5") + 1 } if defined?(BigDecimal)
  makers.each do |make|
    objects = Array.new(300) { make.call }
    assert_equal [12], objects.map { Probe.read("l", Probe.word_of("v", _1)) & 31 }.uniq
  end
end
