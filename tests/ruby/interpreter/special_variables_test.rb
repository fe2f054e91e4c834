require_relative "../support/check"

def matcher_and_reader = [->(text) { text =~ /(.)/ }, -> { $1 }]
def line_setter_and_reader = [->(line) { $_ = line }, -> { $_ }]

def nested_blocks
  inner = ->(text) { text =~ /(.)/ }
  ->(text) { "own" =~ /(own)/ && inner.call(text) && $1 }
end

def seen_from(kind)
  "method" =~ /(.+)/
  reader = -> { $1 }
  matcher = ->(text) { text =~ /(.+)/ }
  body = proc { [reader.call, matcher.call("other") && $1, reader.call] }
  [kind == Thread ? Thread.new(&body).value : Fiber.new(&body).resume, $1]
end

def pausing_matcher = ->(text, pause) { text =~ /(.+)/ && pause.call && $1 }

test "the blocks of a method share $~ and $_ after it has returned" do
  matcher, reader = matcher_and_reader
  assert_equal %w[a b], %w[a b].map { matcher.call(it) && reader.call }
  assert_nil matcher.call("") || reader.call
  assert_nil matcher_and_reader.last.call
  setter, reader = line_setter_and_reader
  assert_equal "line", setter.call("line") && reader.call
  assert_equal "x", nested_blocks.call("x")
end

test "a thread or fiber that starts with a method's block has its own, in all of that method's blocks" do
  [Thread, Fiber].each { |kind| assert_equal [[nil, "other", "other"], "method"], seen_from(kind) }
end

test "threads that call one Proc each keep their own match" do
  matcher = pausing_matcher
  gate = Queue.new
  threads = %w[a b].map do |text|
    Thread.new { matcher.call(text, -> { gate.pop }) }.tap { |thread| Thread.pass until thread.stop? }
  end
  2.times { gate << true }
  assert_equal %w[a b], threads.map(&:value)
end if defined?(Prong)
