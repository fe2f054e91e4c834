# Whatever JSON.parse accepts must come back equal from the text that each generator makes of it.
require "json"

$VERBOSE = nil

module JsonFuzz
  LENIENT = { allow_nan: true, allow_trailing_comma: true, symbolize_names: true, freeze: true, max_nesting: false }.freeze

  # Returns whether the input is valid.
  def self.check(input)
    parse(input, LENIENT)
    return false unless (document = parse(input, {}))

    [JSON.generate(document), JSON.pretty_generate(document, max_nesting: false), JSON.generate(document, ascii_only: true, script_safe: true)].each do |text|
      raise "#{text.inspect} is not #{document.inspect}" unless JSON.parse(text, max_nesting: false) == document
    end
    true
  rescue JSON::GeneratorError, JSON::NestingError
    # The parser lets through invalid UTF-8, and numbers that overflow to Infinity.
    true
  end

  def self.parse(input, options)
    [JSON.parse(input.dup, options)]
  rescue JSON::ParserError, EncodingError # A name that is not UTF-8 cannot be a Symbol.
    nil
  end
end
