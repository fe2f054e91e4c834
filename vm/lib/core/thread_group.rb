# autoload: ThreadGroup
# atomic: true
class ThreadGroup
  def list = Thread.list.select { |thread| equal?(thread.group) }
  def enclosed? = @enclosed == true

  def enclose
    @enclosed = true
    self
  end

  def add(thread)
    raise ThreadError, "can't move to the frozen thread group" if frozen?
    raise ThreadError, "can't move to the enclosed thread group" if enclosed?
    raise ThreadError, "can't move from the frozen thread group" if thread.group.frozen?
    raise ThreadError, "can't move from the enclosed thread group" if thread.group.enclosed?

    Primitive.thread_group_add(thread)
  end

  Default = new
end
