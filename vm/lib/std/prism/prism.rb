# frozen_string_literal: true

# What the prism gem expects of its C extension, over the parser that Prong is built with.
require "prism/prism.so"

module Prism
  # In the order of their bits in the parser's options.
  COMMAND_LINE_FLAGS = %w[a e l n p x].freeze
  FORWARDED = %i[* ** & ...].freeze
  private_constant :COMMAND_LINE_FLAGS, :FORWARDED

  class << self
    def dump(source, freeze: false, **) = serialized(source, false, **).then { |bytes| freeze ? bytes.freeze : bytes }
    def parse(source, freeze: false, **) = Serialize.load_parse(source, dump(source, **), freeze)
    def parse_lex(source, freeze: false, **) = Serialize.load_parse_lex(source, serialized(source, true, **), freeze)
    def parse_comments(...) = parse(...).comments
    def parse_success?(...) = parse(...).success?
    def parse_failure?(...) = parse(...).failure?

    def lex(source, **options)
      both = parse_lex(source, **options)
      result = LexResult.new(both.value.last, both.comments, both.magic_comments, both.data_loc, both.errors, both.warnings, both.source)
      options[:freeze] ? result.freeze : result
    end

    {
      dump_file: :dump, lex_file: :lex, parse_file: :parse, parse_lex_file: :parse_lex, parse_file_comments: :parse_comments,
      parse_file_success?: :parse_success?, parse_file_failure?: :parse_failure?
    }.each do |name, of_text|
      define_method(name) do |path, **options|
        public_send(of_text, File.binread(path).force_encoding(Encoding::UTF_8), **options, filepath: File.path(path))
      end
    end

    private

    def serialized(source, with_tokens, filepath: nil, line: nil, encoding: nil, version: nil, command_line: nil,
                   frozen_string_literal: nil, main_script: false, partial_script: false, scopes: nil)
      serialize(source, with_tokens, filepath || "", Integer(line || 1), encoding && encoding.to_s,
                version == "current" ? RUBY_VERSION : version || "latest", bits_of(command_line.to_s.chars, COMMAND_LINE_FLAGS),
                frozen_string_literal, main_script, partial_script, scopes && Array.new(scopes).map { |scope| flat_scope(scope) })
    end

    def flat_scope(scope)
      locals, forwarding = scope.is_a?(Scope) ? [scope.locals, scope.forwarding] : [scope, []]
      raise TypeError, "a scope is an Array of Symbols, not #{locals.inspect}" unless locals.is_a?(Array) && locals.all?(Symbol)

      [bits_of(forwarding, FORWARDED), *locals]
    end

    def bits_of(chosen, known)
      chosen.uniq.sum { |name| 1 << (known.index(name) or raise ArgumentError, "#{name.inspect} is not one of #{known}") }
    end
  end
end
