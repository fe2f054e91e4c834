/* Ranges, arithmetic sequences and Enumerators. */
#include "vm/capi/range.h"

/* rb_arithmetic_sequence_components_t */
struct sequence {
    value begin;
    value end;
    value step;
    int is_exclusive;
};

typedef value (*size_function)(value receiver, value arguments, value enumerator);

CAPI value rb_range_new(value begin, value end, int is_exclusive)
{
    return range_new(begin, end, is_exclusive);
}

static bool is_sequence(value object)
{
    return is_kind_of(object, class_enumerator) &&
           is_kind_of(object, capi_find_constant("Enumerator::ArithmeticSequence"));
}

/* Takes any object that has the three methods. */
CAPI int rb_range_values(value range, value *begin, value *end, int *is_exclusive)
{
    value parts[3];
    if (is_range(range)) {
        memcpy(parts, &range_of(range)->begin, sizeof parts);
    } else if (is_sequence(range)) {
        return VALUE_FALSE;
    } else {
        const value names[] = {SYM("begin"), SYM("end"), SYM("exclude_end?")};
        for (int i = 0; i < 3; i++) {
            parts[i] = call_if_responds(range, names[i], ARGUMENTS());
            if (is_undefined(parts[i]))
                return VALUE_FALSE;
        }
    }
    *begin = parts[0];
    *end = parts[1];
    *is_exclusive = is_truthy(parts[2]);
    return VALUE_TRUE;
}

static bool resolve(struct sequence sequence, long *start, long *count, long length, enum range_mode mode)
{
    long first = is_nil(sequence.begin) ? 0 : convert_to_long(sequence.begin);
    long end = is_nil(sequence.end) ? -1 : convert_to_long(sequence.end);
    first += first < 0 ? length : 0;
    end += end < 0 ? length : 0;
    end += (is_nil(sequence.end) || !sequence.is_exclusive) && end < LONG_MAX;
    if (first < 0 || (mode != RANGE_UNCLIPPED && first > length))
        return false;
    end = mode == RANGE_UNCLIPPED ? end : smaller_of(end, length);
    *start = first;
    *count = end > first ? end - first : 0;
    return true;
}

CAPI value rb_range_beg_len(value range, long *start, long *count, long length, int mode)
{
    struct sequence sequence;
    if (!rb_range_values(range, &sequence.begin, &sequence.end, &sequence.is_exclusive))
        return VALUE_FALSE;
    if (resolve(sequence, start, count, length, mode))
        return VALUE_TRUE;
    if (mode != RANGE_CLIPPED_OR_NIL)
        error_raise(error_range, "%I out of range", range);
    return VALUE_NIL;
}

CAPI int rb_arithmetic_sequence_extract(value object, struct sequence *sequence)
{
    if (is_sequence(object)) {
        *sequence =
            (struct sequence){field_get(object, SYM("@begin")), field_get(object, SYM("@end")),
                              field_get(object, SYM("@step")), is_truthy(field_get(object, SYM("@exclude_end")))};
        return true;
    }
    if (!rb_range_values(object, &sequence->begin, &sequence->end, &sequence->is_exclusive))
        return false;
    sequence->step = fixnum(1);
    return true;
}

CAPI value rb_arithmetic_sequence_beg_len_step(value object, long *start, long *count, long *step, long length,
                                               int mode)
{
    struct sequence sequence;
    if (!rb_arithmetic_sequence_extract(object, &sequence))
        return VALUE_FALSE;
    *step = convert_to_long(sequence.step);
    if (*step < 0) {
        bool excludes = sequence.is_exclusive && !is_nil(sequence.end);
        value lowest = excludes ? integer_from_long(convert_to_long(sequence.end) + 1) : sequence.end;
        sequence = (struct sequence){lowest, sequence.begin, sequence.step, sequence.is_exclusive && !excludes};
    }
    if (mode != RANGE_CLIPPED_OR_NIL || (*step >= -1 && *step <= 1))
        return resolve(sequence, start, count, length, mode) ? VALUE_TRUE : VALUE_NIL;
    if (!resolve(sequence, start, count, length, RANGE_UNCLIPPED) || *start > length || *count > length)
        error_raise(error_range, "%I out of range", object);
    return VALUE_TRUE;
}

/* Enumerators */

static value call_size_function(value data, struct arguments arguments)
{
    size_function size = (size_function)(uintptr_t)fixnum_value(array_at(data, 0));
    value given = arguments.count > 0 ? array_from_values(arguments.count, arguments.values) : VALUE_FALSE;
    return size(array_at(data, 1), given, array_at(data, 2));
}

CAPI value rb_enumeratorize_with_size_kw(value receiver, value name, int argc, const value *argv, size_function size,
                                         int mode)
{
    value data = ARRAY(fixnum((long)(uintptr_t)size), receiver);
    value sizer = size ? proc_new_native(call_size_function, data, 0, ANY_COUNT) : VALUE_NIL;
    value enumerator =
        enumerator_new(receiver, convert_to_symbol(name), capi_arguments(argc, argv, mode, NO_BLOCK), sizer);
    array_push(data, enumerator);
    return enumerator;
}

CAPI value rb_enumeratorize_with_size(value receiver, value name, int argc, const value *argv, size_function size)
{
    return rb_enumeratorize_with_size_kw(receiver, name, argc, argv, size, PASS_CALLED_KEYWORDS);
}

CAPI value rb_enumeratorize(value receiver, value name, int argc, const value *argv)
{
    return rb_enumeratorize_with_size(receiver, name, argc, argv, NULL);
}

CAPI value rb_enum_values_pack(int argc, const value *argv)
{
    return argc == 0 ? VALUE_NIL : argc == 1 ? argv[0] : array_from_values(argc, argv);
}
