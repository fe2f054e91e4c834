# frozen_string_literal: true

module PG
  # A row that decodes each value when it is first read, by the type map that its result had when the row was made.
  class Tuple
    include Enumerable

    UNREAD = Object.new.freeze
    STATE = %i[@result @row @type_map @names @columns @values].freeze
    private_constant :UNREAD, :STATE

    # The names, and the column of each.
    def self.__layout(names) = [names.freeze, names.each_with_index.to_h.freeze]

    def __attach(result, row, names, columns, values = Array.new(names.size, UNREAD))
      @result = result
      @row = row
      @type_map = result&.type_map
      @names = names
      @columns = columns
      @values = values
      self
    end

    def length = __values.size
    alias size length

    def index(name) = field_map[name]

    def [](key)
      column = __column(key)
      __read(column) if column
    end

    def fetch(key, default = UNREAD)
      warn "block supersedes default value argument", uplevel: 1 if block_given? && !UNREAD.equal?(default)
      column = __column(key)
      return __read(column) if column
      return yield key if block_given?
      return default unless UNREAD.equal?(default)
      raise KeyError, "column not found" unless Integer === key

      raise IndexError, "Index #{key < 0 ? key + length : key} is out of range"
    end

    def each
      count = length
      return to_enum { count } unless block_given?

      count.times { yield @names[it], __read(it) }
      __detach
    end

    def each_value
      count = length
      return to_enum(:each_value) { count } unless block_given?

      count.times { yield __read(it) }
      __detach
    end

    def values = Array.new(length) { __read(it) }.tap { __detach }

    private

    def __values = @values || raise(TypeError, "tuple is empty")
    def field_map = __values && @columns
    def field_names = field_map.size != length && @names

    def __column(key)
      return field_map[key] unless Integer === key

      key % length if key >= -length && key < length
    end

    def __read(column)
      value = @values[column]
      return value unless UNREAD.equal?(value)

      @values[column] = @result.__decode_field(@row, column, @type_map.__decoder(@result, column))
    end

    def __detach
      @result = @type_map = nil unless frozen?
      self
    end

    def __copy_variables(from, to)
      (from.instance_variables - STATE).each { to.instance_variable_set(it, from.instance_variable_get(it)) }
      to
    end

    def marshal_dump = __copy_variables(self, [__values && @names, values])

    def marshal_load(dumped)
      raise TypeError, "tuple is not empty" if @values
      raise TypeError, "expected an array of 2 elements" unless PG.__expect(dumped, Array).size == 2

      names, values = dumped.map { PG.__expect(it, Array) }
      raise TypeError, "different number of fields and values" unless names.size == values.size

      __attach(nil, nil, *Tuple.__layout(names), values)
      __copy_variables(dumped, self)
    end
  end
end
