# autoload: Dir::Visit
# Changes the working directory. All threads share it, so while one is inside Dir.chdir's block the others may not.
module Dir::Visit
  @visitor = nil

  def self.move(place)
    check_thread
    warn "conflicting chdir during another chdir block", uplevel: 0 if @visitor
    Primitive.directory_enter(place)
  end

  def self.during(place)
    check_thread
    origin = Dir.new(".") if Integer === place
    origin_path = Dir.pwd unless origin
    outer_visitor = @visitor
    Primitive.directory_enter(place)
    begin
      @visitor = Thread.current
      yield
    ensure
      @visitor = outer_visitor
      Primitive.directory_enter(origin&.fileno || origin_path)
      origin&.close
    end
  end

  def self.check_thread
    raise "conflicting chdir during another chdir block" if @visitor&.alive? && @visitor != Thread.current
  end
end
