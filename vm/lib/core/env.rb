# atomic: true
class << ENV
  def fetch(name, default = (no_default = true))
    name = Primitive.io_convert_string(name)
    warn "block supersedes default value argument", uplevel: 0 if block_given? && !no_default
    value = self[name]
    return value if value
    return yield name if block_given?
    raise KeyError.new("key not found: #{name.inspect}", receiver: self, key: name) if no_default

    default
  end

  def delete(name)
    key = Primitive.io_convert_string(name)
    value = self[key]
    self[key] = nil
    value.nil? && block_given? ? yield(name) : value
  end

  def each_pair
    return to_enum(:each_pair) { size } unless block_given?

    to_hash.each_pair { |name, value| yield [name, value] }
    self
  end
  alias each each_pair

  def each_key(&block)
    return to_enum(:each_key) { size } unless block

    keys.each(&block)
    self
  end

  def each_value(&block)
    return to_enum(:each_value) { size } unless block

    values.each(&block)
    self
  end

  def reject!
    return to_enum(:reject!) { size } unless block_given?

    doomed = to_hash.count { |name, value| yield(name, value) && (delete(name) || true) }
    self if doomed > 0
  end

  def select!
    return to_enum(:select!) { size } unless block_given?

    reject! { |name, value| !yield(name, value) }
  end
  alias filter! select!

  def delete_if(&block) = block ? reject!(&block) || self : to_enum(:delete_if) { size }

  def keep_if(&block) = block ? select!(&block) || self : to_enum(:keep_if) { size }

  def select(&block) = block ? to_hash.select(&block) : to_enum(:select) { size }
  alias filter select

  def reject(&block) = block ? to_hash.reject(&block) : to_enum(:reject) { size }

  def clear = delete_if { true }

  def merge!(*hashes)
    hashes.each do |hash|
      {}.replace(hash.equal?(self) ? to_hash : hash).each_pair do |name, value|
        self[name] = block_given? && key?(name) ? yield(name, self[name], value) : value
      end
    end
    self
  end
  alias update merge!

  def replace(hash)
    pairs = {}.replace(hash).to_h do |name, value|
      [Primitive.io_convert_string(name), Primitive.io_convert_string(value)]
    end
    merge!(pairs).delete_if { |name, _| !pairs.key?(name) }
  end

  def shift
    name, value = to_hash.first
    [name, value] if name && delete(name)
  end

  def assoc(name)
    name = Primitive.io_convert_string(name)
    value = self[name]
    [name, value] if value
  end

  def rassoc(value) = (value = String.try_convert(value)) && to_hash.rassoc(value)

  def value?(value) = (value = String.try_convert(value)) && to_hash.value?(value)
  alias has_value? value?

  def key(value) = to_hash.key(Primitive.io_convert_string(value))

  def slice(*names) = names.to_h { |name| [name, self[name]] }.compact

  def except(*names) = to_hash.except(*names.map { |name| Primitive.io_convert_string(name) })

  def values_at(*names) = names.map { |name| self[name] }

  def keys = to_hash.keys

  def values = to_hash.values

  def size = to_hash.size
  alias length size

  def empty? = to_hash.empty?

  def invert = to_hash.invert

  def to_a = to_hash.to_a

  def to_h(&) = to_hash.to_h(&)

  def inspect = to_hash.inspect

  def to_s = +"ENV"

  def rehash = nil

  def freeze = raise(TypeError, "ENV cannot be frozen")

  def dup = raise(TypeError, "Cannot dup ENV, use ENV.to_h to get a copy of ENV as a hash")

  def clone(freeze: nil)
    raise ArgumentError, "unexpected value for freeze: #{freeze.class}" unless [nil, true, false].include?(freeze)

    raise TypeError, "Cannot clone ENV, use ENV.to_h to get a copy of ENV as a hash"
  end
end
