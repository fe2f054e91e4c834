/* Reading the values of a PG::Result. A decoder in Ruby may clear the result, so each field checks it again. */
#include "vm/ext/pg/pg.h"

/* How many rows a loop reads before it lets other threads run. */
enum {
    ROWS_BETWEEN_POLLS = 256
};

static void check_position(const struct pg_result *result, int row, int column)
{
    if (UNLIKELY(row < 0 || row >= result->row_count))
        error_raise(error_argument, "invalid tuple number %d", row);
    if (UNLIKELY(column < 0 || column >= result->column_count))
        error_raise(error_argument, "invalid field number %d", column);
}

static value decode_field(struct pg_result *result, const struct pg_decoder *decoder, int row, int column)
{
    if (UNLIKELY(!decoder->function))
        return CALL(decoder->coder, "typecast_result_value", (value)result, fixnum(row), fixnum(column));
    int length = libpq.PQgetlength(result->handle, row, column);
    if (length == 0 && libpq.PQgetisnull(result->handle, row, column))
        return VALUE_NIL;
    struct pg_field field = {libpq.PQgetvalue(result->handle, row, column), length, result->encoding, row, column};
    return decoder->function(decoder, &field);
}

static value read_field(value object, int row, int column)
{
    struct pg_result *result = pg_result_of(object);
    check_position(result, row, column);
    return decode_field(result, &result->decoders[column], row, column);
}

static int checked_row(value object, value number)
{
    int row = convert_to_int(number);
    if (row < 0 || row >= pg_result_of(object)->row_count)
        error_raise(error_index, "Index %d is out of range", row);
    return row;
}

static value read_row(value object, int row)
{
    int count = pg_result_of(object)->column_count;
    value values = array_new(count);
    for (int column = 0; column < count; column++)
        array_push(values, read_field(object, row, column));
    return values;
}

static value read_names(value object)
{
    struct pg_result *result = pg_result_of(object);
    if (!is_truthy(result->names)) {
        value names = array_new(result->column_count);
        for (int column = 0; column < result->column_count; column++)
            array_push(names, pg_result_name(result, column));
        STORE(result, result->names, names);
    }
    return result->names;
}

static value result_getvalue(value self, int argc, const value *argv)
{
    if (LIKELY(is_fixnum(argv[0] & argv[1]) && (argv[0] | argv[1]) <= INT_MAX))
        return read_field(self, (int)fixnum_value(argv[0]), (int)fixnum_value(argv[1]));
    int row = convert_to_int(argv[0]);
    return read_field(self, row, convert_to_int(argv[1]));
}

static int inspect_field(value self, const value *argv, typeof(PQgetlength) *function)
{
    int row = convert_to_int(argv[0]);
    int column = convert_to_int(argv[1]);
    struct pg_result *result = pg_result_of(self);
    check_position(result, row, column);
    return function(result->handle, row, column);
}

static value result_getisnull(value self, int argc, const value *argv)
{
    return boolean(inspect_field(self, argv, libpq.PQgetisnull));
}

static value result_getlength(value self, int argc, const value *argv)
{
    return fixnum(inspect_field(self, argv, libpq.PQgetlength));
}

static value result_tuple_values(value self, int argc, const value *argv)
{
    return read_row(self, checked_row(self, argv[0]));
}

static value result_row_hash(value self, int argc, const value *argv)
{
    int row = checked_row(self, argv[0]);
    value names = read_names(self);
    value hash = hash_new(array_length(names));
    for (int column = 0; column < array_length(names); column++) {
        value content = read_field(self, row, column);
        hash_set(hash, array_at(names, column), content);
    }
    return hash;
}

static void poll_now_and_then(int row)
{
    if (row % ROWS_BETWEEN_POLLS == ROWS_BETWEEN_POLLS - 1)
        thread_poll();
}

static value result_values(value self, int argc, const value *argv)
{
    int count = pg_result_of(self)->row_count;
    value rows = array_new(count);
    for (int row = 0; row < count; row++) {
        array_push(rows, read_row(self, row));
        poll_now_and_then(row);
    }
    return rows;
}

static value result_column_values(value self, int argc, const value *argv)
{
    int column = convert_to_int(argv[0]);
    int count = pg_result_of(self)->row_count;
    if (column < 0 || column >= pg_result_of(self)->column_count)
        error_raise(error_index, "no column %d in result", column);
    value values = array_new(count);
    for (int row = 0; row < count; row++) {
        array_push(values, read_field(self, row, column));
        poll_now_and_then(row);
    }
    return values;
}

static value result_fields(value self, int argc, const value *argv)
{
    return array_copy(read_names(self));
}

/* Takes, for each column, nil, a decoder, or a type map that is written in Ruby. */
static value result_decode_with(value self, int argc, const value *argv)
{
    value coders = convert_to_array(argv[0]);
    struct pg_result *result = pg_result_of(self);
    for (int column = 0; column < result->column_count; column++) {
        struct pg_decoder *slot = &result->decoders[column];
        struct pg_decoder decoder = pg_decoder_for(array_at(coders, column), slot->is_binary);
        STORE(result, slot->coder, decoder.coder);
        *slot = decoder;
    }
    return VALUE_NIL;
}

/* (row, column, coder): one field by another decoder than its column's. */
static value result_decode_field(value self, int argc, const value *argv)
{
    int row = convert_to_int(argv[0]);
    int column = convert_to_int(argv[1]);
    check_position(pg_result_of(self), row, column);
    struct pg_decoder decoder = pg_decoder_for(argv[2], pg_result_of(self)->decoders[column].is_binary);
    return decode_field(pg_result_of(self), &decoder, row, column);
}

static const struct builtin methods[] = {
    {"[]", result_row_hash, 1, 1, 0},
    {"__decode_field", result_decode_field, 3, 3, 0},
    {"__decode_with", result_decode_with, 1, 1, BUILTIN_PRIVATE},
    {"column_values", result_column_values, 1, 1, 0},
    {"fields", result_fields, 0, 0, 0},
    {"getisnull", result_getisnull, 2, 2, 0},
    {"getlength", result_getlength, 2, 2, 0},
    {"getvalue", result_getvalue, 2, 2, 0},
    {"tuple_values", result_tuple_values, 1, 1, 0},
    {"values", result_values, 0, 0, 0},
    {0},
};

void pg_rows_initialize(void)
{
    define_methods(pg_result_class, methods);
}
