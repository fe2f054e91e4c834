# frozen_string_literal: true

module PG
  class Result
    include Enumerable
    include Constants

    alias check_result check
    alias cmdtuples cmd_tuples
    alias num_fields nfields
    alias num_tuples ntuples
    alias result_error_field error_field
    alias result_error_message error_message
    alias result_verbose_error_message verbose_error_message

    def res_status(status = result_status) = Result.res_status(status).force_encoding(__encoding)
    def oid_value = __inserted_oid.nonzero?
    def fnumber(name) = __column_number(PG.__expect(name, String)) || raise(ArgumentError, "Unknown field: #{name}")
    def field_name_type = __symbol_names ? :symbol : :string
    def type_map = @type_map || TypeMap::ALL_STRINGS

    def field_name_type=(type)
      __symbol_names(PG.__symbol_names?(type))
    end

    def type_map=(map)
      @type_map = fitted = PG.__type_map(map).__fit_to_result(self)
      __decode_with(Array.new(nfields) { fitted.__decoder(self, it) })
    end

    def field_values(name)
      column_values(__column_number(Symbol === name ? name.name : name) || raise(IndexError, "no such field '#{name}' in result"))
    end

    def tuple(row)
      row = PG.__integer(row)
      raise IndexError, "Index #{row} is out of range" if row < 0 || row >= ntuples

      Tuple.allocate.__attach(self, row, *__layout)
    end

    def each
      return to_enum { ntuples } unless block_given?

      ntuples.times { yield self[it] }
      self
    end

    def each_row
      return to_enum(:each_row) { ntuples } unless block_given?

      ntuples.times { yield tuple_values(it) }
      nil
    end

    def each_tuple
      return to_enum(:each_tuple) { ntuples } unless block_given?

      ntuples.times { yield tuple(it) }
      self
    end

    def stream_each(&block) = __stream(:stream_each, block) { each(&block) }
    def stream_each_row(&block) = __stream(:stream_each_row, block) { each_row(&block) }

    # The row is gone once the next has come, so a tuple reads its values at once.
    def stream_each_tuple(&block)
      __stream(:stream_each_tuple, block) { each_tuple.to_a.each(&:values).tap { clear }.each(&block) }
    end

    def freeze
      __layout
      super
    end

    private

    def __layout = @layout ||= Tuple.__layout(fields)

    def __stream(name, block)
      PG.__check_frozen(self)
      return to_enum(name) unless block

      width = check.nfields
      while result_status == PGRES_SINGLE_TUPLE
        yield
        next_width = __advance or raise NoResultError, "no result received - possibly an intersection with another query"
        next unless cleared?

        raise InvalidChangeOfResultFields, "number of fields changed in single row mode from #{width} to #{next_width} - " \
                                           "this is a sign for intersection with another query"
      end
      ntuples == 0 ? self : raise(InvalidResultStatus, "PG::Result is not in single row mode")
    end
  end
end
