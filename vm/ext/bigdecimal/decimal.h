/* BigDecimal: the finite numbers. NaN, the infinities, coercion and the modes are Ruby, in vm/lib/std/bigdecimal.
 *
 * - A number is coefficient * 10**shift. Both are Integers, and the coefficient does not end in zero.
 * - The sign alone tells NaN, the infinities and the two zeros apart: their other fields are 0.
 * - A BigDecimal is frozen, and is an opaque object with hidden fields, so that it can move and Ruby reads its fields
 * directly. */
#ifndef PRONG_VM_EXT_BIGDECIMAL_DECIMAL_H
#define PRONG_VM_EXT_BIGDECIMAL_DECIMAL_H

#include "vm/core/runtime.h"

struct decimal {
    struct object object;
    value sign;
    value coefficient;
    value shift;
};

/* Negative for a negative number. */
enum decimal_sign {
    DECIMAL_NAN,
    DECIMAL_ZERO,
    DECIMAL_FINITE,
    DECIMAL_INFINITE,
};

enum decimal_rounding {
    ROUND_UP = 1,
    ROUND_DOWN,
    ROUND_HALF_UP,
    ROUND_HALF_DOWN,
    ROUND_CEILING,
    ROUND_FLOOR,
    ROUND_HALF_EVEN,
};

enum {
    /* The decimal digits that it takes to tell nearly all Floats apart. */
    DECIMAL_FLOAT_DIGITS = 16,
    /* A number of this many digits is always a fixnum. */
    DECIMAL_FIXNUM_DIGITS = 18,
};

extern value decimal_class;
extern uint32_t decimal_shape;

static inline bool is_decimal(value v)
{
    /* The shape changes when Ruby asks for a number's singleton class. */
    return has_type(v, TYPE_OPAQUE_OBJECT) &&
           (LIKELY(header_of(v)->shape == decimal_shape) || class_of(v) == decimal_class);
}

static inline struct decimal *decimal_of(value v)
{
    return (struct decimal *)v;
}

/* Whether it is a BigDecimal that is neither NaN nor infinite. */
static inline bool is_finite_decimal(value v)
{
    return is_decimal(v) && decimal_of(v)->sign != fixnum(DECIMAL_NAN) &&
           labs(fixnum_value(decimal_of(v)->sign)) != DECIMAL_INFINITE;
}

static inline int decimal_direction(const struct decimal *decimal)
{
    return fixnum_value(decimal->sign) < 0 ? -1 : 1;
}

static inline bool decimal_is_zero(const struct decimal *decimal)
{
    return decimal->coefficient == fixnum(0);
}

/* digits.c: the decimal digits of Integers. */

/* Raises FloatDomainError if so many digits would take all memory. */
void digits_check_count(value count);
value digits_power(value count); /* 10**count */
long digits_count(value integer);
value digits_magnitude(value integer);
/* The Integer, which is not 0, without its trailing zeros. Their number is added to `*zeros`. */
value digits_without_zeros(value integer, long *zeros);
/* The Integer without its last `count` digits. */
value digits_drop(value integer, value count, enum decimal_rounding rounding);
void digits_initialize(void);

/* decimal.c */

/* `direction` is the sign of a result of zero. */
value decimal_new(value coefficient, value shift, int direction);
value decimal_exponent(const struct decimal *decimal);
/* This fiber's modes. */
long decimal_limit(void);
enum decimal_rounding decimal_rounding(void);

void decimal_define_arithmetic(void);
void decimal_define_text(void);

#endif
