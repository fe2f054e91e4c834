/* Array#sum: exact while the terms are, and with Kahan-Babuska compensation once one is a Float. */
#include <math.h>

#include "vm/core/array/internal.h"

static value next_term(value array, long *index)
{
    if (*index >= array_length(array))
        return VALUE_UNDEFINED;
    value item = array_items(array)[(*index)++];
    return block_given() ? yield_value(item) : item;
}

static bool is_real(value number)
{
    return is_float(number) || is_integer(number) || (!is_undefined(number) && class_of(number) == class_rational);
}

/* Adds terms for as long as they are real, and leaves the first that is not in `*term`. */
static value add_floats(value array, long *index, double total, value *term)
{
    double lost = 0;
    for (; is_real(*term); *term = next_term(array, index)) {
        double addend = is_float(*term) ? float_value(*term) : convert_to_double(*term);
        double rounded = total + addend;
        if (isfinite(rounded))
            lost += fabs(total) >= fabs(addend) ? (total - rounded) + addend : (addend - rounded) + total;
        total = rounded;
    }
    return float_new(total + lost);
}

static value add_leading_fixnums(value array, long *index, long total)
{
    const value *items = array_items(array);
    long length = array_length(array);
    long count = 0;
    for (; count < length && is_fixnum(items[count]) && fits_fixnum(total); count++)
        total += fixnum_value(items[count]);
    *index = count;
    return integer_from_long(total);
}

/* `term` is the next to add, and `index` that of the item after it. */
static value add_terms(value self, value total, value term, long index)
{
    while (!is_undefined(term)) {
        if (is_fixnum(total & term)) {
            long exact = fixnum_value(total) + fixnum_value(term);
            total = fits_fixnum(exact) ? fixnum(exact) : integer_from_long(exact);
        } else if ((is_float(term) && is_real(total)) || (is_float(total) && is_real(term))) {
            total = add_floats(self, &index, convert_to_double(total), &term);
            continue;
        } else {
            total = CALL(total, "+", term);
        }
        term = next_term(self, &index);
    }
    return total;
}

static value primitive_sum(value self, int argc, const value *argv)
{
    value total = argv[0];
    long index = 0;
    if (is_fixnum(total) && !block_given())
        total = add_leading_fixnums(self, &index, fixnum_value(total));
    value term = next_term(self, &index);
    return add_terms(self, total, term, index);
}

static value primitive_sum_on(value self, int argc, const value *argv)
{
    return add_terms(self, argv[0], argv[1], fixnum_value(argv[2]));
}

static const struct builtin primitives[] = {
    {"array_sum", primitive_sum, 1, 1, 0},
    {"array_sum_on", primitive_sum_on, 3, 3, 0},
    {0},
};

void array_sum_define(void)
{
    define_primitives(primitives);
}
