/* The operators' fast paths. Each gives the result, or undefined when the operands need the ordinary call. They hold
 * only under the assumptions of assumption.h. */
#ifndef PRONG_VM_INTERP_FAST_PATH_H
#define PRONG_VM_INTERP_FAST_PATH_H

#include "vm/data/array.h"
#include "vm/data/hash.h"
#include "vm/data/number.h"
#include "vm/data/string.h"
#include "vm/interp/execution.h"
#include "vm/interp/internal.h"

#define FAST_PATH static inline __attribute__((always_inline))

FAST_PATH bool both_fixnums(value left, value right)
{
    return LIKELY(left & right & 1);
}

/* Two flonums, or a flonum and a fixnum. */
FAST_PATH bool float_operands(value left, value right, double *a, double *b)
{
    if (!(left & 3) || !(right & 3) || (left & right & 1))
        return false;
    *a = is_fixnum(left) ? (double)fixnum_value(left) : flonum_value(left);
    *b = is_fixnum(right) ? (double)fixnum_value(right) : flonum_value(right);
    return true;
}

FAST_PATH bool has_shape(value v, enum fixed_shape shape)
{
    return is_heap(v) && header_of(v)->shape == shape;
}

FAST_PATH value fast_add(value left, value right)
{
    long sum;
    double a, b;
    if (both_fixnums(left, right) && !__builtin_add_overflow((long)left, (long)right - 1, &sum))
        return (value)sum;
    if (float_operands(left, right, &a, &b))
        return float_new(a + b);
    return has_shape(left, SHAPE_STRING) && is_string(right) ? string_plus(left, right) : VALUE_UNDEFINED;
}

FAST_PATH value fast_subtract(value left, value right)
{
    long difference;
    double a, b;
    if (both_fixnums(left, right) && !__builtin_sub_overflow((long)left, (long)right - 1, &difference))
        return (value)difference;
    return float_operands(left, right, &a, &b) ? float_new(a - b) : VALUE_UNDEFINED;
}

FAST_PATH value fast_multiply(value left, value right)
{
    long product;
    double a, b;
    if (both_fixnums(left, right) && !__builtin_mul_overflow(fixnum_value(left), (long)right - 1, &product))
        return (value)product + 1;
    return float_operands(left, right, &a, &b) ? float_new(a * b) : VALUE_UNDEFINED;
}

FAST_PATH value fast_divide(value left, value right)
{
    double a, b;
    if (both_fixnums(left, right) && fixnum_value(right) > 0) {
        long dividend = fixnum_value(left);
        return fixnum(dividend / fixnum_value(right) - (dividend % fixnum_value(right) < 0));
    }
    return float_operands(left, right, &a, &b) ? float_new(a / b) : VALUE_UNDEFINED;
}

FAST_PATH value fast_modulo(value left, value right)
{
    if (!both_fixnums(left, right) || fixnum_value(right) <= 0)
        return VALUE_UNDEFINED;
    long remainder = fixnum_value(left) % fixnum_value(right);
    return fixnum(remainder < 0 ? remainder + fixnum_value(right) : remainder);
}

FAST_PATH value fast_bit_and(value left, value right)
{
    return both_fixnums(left, right) ? left & right : VALUE_UNDEFINED;
}

FAST_PATH value fast_bit_or(value left, value right)
{
    return both_fixnums(left, right) ? left | right : VALUE_UNDEFINED;
}

enum {
    LONGEST_SHIFT = 62
};

FAST_PATH value fast_shift_left(value left, value right)
{
    if (has_shape(left, SHAPE_ARRAY) && !is_frozen(left)) {
        array_push(left, right);
        return left;
    }
    if (has_shape(left, SHAPE_STRING) && is_string(right) && !is_frozen(left)) {
        string_append(left, right);
        return left;
    }
    long shifted;
    if (both_fixnums(left, right) && (unsigned long)fixnum_value(right) <= LONGEST_SHIFT &&
        !__builtin_mul_overflow((long)left - 1, 1L << fixnum_value(right), &shifted))
        return (value)shifted + 1;
    return VALUE_UNDEFINED;
}

FAST_PATH value fast_shift_right(value left, value right)
{
    if (both_fixnums(left, right) && (unsigned long)fixnum_value(right) <= LONGEST_SHIFT)
        return fixnum(fixnum_value(left) >> fixnum_value(right));
    return VALUE_UNDEFINED;
}

