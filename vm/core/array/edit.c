/* Adding, replacing and removing items by position. */
#include "vm/core/array/internal.h"

static value array_push_one(value self, int argc, const value *argv)
{
    array_push(self, argv[0]);
    return self;
}

static value array_push_method(value self, int argc, const value *argv)
{
    if (argc == 1)
        array_push(self, argv[0]);
    else
        array_append_values(self, argc, argv);
    return self;
}

static value array_unshift_method(value self, int argc, const value *argv)
{
    if (argc == 1)
        array_unshift(self, argv[0]);
    else
        array_splice(self, 0, 0, argc, argv);
    return self;
}

static value array_concat(value self, int argc, const value *argv)
{
    object_check_frozen(self);
    if (argc == 1) {
        array_append_array(self, convert_to_array(argv[0]));
        return self;
    }
    /* Gathered first, because the receiver may be among the arguments. */
    value additions = array_new(0);
    for (int i = 0; i < argc; i++)
        array_append_array(additions, convert_to_array(argv[i]));
    array_append_array(self, additions);
    return self;
}

static value array_insert(value self, int argc, const value *argv)
{
    object_check_frozen(self);
    long index = convert_to_long(argv[0]);
    long places = array_length(self) + 1;
    if (argc == 1)
        return self;
    if (index < -places)
        error_raise(error_index, "index %ld too small for array; minimum: -%ld", index, places);
    array_splice(self, index < 0 ? index + places : index, 0, argc - 1, argv + 1);
    return self;
}

static void assign_slice(value array, long start, long count, value content)
{
    value items = try_convert_to_array(content);
    long length = array_length(array);
    if (count < 0)
        error_raise(error_index, "negative length (%ld)", count);
    if (start < -length)
        error_raise(error_index, "index %ld too small for array; minimum: -%ld", start, length);
    if (start < 0)
        start += length;
    if (is_nil(items))
        array_splice(array, start, count, 1, &content);
    else
        array_splice(array, start, count, array_length(items), array_items(items));
}

static value array_assign(value self, int argc, const value *argv)
{
    long start, count;
    object_check_frozen(self);
    if (argc == 3) {
        start = convert_to_long(argv[0]);
        assign_slice(self, start, convert_to_long(argv[1]), argv[2]);
    } else if (is_range(argv[0])) {
        range_resolve_unclipped(argv[0], array_length(self), &start, &count);
        assign_slice(self, start, count, argv[1]);
    } else {
        array_store(self, convert_to_long(argv[0]), argv[1]);
    }
    return argv[argc - 1];
}

static value array_delete_at_method(value self, int argc, const value *argv)
{
    long index = convert_to_long(argv[0]);
    return array_delete_at(self, index);
}

static value array_remove_slice(value self, int argc, const value *argv)
{
    long start, count;
    object_check_frozen(self);
    if (argc == 2) {
        start = convert_to_long(argv[0]);
        count = convert_to_long(argv[1]);
    } else if (!is_range(argv[0])) {
        return array_delete_at_method(self, argc, argv);
    } else if (!range_resolve(argv[0], array_length(self), &start, &count)) {
        return VALUE_NIL;
    }
    long length = array_length(self);
    if (start < -length || start > length || count < 0)
        return VALUE_NIL;
    if (start < 0)
        start += length;
    count = smaller_of(count, length - start);
    value removed = array_from_values(count, array_items(self) + start);
    array_splice(self, start, count, 0, NULL);
    return removed;
}

static value array_clear_method(value self, int argc, const value *argv)
{
    array_clear(self);
    return self;
}

static void resolve_fill(value array, int argc, const value *argv, long *start, long *count)
{
    if (argc == 1 && is_range(argv[0])) {
        range_resolve_unclipped(argv[0], array_length(array), start, count);
        return;
    }
    *start = argc == 0 || is_nil(argv[0]) ? 0 : convert_to_long(argv[0]);
    if (*start < 0)
        *start = *start < -array_length(array) ? 0 : *start + array_length(array);
    *count = argc < 2 || is_nil(argv[1]) ? array_length(array) - *start : convert_to_long(argv[1]);
}

static value array_fill(value self, int argc, const value *argv)
{
    int leading = block_given() ? 0 : 1;
    long start, count;
    arguments_check_count(argc, leading, leading + 2);
    resolve_fill(self, argc - leading, argv + leading, &start, &count);
    object_check_frozen(self);
    if (count <= 0)
        return self;
    if (start >= ARRAY_LONGEST || count > ARRAY_LONGEST - start)
        error_raise(error_argument, "argument too big");
    if (start + count > array_length(self))
        array_resize(self, start + count);
    if (block_given()) {
        for (long i = start; i < start + count; i++) {
            value item = yield_value(fixnum(i));
            if (i >= array_length(self))
                break;
            array_store(self, i, item);
        }
        return self;
    }
    array_fill_range(self, start, count, argv[0]);
    return self;
}

static const struct builtin methods[] = {
    {"<<", array_push_one, 1, 1, BUILTIN_LEAF},
    {"push", array_push_method, 0, ANY_COUNT, BUILTIN_LEAF},
    {"append", array_push_method, 0, ANY_COUNT, BUILTIN_LEAF},
    {"unshift", array_unshift_method, 0, ANY_COUNT, BUILTIN_LEAF},
    {"prepend", array_unshift_method, 0, ANY_COUNT, BUILTIN_LEAF},
    {"concat", array_concat, 0, ANY_COUNT, BUILTIN_LEAF},
    {"insert", array_insert, 1, ANY_COUNT, BUILTIN_LEAF},
    {"[]=", array_assign, 2, 3, BUILTIN_LEAF},
    {"delete_at", array_delete_at_method, 1, 1, BUILTIN_LEAF},
    {"slice!", array_remove_slice, 1, 2, BUILTIN_LEAF},
    {"clear", array_clear_method, 0, 0, BUILTIN_LEAF},
    {"fill", array_fill, 0, ANY_COUNT, 0},
    {0},
};

void array_edit_define(void)
{
    define_methods(class_array, methods);
}
