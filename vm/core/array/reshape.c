/* The same items in another arrangement: joined, repeated, reversed, rotated, flattened and zipped. */
#include "vm/core/array/array.h"
#include "vm/core/array/internal.h"

/* Flattening looks for cycles only below this depth, which real data seldom reaches and any cycle does. */
enum {
    UNCHECKED_DEPTH = 16
};

static value array_plus(value self, int argc, const value *argv)
{
    value other = convert_to_array(argv[0]);
    value result = array_new(array_length(self) + array_length(other));
    array_append_array(result, self);
    array_append_array(result, other);
    return result;
}

static value array_times(value self, int argc, const value *argv)
{
    value separator = is_fixnum(argv[0]) ? VALUE_NIL : try_convert_to_string(argv[0]);
    if (!is_nil(separator))
        return array_join(self, separator);
    long times = convert_to_long(argv[0]);
    if (times < 0)
        error_raise(error_argument, "argument must be non-negative");
    if (times > 0 && array_length(self) > ARRAY_LONGEST / times)
        error_raise(error_argument, "argument too big");
    long length = array_length(self) * times;
    value result = array_new(length);
    if (length > 0)
        array_append_array(result, self);
    while (array_length(result) < length)
        array_append_values(result, smaller_of(array_length(result), length - array_length(result)),
                            array_items(result));
    return result;
}

static void reverse_values(value *values, long count)
{
    for (long low = 0, high = count - 1; low < high; low++, high--) {
        value item = values[low];
        values[low] = values[high];
        values[high] = item;
    }
}

static value array_reverse_in_place(value self, int argc, const value *argv)
{
    reverse_values(array_write_range(self, 0, array_length(self)), array_length(self));
    return self;
}

static value array_reverse(value self, int argc, const value *argv)
{
    return array_reverse_in_place(array_from_values(array_length(self), array_items(self)), 0, NULL);
}

static long rotation(value array, int argc, const value *argv)
{
    long count = argc > 0 ? convert_to_long(argv[0]) : 1;
    long length = array_length(array);
    return length == 0 ? 0 : (count % length + length) % length;
}

static value array_rotate(value self, int argc, const value *argv)
{
    long count = rotation(self, argc, argv);
    value result = array_new(array_length(self));
    array_append_values(result, array_length(self) - count, array_items(self) + count);
    array_append_values(result, count, array_items(self));
    return result;
}

static value array_rotate_in_place(value self, int argc, const value *argv)
{
    long count = rotation(self, argc, argv);
    long rest = array_length(self) - count;
    if (count <= rest) {
        array_append_values(self, count, array_items(self));
        array_drop_front(self, count);
    } else {
        array_splice(self, 0, 0, rest, array_items(self) + count);
        array_resize(self, count + rest);
    }
    return self;
}

static value nested_array(value item)
{
    return is_array(item) ? item : is_heap(item) ? try_convert_to_array(item) : VALUE_NIL;
}

/* With a stack of its own, so that no depth of nesting overflows C's. `*changed` tells if anything was nested. */
static value flatten(value array, long depth_limit, bool *changed)
{
    value result = array_new(array_length(array));
    value suspended = array_new(0);
    value open_arrays = VALUE_NIL;
    long index = 0;
    for (long depth = 0;;) {
        if (index >= array_length(array)) {
            if (depth-- == 0)
                return result;
            if (!is_nil(open_arrays))
                hash_delete(open_arrays, array);
            index = fixnum_value(array_pop(suspended));
            array = array_pop(suspended);
            continue;
        }
        value item = array_items(array)[index++];
        value inner = depth == depth_limit ? VALUE_NIL : nested_array(item);
        if (is_nil(inner)) {
            array_push(result, item);
            continue;
        }
        if (++depth > UNCHECKED_DEPTH && depth_limit < 0) {
            open_arrays = is_nil(open_arrays) ? hash_new_by_identity() : open_arrays;
            if (!hash_add_member(open_arrays, inner))
                error_raise(error_argument, "tried to flatten recursive array");
        }
        array_push(suspended, array);
        array_push(suspended, fixnum(index));
        array = inner;
        index = 0;
        *changed = true;
    }
}

