# frozen_string_literal: true

# What the pg gem's Ruby half expects of its extension. The busiest methods are C, in vm/ext/pg.
require "pg_ext.so"

module PG
  Constants::INVALID_OID = Constants::InvalidOid
  include Constants

  IS_BINARY_GEM = false

  class << self
    alias is_threadsafe? isthreadsafe
    alias threadsafe? isthreadsafe

    def init_ssl(enabled) = init_openssl(enabled, enabled)

    def __expect(object, klass)
      return object if klass === object

      raise TypeError, "wrong argument type #{[nil, true, false].include?(object) ? object.inspect : object.class} (expected #{klass})"
    end

    def __check_frozen(object)
      raise FrozenError.new("can't modify frozen #{object.class}: #{object.inspect}", receiver: object) if object.frozen?
    end

    def __type_map(object) = __expect(object, TypeMap)

    def __integer(object)
      Integer.try_convert(object) or raise TypeError, "no implicit conversion of #{object.nil? ? 'nil' : object.class} into Integer"
    end

    def __string(object)
      String.try_convert(object) or raise TypeError, "no implicit conversion of #{object.nil? ? 'nil' : object.class} into String"
    end

    def __symbol_names?(type)
      raise ArgumentError, "invalid argument #{type.inspect}" unless type == :string || type == :symbol

      type == :symbol
    end
  end
end

require_relative "pg_ext/errors"
require_relative "pg_ext/encodings"
require_relative "pg_ext/type_maps"
require_relative "pg_ext/coders"
require_relative "pg_ext/text_coders"
require_relative "pg_ext/binary_coders"
require_relative "pg_ext/array_coders"
require_relative "pg_ext/row_coders"
require_relative "pg_ext/result"
require_relative "pg_ext/tuple"
require_relative "pg_ext/connection"
require_relative "pg_ext/large_objects"
