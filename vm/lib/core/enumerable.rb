# A block whose one parameter is called `packed` gets several yielded values as one Array. That is cheaper than
# `|*values|`, so a method that passes values on uses it when nobody could tell. The commonest methods walk a plain Array
# themselves, which saves a block call for each item.
module Enumerable
  def to_a(*arguments, **keywords)
    result = []
    dynamic(self).each(*arguments, **keywords) do |packed|
      result << packed
      next # A generator sees what the block answers.
    end
    result
  end
  alias entries to_a

  def map
    return Primitive.enumerable_enumerator unless block_given?

    result = []
    if Hash === self && Primitive.enumerable_block_arity > 1
      # Even a lambda gets the key and the value apart.
      dynamic(self).each { |key, content| result << yield(key, content) }
    elsif Primitive.enumerable_may_pack
      dynamic(self).each { |packed| result << yield(packed) }
    elsif Primitive.enumerable_block_takes_first
      dynamic(self).each { |first| result << yield(first) }
    else
      dynamic(self).each { |*values| result << (values.length == 1 ? yield(values[0]) : yield(*values)) }
    end
    result
  end
  alias collect map

  def flat_map
    return Primitive.enumerable_enumerator unless block_given?

    result = []
    if Primitive.enumerable_may_pack
      dynamic(self).each { |packed| Primitive.enumerable_append_flat(result, yield(packed)) }
    else
      dynamic(self).each { |*values| Primitive.enumerable_append_flat(result, yield(*values)) }
    end
    result
  end
  alias collect_concat flat_map

  def select
    return Primitive.enumerable_enumerator unless block_given?

    result = []
    dynamic(self).each { |packed| result << packed if yield packed }
    result
  end
  alias filter select
  alias find_all select

  def filter_map
    return Primitive.enumerable_enumerator unless block_given?

    result = []
    if Primitive.enumerable_is_plain_array
      index = -1
      while (index += 1) < Primitive.array_length
        mapped = yield Primitive.array_at(index)
        result << mapped if mapped
      end
    else
      dynamic(self).each { |packed| (mapped = yield packed) && result << mapped }
    end
    result
  end

  def reject
    return Primitive.enumerable_enumerator unless block_given?

    result = []
    dynamic(self).each { |packed| result << packed unless yield packed }
    result
  end

  def compact = reject { |item| nil.equal?(item) }

  def grep(pattern, &block) = Enumerable.matching(self, pattern, true, block)
  def grep_v(pattern, &block) = Enumerable.matching(self, pattern, false, block)

  def self.matching(items, pattern, wanted, block)
    result = []
    quietly = !block && Primitive.enumerable_is_plain_regexp(pattern)
    dynamic(items).each do |packed|
      matches = quietly ? pattern.match?(Symbol === packed ? packed : String.try_convert(packed)) : dynamic(pattern) === packed
      result << (block ? block.yield(packed) : packed) if matches ? wanted : !wanted
    end
    result
  end
  private_class_method :matching

  def find(if_none = nil)
    return to_enum(:find, *(nil.equal?(if_none) ? [] : [if_none])) unless block_given?

    dynamic(self).each { |packed| return packed if yield packed }
    dynamic(if_none)&.call
  end
  alias detect find

  def find_index(item = (no_item = true))
    return to_enum(:find_index) if no_item && !block_given?

    warn("given block not used", uplevel: 0) if !no_item && block_given?
    index = -1
    if no_item && Primitive.enumerable_may_pack
      dynamic(self).each { |packed| return index if (index += 1) && yield(packed) }
    elsif no_item
      dynamic(self).each { |*values| return index if (index += 1) && yield(*values) }
    else
      dynamic(self).each { |packed| return index if (index += 1) && Primitive.enumerable_equal(packed, item) }
    end
    nil
  end

  def include?(item)
    dynamic(self).each { |packed| return true if Primitive.enumerable_equal(packed, item) }
    false
  end
  alias member? include?

  def count(item = (no_item = true))
    warn("given block not used", uplevel: 0) if !no_item && block_given?
    count = 0
    if !no_item
      dynamic(self).each { |packed| count += 1 if Primitive.enumerable_equal(packed, item) }
    elsif !block_given?
      dynamic(self).each { count += 1 }
    elsif Primitive.enumerable_may_pack
      dynamic(self).each { |packed| count += 1 if yield packed }
    else
      dynamic(self).each { |*values| count += 1 if yield(*values) }
    end
    count
  end

  def all?(pattern = (no_pattern = true), &block)
    if no_pattern && block_given? && Primitive.enumerable_may_pack
      dynamic(self).each { |packed| return false unless yield packed }
    else
      Enumerable.test_each(self, no_pattern, pattern, block) { |passed| return false unless passed }
    end
    true
  end

  def any?(pattern = (no_pattern = true), &block)
    if no_pattern && block_given? && Primitive.enumerable_may_pack
      dynamic(self).each { |packed| return true if yield packed }
    else
      Enumerable.test_each(self, no_pattern, pattern, block) { |passed| return true if passed }
    end
    false
  end

  def none?(pattern = (no_pattern = true), &block)
    if no_pattern && block_given? && Primitive.enumerable_may_pack
      dynamic(self).each { |packed| return false if yield packed }
    else
      Enumerable.test_each(self, no_pattern, pattern, block) { |passed| return false if passed }
    end
    true
  end

  def one?(pattern = (no_pattern = true), &block)
    count = 0
    Enumerable.test_each(self, no_pattern, pattern, block) { |passed| return false if passed && (count += 1) > 1 }
    count == 1
  end

  def self.test_each(items, no_pattern, pattern, block)
    if !no_pattern
      warn("given block not used", uplevel: 0) if block
      dynamic(items).each { |packed| yield dynamic(pattern) === packed }
    elsif block
      dynamic(items).each { |*values| yield values.length == 1 ? block.yield(values[0]) : block.yield(*values) }
    else
      dynamic(items).each { |packed| yield packed }
    end
  end
  private_class_method :test_each

  def first(count = (no_count = true))
    return Enumerable.leading(self, count) unless no_count

    dynamic(self).each { |packed| return packed }
    nil
  end

  def take(count) = Enumerable.leading(self, count)

  def self.leading(items, count)
    count = Primitive.enumerable_long(count)
    raise ArgumentError, "attempt to take negative size" if count < 0

    result = []
    dynamic(items).each { |packed| break if (result << packed).length >= count } if count > 0
    result
  end
  private_class_method :leading

  def take_while
    return to_enum(:take_while) unless block_given?

    result = []
    dynamic(self).each do |*values|
      break unless yield(*values)

      result << (values.length > 1 ? values : values[0])
    end
    result
  end

  def drop(count)
    count = Primitive.enumerable_long(count)
    raise ArgumentError, "attempt to drop negative size" if count < 0

    result = []
    dynamic(self).each { |packed| count > 0 ? count -= 1 : result << packed }
    result
  end

  def drop_while
    return to_enum(:drop_while) unless block_given?

    result = []
    dynamic(self).each { |packed| result << packed unless result.empty? && yield(packed) }
    result
  end

  def each_with_index(*arguments)
    return Primitive.enumerable_enumerator if !block_given? && arguments.empty?
    return to_enum(:each_with_index, *arguments) { Primitive.enumerable_size } unless block_given?

    index = -1
    if arguments.empty? && Primitive.enumerable_is_plain_array
      yield Primitive.array_at(index), index while (index += 1) < Primitive.array_length
    else
      dynamic(self).each(*arguments) { |packed| yield packed, index += 1 }
    end
    self
  end

  def each_with_object(memo)
    return Primitive.enumerable_enumerator(memo) unless block_given?

    if Primitive.enumerable_is_plain_array
      index = -1
      yield Primitive.array_at(index), memo while (index += 1) < Primitive.array_length
    else
      dynamic(self).each { |packed| yield packed, memo }
    end
    memo
  end

  def each_entry(*arguments)
    return to_enum(:each_entry, *arguments) { Primitive.enumerable_size } unless block_given?

    dynamic(self).each(*arguments) { |packed| yield packed }
    self
  end

  def reverse_each(*arguments, &block)
    return to_enum(:reverse_each, *arguments) { Primitive.enumerable_size } unless block

    items = []
    dynamic(self).each(*arguments) { |packed| items << packed }
    items.reverse_each(&block)
    self
  end

  def each_slice(length)
    length = Primitive.enumerable_long(length)
    raise ArgumentError, "invalid slice size" if length <= 0

    unless block_given?
      return to_enum(:each_slice, length) do
        size = Primitive.enumerable_size
        size && (size == Float::INFINITY ? size : dynamic(dynamic(size) + (length - 1)).div(length))
      end
    end
    slice = []
    dynamic(self).each do |packed|
      next if (slice << packed).length < length

      full = slice
      slice = []
      yield full
    end
    yield slice unless slice.empty?
    self
  end

  def each_cons(length)
    length = Primitive.enumerable_long(length)
    raise ArgumentError, "invalid size" if length <= 0
    return to_enum(:each_cons, length) { (size = Primitive.enumerable_size) && [dynamic(size) + (1 - length), 0].max } unless block_given?

    window = []
    dynamic(self).each do |packed|
      window.shift if window.length == length
      yield window.dup if (window << packed).length == length
    end
    self
  end

  def cycle(count = nil)
    unless block_given?
      return to_enum(:cycle, *[count].compact) do
        size = Primitive.enumerable_size
        next size if size.nil? || size == 0

        count.nil? ? Float::INFINITY : dynamic(size) * [Primitive.enumerable_long(count), 0].max
      end
    end
    count = Primitive.enumerable_long(count) unless count.nil?
    return if count && count <= 0

    items = []
    dynamic(self).each do |packed|
      items << packed
      yield packed
    end
    items.each { |item| yield item } until items.empty? || (count && (count -= 1) == 0)
    nil
  end

  def inject(first = (no_first = true), operator = (no_operator = true))
    if no_operator && !block_given?
      raise ArgumentError, "wrong number of arguments (given 0, expected 1..2)" if no_first

      operator = first
      no_first = true
    elsif !no_operator && block_given? && $VERBOSE
      warn("given block not used", uplevel: 0)
    end
    by_block = no_operator && block_given?
    result = no_first ? nil : first
    if Primitive.enumerable_is_plain_array
      index = no_first ? 0 : -1
      result = Primitive.array_at(index) if no_first
      while (index += 1) < Primitive.array_length
        item = Primitive.array_at(index)
        result = by_block ? yield(result, item) : :+ == operator ? dynamic(result) + item : result.__send__(operator, item)
      end
      return result
    end
    dynamic(self).each do |packed|
      if no_first
        no_first = false
        result = packed
      else
        result = by_block ? yield(result, packed) : result.__send__(operator, packed)
      end
    end
    result
  end
  alias reduce inject

  def sum(initial = 0)
    terms = nil
    dynamic(self).each do |packed|
      term = block_given? ? yield(packed) : packed
      # Integers add up exactly. Anything else waits for Array#sum, which compensates for rounding.
      if !terms && Integer === term && Integer === initial
        initial += term
      else
        (terms ||= []) << term
      end
    end
    terms ? terms.sum(initial) : initial
  end

  def partition
    return Primitive.enumerable_enumerator unless block_given?

    chosen = []
    others = []
    dynamic(self).each { |packed| (yield(packed) ? chosen : others) << packed }
    [chosen, others]
  end

  def group_by
    return Primitive.enumerable_enumerator unless block_given?

    groups = {}
    dynamic(self).each { |packed| (groups[yield(packed)] ||= []) << packed }
    groups
  end

  def tally(counts = {})
    counts = Hash.try_convert(counts) || raise(TypeError, "no implicit conversion of #{counts.class} into Hash")
    raise FrozenError.new("can't modify frozen Hash: #{dynamic(counts).inspect}", receiver: counts) if counts.frozen?

    dynamic(self).each { |packed| Primitive.hash_count(counts, packed) }
    counts
  end

  def uniq
    seen = {}
    dynamic(self).each do |*values|
      item = values.length > 1 ? values : values[0]
      key = block_given? ? yield(*values) : item
      seen[key] = item unless seen.key?(key)
    end
    seen.values
  end

  def to_h(*arguments)
    result = {}
    dynamic(self).each(*arguments) do |*values|
      item = block_given? ? yield(*values) : (values.length > 1 ? values : values[0])
      Primitive.hash_add_pair(result, item)
      next # A generator sees what the block answers.
    end
    result
  end

  def zip(*others)
    arrays = others.map { |other| Array.try_convert(other) || break }
    sources = arrays || others.map do |other|
      dynamic(other).respond_to?(:each) or raise TypeError, "wrong argument type #{other.class} (must respond to :each)"
      dynamic(other).to_enum(:each)
    end
    result = [] unless block_given?
    index = -1
    dynamic(self).each do |packed|
      index += 1
      row = sources.map do |source|
        arrays ? source[index] : dynamic(source).next
      rescue StopIteration
        nil
      end
      result ? result << row.unshift(packed) : yield(row.unshift(packed))
    end
    result
  end

  def sort(&) = Enumerable.items_of(self).sort!(&)

  def self.items_of(source)
    items = []
    dynamic(source).each { |packed| items << packed }
    items
  end
  private_class_method :items_of

  def sort_by
    return Primitive.enumerable_enumerator unless block_given?

    if Primitive.enumerable_is_plain_array
      items = Primitive.array_same_capacity
      keys = Primitive.array_same_capacity
      index = -1
      while (index += 1) < Primitive.array_length
        items << (item = Primitive.array_at(index))
        keys << yield(item)
      end
    else
      items = []
      keys = []
      dynamic(self).each do |packed|
        keys << yield(packed)
        items << packed
      end
    end
    Primitive.enumerable_sort_by_keys(items, keys)
  end

  def min(count = nil, &block) = Enumerable.extreme(self, count, -1, block)
  def max(count = nil, &block) = Enumerable.extreme(self, count, 1, block)

  def self.extreme(items, count, direction, block)
    return outermost(count, direction) { items_of(items).sort!(&block) } unless count.nil?

    best = nil
    empty = true
    dynamic(items).each do |packed|
      best = packed if empty || direction == (
        block ? Primitive.enumerable_compare(packed, best, block.call(packed, best)) : Primitive.enumerable_compare(packed, best)
      )
      empty = false
    end
    best
  end

  def self.outermost(count, direction)
    count = Primitive.enumerable_long(count)
    raise ArgumentError, "negative size (#{count})" if count < 0

    direction < 0 ? yield.first(count) : yield.last(count).reverse!
  end

  def self.extreme_by(items, count, direction, &)
    return outermost(count, direction) { items_of(items).sort_by!(&) } unless count.nil?

    best = best_key = nil
    empty = true
    dynamic(items).each do |packed|
      key = yield packed
      if empty || Primitive.enumerable_compare(key, best_key) == direction
        best = packed
        best_key = key
      end
      empty = false
    end
    best
  end
  private_class_method :extreme, :outermost, :extreme_by

  def min_by(count = nil, &)
    return count ? Primitive.enumerable_enumerator(count) : Primitive.enumerable_enumerator unless block_given?

    Enumerable.extreme_by(self, count, -1, &)
  end

  def max_by(count = nil, &)
    return count ? Primitive.enumerable_enumerator(count) : Primitive.enumerable_enumerator unless block_given?

    Enumerable.extreme_by(self, count, 1, &)
  end

  def minmax(&)
    items = Enumerable.items_of(self)
    [items.min(&), items.max(&)]
  end

  def minmax_by
    return Primitive.enumerable_enumerator unless block_given?

    least = greatest = nil
    dynamic(self).each do |packed|
      key = yield packed
      least = [key, packed] if !least || Primitive.enumerable_compare(key, least[0]) < 0
      greatest = [key, packed] if !greatest || Primitive.enumerable_compare(key, greatest[0]) > 0
    end
    [least&.last, greatest&.last]
  end

  def chunk(&block) = block ? Enumerator::Slicing.chunk(self, block) : Primitive.enumerable_enumerator

  def slice_when(&block)
    raise ArgumentError, "tried to create Proc object without a block" unless block

    Enumerator::Slicing.between(self, block)
  end

  def chunk_while(&block)
    raise ArgumentError, "no block given" unless block

    Enumerator::Slicing.between(self, proc { |left, right| !block.call(left, right) })
  end

  def slice_before(*pattern, &block) = Enumerator::Slicing.before(self, pattern, block)
  def slice_after(*pattern, &block) = Enumerator::Slicing.after(self, pattern, block)
  def chain(*others) = Enumerator::Chain.new(self, *others)
  def lazy = Enumerator::Lazy.allocate.__attach(self, :each, [], nil, proc { Primitive.enumerable_size })
end
