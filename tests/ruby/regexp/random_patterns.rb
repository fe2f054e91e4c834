# Seeded patterns and subjects over a tiny alphabet, so that most pairs match in an interesting way.
class RandomPatterns
  LETTERS = ["a", "b", "a", "b", "A", "1", " ", "\n", "_", "é", "É", "-", "日"].freeze
  SETS = ['\w', '\W', '\d', '\s', '\S', '\h', "[ab]", "[^a]", '[^\W_]', "[[:alpha:]]", "[[:^alnum:]1]", "[a-z&&[^b]]",
          "[^[:space:]é]", '\p{L}', '\P{Ll}', '[\p{Han}-]', "[[:graph:]]", "[à-ÿ]", "."].freeze
  ANCHORS = ["^", "$", '\A', '\z', '\Z', '\b', '\B', '\G'].freeze
  QUANTIFIERS = ["*", "+", "?", "*?", "+?", "??", "*+", "++", "?+", "{2}", "{,2}", "{1,3}", "{1,2}?", "{2,}", "{2}?"].freeze

  def initialize(seed, letters: LETTERS, sets: SETS, empty_loops: false)
    @random = Random.new(seed)
    @letters = letters
    @sets = sets
    @empty_loops = empty_loops
  end

  def subject = Array.new(@random.rand(9)) { pick(@letters) }.join

  def pattern
    @groups = 0
    @closed = []
    alternatives(3) { |depth| sequence(depth) }.encode("UTF-8")
  end

  private

  def pick(choices) = choices[@random.rand(choices.size)]
  def alternatives(depth) = Array.new(@random.rand(4).zero? ? 2 : 1) { yield depth }.join("|")
  def sequence(depth) = Array.new(1 + @random.rand(3)) { term(depth) }.join
  def character = @random.rand(2).zero? ? Regexp.escape(pick(@letters)) : pick(@sets)

  def loop_body(depth)
    alternatives(depth) do |inner|
      next term(inner) if @empty_loops

      @random.rand(2).zero? ? character + term(inner) : term(inner) + character
    end
  end

  def capture
    number = (@groups += 1)
    "(#{yield})".tap { @closed << number }
  end

  def term(depth)
    case @random.rand(depth.zero? ? 6 : 14)
    when 0..2 then character
    when 3..4 then character + pick(QUANTIFIERS)
    when 5 then pick(ANCHORS)
    when 6 then capture { alternatives(depth - 1) { |inner| sequence(inner) } }
    when 7 then capture { loop_body(depth - 1) } + pick(QUANTIFIERS)
    when 8 then "(?:#{loop_body(depth - 1)})#{pick(QUANTIFIERS)}"
    when 9 then "(#{pick(%w[?= ?! ?>])}#{sequence(depth - 1)})"
    when 10 then "(#{pick(%w[?<= ?<!])}#{alternatives(0) { Array.new(1 + @random.rand(2)) { character }.join }})"
    when 11 then "(?#{pick(%w[i m -i a u])}:#{sequence(depth - 1)})"
    else reference
    end
  end

  def reference
    return character if @closed.empty?

    pick(['\k<%d>', '\k<%d>', '\g<%d>', "(?(%d)a|b)"]) % pick(@closed)
  end
end
