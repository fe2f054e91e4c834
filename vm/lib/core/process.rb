module Process
  class << self
    def spawn(*arguments) = Command.new(arguments).spawn

    def exec(*arguments) = Command.new(arguments).exec

    def exit(...) = Kernel.exit(...)

    def abort(...) = Kernel.abort(...)
  end

  module_function

  def detach(pid) = Waiter.watch(Primitive.io_convert_integer(pid))
end

module Kernel
  module_function

  def spawn(*arguments) = Process::Command.new(arguments).spawn

  def exec(*arguments) = Process::Command.new(arguments).exec

  def system(*arguments) = Process::Command.new(arguments, allows_exception: true).system

  def `(command) = Process::Pipe.open(IO, [Primitive.io_convert_string(command)], {}) { it.read }
end
