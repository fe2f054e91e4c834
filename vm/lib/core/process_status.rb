# autoload: Process::Status
# How a child ended or stopped. The bits are those of wait(2).
class Process::Status
  class << self
    undef_method :new

    def wait(pid = -1, flags = 0) = Primitive.process_status_wait(pid, flags)
  end

  attr_reader :pid

  def to_i = @status

  def ==(other) = equal?(other) || to_i == (Process::Status === other ? other.to_i : other)

  def exited? = to_i & 0x7f == 0

  def stopped? = to_i & 0xff == 0x7f

  def signaled? = !exited? && to_i & 0x7f != 0x7f

  def coredump? = signaled? && to_i.anybits?(0x80)

  def exitstatus = exited? ? (to_i >> 8) & 0xff : nil

  def termsig = signaled? ? to_i & 0x7f : nil

  def stopsig = stopped? ? (to_i >> 8) & 0xff : nil

  def success? = exited? ? exitstatus == 0 : nil

  def to_s
    return "pid #{pid} exit #{exitstatus}" if exited?

    number = termsig || stopsig
    name = Signal.signame(number)
    signal = name ? "SIG#{name} (signal #{number})" : "signal #{number}"
    "pid #{pid} #{"stopped " if stopped?}#{signal}#{" (core dumped)" if coredump?}"
  end

  def inspect = "#<#{self.class}: #{self}>"
end
