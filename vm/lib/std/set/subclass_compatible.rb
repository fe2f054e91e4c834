# frozen_string_literal: true

class Set
  # Every subclass of Set includes this, as on CRuby. Set's own methods go straight to its table. These go through `add`,
  # `delete`, `include?`, `each` and `size` instead, so a subclass that overrides those few changes them all.
  module SubclassCompatible
    module ClassMethods
      def [](*members) = new(members)
    end

    def initialize(source = nil)
      super(&nil)
      return if source.nil?

      block_given? ? do_with_enum(source) { |item| add(yield(item)) } : merge(source)
    end

    def merge(*sources, **nil)
      sources.each { |source| source.instance_of?(self.class) ? super(source) : do_with_enum(source) { |item| add(item) } }
      self
    end

    def replace(source)
      return super if source.instance_of?(self.class)

      do_with_enum(source)
      clear
      merge(source)
    end

    def subtract(source) = tap { do_with_enum(source) { |item| delete(item) } }
    def add?(item) = include?(item) ? nil : add(item)
    def delete?(item) = include?(item) ? delete(item) : nil
    def delete_if(&) = block_given? ? __delete_all(select(&)) : enum_for(:delete_if) { size }
    def keep_if(&) = block_given? ? __delete_all(reject(&)) : enum_for(:keep_if) { size }
    def reject!(&block) = block ? __if_changed { delete_if(&block) } : enum_for(:reject!) { size }
    def select!(&block) = block ? __if_changed { keep_if(&block) } : enum_for(:select!) { size }
    alias filter! select!

    def collect!
      return enum_for(:collect!) { size } unless block_given?

      replace(each_with_object(self.class.new) { |item, mapped| mapped << yield(item) })
    end
    alias map! collect!

    def classify
      return enum_for(:classify) { size } unless block_given?

      each_with_object({}) { |item, classes| (classes[yield(item)] ||= self.class.new).add(item) }
    end

    def flatten = self.class.new.flatten_merge(self)
    def flatten! = any?(Set) ? replace(flatten) : nil
    def |(other) = dup.merge(other)
    def -(other) = dup.subtract(other)
    def ^(other) = each_with_object(self.class.new(other)) { |item, result| result.delete?(item) || result.add(item) }
    alias + |
    alias union |
    alias difference -

    def &(other)
      common = self.class.new
      if other.is_a?(Set) && other.size > size
        each { |item| common.add(item) if other.include?(item) }
      else
        do_with_enum(other) { |item| common.add(item) if include?(item) }
      end
      common
    end
    alias intersection &

    def subset?(other) = other.instance_of?(self.class) ? super : size <= __size_of(other) && all?(other)
    def proper_subset?(other) = other.instance_of?(self.class) ? super : size < __size_of(other) && all?(other)
    def superset?(other) = other.instance_of?(self.class) ? super : size >= __size_of(other) && other.all?(self)
    def proper_superset?(other) = other.instance_of?(self.class) ? super : size > __size_of(other) && other.all?(self)
    alias <= subset?
    alias < proper_subset?
    alias >= superset?
    alias > proper_superset?

    def ==(other)
      return super if other.instance_of?(self.class)

      other.is_a?(Set) && size == other.size && other.all? { |item| include?(item) }
    end

    def <=>(other)
      return unless other.is_a?(Set)

      order = size <=> other.size
      order if order.zero? ? self == other : order.negative? ? proper_subset?(other) : proper_superset?(other)
    end

    def intersect?(other)
      raise ArgumentError, "value must be enumerable" unless other.is_a?(Enumerable)

      other.is_a?(Set) && size < other.size ? any?(other) : other.any?(self)
    end

    def disjoint?(other) = !intersect?(other)
    def join(separator = nil) = to_a.join(separator)

    def inspect
      open_sets = Thread.current[:__inspected_sets__] ||= {}.compare_by_identity
      return "#<#{self.class.name}: {...}>" if open_sets[self]

      begin
        open_sets[self] = true
        "#<#{self.class}: {#{to_a.inspect[1...-1]}}>"
      ensure
        open_sets.delete(self)
      end
    end
    alias to_s inspect

    def pretty_print(printer)
      printer.group(1, "#<#{self.class.name}:", ">") do
        printer.breakable
        printer.group(1, "{", "}") { printer.seplist(self) { |item| printer.pp(item) } }
      end
    end

    def pretty_print_cycle(printer) = printer.text("#<#{self.class.name}: {#{"..." unless empty?}}>")

    protected

    def flatten_merge(source, open_sets = {}.compare_by_identity)
      raise ArgumentError, "tried to flatten recursive Set" if open_sets[source]

      open_sets[source] = true
      source.each { |item| item.is_a?(Set) ? flatten_merge(item, open_sets) : add(item) }
      open_sets.delete(source)
      self
    end

    private

    # Subclasses call this by name. With no block it only checks the source.
    def do_with_enum(source, &block)
      iterator = %i[each_entry each].find { |name| source.respond_to?(name) } or raise ArgumentError, "value must be enumerable"
      source.public_send(iterator, &block) if block
    end

    def __size_of(other) = other.is_a?(Set) ? other.size : raise(ArgumentError, "value must be a set")
    def __delete_all(items) = tap { items.each { |item| delete(item) } }

    def __if_changed
      before = size
      yield
      self unless size == before
    end
  end
  private_constant :SubclassCompatible
end
