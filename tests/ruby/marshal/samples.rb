# Seeded values of the core and standard classes that can be dumped. Run as a program, it writes their dumps:
#   TZ=UTC ruby tests/ruby/marshal/samples.rb > FILE
# The fixtures were written from these very values, so add a new kind only at the end of KINDS.
%w[bigdecimal date ipaddr ostruct pathname socket].each { require it }

module Samples
  Pair = Struct.new(:left, :right)
  Point = Data.define(:x)
  Tagged = Module.new
  class Text < String; end
  class List < Array; end
  class Table < Hash; end
  class Span < Range; end
  class Group < Set; end
  class Moment < Time; end

  class Account
    def initialize(name) = @name = name
    def ==(other) = other.is_a?(Account) && other.instance_variable_get(:@name) == @name
  end

  class Refusal < StandardError
    def initialize(code)
      @code = code
      super("refused")
      @after = true
    end
  end

  ENCODINGS = %w[UTF-8 US-ASCII BINARY ISO-8859-1 Shift_JIS UTF-16LE].freeze
  COUNT = 8 # Of each kind.

  # Each is run on a Maker.
  KINDS = {
    integer: -> { Array.new(4) { integer } },
    float: -> { [float, float, rand(1000) * 100.0, [0.0, -0.0, Float::INFINITY, 5e-324].sample(random:)] },
    string: -> { [text, text, noted(Text.new(text).extend(Tagged))] },
    symbol: -> { Array.new(3) { text.to_sym } * 2 },
    rational: -> { [Rational(integer, rand(1..99)), Complex(integer, float)] },
    range: -> { [integer..integer, (float...), noted(Span.new(1, integer))] },
    regexp: -> { Regexp.new(%w[a é \\d+].sample(random:), rand(8)) },
    array: -> { Array.new(3) { leaf }.then { [it, noted(List.new(it)), it] } },
    hash: -> { [{ text => leaf }, Hash.new(leaf), noted(Table[integer, leaf]), { a: leaf }.compare_by_identity] },
    struct: -> { [noted(Pair.new(leaf, leaf)), Point.new(leaf), Account.new(leaf)] },
    module: -> { [Pair, Tagged, Encoding.find(ENCODINGS.sample(random:))] },
    set: -> { [Set.new(Array.new(rand(4)) { leaf }), noted(Group[leaf]), Set[rand(9)].compare_by_identity, noted(Set[Set[leaf]])] },
    time: -> { [time, time.utc, noted(time.localtime(rand(-50_000..50_000))), Moment.at(rand(2**40), in: "-03:00"), Time.at(float % 1e9)] },
    date: -> { [Date.jd(rand(-10**9..10**9)), Date.new(rand(3000), 1, 1, Date::JULIAN), DateTime.jd(rand(10**7), 1, 2, Rational(rand(400), 7), "+02:00")] },
    decimal: -> { [BigDecimal("#{integer}e#{rand(-30..30)}"), BigDecimal(rand(99)), BigDecimal("-Infinity")] },
    random: -> { Random.new(integer).tap { it.bytes(rand(9)) } if rand(4) == 0 },
    library: -> { [Pathname("a/é#{rand(9)}"), OpenStruct.new(a: leaf), IPAddr.new(rand(2**32), Socket::AF_INET), Process::Tms.new(1, 2, 3, float)] },
    socket: -> { [Socket::Option.int(:INET, :SOCKET, :KEEPALIVE, rand(9)), Socket::AncillaryData.int(:UNIX, :SOCKET, :RIGHTS, rand(9))] },
    address: -> { [Addrinfo.tcp("127.0.0.1", rand(1..999)), Addrinfo.unix("/a")] },
    exception: lambda {
      [RuntimeError.new(text), Refusal.new(leaf), KeyError.new(text, receiver: leaf, key: leaf), NameError.new(text, :name),
       NoMethodError.new(text, :name, [leaf]), SystemExit.new(rand(9), text), Errno::ENOENT.new("é"), IOError.new.tap { it.set_backtrace([text]) }]
    }
  }.freeze

  Maker = Struct.new(:random) do
    def rand(limit) = random.rand(limit)
    def integer = rand(2**rand(1..80)) * [1, -1].sample(random:)
    def float = "#{integer}e#{rand(-30..30)}".to_f
    def leaf = [integer, float, text, :symbol, nil, true].sample(random:)
    def time = Time.at(rand(-2**33..2**33), rand(10**rand(0..9)), :nsec)
    def noted(object) = object.tap { it.instance_variable_set(:@note, leaf) }

    def text
      encoding = ENCODINGS.sample(random:)
      "#{rand(999)}#{'°' if rand(2) == 0}".encode(encoding, undef: :replace)
    end
  end

  def self.all = KINDS.transform_values { |kind| Array.new(COUNT) { |seed| Maker.new(Random.new(seed)).instance_exec(&kind) } }
end

$stdout.binmode.write(Marshal.dump(Samples.all.transform_values { |values| values.map { Marshal.dump(it) } })) if $PROGRAM_NAME == __FILE__
