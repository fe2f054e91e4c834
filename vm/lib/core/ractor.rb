# autoload: Ractor
# atomic: true
# Prong has only the main Ractor. This is what gems call on it to prepare for others.
class Ractor
  class Error < StandardError; end
  class IsolationError < Error; end
  class UnsafeError < Error; end

  MAIN = allocate
  LOCALS = {}
  LOCK = Mutex.new
  private_constant :MAIN, :LOCALS, :LOCK

  class << self
    def new(*, **)
      raise NotImplementedError, "Prong cannot start a Ractor: use threads, or more workers"
    end

    def current = MAIN
    def main = MAIN
    def main? = true
    def count = 1
    def [](name) = MAIN[name]

    def []=(name, content)
      MAIN[name] = content
    end

    def store_if_absent(name)
      name = name.to_sym
      LOCK.synchronize { LOCALS.fetch(name) { LOCALS[name] = yield(nil) } }
    end

    def shareable?(object)
      each_reachable(object) { |part| return false if !part.frozen? || Primitive.ractor_refuses(part) }
      true
    end

    def make_shareable(object, copy: false)
      object = Marshal.load(Marshal.dump(object)) if copy && !shareable?(object)
      each_reachable(object) do |part|
        raise Error, "can not make shareable object for #{dynamic(part).inspect}" if Primitive.ractor_refuses(part)

        dynamic(part).freeze.freeze unless part.frozen?
      end
      object
    end

    def shareable_proc(**options, &body)
      raise ArgumentError, "tried to create Proc object without a block" unless body

      Primitive.ractor_bind_proc(body, options[:self], false)
    end

    def shareable_lambda(**options, &body)
      raise ArgumentError, "tried to create Proc object without a block" unless body

      Primitive.ractor_bind_proc(body, options[:self], true)
    end

    private

    def frozen_object?(object) = Kernel.instance_method(:frozen?).bind_call(object)

    # An object is yielded before its parts are listed, since its own `freeze` may add to them.
    def each_reachable(root)
      seen = {}.compare_by_identity
      pending = [root]
      until pending.empty?
        object = pending.pop
        next if Module === object || Ractor === object || Encoding === object || seen[object]

        seen[object] = true
        yield object
        pending.concat(parts_of(object))
      end
    end

    def parts_of(object)
      reader = Kernel.instance_method(:instance_variable_get)
      fields = Kernel.instance_method(:instance_variables).bind_call(object).map { |name| reader.bind_call(object, name) }
      case object
      when Array, Set then fields.concat(object.to_a)
      when Hash then fields.concat(object.keys, object.values, [object.default_proc || object.default])
      when Struct then fields.concat(Struct.instance_method(:to_a).bind_call(object))
      when Data then fields.concat(Data.instance_method(:to_h).bind_call(object).values)
      when Range then fields.push(object.begin, object.end)
      else fields
      end
    end
  end

  def [](name) = LOCALS[name.to_sym]

  def []=(name, content)
    LOCALS[name.to_sym] = content
  end

  # Libraries that find no `value` take this for an old Ruby, and alias it to a method that is gone.
  def value = raise(NotImplementedError, "Prong has only the main Ractor, which cannot be waited for")
  alias join value

  def name = nil
  def inspect = "#<Ractor:#1 running>"
  alias to_s inspect
end
