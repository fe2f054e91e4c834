# atomic: true
# The parts of Thread, Mutex and Fiber that need no C.
class Thread
  def self.exit = current.kill
  def self.kill(thread) = thread.kill
  def self.pending_interrupt?(...) = current.pending_interrupt?(...)

  def run
    wakeup
    Thread.pass
    self
  end

  def group = Primitive.thread_group || ThreadGroup::Default
  def keys = Primitive.thread_locals.keys
  def key?(key) = Primitive.thread_locals.key?(Primitive.thread_key(key))
  def thread_variables = Primitive.thread_variables.keys
  def thread_variable?(key) = Primitive.thread_variables.key?(Primitive.thread_key(key))

  def fetch(key, default = (no_default = true))
    warn("block supersedes default value argument", uplevel: 0) if block_given? && !no_default
    return self[key] if key?(key)
    return yield(key) if block_given?
    Kernel.raise KeyError.new("key not found: #{dynamic(key).inspect}", receiver: self, key: key) if no_default

    default
  end

  class Mutex
    # There is no poll point between a primitive and the `begin`, so an interrupt cannot leave the mutex locked.
    def synchronize
      raise ThreadError, "must be called with a block" unless block_given?

      Primitive.mutex_lock
      begin
        yield
      ensure
        Primitive.mutex_unlock
      end
    end
  end

  class Queue
    def marshal_dump = raise(TypeError, "can't dump #{self.class}")
  end

  class ConditionVariable
    def marshal_dump = raise(TypeError, "can't dump #{self.class}")
  end
end

class Fiber
  def self.blocking? = current.blocking? && 1

  def self.blocking
    was_blocking = current.blocking?
    Primitive.fiber_set_blocking(true)
    yield current
  ensure
    Primitive.fiber_set_blocking(was_blocking)
  end

  def self.scheduler = nil
  def self.current_scheduler = nil
  def self.schedule(...) = raise("No scheduler is available!")

  def self.set_scheduler(scheduler)
    raise NotImplementedError, "Prong has no fiber scheduler interface" if scheduler
  end
end
