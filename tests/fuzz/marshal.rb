# Marshal.load may refuse any input, but what it returns must be safe to inspect, hash, dump, load again and collect.
$VERBOSE = nil

module MarshalFuzz
  Pair = Struct.new(:left, :right)
  Point = Data.define(:x)
  Text = Class.new(String)
  Mark = Module.new

  class Packed
    def _dump(_depth) = "packed"
    def self._load(_text) = new
  end

  class Custom
    def marshal_dump = [1]
    def marshal_load(state) = @state = state
  end

  # Returns whether the input is valid.
  def self.check(input)
    attempt { Marshal.load(input, freeze: true) }
    object = nil
    return false unless attempt { object = Marshal.load(input) }

    attempt { object.inspect }
    attempt { object.hash }
    attempt { Marshal.load(Marshal.dump(object)) }
    true
  end

  def self.attempt
    yield
    true
  rescue StandardError, ScriptError, SystemStackError
    false
  end
end
