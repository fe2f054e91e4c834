# autoload: Enumerator::Chain, Enumerator::Product, Enumerator::Producer
class Enumerator
  class Producer
    def initialize(initial, step)
      @initial = initial
      @step = step
    end

    def each
      item = @initial.empty? ? @step.call : @initial[0]
      while true
        yield item
        item = @step.call(item)
      end
    rescue StopIteration
      item
    end

    def inspect = "#<Enumerator::Producer>"
  end

  class Chain < Enumerator
    def initialize(*parts)
      @parts = parts
      @started = 0
      self
    end

    def each(*arguments, &block)
      return arguments.empty? ? self : to_enum(:each, *arguments) unless block

      @parts.each_with_index do |part, index|
        @started = index + 1
        dynamic(part).each(*arguments, &block)
      end
      self
    end

    def size
      @parts.sum do |part|
        size = dynamic(part).size
        Integer === size ? size : (return size)
      end
    end

    def rewind
      @parts.first(@started).reverse_each { |part| dynamic(part).rewind if dynamic(part).respond_to?(:rewind) }
      @started = 0
      super
    end

    private def __inspect_source = "#<#{self.class}: #{@parts ? @parts.inspect : "uninitialized"}>"
  end

  class Product < Enumerator
    def initialize(*factors)
      @factors = factors
      self
    end

    def initialize_copy(source)
      return self if equal?(source)
      raise TypeError, "initialize_copy should take same class object" unless source.instance_of?(self.class)

      @factors = source.instance_variable_get(:@factors) or raise ArgumentError, "uninitialized product"
      self
    end

    def each(&block)
      __combine([], block) if block
      self
    end

    def size
      sizes = @factors.map { |factor| dynamic(factor).size if dynamic(factor).respond_to?(:size) }
      return 0 if sizes.include?(0)

      sizes.inject(1, :*) if sizes.all? { |size| Integer === size || Float === size }
    end

    def rewind
      @factors.each { |factor| dynamic(factor).rewind if dynamic(factor).respond_to?(:rewind) }
      super
    end

    private

    def __combine(chosen, block)
      return block.call(chosen) if chosen.length == @factors.length

      dynamic(@factors[chosen.length]).each_entry { |item| __combine([*chosen, item], block) }
    end

    def __inspect_source = "#<#{self.class}: #{@factors ? @factors.inspect : "uninitialized"}>"
  end
end
