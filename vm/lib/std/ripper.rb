# frozen_string_literal: true

require "prism"

# The prism gem's imitation of CRuby's older parser. It leaves out the spaces between tokens, which callers need when
# they join tokens back into code.
class Ripper < Prism::Translation::Ripper
  def self.text_of(source) = source.respond_to?(:read) ? source.read : source.to_str

  def self.sexp(source, ...) = super(text_of(source), ...)
  def self.sexp_raw(source, ...) = super(text_of(source), ...)
  def initialize(source, ...) = super(Ripper.text_of(source), ...)

  def self.lex(source, filename = "-", first_line = 1, **)
    source = text_of(source)
    starts = source.each_line.each_with_object([0]) { |line, offsets| offsets << (offsets.last + line.bytesize) }
    position = 0
    state = Lexer::State.new(EXPR_BEG)
    tokens = []
    add_spaces = lambda do |limit|
      source.byteslice(position...limit).each_line do |text|
        line = starts.bsearch_index { |start| start > position } - 1
        tokens << [[first_line + line, position - starts[line]], :on_sp, text, state]
        position += text.bytesize
      end
    end
    super.each do |token|
      (line, column), _, text, next_state = token.to_a
      offset = starts[line - first_line] + column
      add_spaces.call(offset) if offset > position
      tokens << token.to_a
      position = offset + text.bytesize
      state = next_state
    end
    add_spaces.call(source.bytesize) if position < source.bytesize && tokens.dig(-1, 1) != :on___end__
    tokens
  end

  def self.tokenize(...) = lex(...).map { |token| token[2] }
end
