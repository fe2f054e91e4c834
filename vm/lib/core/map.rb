# autoload: Prong::Map
# atomic: true
module Prong
  class Map
    Primitive.map_define
    include Enumerable

    def initialize(entries = nil)
      update(entries) if entries
    end

    def update(*others)
      others.each do |other|
        dynamic(other).each { |key, value| store(key, block_given? && key?(key) ? yield(key, self[key], value) : value) }
      end
      self
    end
    alias merge! update

    def merge(*, &) = dup.update(*, &)

    def delete_if
      return enum_for(:delete_if) { size } unless block_given?

      each { |key, value| delete(key) if yield key, value }
    end

    def keys = each_key.to_a
    def values = each_value.to_a
    def values_at(*keys) = keys.map { |key| self[key] }
    def fetch_values(*keys, &) = keys.map { |key| fetch(key, &) }
    def slice(*keys) = keys.each_with_object(self.class.new) { |key, map| map[key] = self[key] if key?(key) }
    def except(*keys) = keys.each_with_object(dup) { |key, map| map.delete(key) }
    def key(wanted) = find { |_, value| dynamic(value) == wanted }&.first
    def value?(wanted) = each_value.include?(wanted)
    alias has_value? value?
    def to_proc = method(:[]).to_proc
    def deconstruct_keys(keys) = keys ? slice(*keys).to_h : to_h

    def dig(key, *rest)
      value = self[key]
      return value if rest.empty? || value.nil?
      raise TypeError, "#{value.class} does not have #dig method" unless dynamic(value).respond_to?(:dig)

      dynamic(value).dig(*rest)
    end

    def ==(other)
      return true if equal?(other)

      Map === other && size == other.size && all? { |key, value| other.key?(key) && dynamic(other[key]) == value }
    end

    def inspect = "#<#{self.class} #{to_h.inspect}>"
    alias to_s inspect

    private

    def marshal_dump = [to_h, frozen?]

    def marshal_load((entries, frozen))
      update(entries)
      freeze if frozen
    end
  end
end
