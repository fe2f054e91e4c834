# frozen_string_literal: true

require_relative "support/extension"

test "thread locals" do
  thread = Thread.new { nil }.join
  assert_nil c(:rb_thread_local_aref, "v:vi", thread, :key)
  [1, 2].each do |content|
    c(:rb_thread_local_aset, "v:viv", thread, :key, content)
    assert_equal [content, content], [thread[:key], c(:rb_thread_local_aref, "v:vi", thread, :key)]
  end
  c(:rb_thread_local_aset, "v:viv", thread, :key, nil)
  refute thread.key?(:key)
  assert_raises(FrozenError) { c(:rb_thread_local_aset, "v:viv", thread.freeze, :key, 3) }
end

test "sleeping and waking" do
  %i[rb_thread_sleep_forever rb_thread_sleep_deadly].each do |name|
    thread = Thread.new { c(name, "0:") || :woken }
    Thread.pass until thread.stop?
    assert_equal 0, c(:rb_thread_alone, "n:")
    assert_same thread, c(:rb_thread_wakeup_alive, "v:v", thread)
    assert_equal :woken, thread.value
    assert_nil c(:rb_thread_wakeup_alive, "v:v", thread)
    assert_raises(ThreadError) { c(:rb_thread_wakeup, "v:v", thread) }
  end
end

test "a mutex is unlocked after an exception" do
  mutex = c(:rb_mutex_new, "v:")
  assert_equal [5, true], c(:rb_mutex_synchronize, "v:vfv", mutex, ->(argument) { [argument, mutex.owned?] }, 5)
  assert_raises(IOError) { c(:rb_mutex_synchronize, "v:vfv", mutex, ->(_) { raise IOError }, nil) }
  refute c(:rb_mutex_locked_p, "v:v", mutex)
end

test "native locks" do
  lock = "\0".b * 64
  condition = "\0".b * 64
  c(:rb_native_mutex_initialize, "0:s", lock)
  c(:rb_native_cond_initialize, "0:s", condition)
  assert_equal 0, c(:rb_native_mutex_trylock, "n:s", lock)
  c(:rb_native_cond_timedwait, "0:ssl", condition, lock, 1)
  assert_equal Errno::EBUSY::Errno, c(:rb_native_mutex_trylock, "n:s", lock)
  c(:rb_native_mutex_unlock, "0:s", lock)
end

test "a fiber written in C" do
  fiber = c(:rb_fiber_new, "v:fv", ->(first, data) { [first, data] }, :data)
  refute fiber.blocking?
  assert c(:rb_obj_is_fiber, "v:v", fiber)
  assert_nil c(:rb_fiber_scheduler_current, "v:")
  fiber = Fiber.new { |first| c(:rb_fiber_yield, "v:la", 1, [first + 1]) }
  assert_equal 2, c(:rb_fiber_resume, "v:vla", fiber, 1, [1])
  assert_raises(IOError) { c(:rb_fiber_raise, "v:vla", fiber, 1, [IOError]) }
  refute c(:rb_fiber_alive_p, "v:v", fiber)
end

test "Ractor-local storage keeps its value alive" do
  key = c(:rb_ractor_local_storage_value_newkey, "l:")
  refute c(:rb_ractor_local_storage_value_lookup, "b:ls", key, "\0".b * 8)
  c(:rb_ractor_local_storage_value_set, "0:lv", key, "x" * 100)
  GC.start
  assert c(:rb_ractor_local_storage_value_lookup, "b:ls", key, "\0".b * 8)
  assert_equal "x" * 100, c(:rb_ractor_local_storage_value, "v:l", key)
end

Wrapper = Class.new
c(:rb_undef_alloc_func, "0:v", Wrapper)

# An rb_data_type_t must outlive its objects, so its memory is never freed.
def wrapped_with_flags(flags)
  type = c(:ruby_xcalloc, "l:ll", 10, 8)
  c(:memcpy, "l:lsl", type, [type + 72, *[0] * 7, flags].pack("q*"), 72)
  c(:rb_data_typed_object_wrap, "v:vll", Wrapper, 0, type)
end

test "a wrapped struct is made shareable only if its type allows it" do
  objects = [wrapped_with_flags(0)]
  # CRuby 4.0.6 crashes on an untyped one.
  objects << c(:rb_data_object_wrap, "v:vlll", Wrapper, 0, 0, 0) if defined?(Prong)
  objects.each do |object|
    assert_raises(Ractor::Error, /can not make shareable/) { Ractor.make_shareable([object]) }
    refute object.frozen?
    refute Ractor.shareable?(object.freeze)
  end
  assert Ractor.shareable?(Ractor.make_shareable(wrapped_with_flags(1 << 8)))
end
