# An enumerator is a call waiting for its block: @receiver, @method, @arguments and @keywords. A Proc in @size is
# called with those arguments.
class Enumerator
  class Yielder
    def initialize(&block)
      raise LocalJumpError, "no block given" unless block

      @block = block
      self
    end

    def yield(*values) = @block.call(*values)
    def to_proc = method(:yield).to_proc

    def <<(item)
      @block.call(item)
      self
    end
  end

  class Generator
    include Enumerable

    def initialize(&block)
      raise LocalJumpError, "no block given" unless block

      @block = block
      self
    end

    def each(*arguments, &) = @block.call(Yielder.new(&), *arguments)
    def inspect = to_s
  end

  def self.produce(*initial, size: Float::INFINITY, &block)
    raise ArgumentError, "no block given" unless block
    raise ArgumentError, "wrong number of arguments (given #{initial.length}, expected 0..1)" if initial.length > 1

    allocate.__attach(Producer.new(initial, block), :each, [], nil, proc { dynamic(size).respond_to?(:call) ? dynamic(size).call : size })
  end

  def self.product(*factors, **keywords, &block)
    raise ArgumentError, "unknown keywords: #{keywords.keys.map(&:inspect).join(", ")}" unless keywords.empty?
    return Product.new(*factors) unless block

    Product.new(*factors).each(&block)
    nil
  end

  def initialize(size = nil, &block)
    raise ArgumentError, "no block given" unless block

    fixed = size.nil? || size == Float::INFINITY
    size = Primitive.enumerable_integer(size) unless fixed || dynamic(size).respond_to?(:call)
    __attach(Generator.new(&block), :each, [], nil, dynamic(size).respond_to?(:call) ? proc { dynamic(size).call } : size)
  end

  def initialize_copy(source)
    raise TypeError, "can't copy execution context" if @fiber

    self
  end

  def each(*more, &block)
    raise ArgumentError, "uninitialized enumerator" unless @method
    return more.empty? ? self : dup.__attach(@receiver, @method, @arguments + more, @keywords, nil) unless block_given?

    arguments = more.empty? ? @arguments : @arguments + more
    @keywords ? @receiver.__send__(@method, *arguments, **@keywords, &block) : @receiver.__send__(@method, *arguments, &block)
  end

  def size = Proc === @size ? @size.call(*@arguments, **@keywords) : @size

  def with_index(offset = 0)
    return to_enum(:with_index, offset) { dynamic(self).size } unless block_given?

    index = (offset.nil? ? 0 : Primitive.enumerable_integer(offset)) - 1
    each { |packed| yield packed, index += 1 }
  end

  def each_with_index(&block) = block ? with_index(0, &block) : to_enum(:each_with_index) { dynamic(self).size }

  def with_object(memo)
    return to_enum(:with_object, memo) { dynamic(self).size } unless block_given?

    each { |packed| yield packed, memo }
    memo
  end
  alias each_with_object with_object

  def +(other) = Chain.new(self, other)

  def next_values
    values = peek_values
    @peeked = nil
    values
  end

  def peek_values = (@peeked = @peeked || __advance).dup
  def next = (values = next_values).length > 1 ? values : values[0]
  def peek = (values = peek_values).length > 1 ? values : values[0]

  def feed(item)
    raise TypeError, "feed value already set" if @feed

    @feed = [item]
    nil
  end

  def rewind
    dynamic(@receiver).rewind if dynamic(@receiver).respond_to?(:rewind)
    @fiber = @peeked = @feed = @stop = nil
    self
  end

  def inspect = Primitive.enumerator_inspect

  private

  def __attach(receiver, method, arguments, keywords, size)
    @receiver = receiver
    @method = method
    @arguments = arguments
    @keywords = keywords
    @size = size
    self
  end

  def __inspect_source
    return "#<#{self.class}: uninitialized>" unless @method

    "#<#{self.class}: #{dynamic(@receiver).inspect}:#{__describe_call(@method, @arguments, @keywords)}>"
  end

  def __describe_call(name, arguments, keywords)
    parts = arguments.map { dynamic(it).inspect }
    parts << keywords.inspect[1..-2] if keywords && !keywords.empty?
    parts.empty? ? name.to_s : "#{name}(#{parts.join(", ")})"
  end

  def __advance
    raise @stop.dup if @stop

    @fiber = nil unless @fiber&.alive?
    @fiber ||= Fiber.new(blocking: true) do
      result = dynamic(self).each do |*values|
        Fiber.yield(values)
        fed = @feed
        @feed = nil
        fed&.first
      end
      @stop = StopIteration.new("iteration reached an end")
      Primitive.enumerator_set_result(@stop, result)
      @fiber = nil
    end
    @fiber.resume || __advance
  end
end
