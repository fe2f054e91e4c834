# Values that are held, for a moment, only where the collector might not look.
require_relative "../support/check"

# In a child, since GC.stress cannot be put back to an interval that the environment chose.
def holds_under_stress?
  child = fork do
    GC.stress = true
    exit!(yield)
  end
  Process.wait2(child)[1].success?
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
  assert(holds_under_stress? do
    (1..40).all? do |i|
      text = "text #{i}"
      box["literal"].content == "literal" && box[text].content.equal?(text) && (box << text).content.equal?(text)
    end
  end)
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
