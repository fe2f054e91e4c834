# autoload: Enumerator::Lazy
class Enumerator::Lazy < Enumerator
  # The methods that are lazy here. `to_enum` means their eager forms.
  EAGER = %i[map collect flat_map collect_concat select find_all filter filter_map reject grep grep_v zip take take_while
             drop drop_while uniq with_index].to_h { |name| [name, Enumerator.instance_method(name)] }.freeze
  private_constant :EAGER

  def initialize(source, size = nil, &block)
    raise ArgumentError, "tried to call lazy new without a block" unless block

    super(size) { |yielder, *arguments| dynamic(source).each(*arguments) { |*values| block.call(yielder, *values) } }
    @origin = [source, :each, []]
    self
  end

  alias force to_a
  def lazy = self
  def eager = Enumerator.allocate.__attach(self, :each, [], nil, proc { dynamic(self).size })

  def to_enum(method = :each, *arguments, **keywords, &size)
    call = EAGER[method]&.bind(self) or
      return Enumerator::Lazy.allocate.__attach(self, method, arguments, keywords, size)

    Enumerator::Lazy.allocate.__attach(call, :call, arguments, keywords, size && proc { size.call(*arguments) })
  end
  alias enum_for to_enum

  def map(&block)
    __need(block, :map)
    __stage(:map, size: -> { dynamic(self).size }) { |out| dynamic(self).each { |*values| out << yield(*values) } }
  end
  alias collect map

  def select(&block)
    __need(block, :select)
    __stage(:select) { |out| dynamic(self).each { |packed| out << packed if yield packed } }
  end
  alias filter select
  alias find_all select

  def reject(&block)
    __need(block, :reject)
    __stage(:reject) { |out| dynamic(self).each { |packed| out << packed unless yield packed } }
  end

  def filter_map(&block)
    __need(block, :filter_map)
    __stage(:filter_map) { |out| dynamic(self).each { |*values| (mapped = yield(*values)) && (out << mapped) } }
  end

  def flat_map(&block)
    __need(block, :flat_map)
    __stage(:flat_map) do |out|
      dynamic(self).each do |*values|
        mapped = yield(*values)
        items = dynamic(mapped).respond_to?(:force) && dynamic(mapped).respond_to?(:each) ? mapped : Array.try_convert(mapped)
        items ? dynamic(items).each { |item| out << item } : out << mapped
      end
    end
  end
  alias collect_concat flat_map

  def grep(pattern)
    __stage(:grep, pattern) { |out| dynamic(self).each { |packed| out << (block_given? ? yield(packed) : packed) if dynamic(pattern) === packed } }
  end

  def grep_v(pattern)
    __stage(:grep_v, pattern) do |out|
      dynamic(self).each { |packed| out << (block_given? ? yield(packed) : packed) unless dynamic(pattern) === packed }
    end
  end

  def compact = __stage(:compact) { |out| dynamic(self).each { |packed| out << packed unless nil.equal?(packed) } }

  def zip(*others, &block)
    return super if block

    others = others.map do |other|
      Array.try_convert(other) ||
        (dynamic(other).respond_to?(:each) ? other : raise(TypeError, "wrong argument type #{other.class} (must respond to :each)"))
    end
    __stage(:zip, *others, size: -> { dynamic(self).size }) { |out| EAGER[:zip].bind_call(self, *others) { |row| out << row } }
  end

  def take(count)
    count = Primitive.enumerable_long(count)
    raise ArgumentError, "attempt to take negative size" if count < 0

    __stage(:take, count, size: -> { dynamic(self).size&.then { |all| [all, count].min } }) do |out|
      left = count
      next if left == 0

      dynamic(self).each do |packed|
        out << packed
        break if (left -= 1) == 0
      end
    end
  end

  def take_while(&block)
    __need(block, :take_while)
    __stage(:take_while) { |out| dynamic(self).each { |*values| yield(*values) ? out << (values.length > 1 ? values : values[0]) : break } }
  end

  def drop(count)
    count = Primitive.enumerable_long(count)
    raise ArgumentError, "attempt to drop negative size" if count < 0

    __stage(:drop, count, size: -> { dynamic(self).size&.then { |all| [all - count, 0].max } }) do |out|
      left = count
      dynamic(self).each { |packed| left > 0 ? left -= 1 : out << packed }
    end
  end

  def drop_while(&block)
    __need(block, :drop_while)
    __stage(:drop_while) do |out|
      dropping = true
      dynamic(self).each { |*values| out << (values.length > 1 ? values : values[0]) unless (dropping &&= yield(*values)) }
    end
  end

  def uniq
    __stage(:uniq) do |out|
      seen = {}
      dynamic(self).each do |packed|
        key = block_given? ? yield(packed) : packed
        seen.fetch(key) { seen[key] = out << packed }
      end
    end
  end

  def with_index(offset = 0)
    __stage(:with_index, offset, size: -> { dynamic(self).size }) do |out|
      index = (offset.nil? ? 0 : Primitive.enumerable_integer(offset)) - 1
      dynamic(self).each do |packed|
        index += 1
        yield packed, index if block_given?
        out << (block_given? ? packed : [packed, index])
      end
    end
  end

  def each_with_index(*, &) = with_index(0, &)
  def chunk(...) = super.lazy
  def chunk_while(...) = super.lazy
  def slice_before(...) = super.lazy
  def slice_after(...) = super.lazy
  def slice_when(...) = super.lazy
  def chain(...) = super.lazy
  def +(other) = super.lazy

  private

  def __need(block, name)
    raise ArgumentError, "tried to call lazy #{name} without a block" unless block
  end

  def __stage(name, *arguments, size: nil, &)
    next_stage = Enumerator::Lazy.allocate
    next_stage.__attach(Generator.new(&), :each, [], nil, size && proc { size.call })
    next_stage.instance_variable_set(:@origin, [self, name, arguments])
    next_stage
  end

  def __inspect_source
    return "#<#{self.class}: #{dynamic(@origin[0]).inspect}:#{__describe_call(@origin[1], @origin[2], nil)}>" if @origin

    @method == :each && @arguments.empty? ? "#<#{self.class}: #{dynamic(@receiver).inspect}>" : super
  end
end
