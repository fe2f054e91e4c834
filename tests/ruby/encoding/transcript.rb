# Calls a library with seeded random strings in many encodings, and describes what comes back: the bytes, encoding and
# validity of each string, or the class of the error.
class EncodingTranscript
  LIBRARIES = Hash.new { |libraries, name| libraries[name] = {} }
  PIECES = ["a", "Zo", "b", " ", "\n", "\r\n", "1", "<", "&", '"', "%", "/", ".", "\\", "\0", "é", "é", "ß", "日", "本",
            "表", "я", "€", "😀", "\u2028", "\uFEFF"].freeze
  ENCODINGS = %w[UTF-8 UTF-8 UTF-8 UTF-8 BINARY BINARY US-ASCII US-ASCII ISO-8859-1 Windows-1252 Windows-31J EUC-JP
                 UTF-16LE UTF-16BE].map { Encoding.find(it) }.freeze

  # Each operation is a lambda that takes as many random strings as it has parameters. It runs inside the transcript,
  # so it can call `encoding`, `pick` and the rest.
  def self.library(name, operations) = LIBRARIES[name].merge!(operations)

  def self.each_line(library, seed, rounds)
    return enum_for(:each_line, library, seed, rounds) unless block_given?

    LIBRARIES.fetch(library).each do |name, operation|
      transcript = new(seed + name.to_s.sum)
      rounds.times { yield "#{library} #{name} #{transcript.run(operation)}" }
    end
  end

  def initialize(seed)
    @random = Random.new(seed)
  end

  def run(operation)
    @choices = []
    arguments = Array.new(operation.arity) { text }
    given = describe(arguments)
    result = describe(attempt { instance_exec(*arguments, &operation) })
    changed = " leaving #{describe(arguments)}" unless describe(arguments) == given
    "#{given} #{describe(@choices)} => #{result}#{changed}"
  end

  private

  def pick(*choices) = choices[@random.rand(choices.size)].tap { @choices << it }
  def encoding = pick(*ENCODINGS)

  def attempt
    yield
  rescue StandardError, ScriptError => e
    e.class
  end

  # Most are valid. The others are cut short, or have bytes of another encoding.
  def text
    encoding = ENCODINGS[@random.rand(ENCODINGS.size)]
    source = Array.new(@random.rand(5)) { PIECES[@random.rand(PIECES.size)] }.join
    text = encoding == Encoding::BINARY ? source.b : source.encode(encoding, undef: :replace, replace: "x")
    case @random.rand(10)
    when 0 then encoding.ascii_compatible? ? source.force_encoding(encoding) : text
    when 1 then text.byteslice(0...-1)
    else text
    end
  end

  # `template` in the encoding of `text`, with `text` in place of each "@".
  def around(template, text)
    parts = template.split("@", -1).map { text.encoding.ascii_compatible? ? it.b : it.encode(text.encoding).b }
    parts.join(text.b).force_encoding(text.encoding)
  end

  # For where CRuby reads UTF-16 as if it were ASCII, and gives garbage that no program can rely on.
  def narrow(text) = text.encoding.ascii_compatible? ? text : text.b

  # Runs the block under a random Encoding.default_internal.
  def with_internal
    Encoding.default_internal = pick(nil, nil, Encoding::UTF_8, Encoding::ISO_8859_1, Encoding::EUC_JP)
    yield
  ensure
    Encoding.default_internal = nil
  end

  # CRuby's StringIO and `pack` can leave a stale answer in the string, so a copy is asked.
  def valid?(text) = text.bytes.pack("C*").force_encoding(text.encoding).valid_encoding?

  def describe(object)
    case object
    when String then "#{object.b.dump}#{object.encoding.name}#{"!" unless valid?(object)}"
    when Symbol then ":#{describe(object.name)}"
    when Regexp then "/#{describe(object.source)}/#{object.encoding.name}"
    when Array then "[#{object.map { describe(it) }.join(", ")}]"
    when Hash then "{#{describe(object.to_a)}}"
    when Encoding, Module then object.name
    when Numeric, true, false, nil then object.inspect
    else "#<#{object.class}>"
    end
  end
end

$VERBOSE = nil
Encoding.default_external = Encoding::UTF_8
%w[streams formats system core].each { require_relative "operations/#{it}" }
