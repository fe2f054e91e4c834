/* Reading items and slices by position. */
#include "vm/core/array/array.h"
#include "vm/core/array/internal.h"

static value element(value array, long index)
{
    return array_at(array, index < 0 ? index + array_length(array) : index);
}

static value array_subsequence(value array, long start, long count)
{
    long length = array_length(array);
    if (start < 0)
        start += length;
    if (start < 0 || start > length || count < 0)
        return VALUE_NIL;
    return array_slice(array, start, smaller_of(count, length - start));
}

static bool is_arithmetic_sequence(value object)
{
    if (!is_kind_of(object, class_enumerator))
        return false;
    return is_kind_of(object, constant_get(class_enumerator, SYM("ArithmeticSequence"), CONSTANT_OWN));
}

static value stepped_slice(value array, value sequence)
{
    long step = convert_to_long(CALL(sequence, "step"));
    value low = step < 0 ? CALL(sequence, "end") : CALL(sequence, "begin");
    value high = step < 0 ? CALL(sequence, "begin") : CALL(sequence, "end");
    bool exclusive = is_truthy(CALL(sequence, "exclude_end?"));
    long first = is_nil(low) ? 0 : convert_to_long(low);
    long last = is_nil(high) ? -1 : convert_to_long(high);
    if (step == 0)
        error_raise(error_argument, "slice step cannot be zero");
    if (step < 0 && exclusive && !is_nil(low)) {
        first += first < LONG_MAX;
        exclusive = false;
    }
    long length = array_length(array);
    first += first < 0 ? length : 0;
    last += last < 0 ? length : 0;
    long end = last + ((!exclusive || is_nil(high)) && last < LONG_MAX);
    bool outside = first < 0 || first > length;
    if ((step < -1 || step > 1) && (outside || (end > first && end - first > length)))
        error_raise(error_range, "%I out of range", sequence);
    if (outside)
        return VALUE_NIL;
    long span = end > first ? smaller_of(end, length) - first : 0;
    long count = span == 0 ? 0 : labs((span - 1) / step) + 1;
    value result = array_new(count);
    for (long i = 0; i < count; i++)
        array_push(result, array_at(array, (step > 0 ? first : first + span - 1) + i * step));
    return result;
}

static value array_element_or_slice(value array, value index)
{
    if (LIKELY(is_fixnum(index)))
        return element(array, fixnum_value(index));
    if (is_range(index)) {
        long start, count;
        if (!range_resolve(index, array_length(array), &start, &count))
            return VALUE_NIL;
        return array_subsequence(array, start, count);
    }
    if (is_arithmetic_sequence(index))
        return stepped_slice(array, index);
    return element(array, convert_to_long(index));
}

static value array_reference(value self, int argc, const value *argv)
{
    if (argc == 1)
        return array_element_or_slice(self, argv[0]);
    long start = convert_to_long(argv[0]);
    return array_subsequence(self, start, convert_to_long(argv[1]));
}

static value array_at_method(value self, int argc, const value *argv)
{
    return element(self, convert_to_long(argv[0]));
}

static value fetch(value array, value position, value fallback)
{
    long index = convert_to_long(position);
    long length = array_length(array);
    if (index >= -length && index < length)
        return element(array, index);
    if (leaf_block_given())
        return yield_value(position);
    if (is_undefined(fallback))
        error_raise(error_index, "index %ld outside of array bounds: %ld...%ld", index, -length, length);
    return fallback;
}

static value array_fetch(value self, int argc, const value *argv)
{
    if (argc == 2 && leaf_block_given())
        warn_always("block supersedes default value argument");
    return fetch(self, argv[0], argc == 2 ? argv[1] : VALUE_UNDEFINED);
}

static value array_fetch_values(value self, int argc, const value *argv)
{
    value result = array_new(argc);
    for (int i = 0; i < argc; i++)
        array_push(result, fetch(self, argv[i], VALUE_UNDEFINED));
    return result;
}

static long count_within(value array, value argument, const char *complaint)
{
    long count = convert_to_long(argument);
    if (count < 0)
        error_raise(error_argument, "%s", complaint);
    return smaller_of(count, array_length(array));
}

static value array_first(value self, int argc, const value *argv)
{
    if (argc == 0)
        return array_at(self, 0);
    return array_slice(self, 0, count_within(self, argv[0], "negative array size"));
}

