# Random programs must do the same when compiled as when a tree of closures runs them. They mix what is hardest to
# compile: locals that change inside operands, and jumps through nested rescue and ensure bodies.
require_relative "../support/check"

class RandomProgram
  Piece = Struct.new(:source, :action)
  Jump = Class.new(Exception) { attr_accessor :target, :carried } # rubocop:disable Lint/InheritException
  NAMES = %w[a b c].freeze
  FORMS = %i[assign add_assign add call list either choose sequence note attempt protect repeat iterate].freeze

  def initialize(seed)
    @random = Random.new(seed)
    @body = piece(5, [:return])
  end

  def source = "def run(log, a, b, c)\n#{@body.source}\nensure\nlog << [a, b, c]\nend"

  def interpret(log, *variables)
    @log = log
    @variables = variables
    catching(:return) { @body.action.call }
  ensure
    log << variables
  end

  private

  def piece(depth, exits)
    return leaf if depth == 0

    send(@random.rand(8) == 0 ? :leave : pick(FORMS), ->(inner = exits) { piece(depth - 1, inner) }, exits)
  end

  def pick(choices) = choices[@random.rand(choices.size)]
  def make(source, &action) = Piece.new("(#{source})", action)

  def leaf
    number = @random.rand(6)
    number < 3 ? make(NAMES[number]) { @variables[number] } : make(number) { number }
  end

  def assign(part, _exits)
    index = @random.rand(3)
    x = part.call
    make("#{NAMES[index]} = #{x.source}") { @variables[index] = x.action.call }
  end

  def add_assign(part, _exits)
    index = @random.rand(3)
    x = part.call
    make("#{NAMES[index]} += #{x.source}") { @variables[index] += x.action.call }
  end

  def binary(part, template)
    x = part.call
    y = part.call
    make(format(template, x.source, y.source)) { yield x.action, y.action }
  end

  def add(part, _exits) = binary(part, "%s - %s") { |x, y| x.call - y.call }
  def call(part, _exits) = binary(part, "%s.^(%s)") { |x, y| x.call ^ y.call }
  def list(part, _exits) = binary(part, "[%s, *%s].sum") { |x, y| x.call + y.call }
  def either(part, _exits) = binary(part, "%s.nonzero? || %s") { |x, y| x.call.nonzero? || y.call }
  def choose(part, _exits) = binary(part, "%s > 3 && a < 9 ? %s : b") { |x, y| x.call > 3 && @variables[0] < 9 ? y.call : @variables[1] }
  def sequence(part, _exits) = binary(part, "%s; %s") { |x, y| x.call && y.call }
  def note(part, _exits) = binary(part, "log << %s; %s") { |x, y| (@log << x.call) && y.call }

  def attempt(part, _exits)
    binary(part, "begin; %s; rescue IOError; %s; end") do |x, y|
      x.call
    rescue IOError
      y.call
    end
  end

  def protect(part, _exits)
    binary(part, "begin; %s; ensure; log << %s; end") do |x, y|
      x.call
    ensure
      @log << y.call
    end
  end

  def looping(part, template)
    x = part.call(%i[return break next])
    make(format(template, x.source)) do
      catching(:break) do
        2.times { catching(:next) { x.action.call } }
        nil
      end || 2
    end
  end

  def repeat(part, _exits)
    turn = "turn#{@loops = (@loops || 0) + 1}"
    looping(part, "#{turn} = 0; (while (#{turn} += 1) < 3 do %s end) || 2")
  end

  def iterate(part, _exits) = looping(part, "2.times { %s }")

  def leave(part, exits)
    target = pick(exits + [:raise])
    x = part.call
    make(target == :raise ? "#{x.source}; raise IOError" : "log ? (#{target} #{x.source}) : 0") do
      jump = Jump.new
      jump.carried = x.action.call
      jump.target = target
      raise target == :raise ? IOError : jump
    end
  end

  def catching(target)
    yield
  rescue Jump => e
    e.target == target ? e.carried : raise
  end
end

def outcome
  log = []
  [yield(log), log]
rescue IOError
  [:raised, log]
end

# CRuby 4.0 miscompiles some jumps out of an operand, and crashes.
return unless defined?(Prong)

test "random programs do what their trees say" do
  $VERBOSE = nil
  Integer(ENV.fetch("PROGRAMS", 300)).times do |seed|
    program = RandomProgram.new(seed)
    host = Object.new
    host.instance_eval(program.source)
    assert_equal outcome { |log| program.interpret(log, 0, 1, 2) }, outcome { |log| host.run(log, 0, 1, 2) },
                 "for seed #{seed}:\n#{program.source}"
  end
end
