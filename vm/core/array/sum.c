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

static value array_sum(value self, int argc, const value *argv)
{
    value total = argc > 0 ? argv[0] : fixnum(0);
    long index = 0;
    if (is_fixnum(total) && !block_given())
        total = add_leading_fixnums(self, &index, fixnum_value(total));
    value term = next_term(self, &index);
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

const struct builtin array_sum_methods[] = {
    {"sum", array_sum, 0, 1, 0},
    {0},
};
