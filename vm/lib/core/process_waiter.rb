# autoload: Process::Waiter
# The thread of Process.detach.
class Process::Waiter < Thread
  class << self
    undef_method :new

    def watch(pid)
      thread = start { Process::Status.wait(pid) }
      thread[:pid] = pid
      thread
    end
  end

  def pid = self[:pid]
end
