/* Between Ruby's objects and the library's values. */
#include "vm/core/encoding/encoding.h"
#include "vm/ext/sqlite3/sqlite.h"
#include "vm/interp/execution.h"

enum {
    /* The library takes about 370 bytes for each of the 1,000 levels that it allows an expression. */
    COMPILER_STACK = 512 * 1024
};

static struct sqlite_datum datum_from_string(value string)
{
    bool is_blob = string_encoding(string) == ENCODING_BINARY || class_of(string) == sqlite_blob_class;
    if (!is_blob && string_encoding(string) != ENCODING_UTF_8 && string_code_range(string) != CODE_RANGE_ASCII)
        string = string_transcode(string, ENCODING_UTF_8);
    return (struct sqlite_datum){
        .type = is_blob ? SQLITE_BLOB : SQLITE_TEXT, .bytes = string_bytes(string), .length = string_length(string)};
}

static struct sqlite_datum datum_from_bignum(value number)
{
    sqlite3_int64 low = (sqlite3_int64)integer_low_bits(number);
    if (integer_compare(integer_from_long(low), number) == 0)
        return (struct sqlite_datum){.type = SQLITE_INTEGER, .integer = low};
    return (struct sqlite_datum){.type = SQLITE_FLOAT, .real = integer_to_double(number)};
}

struct sqlite_datum sqlite_datum_from(value object, const char *verb)
{
    if (is_fixnum(object))
        return (struct sqlite_datum){.type = SQLITE_INTEGER, .integer = fixnum_value(object)};
    if (is_string(object))
        return datum_from_string(object);
    if (is_nil(object))
        return (struct sqlite_datum){.type = SQLITE_NULL};
    if (is_float(object))
        return (struct sqlite_datum){.type = SQLITE_FLOAT, .real = float_value(object)};
    if (is_bignum(object))
        return datum_from_bignum(object);
    error_raise(error_runtime, "can't %s %T", verb, object);
}

/* The length is right only once the bytes have been asked for, as that may convert them. */
static value frozen_string(sqlite3_value *datum, const void *bytes, int encoding)
{
    int length = libsqlite.sqlite3_value_bytes(datum);
    if (UNLIKELY(!bytes && length > 0))
        error_raise(error_no_memory, "failed to allocate memory");
    value string = string_new(bytes, length, encoding);
    header_of(string)->flags |= FLAG_FROZEN;
    return string;
}

value sqlite_value_to_ruby(sqlite3_value *datum)
{
    switch (libsqlite.sqlite3_value_type(datum)) {
    case SQLITE_INTEGER: {
        long number = libsqlite.sqlite3_value_int64(datum);
        return LIKELY(fits_fixnum(number)) ? fixnum(number) : integer_from_long(number);
    }
    case SQLITE_FLOAT:
        return float_new(libsqlite.sqlite3_value_double(datum));
    case SQLITE_TEXT:
        return frozen_string(datum, libsqlite.sqlite3_value_text(datum), ENCODING_UTF_8);
    case SQLITE_BLOB:
        return frozen_string(datum, libsqlite.sqlite3_value_blob(datum), ENCODING_BINARY);
    default:
        return VALUE_NIL;
    }
}

static value transcode_to_internal(void *text)
{
    return string_transcode((value)text, encoding_default_internal());
}

value sqlite_to_internal(value object)
{
    if (encoding_default_internal() < 0 || !is_string(object) || string_encoding(object) != ENCODING_UTF_8)
        return object;
    value failure;
    value converted = error_rescue(transcode_to_internal, (void *)object, error_encoding, &failure);
    return is_nil(failure) ? object_freeze(converted) : object;
}

value sqlite_string_or_nil(const char *text, int encoding)
{
    return text ? string_new(text, (long)strlen(text), encoding) : VALUE_NIL;
}

value sqlite_message_copy(const char *message)
{
    size_t length = strlen(message);
    char *copy = memcpy(memory_allocate(length + 1), message, length + 1);
    value text = string_new(copy, (long)length, ENCODING_BINARY);
    free(copy);
    return text;
}

const char *sqlite_sql_copy(value sql)
{
    sql = convert_to_string(sql);
    if ((char *)__builtin_frame_address(0) - COMPILER_STACK < running.native_stack_limit)
        error_raise_stack_overflow();
    char *copy = scratch_bytes(string_length(sql) + 1);
    *(char *)mempcpy(copy, string_bytes(sql), string_length(sql)) = '\0';
    return copy;
}

void sqlite_downcase(char *bytes, long length)
{
    for (long index = 0; index < length; index++) {
        if (bytes[index] >= 'A' && bytes[index] <= 'Z')
            bytes[index] += 'a' - 'A';
    }
}
