# frozen_string_literal: true

require "fcntl"

class IO
  def nonblock? = fcntl(Fcntl::F_GETFL).anybits?(File::NONBLOCK)

  def nonblock=(wanted)
    flags = fcntl(Fcntl::F_GETFL)
    fcntl(Fcntl::F_SETFL, wanted ? flags | File::NONBLOCK : flags & ~File::NONBLOCK)
  end

  def nonblock(wanted = true)
    raise ArgumentError, "called without block" unless block_given?

    previous = nonblock?
    begin
      self.nonblock = wanted
      yield self
    ensure
      self.nonblock = previous
    end
  end
end
