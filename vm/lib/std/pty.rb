# frozen_string_literal: true

# Pseudo-terminals, by Linux's /dev/ptmx.
module PTY
  class ChildExited < RuntimeError
    attr_reader :status
  end

  # Requests of ioctl.
  TIOCSCTTY = 0x540e
  TIOCGPTN = 0x80045430
  TIOCSPTLCK = 0x40045431
  private_constant :TIOCSCTTY, :TIOCGPTN, :TIOCSPTLCK

  class << self
    # The master and the slave of a new terminal.
    def open
      pair = open_pair
      return pair unless block_given?

      begin
        yield pair
      ensure
        pair.each(&:close)
      end
    end

    # The child's Process::Status if it has ended or stopped, and otherwise nil.
    def check(pid, raises = false)
      status = Process::Status.wait(pid, Process::WNOHANG | Process::WUNTRACED)
      return if status.nil? || status.pid < 0
      return status unless raises

      state = (status.signaled? && "signaled") || (status.stopped? && "stopped") || "exited"
      raise ChildExited.new("pty - #{state}: #{pid}").tap { it.instance_variable_set(:@status, status) }
    end

    private

    def open_pair
      descriptor = IO.sysopen("/dev/ptmx", File::RDWR | File::NOCTTY)
      master = IO.for_fd(descriptor, "r+")
      master.ioctl(TIOCSPTLCK, [0].pack("i"))
      master.ioctl(TIOCGPTN, number = [0].pack("i"))
      slave = File.open("/dev/pts/#{number.unpack1('i')}", File::RDWR | File::NOCTTY)
      master.sync = slave.sync = true
      [master, slave]
    ensure
      master&.close unless slave
    end

    # Returns once the program runs. The child sends back the error that keeps it from running.
    def start(terminal, command, options)
      IO.pipe("BINARY") do |failures, report|
        pid = Process.fork { become(terminal, command, options, report) }
        report.close
        failure = failures.read
        return pid if failure.empty?

        Process.wait(pid)
        raise Marshal.load(failure)
      end
    end

    def become(terminal, command, options, report)
      Process.setsid
      terminal.ioctl(TIOCSCTTY, 0)
      [STDIN, STDOUT, STDERR].each { it.reopen(terminal) }
      Process.exec(*command, **options)
    rescue StandardError => e
      report.binmode.write(Marshal.dump(e))
    ensure
      Process.exit!(127)
    end
  end

  # Runs the command, or the user's shell, on a new terminal. Gives a reader, a writer and the child's pid.
  def spawn(*command, **options)
    command = [ENV.fetch("SHELL", "/bin/sh")] if command.empty?
    result = PTY.open do |master, slave|
      pid = PTY.__send__(:start, slave, command, options)
      reader, writer = %w[r w].map do |mode|
        File.for_fd(master.dup.tap { it.autoclose = false }.fileno, mode, path: slave.path)
      end
      writer.sync = true
      [reader, writer, pid]
    end
    return result unless block_given?

    begin
      yield result
      nil
    ensure
      Process.detach(result.last) unless PTY.check(result.last)
    end
  end
  alias getpty spawn
  module_function :spawn, :getpty
end
