/* Combinations, permutations, products and cycles. */
#include "vm/core/array/internal.h"

enum selection_rules {
    SELECTION_ORDERED = 1 << 0,
    SELECTION_REPEATS = 1 << 1,
};

static long *new_counters(long count)
{
    if (count > ARRAY_LONGEST)
        error_raise(error_argument, "argument too big");
    size_t size = (size_t)(count + 1) * sizeof(long);
    return memset(scratch_bytes(size), 0, size);
}

static void yield_selection(value items, const long *chosen, long count)
{
    value selection = array_new(count);
    for (long i = 0; i < count; i++)
        array_push(selection, array_items(items)[chosen[i]]);
    yield_value(selection);
}

/* Backtracks over the positions: `chosen[depth]` is the next to try at that depth. */
static void each_selection(value items, long count, unsigned rules)
{
    long length = array_length(items);
    if (count < 0 || (count > length && !(rules & SELECTION_REPEATS)))
        return;
    long *chosen = new_counters(count);
    long *taken = new_counters(length);
    for (long depth = 0; depth >= 0;) {
        long limit = rules == 0 ? length - (count - depth - 1) : length;
        if (depth == count || chosen[depth] >= limit) {
            if (depth == count)
                yield_selection(items, chosen, count);
            if (--depth >= 0)
                taken[chosen[depth]++] = false;
        } else if (rules == SELECTION_ORDERED && taken[chosen[depth]]) {
            chosen[depth]++;
        } else {
            taken[chosen[depth]] = true;
            chosen[depth + 1] = rules & SELECTION_ORDERED ? 0 : chosen[depth] + (rules == 0);
            depth++;
        }
    }
}

static long selection_length(value array, int argc, const value *argv)
{
    return argc == 0 || is_nil(argv[0]) ? array_length(array) : convert_to_long(argv[0]);
}

static value count_selections(long length, long count, bool ordered)
{
    if (count < 0 || count > length)
        return fixnum(0);
    value total = fixnum(1);
    for (long i = 0; i < (ordered ? count : smaller_of(count, length - count)); i++) {
        total = integer_multiply(total, integer_from_long(length - i));
        if (!ordered)
            total = integer_divide(total, fixnum(i + 1));
    }
    return total;
}

static value combination_size(value self, int argc, const value *argv)
{
    return count_selections(array_length(self), convert_to_long(argv[0]), false);
}

static value permutation_size(value self, int argc, const value *argv)
{
    return count_selections(array_length(self), selection_length(self, argc, argv), true);
}

static value repeated_combination_size(value self, int argc, const value *argv)
{
    long count = smaller_of(convert_to_long(argv[0]), FIXNUM_MAX);
    return count <= 0 ? fixnum(count == 0) : count_selections(array_length(self) + count - 1, count, false);
}

static value repeated_permutation_size(value self, int argc, const value *argv)
{
    long count = convert_to_long(argv[0]);
    return count < 0 ? fixnum(0) : CALL(fixnum(array_length(self)), "**", integer_from_long(count));
}

static value selections(value array, int argc, const value *argv, unsigned rules, native_function size)
{
    if (!block_given())
        return enumerator_for_current_method(array, argc, argv, size);
    long count = rules == SELECTION_ORDERED ? selection_length(array, argc, argv) : convert_to_long(argv[0]);
    each_selection(array_copy(array), count, rules);
    return array;
}

static value array_combination(value self, int argc, const value *argv)
{
    return selections(self, argc, argv, 0, combination_size);
}

static value array_permutation(value self, int argc, const value *argv)
{
    return selections(self, argc, argv, SELECTION_ORDERED, permutation_size);
}

static value array_repeated_combination(value self, int argc, const value *argv)
{
    return selections(self, argc, argv, SELECTION_REPEATS, repeated_combination_size);
}

static value array_repeated_permutation(value self, int argc, const value *argv)
{
    return selections(self, argc, argv, SELECTION_ORDERED | SELECTION_REPEATS, repeated_permutation_size);
}

/* Saturates at LONG_MAX. */
static long product_size(value factors)
{
    long size = 1;
    for (long i = 0; i < array_length(factors); i++) {
        if (__builtin_mul_overflow(size, array_length(array_at(factors, i)), &size))
            size = LONG_MAX;
    }
    return size;
}

static value array_product(value self, int argc, const value *argv)
{
    value factors = ARRAY(array_copy(self));
    for (int i = 0; i < argc; i++)
        array_push(factors, array_copy(convert_to_array(argv[i])));
    long size = product_size(factors);
    if (size == LONG_MAX && !block_given())
        error_raise(error_range, "too big to product");
    value result = block_given() ? self : array_new(size);
    long *chosen = new_counters(argc + 1);
    for (; size > 0; size--) {
        value tuple = array_new(argc + 1);
        for (int i = 0; i <= argc; i++)
            array_push(tuple, array_at(array_at(factors, i), chosen[i]));
        if (block_given())
            yield_value(tuple);
        else
            array_push(result, tuple);
        for (int i = argc; i >= 0 && ++chosen[i] == array_length(array_at(factors, i)); i--)
            chosen[i] = 0;
    }
    return result;
}

static value cycle_size(value self, int argc, const value *argv)
{
    if (array_length(self) == 0)
        return fixnum(0);
    if (argc == 0 || is_nil(argv[0]))
        return float_new(__builtin_inf());
    long times = convert_to_long(argv[0]);
    return integer_multiply(fixnum(array_length(self)), integer_from_long(times < 0 ? 0 : times));
}

static value array_cycle(value self, int argc, const value *argv)
{
    if (!block_given())
        return enumerator_for_current_method(self, argc, argv, cycle_size);
    long times = argc == 0 || is_nil(argv[0]) ? LONG_MAX : convert_to_long(argv[0]);
    for (; times > 0 && array_length(self) > 0; times--) {
        for (long i = 0; i < array_length(self); i++)
            yield_value(array_items(self)[i]);
        thread_poll();
    }
    return VALUE_NIL;
}

static const struct builtin methods[] = {
    {"combination", array_combination, 1, 1, 0},
    {"permutation", array_permutation, 0, 1, 0},
    {"repeated_combination", array_repeated_combination, 1, 1, 0},
    {"repeated_permutation", array_repeated_permutation, 1, 1, 0},
    {"product", array_product, 0, ANY_COUNT, 0},
    {"cycle", array_cycle, 0, 1, 0},
    {0},
};

void array_combination_define(void)
{
    define_methods(class_array, methods);
}
