# autoload: ObjectSpace::WeakMap, ObjectSpace::WeakKeyMap
#
# Both keep weak references in ordinary Hashes, and drop the dead ones whenever they have doubled in size.
module ObjectSpace
  class WeakMap
    include Enumerable

    DEAD = Object.new.freeze
    SMALLEST_PRUNED = 64
    private_constant :DEAD, :SMALLEST_PRUNED

    def [](key)
      content = fetch_live(key)
      content unless DEAD.equal?(content)
    end

    def []=(key, content)
      prune if references.length >= (@prune_at || SMALLEST_PRUNED)
      references[Primitive.weak_reference(key)] = Primitive.weak_reference(content)
    end

    def key?(key) = !DEAD.equal?(fetch_live(key))
    alias include? key?
    alias member? key?

    def delete(key)
      content = fetch_live(key)
      references.delete(Primitive.weak_reference(key))
      return content unless DEAD.equal?(content)

      yield key if block_given?
    end

    def each
      raise LocalJumpError, "no block given (yield)" unless block_given?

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

    def references = (@references ||= {})
    def target(reference) = Primitive.weak_target(reference, DEAD)

    def fetch_live(key)
      reference = references[Primitive.weak_reference(key)]
      reference ? target(reference) : DEAD
    end

    def live_pairs
      references.to_a.map { |key, content| [target(key), target(content)] }.reject { |pair| pair.any? { DEAD.equal?(_1) } }
    end

    # Another thread may add entries meanwhile, so the Hash itself is never iterated.
    def prune
      references.to_a.each do |key, content|
        references.delete(key) if (DEAD.equal?(target(key)) || DEAD.equal?(target(content))) && references[key] == content
      end
      @prune_at = (references.length * 2) + SMALLEST_PRUNED
      references
    end
  end

  class WeakKeyMap
    SMALLEST_PRUNED = 64
    private_constant :SMALLEST_PRUNED

    def [](key) = find(key)&.last
    def key?(key) = !find(key).nil?
    def getkey(key) = find(key)&.then { |entry| Primitive.weak_target(entry[0], nil) }

    def []=(key, content)
      reference = Primitive.weak_reference(key)
      raise ArgumentError, "WeakKeyMap keys must be garbage collectable" unless Integer === reference && !(Numeric === key)

      prune if buckets.length >= (@prune_at || SMALLEST_PRUNED)
      entry = find(key)
      entry ? entry[1] = content : (buckets[key.hash] ||= []) << [reference, content]
    end

    def delete(key)
      entry = find(key) or return block_given? ? yield(key) : nil
      buckets[key.hash].delete_if { |other| other.equal?(entry) }
      entry[1]
    end

    def clear
      buckets.clear
      self
    end

    def inspect = "#{to_s.chop} size=#{prune.values.sum(&:length)}>"

    private

    def buckets = (@buckets ||= {})

    def find(key)
      buckets[key.hash]&.find do |reference, _content|
        other = Primitive.weak_target(reference, nil)
        other && (other.equal?(key) || key.eql?(other))
      end
    end

    def prune
      buckets.to_a.each do |code, entries|
        entries.select! { |reference, _content| Primitive.weak_target(reference, nil) }
        buckets.delete(code) if entries.empty?
      end
      @prune_at = (buckets.length * 2) + SMALLEST_PRUNED
      buckets
    end
  end
end