#define DEFINE_FAST_ORDER(name, operator) \
    FAST_PATH value fast_##name(value left, value right) \
    { \
        if (both_fixnums(left, right)) \
            return boolean((long)left operator(long) right); \
        if (is_flonum(left) && is_flonum(right)) \
            return boolean(flonum_value(left) operator flonum_value(right)); \
        return VALUE_UNDEFINED; \
    }

DEFINE_FAST_ORDER(less, <)
DEFINE_FAST_ORDER(less_equal, <=)
DEFINE_FAST_ORDER(greater, >)
DEFINE_FAST_ORDER(greater_equal, >=)

FAST_PATH value fast_equal(value left, value right)
{
    if (both_fixnums(left, right))
        return boolean(left == right);
    if (is_heap(left)) {
        if (header_of(left)->shape != SHAPE_STRING)
            return VALUE_UNDEFINED;
        return !is_heap(right) ? VALUE_FALSE : is_string(right) ? boolean(string_equal(left, right)) : VALUE_UNDEFINED;
    }
    /* A number may equal a number of another class, and asks anything on the heap. */
    bool is_number = left & 3;
    if (is_number && (is_heap(right) || ((right & 3) && is_fixnum(left) != is_fixnum(right))))
        return VALUE_UNDEFINED;
    return boolean(left == right);
}

FAST_PATH value fast_not_equal(value left, value right)
{
    value equal = fast_equal(left, right);
    return is_undefined(equal) ? equal : equal ^ VALUE_TRUE;
}

FAST_PATH value fast_index(value receiver, value index)
{
    if (has_shape(receiver, SHAPE_ARRAY) && is_fixnum(index)) {
        long position = fixnum_value(index);
        return array_at(receiver, position < 0 ? position + array_length(receiver) : position);
    }
    return has_shape(receiver, SHAPE_HASH) ? hash_get(receiver, index) : VALUE_UNDEFINED;
}

FAST_PATH value fast_index_set(value receiver, value index, value content)
{
    if (has_shape(receiver, SHAPE_ARRAY) && is_fixnum(index)) {
        struct array *array = array_of(receiver);
        if ((unsigned long)fixnum_value(index) >= (unsigned long)array->length ||
            (array->header.flags & (FLAG_FROZEN | ARRAY_SHARED)))
            return VALUE_UNDEFINED;
        STORE(array->holder, array->items[fixnum_value(index)], content);
        return content;
    }
    if (!has_shape(receiver, SHAPE_HASH) || is_frozen(receiver))
        return VALUE_UNDEFINED;
    hash_set(receiver, index, content);
    return content;
}

/* An immediate, or a plain String, Array or Hash. */
FAST_PATH bool is_core_value(value v)
{
    return !is_heap(v) || header_of(v)->shape <= SHAPE_HASH;
}

FAST_PATH value fast_negate(value receiver)
{
    return is_core_value(receiver) ? boolean(!is_truthy(receiver)) : VALUE_UNDEFINED;
}

FAST_PATH value fast_test_nil(value receiver)
{
    return is_core_value(receiver) ? boolean(is_nil(receiver)) : VALUE_UNDEFINED;
}

FAST_PATH value fast_length(value receiver)
{
    if (has_shape(receiver, SHAPE_ARRAY))
        return fixnum(array_length(receiver));
    if (has_shape(receiver, SHAPE_STRING))
        return fixnum(string_character_count(receiver));
    return has_shape(receiver, SHAPE_HASH) ? fixnum(hash_size(receiver)) : VALUE_UNDEFINED;
}

FAST_PATH value fast_test_empty(value receiver)
{
    if (has_shape(receiver, SHAPE_STRING))
        return boolean(string_length(receiver) == 0);
    value length = fast_length(receiver);
    return is_undefined(length) ? length : boolean(length == fixnum(0));
}

/* The slot of a field, and the cell that takes its barrier. `place` is as in cache.h. */
FAST_PATH value *fast_field_slot(value object, int32_t place, void **holder)
{
    if (LIKELY(place >= 0)) {
        *holder = (void *)object;
        return &((struct plain_object *)object)->fields[place];
    }
    struct vector *overflow = ((struct object *)object)->overflow;
    *holder = overflow;
    return &overflow->slots[~place];
}

/* `frame` is the current one. */
FAST_PATH value fast_native_call(struct frame *frame, const struct call_entry *entry, value *base, int count,
                                 value block)
{
    frame_push(base, (size_t)count + 1, block)->environment.method = gc_expand(entry->method);
    value result = ((native_function)entry->target)(base[0], count, base + 1);
    current_frame = frame;
    return result;
}

#endif
