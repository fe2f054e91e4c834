require_relative "../support/check"

def shape(subject)
  case subject
  in [] | {} then :empty
  in Integer | Float => number if number > 0 then [:positive, number]
  in [first, ^first] then :twins
  in [Symbol => head, *middle, Symbol] then [head, middle]
  in [*before, "x", after, *] then [before, after]
  in { name: String => name, **nil } then name
  in { name:, **rest } then [name, rest]
  in ..0 unless subject.zero? then :negative
  else :other
  end
end

test "each kind of pattern" do
  { [] => :empty, {} => :empty, 1 => [:positive, 1], [2, 2] => :twins, [:a, 1, 2, :b] => [:a, [1, 2]],
    [1, 2, "x", 3, 4] => [[1, 2], 3], { name: "n" } => "n", { name: 1, b: 2 } => [1, { b: 2 }], -1 => :negative,
    0 => :other, [1, "x"] => :other }.each { |subject, expected| assert_equal expected, shape(subject) }
end

class Deconstructible
  attr_reader :log

  def initialize = @log = []
  def deconstruct = (@log << :array) && [1, 2]
  def deconstruct_keys(keys) = (@log << keys) && { a: 1, b: 2 }.freeze
end

test "deconstruct is called once for all clauses" do
  subject = Deconstructible.new
  assert_equal 2, (case subject; in [0] then 0; in [0, 0] then 0; in Deconstructible[1, last] then last; end)
  assert_equal [:array], subject.log
end

test "deconstruct_keys is told which keys are wanted" do
  subject = Deconstructible.new
  assert((subject in { a: 1, b: ^(1 + 1) }))
  assert((subject in { a: 1, **rest }))
  assert_equal [[%i[a b], nil], { b: 2 }], [subject.log, rest]
end

test "a lone pattern says why it did not match" do
  {
    "0 => String" => "0: String === 0 does not return true",
    "0 => 1 | 2" => "0: 2 === 0 does not return true",
    "0 => []" => "0: 0 does not respond to #deconstruct",
    "0 => {a:}" => "0: 0 does not respond to #deconstruct_keys",
    "[0] => [a, b]" => "[0]: [0] length mismatch (given 1, expected 2)",
    "[0] => [a, b, *]" => "[0]: [0] length mismatch (given 1, expected 2+)",
    "[0] => [*, 1, *]" => "[0]: [0] does not match to find pattern",
    "{a: 0} => {}" => "{a: 0}: {a: 0} is not empty",
    "{a: 0, b: 1} => {a:, **nil}" => "{a: 0, b: 1}: rest of {b: 1} is not empty",
    "case 0; in a if false; end" => "0: guard clause does not return true",
    "case 0; in 1; in 2; end" => "0"
  }.each { |source, message| assert_raises(NoMatchingPatternError, message) { eval(source) } }
  error = assert_raises(NoMatchingPatternKeyError, "{a: 0}: key not found: :b") { { a: 0 } => { b: 1 } }
  assert_equal [:b, { a: 0 }], [error.key, error.matchee]
end
