# frozen_string_literal: true

module PG
  # A type map has three uses. For each, one method checks that it fits, and another chooses for a column:
  #
  #   results         __fit_to_result(result)    __decoder(result, column)
  #   bound values    __fit_to_query(values)     __encoder(value, column)
  #   COPY, records   __fit_to_row               __decode_part(bytes, column, format, encoding)
  class TypeMap
    def __fit_to_result(_result) = __unsuitable("result values")
    def __fit_to_query(_values) = __unsuitable("query params")
    def __fit_to_row = __unsuitable("get_copy_data results")
    def __decoder(_result, _column) = __unsuitable("result values")
    def __encoder(_value, _column) = __unsuitable("query params")
    def __decode_part(*) = __unsuitable("get_copy_data results")

    def query_param_encoders(values)
      __fit_to_query(PG.__expect(values, Array))
      Array.new(values.size) { __encoder(values[it], it) }
    end

    module DefaultTypeMappable
      def default_type_map = @default_type_map || ALL_STRINGS

      def default_type_map=(map)
        @default_type_map = PG.__type_map(map)
      end

      def with_default_type_map(map)
        self.default_type_map = map
        self
      end

      private

      # The map, or a copy of it, with the default that fits the result.
      def __fit_default(map, result)
        fitted = default_type_map.__fit_to_result(result)
        fitted.equal?(map.default_type_map) ? map : map.dup.with_default_type_map(fitted)
      end
    end

    private

    def __unsuitable(use) = raise(NotImplementedError, "type map #{self.class} is not suitable to map #{use}")

    # An entry is a coder, nil, or what to ask for one: the name of a method, or a callable.
    def __choose(entry, value)
      return entry if entry.nil? || Coder === entry

      coder = Symbol === entry ? __send__(entry, value) : entry.call(value)
      PG.__expect(coder, Coder) unless coder.nil?
    end
  end

  class TypeMapAllStrings < TypeMap
    def __fit_to_result(_result) = self
    def __fit_to_query(_values) = self
    def __fit_to_row = 0
    def __decoder(_result, _column) = nil
    def __encoder(_value, _column) = nil
    def __decode_part(bytes, _column, format, encoding) = bytes.force_encoding(format == 0 ? encoding : Encoding::BINARY)
  end

  TypeMap::ALL_STRINGS = TypeMapAllStrings.new.freeze

  class TypeMapByColumn < TypeMap
    include DefaultTypeMappable

    attr_reader :coders

    def initialize(coders)
      super()
      @coders = PG.__expect(coders, Array).map { PG.__expect(it, Coder) unless it.nil? }.freeze
    end

    def __fit_to_result(result)
      return super unless @coders

      __check_width(result.nfields)
      __fit_default(self, result)
    end

    def __fit_to_query(values)
      return super unless @coders

      __check_width(PG.__expect(values, Array).size)
      default_type_map.__fit_to_query(values)
    end

    def __fit_to_row = @coders ? default_type_map.__fit_to_row : super
    def __decoder(result, column) = @coders[column] || default_type_map.__decoder(result, column)
    def __encoder(value, column) = @coders[column] || default_type_map.__encoder(value, column)

    def __decode_part(bytes, column, format, encoding)
      if column < 0 || column >= @coders.size
        raise ArgumentError, "number of copy fields (#{column}) exceeds number of mapped columns (#{@coders.size})"
      end

      coder = @coders[column] or return default_type_map.__decode_part(bytes, column, format, encoding)
      coder.__decode(ALL_STRINGS.__decode_part(bytes, column, format, encoding), 0, column, encoding)
    end

    private

    def __check_width(width)
      return if width == @coders.size

      raise ArgumentError, "number of result fields (#{width}) does not match number of mapped columns (#{@coders.size})"
    end
  end

  # The gem's subclasses do not call `super` from `initialize`, so the tables of the next maps are made on first use.
  class TypeMapByOid < TypeMap
    include DefaultTypeMappable

    # Past this many rows, a result's `type_map` is a TypeMapByColumn. Reading costs the same either way.
    def max_rows_for_online_lookup = @max_rows_for_online_lookup || 10

    def max_rows_for_online_lookup=(count)
      @max_rows_for_online_lookup = PG.__integer(count)
    end

    def coders = @tables ? @tables.flat_map(&:values) : []

    def add_coder(coder)
      __table(PG.__expect(coder, Coder).format)[coder.oid] = coder
      self
    end

    def rm_coder(format, oid) = __table(PG.__integer(format)).delete(oid)

    def build_column_map(result)
      raise TypeError, "wrong argument type #{result.class} (expected kind of PG::Result)" unless Result === result

      TypeMapByColumn.new(Array.new(result.nfields) { __own_decoder(result, it) })
    end

    def __fit_to_result(result)
      __fit_default(result.ntuples > max_rows_for_online_lookup ? build_column_map(result) : self, result)
    end

    def __decoder(result, column) = __own_decoder(result, column) || default_type_map.__decoder(result, column)

    private

    def __own_decoder(result, column) = @tables && @tables[result.fformat(column)][result.ftype(column)]

    def __table(format)
      PG.__check_frozen(self)
      raise ArgumentError, "invalid format code #{format}" unless format == 0 || format == 1

      (@tables ||= [{}, {}])[format]
    end
  end

  class TypeMapByClass < TypeMap
    include DefaultTypeMappable

    def [](klass) = @entries&.[](klass)
    def coders = (@entries || {}).dup.freeze

    def []=(klass, entry)
      @entries = coders.merge(klass => entry).compact
      @inherited = {}.compare_by_identity
    end

    def __fit_to_query(values) = default_type_map.__fit_to_query(values)
    def __encoder(value, column) = __choose(__entry(value.class), value) || default_type_map.__encoder(value, column)

    private

    def __entry(klass)
      @inherited&.fetch(klass) do
        entry = @entries[klass.ancestors.find { @entries.key?(it) }]
        # A class with no name may be short-lived, and is not to be kept alive.
        @inherited[klass] = entry if klass.name && !@inherited.frozen?
        entry
      end
    end
  end

  class TypeMapByMriType < TypeMap
    include DefaultTypeMappable

    # By CRuby's names for its kinds of object. The first that matches applies.
    KINDS = {
      "T_FIXNUM" => ->(value) { Integer === value && value.bit_length < 63 }, "T_TRUE" => true, "T_FALSE" => false,
      "T_FLOAT" => Float, "T_BIGNUM" => Integer, "T_COMPLEX" => Complex, "T_RATIONAL" => Rational, "T_ARRAY" => Array,
      "T_STRING" => String, "T_SYMBOL" => Symbol, "T_CLASS" => Class, "T_MODULE" => Module, "T_REGEXP" => Regexp,
      "T_HASH" => Hash, "T_STRUCT" => ->(value) { Struct === value || Data === value || Range === value }, "T_FILE" => IO,
      "T_DATA" => ->(value) { value.class.ancestors.any? { NATIVE_CLASSES.include?(it.name) } },
      "T_OBJECT" => ->(value) { !value.nil? }
    }.freeze
    NATIVE_CLASSES = %w[BigDecimal Binding Date Dir Encoding Enumerator Method Proc Random Set StringIO Thread Time].freeze
    private_constant :KINDS, :NATIVE_CLASSES

    def [](kind) = coders[__checked(kind)]
    def coders = @entries || KINDS.transform_values { nil }.freeze

    def []=(kind, entry)
      method(entry) if Symbol === entry
      @entries = coders.merge(__checked(kind) => entry).freeze
    end

    def __fit_to_query(values) = default_type_map.__fit_to_query(values)

    def __encoder(value, column)
      kind, = KINDS.find { |_, pattern| pattern === value }
      __choose(coders[kind], value) || default_type_map.__encoder(value, column)
    end

    private

    def __checked(kind) = KINDS.key?(PG.__string(kind)) ? kind : raise(ArgumentError, "unknown mri_type #{kind.inspect}")
  end

  class TypeMapInRuby < TypeMap
    include DefaultTypeMappable

    def typecast_result_value(result, row, column)
      PG.__expect(result, Result).__decode_field(row, column, default_type_map.__decoder(result, PG.__integer(column)))
    end

    def typecast_query_param(value, column) = default_type_map.__encoder(value, PG.__integer(column))

    def typecast_copy_get(bytes, column, format, encoding)
      default_type_map.__decode_part(PG.__string(bytes).dup, PG.__integer(column), PG.__integer(format), Encoding.find(encoding))
    end

    def __fit_to_result(result)
      map = respond_to?(:fit_to_result) ? __answer(:fit_to_result, fit_to_result(result), TypeMap) : self
      DefaultTypeMappable === map ? __fit_default(map, result) : map
    end

    def __fit_to_query(values)
      fit_to_query(values) if respond_to?(:fit_to_query)
      default_type_map.__fit_to_query(values)
    end

    def __fit_to_row
      __answer(:fit_to_copy_get, fit_to_copy_get, Integer) if respond_to?(:fit_to_copy_get)
      default_type_map.__fit_to_row
    end

    def __decoder(_result, _column) = self
    def __decode_part(bytes, column, format, encoding) = typecast_copy_get(bytes, column, format, encoding)

    def __encoder(value, column)
      coder = typecast_query_param(value, column)
      __answer(:typecast_query_param, coder, Coder, "nil or ") unless coder.nil?
    end

    private

    def __answer(question, answer, klass, alternative = "")
      return answer if klass === answer

      raise TypeError, "wrong return type from #{question}: #{answer.class} expected #{alternative}kind of #{klass}"
    end
  end
end
