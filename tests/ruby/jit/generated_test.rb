# frozen_string_literal: true

require_relative "../support/jit"
require_relative "../support/program_generator"

# JIT_SEEDS=1..500 looks further.
Range.new(*ENV.fetch("JIT_SEEDS", "1..4").split("..").map { Integer(it) }).each do |seed|
  test "random program #{seed} does the same interpreted, compiled, and compiled at once with forced exits" do
    source = ProgramGenerator.new(seed).program(6)
    expected = run_in_mode(:off, source)
    assert_equal 6, expected.lines.size
    %i[on stress].each { |mode| assert_equal expected, run_in_mode(mode, source), "with the JIT #{mode}" }
  end
end
