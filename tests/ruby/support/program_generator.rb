# frozen_string_literal: true

# Writes random programs that end, and print a trace of all that they compute. Each method is called first with small
# integers, until it is hot, and then with whatever breaks what a compiler assumed from those.
class ProgramGenerator
  VARIABLES = %w[a b c d].freeze
  LITERALS = %w[0 1 2 3 7 -1 -5 8 255 1000 0.0 -0.0 0.5 -2.25 1e300 1e-300 4611686018427387903 -4611686018427387904].freeze
  ARITHMETIC = %w[+ - + - * / %].freeze
  COMPARISONS = %w[< <= > >= == !=].freeze
  UNARY = %w[abs -@ to_f succ_or_self itself].freeze

  PRELUDE = <<~'RUBY'
    $trace = 0
    $shared = 1
    LIMIT = 3
    def note(value) = ($trace = ($trace * 31 + value.inspect.sum) % 1_000_000_007; value)
    def tame(value) = value.is_a?(Integer) && value.bit_length > 70 ? value % 1009 : value
    def whole(value) = value.is_a?(Integer) ? value : 3
    def twice(value) = yield(yield(value))
    def pass_on(value, &block) = twice(value, &block)
    def call_block(value, &block) = block ? block.call(value) : value
    def keep(&block) = $kept = block
    def guarded(value) = begin; yield value; ensure; note(value); end
    def options(x, y = x, *rest, z: 2, **others) = x + y + rest.size + z + others.size
    def pair(x, y) = yield([x, y])
    def scale(value) = value * 2
    def forward(...) = options(...)
    def ends(first, middle = 1, *, last, scale:) = (first + middle - last) * scale
    def spread(*values) = yield(*values)
    def relay(value, &block) = [value].each { return block ? block.call(it) : it }
    def wide(*values) = values[-2] + values[-1]
    module Halving
      refine(Numeric) { def half = self / 2 }
    end
    using Halving
    module Marked
      def weigh(extra) = super + 1
    end
    class Ghost
      def method_missing(name, value) = value + name.size
    end
    Pair = Data.define(:left, :right)
    class Numeric
      def succ_or_self = integer? ? succ : self
    end
    Point = Struct.new(:x, :y)
    class Box
      attr_accessor :content
      @@made = 0
      def initialize(content) = (@content = block_given? ? yield(content) : content; @@made += 1)
      def outweighs?(other) = secret > other.secret
      protected def secret = @content
      def weigh(extra) = @content + extra
      def self.made = @@made
      define_method(:doubled) { @content + @content }
    end
    class Crate < Box
      def initialize(content) = (@label = 1; super)
      def weigh(extra) = super(extra) - @label
    end
    BOXES = [Box, Crate, *Array.new(6) { |i| Class.new(Box) { define_method(:weigh) { |extra| extra + i } } }].freeze
  RUBY

  DRIVER = <<~'RUBY'
    odd = [0, -1, 2.5, -0.0, 2**62 - 1, -2**62, 2**70, 1e308, Float::NAN, Rational(1, 3), nil]
    METHODS.each do |name|
      260.times do |round|
        x, y = round < 150 ? [round % 9, round % 5 + 1] : [odd[round % 11], round.even? ? odd[round % 7] : round % 4]
        note(Subject.new.send(name, x, y))
      rescue StandardError => e
        note([e.class, e.backtrace_locations.map(&:lineno).uniq])
      end
      puts "#{name} #{$trace}"
    end
  RUBY

  def initialize(seed)
    @random = Random.new(seed)
  end

  def program(method_count)
    methods = Array.new(method_count) { |index| definition(index) }
    <<~RUBY
      #{PRELUDE}
      class Subject
        def initialize = (@field = 1; @list = [1, 2, 3]; @table = {}; @text = +"abc"; @point = Point.new(1, 2))
      #{methods.join("\n")}
      end
      METHODS = #{Array.new(method_count) { |index| :"m#{index}" }}
      #{DRIVER}
    RUBY
  end

  private

  def pick(choices) = choices.sample(random: @random)
  def variable = pick(@variables)

  def definition(index)
    @index = index
    @variables = VARIABLES
    @jumps = []
    @may_call = true
    "def m#{index}(a, b)\nc = 1\nd = 0.5\n#{statements(3)}\nnote([a, b, c, d, @field, @list.size, @table.size, @text, @point])\n#{variable}\nend"
  end

  def statements(depth) = Array.new(@random.rand(1..3)) { statement(depth) }.join("\n")

  def statement(depth)
    send(pick(depth.zero? ? SIMPLE_STATEMENTS : SIMPLE_STATEMENTS + NESTING_STATEMENTS), depth - 1)
  end

  SIMPLE_STATEMENTS = %i[assignment assignment assignment effect effect unpacking jump surprise].freeze
  NESTING_STATEMENTS = %i[conditional while_loop for_loop iteration iteration rescued repeated selection matching closure
                          suspension crowded].freeze

  def assignment(_depth) = "#{variable} = #{pick(["tame(%s)", "(%s) %% 1009", "tame(%s)"]) % number(2)}"

  def effect(_depth)
    pick(["note(#{number(2)})", "@field = tame(#{number(1)})", "@list[#{index}] = #{variable}", "$shared = #{variable}",
          "@list << #{variable} if @list.size < 9", "@table[#{variable}] = #{variable}", "a, b = b, a", "c, d = @list",
          "@late = #{variable}", "note(\"\#{#{variable}}-\#{#{condition(1)}}\")", "#{variable} = #{variable}",
          "@list[#{index}] ||= #{variable}", "@table['key'] = #{variable}", "@point.x = #{variable}", "@late ||= #{variable}",
          "@text << whole(#{variable}).to_s if @text.size < 9", "@text.setbyte(#{index}, 97 + whole(#{variable}) % 3)",
          "note({ x: #{variable}, #{variable} => 1 })", "note($1) if #{variable}.to_s =~ /(\\d)\\z/", "note([$~, $!.class])"])
  end

  def unpacking(_depth)
    pick(["#{variable}, (#{variable}, _) = #{variable}, [#{number(0)}, 1]", "#{variable}, *, #{variable} = #{variable}, *@list",
          "a, b, c, d = b, c, d, a", "#{variable}, _ = #{variable}", "Pair.new(#{variable}, #{variable}) => { left: c, right: d }"])
  end

  def jump(_depth) = "#{pick(@jumps + ["return", "raise ArgumentError, "].map { |word| "#{word} #{variable}#{".to_s" if word != "return"}" })} if #{rarely}"

  # What a compiler may not have expected, in the middle of a hot method.
  def surprise(_depth)
    action = pick(["binding.local_variable_set(:#{pick(VARIABLES)}, 2.5)", "note(binding.local_variable_get(:c))",
                   "eval('d = 4')", "Object.define_method(:scale) { |value| value + #{@random.rand(9)} }",
                   "Object.send(:remove_const, :LIMIT); Object.const_set(:LIMIT, #{@random.rand(1..4)})",
                   "singleton_class.attr_reader(:field)", "@list.freeze", "@list.pop if @list.size > 2",
                   "note(caller(0, 2).map { it[/:\\d+:.*/] })", "GC.start(full_mark: false)",
                   "instance_eval('c = 0.25')", "note(Subject.class_eval('c'))", "$kept&.binding&.local_variable_set(:d, 3)",
                   "#{pick(%w[Box Crate])}.prepend(Marked)", "extend(Comparable)", "@text.freeze", "@point.freeze", "freeze",
                   "remove_instance_variable(:@late) if defined?(@late)", "@table.default = 2", "@table.compare_by_identity",
                   "Box.class_variable_set(:@@made, 0)", "Ghost.define_method(:haunt) { |value| value - 1 }"])
    "(#{action}) if $trace % #{pick([37, 101, 211])} == 0"
  end

  def rarely = pick(["#{variable} == #{@random.rand(9)}", "$trace % 5 == 0 && #{condition(0)}"])

  def conditional(depth) = "if #{condition(2)}\n#{statements(depth)}\n#{pick(["", "else\n#{statements(depth)}\n"])}end"

  def inside(variables, jumps)
    outer = [@variables, @jumps, @may_call]
    @variables |= variables
    @jumps = jumps
    @may_call = false
    yield
  ensure
    @variables, @jumps, @may_call = outer
  end

  def while_loop(depth)
    counter = "i#{depth}"
    body = inside([], %w[break next]) { statements(depth) }
    test = "(#{counter} += 1) < #{pick(%w[3 4 LIMIT])}"
    pick(["#{counter} = 0\nwhile #{test}\n#{body}\nend", "#{counter} = 0\nbegin\n#{body}\nend while #{test}"])
  end

  def for_loop(depth)
    body = inside([], %w[break next]) { statements(depth) }
    "for #{pick(["#{variable} in 1..3", "#{variable} in [a, d]", "c, d in [[a, b], [2, 0.5]]"])}\n#{body}\nend"
  end

  def iteration(depth)
    item = "x#{depth}"
    head = pick(["3.times", "[a, b, 2].each", "[c, 1].map", "(1..2).each", "twice(a)", "pass_on(b)", "call_block(c)",
                 "guarded(d)", "1.upto(2)", "[a, d].select", "[[a, b]].each", "pair(a, c)", "[b, 1].sort_by", "a.then",
                 "relay(a)", "spread(*@list)", "instance_exec(b)", "{ a => b }.each", "[a, c].each_with_index", "[a, 1].inject",
                 "[d, b].sum", "[a, b].any?", "Box.new(c)", "3.step(1, -1)"])
    parameters = head.match?(/\[\[|pair|=>/) ? "#{item}, _" : pick([item, item, item, "#{item}, _ = 1", "#{item} = 2, *"])
    inside([item], ["break #{variable}", "next #{variable}"]) do
      "#{head} do |#{parameters}|\n#{statements(depth)}\n#{variable}\nend.then { note(it) unless Box === it }"
    end
  end

  def rescued(depth)
    handlers = ["rescue ArgumentError, ZeroDivisionError\nnote($!.class)\n#{statements(0)}", "ensure\nnote(#{variable})"]
    "begin\n#{statements(depth)}\n#{pick(handlers + [handlers.join("\n")])}\nend"
  end

  def repeated(depth)
    counter = "tries#{depth}"
    body = inside([], []) { statements(depth) }
    again = "if (#{counter} += 1) < 3"
    pick(["#{counter} = 0\nbegin\n#{body}\nraise IndexError #{again}\nrescue IndexError\n#{statements(0)}\nretry #{again}\nend",
          "#{counter} = 0\n2.times do\n#{body}\nredo #{again}\nend"])
  end

  def selection(depth)
    subject, first, second = pick([[variable, "0, 1", pick(["2, 3, 5, 8", "2, 3, 4, 6, 7, -1", "nil", "Float", "3..6"])],
                                   ["#{variable}.to_s", "'1', '0.5'", "'2', ''"], ["#{variable}.to_s.to_sym", ":'1'", ":'2', :'3'"]])
    "case #{subject}\nwhen #{first}\n#{statements(depth)}\nwhen #{second}\n#{statements(depth)}\nelse\n#{statements(0)}\nend"
  end

  def matching(depth)
    name = "found#{depth}"
    subject, pattern = pick([["[a, b]", "[Integer => #{name}, 1 | 2]"], ["[a, *@list]", "[*, 2, #{name}, *]"],
                             ["{ x: #{variable}, y: b }", "{ x: #{name}, y: ..3 }"], ["@point", "Point[#{name}, ^b]"],
                             [variable, "Numeric => #{name} if #{condition(0)}"]])
    "case #{subject}\nin #{pattern}\n#{inside([name], @jumps) { statements(depth) }}\nelse\n#{statements(0)}\nend"
  end

  def closure(depth)
    maker = pick(%w[lambda proc keep])
    name = "f#{depth}"
    body = inside(["y#{depth}"], ["next #{variable}", *("break #{variable}" if maker == "lambda")]) { "#{statements(depth)}\n#{variable}" }
    "#{name} = #{maker} do |y#{depth}|\n#{body}\nend\nnote(#{name}.call(#{variable}))\n#{statements(0)}\nnote(#{name}.(1))"
  end

  # The locals change while their frame waits for another fiber, or is left by a throw.
  def suspension(depth)
    name = "fiber#{depth}"
    first, second = Array.new(2) { inside([], []) { statements(depth) } }
    pick(["#{name} = Fiber.new do\n#{first}\nFiber.yield(#{variable})\n#{second}\n#{variable}\nend\n" \
          "note(#{name}.resume)\n#{assignment(0)}\nnote(#{name}.resume)",
          "note(catch(:out) do\n#{first}\ntwice(1) { throw :out, #{variable} if #{rarely} }\n#{second}\n#{variable}\nend)"])
  end

  # More live values than there are registers, or than a machine word has bits, and a loop that rotates them.
  def crowded(depth)
    names = Array.new(pick([6, 18, 18, 70])) { "v#{depth}_#{it}" }
    counter = "turn#{depth}"
    starts = names.map { "#{it} = #{pick(["whole(#{variable}) % 9", "d * #{@random.rand(9)}.5", variable])}" }
    rotated = names.sample(5, random: @random)
    body = inside(names.last(3), []) { statements(depth) }
    "#{starts.join("; ")}\n#{counter} = 0\nwhile (#{counter} += 1) < 4\n#{rotated.join(", ")} = #{rotated.rotate.join(", ")}\n" \
      "#{body}\nend\nnote(wide(#{names.join(", ")}, #{number(1)}, #{number(1)}))\nnote([#{names.join(", ")}])"
  end

  def index = pick(["0", "1", "-1", "whole(#{variable}) % 3", "whole(#{variable}) & 3"])

  def number(depth)
    return pick([variable, variable, variable, pick(LITERALS), "@field", "LIMIT", "$shared"]) if depth.zero?

    left = number(depth - 1)
    right = number(depth - 1)
    pick([*Array.new(6) { "(#{left} #{pick(ARITHMETIC)} #{right})" }, "(#{left}).#{pick(UNARY)}",
          "(whole(#{left}) #{pick(%w[& | ^])} whole(#{right}))", "(whole(#{left}) #{pick(%w[<< >>])} #{pick(%w[1 3 61 -2])})",
          "(#{condition(depth - 1)} ? #{left} : #{right})", "(@list[#{index}] || 0)", "(@table[#{left}] || @late || 1)",
          "(#{left}).to_i", "Math.sqrt(#{left})", "scale(#{left})", call(left, right), call(left, right),
          "(#{left}&.abs || 0)", "(@table['key'] || @point.x)", "(@text.getbyte(#{index}) || 0)", "(#{left}).half"])
  end

  def call(left, right)
    box = "BOXES[#{pick(["0", "1", "$trace % 2", "$trace % 8"])}].new(#{left})"
    choices = ["#{box}.weigh(#{right})", "#{box}.content", "#{box}.doubled", "Point.new(#{left}, #{right}).y",
               "options(#{left})", "options(#{left}, #{right}, 3, z: 1)", "options(#{left}, w: #{right})",
               "options(*[#{left}, #{right}])", "options(#{left}, *@list, **{})", "forward(#{left}, z: #{right})", "forward(#{left})",
               "send(:scale, #{left})", "Box.made % 4", "[#{left}, #{right}].map(&:abs)[1]",
               "#{box}.send(%i[content doubled][$trace % 2])", "(#{left}).send(%i[+ -][$trace % 2], #{right})", "[#{left}, #{right}].last",
               "ends(#{left}, #{right}, scale: 2)", "ends(#{left}, *@list, scale: #{right})", "Ghost.new.haunt(#{left})",
               "Pair.new(#{left}, #{right}).right", "twice(#{left}, &:abs)", "relay(#{left}, &[nil, :abs, proc { -it }][$trace % 3])", "[#{left}, #{right}].max",
               "spread(#{left}, #{right}) { |x, y| x - y }", "->(x, y = 2) { return x * y }.(#{left})"]
    choices += ["m#{@random.rand(@index)}(#{left}, #{right})"] * 3 if @may_call && @index.between?(1, 3)
    pick(choices)
  end

  def condition(depth)
    simple = ["#{number(0)} #{pick(COMPARISONS)} #{number(0)}", "#{variable}.nil?", "#{variable}.is_a?(Float)",
              "Integer === #{variable}", "whole(#{variable}).#{pick(%w[even? odd? zero? negative?])}", "@list.empty?",
              "defined?(@late)", "@text == 'abc'", "respond_to?(:field)", "is_a?(Comparable)", "(#{variable} in 1..4 | Float)",
              "Box.new(#{variable}).outweighs?(Crate.new(2))", "((#{variable} == 1)..(#{variable} == 3) ? true : false)"]
    return "(#{pick(simple)})" if depth.zero?

    pick(["(#{number(depth - 1)} #{pick(COMPARISONS)} #{number(depth - 1)})", "!#{condition(depth - 1)}",
          "(#{condition(depth - 1)} #{pick(%w[&& ||])} #{condition(depth - 1)})", condition(0)])
  end
end
