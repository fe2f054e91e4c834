# frozen_string_literal: true

require "io/console.so"

class IO
  # The process's terminal, or nil if it has none.
  def self.console(*call)
    @console = File.new("/dev/tty", "r+").tap { |terminal| terminal.sync = true } if @console.nil? || @console.closed?
    call.empty? ? @console : @console.public_send(*call)
  rescue Errno::ENXIO, Errno::ENOENT
    nil
  end

  def raw(**options) = keeping_terminal_mode { yield raw!(**options) }

  def cooked = keeping_terminal_mode { yield cooked! }

  def noecho
    keeping_terminal_mode do
      self.echo = false
      yield self
    end
  end

  def getch(**options) = raw(**options, &:getc)

  def getpass(prompt = nil)
    output = equal?($stdin) ? $stderr : self
    output.print(prompt)
    output.flush
    noecho { gets(chomp: true) }.tap { output.puts }
  end

  def ioflush = iflush.oflush

  private

  def keeping_terminal_mode
    mode = terminal_mode
    begin
      yield
    ensure
      self.terminal_mode = mode
    end
  end
end
