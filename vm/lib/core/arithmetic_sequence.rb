# autoload: Enumerator::ArithmeticSequence
class Enumerator::ArithmeticSequence < Enumerator
  class << self
    undef_method :new
    def allocate = raise(TypeError, "allocator undefined for #{self}")
  end

  attr_reader :begin, :end, :step

  # `origin` is the call that made it, as [receiver, name, arguments, keywords], for `inspect`.
  def initialize(terms, origin)
    @begin, @end, @step, @exclude_end = terms
    @origin = origin
    super() { |yielder| each { |number| yielder << number } }
  end

  def exclude_end? = @exclude_end
  def size = Primitive.range_step_count(@begin, @end, @step, @exclude_end)
  def hash = [@begin, @end, @step, @exclude_end].hash

  def ==(other)
    Enumerator::ArithmeticSequence === other &&
      [@begin, @end, @step, @exclude_end] == [other.begin, other.end, other.step, other.exclude_end?]
  end
  alias === ==
  alias eql? ==

  def each
    return self unless block_given?
    raise TypeError, "can't iterate from NilClass" if @begin.nil?
    return self if !(Complex === @step) && Primitive.range_step_floats(@begin, @end, @step, @exclude_end)

    number = @begin
    remaining = size
    while remaining > 0
      yield number
      number = Integer === number || Float === number ? number + @step : dynamic(number) + @step
      remaining -= 1
    end
    self
  end

  def last(count = (single = true; 1))
    raise RangeError, "cannot get the last element of endless arithmetic sequence" if @end.nil?

    count = Integer.try_convert(count) or raise TypeError, "no implicit conversion into Integer"
    raise ArgumentError, "negative array size" if count < 0

    length = size
    numbers = ([length - count, 0].max...length).map { |index| @begin + (@step * index) }
    single ? numbers.first : numbers
  end

  def inspect
    receiver, name, arguments, keywords = @origin
    shown = arguments.map { dynamic(it).inspect } + keywords.to_h.map { |key, argument| "#{key}: #{dynamic(argument).inspect}" }
    subject = Range === receiver ? "(#{receiver})" : receiver
    "(#{subject}.#{name}#{"(#{shown.join(", ")})" unless shown.empty?})"
  end
  alias to_s inspect
end
