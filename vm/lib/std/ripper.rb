# frozen_string_literal: true

require "prism"

# The prism gem's imitation of CRuby's older parser, with what that leaves out: line numbers, the errors of a jump that
# has nowhere to go, and the spaces between tokens, which callers need when they join tokens back into code.
class Ripper < Prism::Translation::Ripper
  module WholeProgram
    def initialize(source, ...)
      super(Ripper.text_of(source), ...)
      @first_line = lineno
    end

    private

    def result = @result ||= Prism.parse(source, line: @first_line, version: "current")
  end
  private_constant :WholeProgram
  include WholeProgram

  class SexpBuilder < Prism::Translation::Ripper::SexpBuilder
    include WholeProgram
  end

  class SexpBuilderPP < Prism::Translation::Ripper::SexpBuilderPP
    include WholeProgram
  end

  def self.text_of(source) = source.respond_to?(:read) ? source.read : source.to_str

  def self.sexp(*, **) = tree_from(SexpBuilderPP.new(*), **)
  def self.sexp_raw(*, **) = tree_from(SexpBuilder.new(*), **)

  def self.tree_from(builder, raise_errors: false)
    tree = builder.parse
    raise SyntaxError, builder.error if builder.error? && raise_errors

    tree unless builder.error?
  end

  def self.lex(source, filename = "-", first_line = 1, raise_errors: false)
    source = text_of(source)
    result = Prism.lex_compat(source, filepath: filename, line: first_line, version: "current")
    raise SyntaxError, result.errors.first.message if result.failure? && raise_errors

    # Recovery from an error makes up tokens that have no text.
    tokens = result.value.map(&:to_a).reject { |_, event, text| text.empty? && (result.failure? || event == :on_eof) }
    tokens[-1][2] = tokens[-1][2][/.*\n?/] if tokens.dig(-1, 1) == :on___end__
    with_spaces(result.failure? ? recovered(tokens, result.errors) : tokens, source, first_line)
  end

  def self.tokenize(...) = lex(...).map { |token| token[2] }

  # After a stray comma CRuby starts a statement, where there can be no label. It takes a stray `}` for the end of an
  # interpolation.
  def self.recovered(tokens, errors)
    strays = errors.select { |error| error.type == :unexpected_token_ignore }
                   .to_h { |error| [[error.location.start_line, error.location.start_column], true] }
    [[], *tokens].each_cons(2).flat_map do |(earlier_place, earlier_event), token|
      (line, column), event, text, state = token
      next [[[line, column], :on_embexpr_end, text, state]] if event == :on_rbrace && strays[[line, column]]
      next [token] unless event == :on_label && earlier_event == :on_comma && strays[earlier_place]

      _, event, name, state = lex(text.chop).first
      [[[line, column], event, name, state], [[line, column + name.bytesize], :on_op, text[-1], Lexer::State.new(EXPR_BEG)]]
    end
  end

  def self.with_spaces(tokens, source, first_line)
    starts = source.each_line.each_with_object([0]) { |line, offsets| offsets << (offsets.last + line.bytesize) }
    position = 0
    state = Lexer::State.new(EXPR_BEG)
    spaced = []
    add_spaces = lambda do |limit|
      source.byteslice(position...limit).each_line do |text|
        line = starts.bsearch_index { |start| start > position } - 1
        spaced << [[first_line + line, position - starts[line]], :on_sp, text, state]
        position += text.bytesize
      end
    end
    tokens.each do |token|
      (line, column), _, text, next_state = token
      offset = starts[line - first_line] + column
      add_spaces.call(offset) if offset > position
      spaced << token
      position = offset + text.bytesize
      state = next_state
    end
    add_spaces.call(source.bytesize) if position < source.bytesize && spaced.dig(-1, 1) != :on___end__
    spaced
  end
  private_class_method :tree_from, :recovered, :with_spaces
end
