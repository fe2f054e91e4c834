require_relative "../support/check"

test "values pass both ways" do
  fiber = Fiber.new { |a, b| Fiber.yield(a + b, :more) * 2 }
  assert_equal [[3, :more], 10, false], [fiber.resume(1, 2), fiber.resume(5), fiber.alive?]
  assert_raises(FiberError) { fiber.resume }
  assert_raises(FiberError) { Fiber.yield }
end

test "exceptions cross to the resumer, and jumps do not" do
  assert_raises(IOError) { Fiber.new { raise IOError }.resume }
  assert_raises(UncaughtThrowError) { catch(:out) { Fiber.new { throw :out }.resume } }
  assert_raises(LocalJumpError) { Fiber.new { break }.resume }
end

test "raise and kill unwind a suspended fiber" do
  steps = []
  fibers = Array.new(2) do
    Fiber.new do
      Fiber.yield
    rescue IOError
      steps << :rescued
    ensure
      steps << :ensured
    end.tap(&:resume)
  end
  fibers[0].raise(IOError)
  fibers[1].kill
  assert_equal %i[rescued ensured ensured], steps
end

test "transfer goes anywhere, and ends in the root fiber" do
  second = Fiber.new { |number| number + 1 }
  assert_equal 3, Fiber.new { |number| second.transfer(number + 1) }.transfer(1)
end

test "storage is copied into new fibers and threads" do
  Fiber[:request] = 1
  assert_equal [1, 1], [Fiber.new { Fiber[:request].tap { Fiber[:request] = 2 } }.resume, Thread.new { Fiber[:request] }.value]
  assert_equal 1, Fiber[:request]
end

test "a fiber belongs to its thread" do
  fiber = Fiber.new { 1 }
  assert_equal FiberError, Thread.new { fiber.resume rescue $!.class }.value
end

test "suspended fibers keep their locals through collections, also those written from outside" do
  pairs = Array.new(50) do |index|
    fiber = Fiber.new do
      own = "own #{index}"
      shared = nil
      Fiber.yield(->(text) { shared = text })
      [own, shared]
    end
    [fiber, fiber.resume]
  end
  4.times { GC.start(full_mark: false) }
  pairs.each_with_index { |(_, write), index| write.call("shared #{index}") }
  GC.start(full_mark: false)
  GC.compact
  assert_equal Array.new(50) { |index| ["own #{index}", "shared #{index}"] }, pairs.map { |fiber, _| fiber.resume }
end

test "deep recursion raises in a fiber and in a thread, through Ruby and through C" do
  def plain = plain + 1
  def native = [1, 2].sort { native }
  %i[plain native].each do |name|
    body = proc { __send__(name) }
    assert_raises(SystemStackError) { Fiber.new(&body).resume }
    assert_raises(SystemStackError) { Thread.new { Thread.current.report_on_exception = false; body.call }.join }
  end
end

test "Fiber.new ignores positional arguments, unless it has keywords" do
  assert_equal [], Fiber.new(1, 2) { |*arguments| arguments }.resume
  assert_raises(ArgumentError) { Fiber.new(1, blocking: true) { nil } }
end