static value array_last(value self, int argc, const value *argv)
{
    if (argc == 0)
        return element(self, -1);
    long count = count_within(self, argv[0], "negative array size");
    return array_slice(self, array_length(self) - count, count);
}

static value array_pop_method(value self, int argc, const value *argv)
{
    if (argc == 0)
        return array_pop(self);
    object_check_frozen(self);
    long count = count_within(self, argv[0], "negative array size");
    long remaining = array_length(self) - count;
    value result = array_from_values(count, array_items(self) + remaining);
    array_resize(self, remaining);
    return result;
}

static value array_shift_method(value self, int argc, const value *argv)
{
    if (argc == 0)
        return array_shift(self);
    object_check_frozen(self);
    long count = count_within(self, argv[0], "negative array size");
    value result = array_from_values(count, array_items(self));
    array_drop_front(self, count);
    return result;
}

static value array_take(value self, int argc, const value *argv)
{
    return array_slice(self, 0, count_within(self, argv[0], "attempt to take negative size"));
}

static value array_drop(value self, int argc, const value *argv)
{
    long count = count_within(self, argv[0], "attempt to drop negative size");
    return array_slice(self, count, array_length(self) - count);
}

static long count_while_block_accepts(value array)
{
    long count = 0;
    while (count < array_length(array) && is_truthy(yield_value(array_at(array, count))))
        count++;
    return smaller_of(count, array_length(array));
}

static value array_take_while(value self, int argc, const value *argv)
{
    if (!block_given())
        return enumerator_for_current_method(self, 0, NULL, NULL);
    return array_slice(self, 0, count_while_block_accepts(self));
}

static value array_drop_while(value self, int argc, const value *argv)
{
    if (!block_given())
        return enumerator_for_current_method(self, 0, NULL, NULL);
    long count = count_while_block_accepts(self);
    return array_slice(self, count, array_length(self) - count);
}

static value array_values_at(value self, int argc, const value *argv)
{
    value result = array_new(argc);
    for (int i = 0; i < argc; i++) {
        if (!is_range(argv[i])) {
            array_push(result, element(self, convert_to_long(argv[i])));
            continue;
        }
        long start, count;
        range_resolve_unclipped(argv[i], array_length(self), &start, &count);
        long padded = array_length(result) + smaller_of(count, ARRAY_LONGEST);
        if (start < array_length(self))
            array_append_values(result, smaller_of(count, array_length(self) - start), array_items(self) + start);
        array_resize(result, padded);
    }
    return result;
}

value array_dig_into(value object, int argc, const value *argv)
{
    if (argc == 0 || is_nil(object))
        return object;
    value result = call_if_responds(object, SYM("dig"), (struct arguments){.count = argc, .values = argv});
    if (is_undefined(result))
        error_raise(error_type, "%T does not have #dig method", object);
    return result;
}

static value array_dig(value self, int argc, const value *argv)
{
    return array_dig_into(element(self, convert_to_long(argv[0])), argc - 1, argv + 1);
}

static const struct builtin methods[] = {
    {"[]", array_reference, 1, 2, BUILTIN_LEAF},
    {"slice", array_reference, 1, 2, BUILTIN_LEAF},
    {"at", array_at_method, 1, 1, BUILTIN_LEAF},
    {"fetch", array_fetch, 1, 2, BUILTIN_LEAF},
    {"fetch_values", array_fetch_values, 0, ANY_COUNT, 0},
    {"first", array_first, 0, 1, BUILTIN_LEAF},
    {"last", array_last, 0, 1, BUILTIN_LEAF},
    {"pop", array_pop_method, 0, 1, BUILTIN_LEAF},
    {"shift", array_shift_method, 0, 1, BUILTIN_LEAF},
    {"take", array_take, 1, 1, BUILTIN_LEAF},
    {"drop", array_drop, 1, 1, BUILTIN_LEAF},
    {"take_while", array_take_while, 0, 0, 0},
    {"drop_while", array_drop_while, 0, 0, 0},
    {"values_at", array_values_at, 0, ANY_COUNT, BUILTIN_LEAF},
    {"dig", array_dig, 1, ANY_COUNT, 0},
    {0},
};

void array_access_define(void)
{
    define_methods(class_array, methods);
}
