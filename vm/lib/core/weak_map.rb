# autoload: ObjectSpace::WeakMap, ObjectSpace::WeakKeyMap
# atomic: true
module ObjectSpace
  class WeakMap
    include Enumerable

    # It goes through a copy, since any poll point may move the map's rows.
    def each
      Primitive.weak_map_entries.each_slice(2) { |key, content| yield key, content }
      self
    end
    alias each_pair each

    def each_key = each { |key, _content| yield key }
    def each_value = each { |_key, content| yield content }

    def inspect
      address = Kernel.instance_method(:to_s)
      items = Primitive.weak_map_entries.map do |item|
        case item
        when Integer, Float, Symbol, true, false, nil then dynamic(item).inspect
        else address.bind_call(item)
        end
      end
      "#{to_s.chop}#{": " unless items.empty?}#{items.each_slice(2).map { |pair| pair.join(" => ") }.join(", ")}>"
    end
  end

  class WeakKeyMap
    def inspect = "#{to_s.chop} size=#{Primitive.weak_map_size}>"
  end

  Primitive.weak_map_define(WeakMap, WeakKeyMap)

  class WeakMap
    alias include? key?
    alias member? key?
    alias length size
  end
end
