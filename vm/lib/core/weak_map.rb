# autoload: ObjectSpace::WeakMap, ObjectSpace::WeakKeyMap
#
# Both keep weak references in ordinary Hashes, and drop the dead ones a few at each insertion, so that none takes long.
module ObjectSpace
  # The class has `table`, and `prune_entry(key, content)`.
  module Pruning
    private

    def table = (@table ||= {})

    # More entries than are added, so that the dead ones stay a fraction of the whole.
    def prune_a_little
      3.times do
        @cursor, key, content = Primitive.weak_next_entry(table, @cursor || 0)
        prune_entry(key, content) if @cursor
      end
    end

    # Another thread may add entries meanwhile, so the Hash itself is never iterated.
    def prune
      table.to_a.each { |key, content| prune_entry(key, content) }
      table
    end
  end
  private_constant :Pruning

  class WeakMap
    include Enumerable
    include Pruning

    DEAD = Object.new.freeze
    private_constant :DEAD

    def [](key)
      content = fetch_live(key)
      content unless DEAD.equal?(content)
    end

    def []=(key, content)
      prune_a_little
      table[Primitive.weak_reference(key)] = Primitive.weak_reference(content)
    end

    def key?(key) = !DEAD.equal?(fetch_live(key))
    alias include? key?
    alias member? key?

    def delete(key)
      content = fetch_live(key)
      table.delete(Primitive.weak_reference(key))
      return content unless DEAD.equal?(content)

      yield key if block_given?
    end

    def each
      live_pairs.each { |key, content| yield key, content }
      self
    end
    alias each_pair each

    def each_key = each { |key, _content| yield key }
    def each_value = each { |_key, content| yield content }
    def keys = live_pairs.map(&:first)
    def values = live_pairs.map(&:last)
    def size = prune.length
    alias length size

    def inspect
      show = ->(item) { Integer === Primitive.weak_reference(item) ? Kernel.instance_method(:to_s).bind_call(item) : item.inspect }
      entries = live_pairs.map { |key, content| "#{show.call(key)} => #{show.call(content)}" }
      "#{to_s.chop}#{": " unless entries.empty?}#{entries.join(", ")}>"
    end

    private

    def target(reference) = Primitive.weak_target(reference, DEAD)

    def fetch_live(key)
      reference = table[Primitive.weak_reference(key)]
      reference ? target(reference) : DEAD
    end

    def live_pairs
      table.to_a.map { |key, content| [target(key), target(content)] }.reject { |pair| pair.any? { DEAD.equal?(_1) } }
    end

    def prune_entry(key, content)
      table.delete(key) if (DEAD.equal?(target(key)) || DEAD.equal?(target(content))) && table[key] == content
    end
  end

  class WeakKeyMap
    include Pruning

    def [](key) = find(key)&.last
    def key?(key) = !find(key).nil?
    def getkey(key) = find(key)&.then { |entry| Primitive.weak_target(entry[0], nil) }

    def []=(key, content)
      reference = Primitive.weak_reference(key)
      raise ArgumentError, "WeakKeyMap keys must be garbage collectable" unless Integer === reference && !(Numeric === key)

      prune_a_little
      entry = find(key)
      entry ? entry[1] = content : (table[key.__send__(:hash)] ||= []) << [reference, content]
    end

    def delete(key)
      entry = find(key) or return block_given? ? yield(key) : nil
      table[key.__send__(:hash)].delete_if { |other| other.equal?(entry) }
      entry[1]
    end

    def clear
      table.clear
      self
    end

    def inspect = "#{to_s.chop} size=#{prune.values.sum(&:length)}>"

    private

    def find(key)
      table[key.__send__(:hash)]&.find do |reference, _content|
        other = Primitive.weak_target(reference, nil)
        other && (other.equal?(key) || key.eql?(other))
      end
    end

    def prune_entry(code, entries)
      entries.select! { |reference, _content| Primitive.weak_target(reference, nil) }
      table.delete(code) if entries.empty?
    end
  end
end
