# autoload: Set
# atomic: true
# The members are the keys of @hash, which is also where Marshal, YAML and older subclasses look for them.
class Set
  include Enumerable

  Primitive.set_allocate_opaque

  # A subclass of this one keeps the methods below, which do not call each other.
  class CoreSet < Set
  end

  def self.[](*members) = allocate.__fill(members)

  # Subclasses count on their own `add`, `delete`, `include?` and `each` being used by the other methods.
  private_class_method def self.inherited(subclass)
    return unless equal?(Set)

    dynamic(self).require "set/subclass_compatible"
    subclass.include(SubclassCompatible).extend(SubclassCompatible::ClassMethods)
  end

  def initialize(source = nil)
    @hash = {} unless defined?(@hash) # A subclass may have supplied its own.
    return if source.nil?

    block_given? ? __each_of(source) { |item| add(yield(item)) } : __add_all(source)
  end

  def initialize_copy(source)
    @hash = source.__table.dup
  end

  def freeze
    @hash.freeze
    super
  end

  def initialize_clone(source, freeze: nil)
    super
    @hash.freeze if freeze.nil? ? source.frozen? : freeze
  end

  def compare_by_identity
    __check_frozen
    @hash.compare_by_identity
    self
  end

  def compare_by_identity? = @hash.compare_by_identity?
  def size = @hash.size
  def empty? = @hash.empty?
  def include?(item) = @hash.key?(item)
  def to_a = @hash.keys
  def join(separator = nil) = @hash.keys.join(separator)
  def hash = @hash.hash
  alias length size
  alias member? include?
  alias === include?

  def to_set(klass = Set, *arguments, &block)
    return self if instance_of?(Set) && klass == Set && arguments.empty? && !block

    dynamic(klass).new(self, *arguments, &block)
  end

  def each(&)
    return enum_for(:each) { size } unless block_given?

    @hash.each_key(&)
    self
  end

  def add(item)
    Primitive.hash_add_for_set(@hash, item)
    self
  end
  alias << add

  def add?(item)
    self if Primitive.hash_add_for_set(@hash, item)
  end

  def delete(item)
    __check_frozen
    @hash.delete(item)
    self
  end

  def delete?(item)
    __check_frozen
    self if @hash.delete(item)
  end

  def clear
    __check_frozen
    @hash.clear
    self
  end

  def reset
    __check_frozen
    @hash.rehash
    self
  end

  def replace(source)
    __check_frozen
    if source.is_a?(Set)
      @hash.replace(source.__table)
    else
      @hash.replace(__empty_copy.merge(source).__table)
    end
    self
  end

  def merge(*sources, **nil)
    __check_frozen
    sources.each { |source| __add_all(source) }
    self
  end

  def subtract(source)
    __check_frozen
    Set === source ? source.to_a.each { |item| @hash.delete(item) } : __each_of(source) { |item| @hash.delete(item) }
    self
  end

  def reject!
    return enum_for(:reject!) { size } unless block_given?

    __check_frozen
    self if @hash.reject! { |item, _| yield item }
  end

  def select!
    return enum_for(:select!) { size } unless block_given?

    __check_frozen
    self if @hash.select! { |item, _| yield item }
  end
  alias filter! select!

  def delete_if(&block)
    return enum_for(:delete_if) { size } unless block

    reject!(&block) || self
  end

  def keep_if(&block)
    return enum_for(:keep_if) { size } unless block

    select!(&block) || self
  end

  def collect!
    return enum_for(:collect!) { size } unless block_given?

    __check_frozen
    mapped = self.class.allocate.__fill([])
    each { |item| mapped << yield(item) }
    replace(mapped)
  end
  alias map! collect!

  def flatten = self.class.allocate.__fill([]).__add_flattened(self, {}.compare_by_identity)

  def flatten!
    replace(flatten) if to_a.any? { Set === it }
  end

  def |(other) = dup.merge(other)
  def -(other) = dup.subtract(other)
  alias + |
  alias union |
  alias difference -

  def &(other)
    common = []
    if other.is_a?(Set)
      common = other.size >= size ? Primitive.hash_common_keys(@hash, other.__table) : Primitive.hash_common_keys(other.__table, @hash)
    else
      __each_of(other) { |item| common << item if @hash.key?(item) }
    end
    self.class.allocate.__fill(common)
  end
  alias intersection &

  def ^(other)
    result = dup
    (other.is_a?(Set) ? other : __empty_copy.merge(other)).each { |item| result.add?(item) || result.delete(item) }
    result
  end

  def ==(other)
    equal?(other) || (other.is_a?(Set) && @hash == other.__table)
  end
  alias eql? ==

  def subset?(other) = @hash <= __require_set(other).__table
  def proper_subset?(other) = @hash < __require_set(other).__table
  def superset?(other) = __require_set(other).subset?(self)
  def proper_superset?(other) = __require_set(other).proper_subset?(self)
  alias <= subset?
  alias < proper_subset?
  alias >= superset?
  alias > proper_superset?

  def <=>(other)
    return unless other.is_a?(Set)

    order = size <=> other.size
    order if order > 0 ? superset?(other) : subset?(other)
  end

  def intersect?(other)
    raise ArgumentError, "value must be enumerable" unless other.is_a?(Enumerable)
    return dynamic(other).any?(self) unless other.is_a?(Set)

    smaller, larger = other.size > size ? [self, other] : [other, self]
    smaller.each { |item| return true if larger.include?(item) }
    false
  end

  def disjoint?(other) = !intersect?(other)

  def classify
    return enum_for(:classify) { size } unless block_given?

    classes = {}
    each do |item|
      key = yield item
      classes.fetch(key) { classes[key] = self.class.allocate.__fill([]) } << item
    end
    classes
  end

  def divide(&block)
    return enum_for(:divide) { size } unless block

    Set.new(block.arity == 2 ? __connected_groups(&block).map { |group| self.class.new(group) } : classify(&block).values)
  end

  def inspect = "#{self.class.name || self.class.inspect}[#{Primitive.hash_inspect_keys(@hash)}]"
  alias to_s inspect

  private

  def __table = @hash

  def __add_flattened(source, open_sets)
    raise ArgumentError, "tried to flatten recursive Set" if open_sets.key?(source)

    open_sets[source] = true
    source.each { |item| item.is_a?(Set) ? __add_flattened(item, open_sets) : add(item) }
    open_sets.delete(source)
    self
  end

  def __check_frozen = Primitive.array_check_frozen
  def __empty_copy = compare_by_identity? ? Set.new.compare_by_identity : Set.new
  def __require_set(object) = object.is_a?(Set) ? object : raise(ArgumentError, "value must be a set")

  def __fill(members)
    @hash = {}
    Primitive.hash_add_all_for_set(@hash, members)
  end

  def __add_all(source)
    if Array === source
      Primitive.hash_add_all_for_set(@hash, source)
    elsif Set === source
      @hash.update(source.__table)
    else
      __each_of(source) { |item| add(item) }
    end
  end

  def __each_of(source, &)
    if Array === source
      source.each(&)
    elsif dynamic(source).respond_to?(:each_entry)
      dynamic(source).each_entry(&)
    elsif dynamic(source).respond_to?(:each)
      dynamic(source).each(&)
    else
      raise ArgumentError, "value must be enumerable"
    end
  end

  # Two members belong together when the block accepts them in both orders.
  def __connected_groups
    groups = []
    to_a.each do |item|
      linked, groups = groups.partition { |group| group.any? { |member| yield(member, item) && yield(item, member) } }
      groups << (linked.flatten(1) << item)
    end
    groups
  end
end
