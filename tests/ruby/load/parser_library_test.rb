require_relative "../support/check"
require "prism"
require "ripper"
require "stringio"

def statement(source, **) = Prism.parse(source, **).value.statements.body.first

test "Prism gives the tree, with literals and locations" do
  call = statement("\nputs 'é', #{2**70}, 1.5", line: 10)
  assert_equal [:puts, 11], [call.name, call.location.start_line]
  text, *numbers = call.arguments.arguments
  assert_equal ["é", 2**70, 1.5], [text.unescaped, *numbers.map(&:value)]
  assert_equal File.read(__FILE__), Prism.parse_file(__FILE__).source.source
end

test "Prism gives tokens, comments and errors" do
  assert_equal %i[IDENTIFIER PLUS INTEGER EOF], Prism.lex("a + 1").value.map { it.first.type }
  assert_equal ["# note"], Prism.parse_comments("1 # note").map(&:slice)
  assert_equal [true, true, 1], [Prism.parse_success?(""), Prism.parse_failure?("def"), Prism.parse("1 +").errors.first.location.start_line]
end

test "Prism's options reach the parser" do
  assert_equal %i[call_node local_variable_read_node], [statement("a").type, statement("a", scopes: [[:a]]).type]
  assert Prism.parse_success?("f(*)", scopes: [Prism.scope(forwarding: [:*])])
  assert_equal [false, true], [Prism.parse_success?("yield"), Prism.parse_success?("yield", partial_script: true)]
  assert_equal [:it_local_variable_read_node, :call_node], %w[current 3.3].map { statement("f { it }", version: it).block.body.body.first.type }
  assert statement("''", frozen_string_literal: true).frozen?
  assert_equal "a.rb", statement("__FILE__", filepath: "a.rb").filepath
  assert_equal Encoding::EUC_JP, Prism.parse("", encoding: "EUC-JP").encoding
  assert Prism.parse("1", freeze: true).frozen?
end

test "Prism refuses bad arguments" do
  assert_raises(TypeError) { Prism.parse(nil) }
  assert_raises(TypeError) { Prism.parse("", scopes: [["a"]]) }
  [{ version: "1.8" }, { command_line: "z" }, { unknown: 1 }].each { |options| assert_raises(ArgumentError) { Prism.parse("", **options) } }
end

test "a tree too deep for the stack is an error" do
  Fiber.new { assert_raises(SystemStackError) { Prism.dump("1#{'+1' * 50_000}") } }.resume
end if defined?(Prong)

test "Ripper gives tokens and expressions" do
  assert_equal [[:on_ident, "a"], [:on_sp, " "], [:on_int, "1"]], Ripper.lex("a 1").map { it[1, 2] }
  assert_equal [:program, [[:binary, [:@int, "1", [1, 0]], :+, [:@int, "2", [1, 2]]]]], Ripper.sexp("1+2")
  assert_equal [Ripper.sexp("1")] * 2, [Ripper.sexp(StringIO.new("1")), Ripper.sexp(Struct.new(:to_str).new("1"))]
  assert_nil Ripper.sexp("1 +")
end

test "Ripper's tokens join back into the source" do
  ["", " a \\\n + 'é'  ", "f <<~A, %w[a b]\n  x\#{ 1 }\nA\n\n  # c\n", File.read(__FILE__)].each do |source|
    assert_equal source, Ripper.tokenize(source).join
  end
end

test "Ripper refuses a jump that has nowhere to go" do
  errors = Class.new(Ripper) { def on_parse_error(message) = throw(:error, message) }
  ["yield", "next", "break", "redo", "-> { yield }", "def a; break; end"].each do |source|
    assert_equal [nil, nil, true], [Ripper.sexp(source), Ripper.sexp_raw(source), Ripper.new(source).tap(&:parse).error?]
    assert_match(/\AInvalid \w+\z/, catch(:error) { errors.new(source).parse })
    assert_raises(SyntaxError) { Ripper.sexp(source, raise_errors: true) }
  end
  ["def a; yield; end", "a { next }", "return"].each { |source| assert Ripper.sexp(source) }
end

test "Ripper lexes the fragments of a template as CRuby does" do
  {
    "class: 'a'" => %i[kw op sp tstring_beg tstring_content tstring_end], "a: 1, if: B" => %i[ident op sp int comma sp kw op sp const],
    "f a: 1, b: 2" => %i[ident sp label sp int comma sp label sp int], "} a" => %i[embexpr_end sp ident],
    "<<A\nb" => %i[heredoc_beg nl tstring_content]
  }.each { |source, events| assert_equal events.map { :"on_#{it}" }, Ripper.lex(source).map { it[1] } }
  assert_equal ["__END__\n"], Ripper.tokenize("__END__\ndata")
end

test "Ripper counts lines from the one given" do
  assert_equal [:program, [[:vcall, [:@ident, "a", [5, 0]]]]], Ripper.sexp("a", "a.rb", 5)
end
