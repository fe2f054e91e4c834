# atomic: true
class Struct
  def each
    return Primitive.enumerable_enumerator unless block_given?

    Primitive.struct_members.each_index { |index| yield Primitive.struct_get(index) }
    self
  end

  def each_pair
    return Primitive.enumerable_enumerator unless block_given?

    Primitive.struct_members.each { |name| yield [name, Primitive.struct_get(name)] }
    self
  end

  def select(&block) = block ? Primitive.struct_values.select(&block) : Primitive.enumerable_enumerator
  alias filter select

  def values_at(*selectors)
    values = Primitive.struct_values
    selectors.map do |selector|
      next [Primitive.struct_get(Primitive.enumerable_long(selector))] unless Range === selector
      raise RangeError, "#{selector.inspect} out of range" if (selector.begin || 0) < -values.length

      values.values_at(selector)
    end.flatten(1)
  end
end