static long depth_argument(int argc, const value *argv)
{
    return argc == 0 || is_nil(argv[0]) ? -1 : convert_to_int(argv[0]);
}

static value array_flatten(value self, int argc, const value *argv)
{
    bool changed = false;
    return flatten(self, depth_argument(argc, argv), &changed);
}

static value array_flatten_in_place(value self, int argc, const value *argv)
{
    bool changed = false;
    object_check_frozen(self);
    value result = flatten(self, depth_argument(argc, argv), &changed);
    if (!changed)
        return VALUE_NIL;
    array_replace(self, result);
    return self;
}

static value array_transpose(value self, int argc, const value *argv)
{
    value columns = array_new(0);
    for (long i = 0; i < array_length(self); i++) {
        value row = convert_to_array(array_items(self)[i]);
        long width = array_length(row);
        while (i == 0 && array_length(columns) < width)
            array_push(columns, array_new(array_length(self)));
        if (width != array_length(columns))
            error_raise(error_index, "element size differs (%ld should be %ld)", width, array_length(columns));
        for (long j = 0; j < width; j++)
            array_push(array_at(columns, j), array_at(row, j));
    }
    return columns;
}

/* `data` is the items so far, and how many are wanted. */
static value collect_item(value data, struct arguments arguments)
{
    value items = array_at(data, 0);
    if (arguments.count > 1)
        array_push(items, array_from_values(arguments.count, arguments.values));
    else
        array_push(items, arguments.count == 1 ? arguments.values[0] : VALUE_NIL);
    if (array_length(items) >= fixnum_value(array_at(data, 1)))
        error_throw(data, VALUE_NIL);
    return VALUE_NIL;
}

static value collect_items(void *data)
{
    const value *source_and_state = data;
    value block = proc_new_native(collect_item, source_and_state[1], 0, ANY_COUNT);
    return call_method(source_and_state[0], SYM("each"), (struct arguments){.block = block});
}

static value leading_items(value source, long count)
{
    value items = try_convert_to_array(source);
    if (!is_nil(items))
        return items;
    if (!responds_to(source, SYM("each"), false))
        error_raise(error_type, "wrong argument type %T (must respond to :each)", source);
    items = array_new(count);
    value state = ARRAY(items, fixnum(count));
    if (count > 0)
        error_catch(state, collect_items, (value[]){source, state});
    return items;
}

static value array_zip(value self, int argc, const value *argv)
{
    value sources = array_new(argc);
    for (int i = 0; i < argc; i++)
        array_push(sources, leading_items(argv[i], array_length(self)));
    value result = block_given() ? VALUE_NIL : array_new(array_length(self));
    for (long i = 0; i < array_length(self); i++) {
        value row = array_new(argc + 1);
        array_push(row, array_at(self, i));
        for (int j = 0; j < argc; j++)
            array_push(row, array_at(array_at(sources, j), i));
        if (!is_nil(result))
            array_push(result, row);
        else if (block_arity(current_block()) > 1)
            yield_values(argc + 1, array_items(row));
        else
            yield_value(row);
    }
    return result;
}

static const struct builtin methods[] = {
    {"+", array_plus, 1, 1, BUILTIN_LEAF},
    {"*", array_times, 1, 1, 0},
    {"reverse", array_reverse, 0, 0, BUILTIN_LEAF},
    {"reverse!", array_reverse_in_place, 0, 0, BUILTIN_LEAF},
    {"rotate", array_rotate, 0, 1, BUILTIN_LEAF},
    {"rotate!", array_rotate_in_place, 0, 1, BUILTIN_LEAF},
    {"flatten", array_flatten, 0, 1, 0},
    {"flatten!", array_flatten_in_place, 0, 1, 0},
    {"transpose", array_transpose, 0, 0, 0},
    {"zip", array_zip, 0, ANY_COUNT, 0},
    {0},
};

void array_reshape_define(void)
{
    define_methods(class_array, methods);
}
