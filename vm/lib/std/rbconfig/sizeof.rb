# frozen_string_literal: true

require "rbconfig"

# The sizes and ranges of C's types on 64-bit Linux.
module RbConfig
  SIZEOF = {
    "short" => 2, "int" => 4, "long" => 8, "long long" => 8, "float" => 4, "double" => 8, "void*" => 8,
    "size_t" => 8, "ssize_t" => 8, "ptrdiff_t" => 8, "off_t" => 8, "time_t" => 8, "intptr_t" => 8, "uintptr_t" => 8,
    "int8_t" => 1, "uint8_t" => 1, "int16_t" => 2, "uint16_t" => 2, "int32_t" => 4, "uint32_t" => 4,
    "int64_t" => 8, "uint64_t" => 8
  }.freeze

  widths = { "SHRT" => 16, "INT" => 32, "LONG" => 64, "LLONG" => 64, "INT8" => 8, "INT16" => 16, "INT32" => 32, "INT64" => 64,
             "INTPTR" => 64, "INTMAX" => 64 }
  limits = { "FIXNUM_MAX" => 2**62 - 1, "FIXNUM_MIN" => -(2**62), "SIZE_MAX" => 2**64 - 1, "SSIZE_MAX" => 2**63 - 1 }
  widths.each do |name, bits|
    limits["#{name}_MAX"] = 2**(bits - 1) - 1
    limits["#{name}_MIN"] = -(2**(bits - 1))
    limits["U#{name}_MAX"] = 2**bits - 1
  end
  LIMITS = limits.freeze
end
