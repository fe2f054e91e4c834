# frozen_string_literal: true

require "monitor.so"

# Gives an object a Monitor of its own.
module MonitorMixin
  class ConditionVariable
    def initialize(monitor)
      @monitor = monitor
      @condition = Thread::ConditionVariable.new
    end

    def wait(timeout = nil)
      @monitor.mon_check_owner
      @monitor.wait_for_cond(@condition, timeout)
    end

    def wait_while
      wait while yield
    end

    def wait_until
      wait until yield
    end

    def signal
      @monitor.mon_check_owner
      @condition.signal
    end

    def broadcast
      @monitor.mon_check_owner
      @condition.broadcast
    end
  end

  def self.extend_object(object)
    super
    object.__send__(:mon_initialize)
  end

  def mon_enter = @mon_data.enter
  def mon_try_enter = @mon_data.try_enter
  def mon_exit = @mon_data.exit
  def mon_synchronize(&) = @mon_data.synchronize(&)
  def mon_locked? = @mon_data.mon_locked?
  def mon_owned? = @mon_data.mon_owned?
  def new_cond = @mon_data.new_cond
  alias try_mon_enter mon_try_enter
  alias synchronize mon_synchronize

  private

  def initialize(...)
    super
    mon_initialize
  end

  # A copy of an object gets a new monitor when it is initialised again.
  def mon_initialize
    return if defined?(@mon_data) && @mon_data_owner_object_id == __id__

    @mon_data = ::Monitor.new
    @mon_data_owner_object_id = __id__
  end

  def mon_check_owner = @mon_data.mon_check_owner
end

class Monitor
  def new_cond = ::MonitorMixin::ConditionVariable.new(self)

  alias mon_enter enter
  alias mon_exit exit
  alias mon_try_enter try_enter
  alias try_mon_enter try_enter
  alias mon_synchronize synchronize
end
