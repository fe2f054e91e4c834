# Values that are held, for a moment, only where the collector might not look.
require_relative "../support/check"

def under_stress
  before = GC.stress
  GC.stress = true
  yield
ensure
  GC.stress = before
end

test "an operator that is an alias of new keeps its arguments" do
  box = Class.new do
    attr_reader :content

    def initialize(content) = @content = content

    class << self
      alias_method :[], :new
      alias_method :<<, :new
    end
  end
  under_stress do
    70.times do |i|
      text = "text #{i}"
      assert_equal "literal", box["literal"].content
      assert_same text, box[text].content
      assert_same text, (box << text).content
    end
  end
end

test "a Proc keeps its variables when a fork ends the thread or fiber that made it" do
  [->(&body) { body.call }, ->(&body) { Fiber.new(&body).resume }].each do |runner|
    answers = Queue.new
    orders = Queue.new
    thread = Thread.new do
      runner.call do
        content = nil
        answers << -> { content }
        orders.pop
        content = ["young" * 2] * 3
        answers << :stored
        orders.pop
      end
    end
    reader = answers.pop
    4.times { GC.start }
    orders << :store
    answers.pop
    child = fork do
      3.times do
        GC.start(full_mark: false)
        5000.times { ["other" * 2] * 3 }
      end
      exit!(reader.call == ["youngyoung"] * 3)
    end
    assert Process.wait2(child)[1].success?
    orders << :finish
    thread.join
  end
end
