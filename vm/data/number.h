/* Integers, floats, Rationals and Complex numbers. An integer that fits a fixnum is always one. Big integers and boxed
 * floats are frozen, hold no references and no pointers into themselves, and need no cleanup. Functions named
 * integer_* take Integers only and never call Ruby code. */
#ifndef PRONG_VM_DATA_NUMBER_H
#define PRONG_VM_DATA_NUMBER_H

#include <math.h>

#include "vm/data/object.h"

struct boxed_float {
    struct header header;
    value klass;
    double number;
};

static inline bool is_bignum(value v)
{
    return has_type(v, TYPE_BIGNUM);
}

static inline bool is_integer(value v)
{
    return is_fixnum(v) || is_bignum(v);
}

static inline bool is_float(value v)
{
    return is_flonum(v) || has_type(v, TYPE_FLOAT);
}

/* A flonum keeps the sign, the mantissa, and the exponents from 2^-255 to 2^256. Adding this bias puts 10 in the top
 * two bits of exactly those exponents, and a rotation makes them the tag. Zero takes the place of 2^-255. */
#define FLONUM_BIAS ((uint64_t)1 << 60)
#define FLONUM_ZERO_STAND_IN ((uint64_t)3 << 60)
#define FLONUM_ROTATION 3

static inline value flonum_encode(uint64_t bits)
{
    bits += FLONUM_BIAS;
    return (bits << FLONUM_ROTATION) | (bits >> (64 - FLONUM_ROTATION));
}

static inline double flonum_value(value v)
{
    uint64_t bits = ((v >> FLONUM_ROTATION) | (v << (64 - FLONUM_ROTATION))) - FLONUM_BIAS;
    double number;
    bits = bits == FLONUM_ZERO_STAND_IN ? 0 : bits;
    memcpy(&number, &bits, sizeof number);
    return number;
}

static inline value float_new(double number)
{
    uint64_t bits;
    memcpy(&bits, &number, sizeof bits);
    value encoded = flonum_encode(bits);
    if (LIKELY(is_flonum(encoded) && bits != FLONUM_ZERO_STAND_IN))
        return encoded;
    if (bits == 0)
        return flonum_encode(FLONUM_ZERO_STAND_IN);
    struct boxed_float *boxed = object_cell_new(TYPE_FLOAT, SHAPE_FLOAT, sizeof *boxed);
    boxed->header.flags |= FLAG_FROZEN;
    boxed->number = number;
    return (value)boxed;
}

static inline double float_value(value v)
{
    return is_flonum(v) ? flonum_value(v) : ((struct boxed_float *)v)->number;
}

value float_to_string(double number);
/* Raises FloatDomainError for an infinity or NaN. */
void float_check_finite(double number);

/* Integers */

value integer_from_long(long number);
value integer_from_unsigned(uint64_t number);
value integer_from_double(double number); /* Truncates; raises FloatDomainError. */
/* From a magnitude in 32-bit words, least significant first. */
value integer_from_words(const uint32_t *words, size_t count, bool negative);
/* `digits` holds the values of the digits, most significant first. */
value integer_from_digits(const unsigned char *digits, size_t count, int base, bool negative);
/* The low 64 bits, in two's complement. */
uint64_t integer_low_bits(value integer);
/* The 32-bit word of the magnitude at that index, counting from the least significant. */
uint32_t integer_word(value integer, long index);
long integer_magnitude_bits(value integer);
int integer_sign(value integer);
uint64_t bignum_hash(value bignum);
double integer_to_double(value integer);
/* The quotient, correctly rounded. */
double integer_ratio_to_double(value numerator, value denominator);
value integer_to_string(value integer, int base);

/* Arithmetic. Division is floored. */
value integer_add(value left, value right);
value integer_subtract(value left, value right);
value integer_multiply(value left, value right);
value integer_divide(value left, value right);
value integer_modulo(value left, value right);
value integer_remainder(value left, value right);
void integer_divide_with_modulo(value left, value right, value *quotient, value *modulo);
value integer_negate(value integer);
value integer_absolute(value integer);
value integer_gcd(value left, value right);
value integer_power(value base, value exponent); /* The exponent is not negative. */
value integer_power_modulo(value base, value exponent, value modulus);
value integer_square_root(value integer);
value integer_and(value left, value right);
value integer_or(value left, value right);
value integer_xor(value left, value right);
value integer_shift(value integer, long left_by);
bool integer_bit(value integer, unsigned long index);
_Noreturn void numeric_raise_zero_division(void);

enum {
    /* What the comparisons of real numbers give when one is NaN. */
    UNORDERED = 2,
};

int integer_compare(value left, value right);
int integer_compare_double(value integer, double number);

/* Rationals and Complex numbers */

struct rational {
    struct native native;
    value numerator;
    value denominator;
};

struct complex_number {
    struct native native;
    value real;
    value imaginary;
};

extern const struct native_type rational_type;
extern const struct native_type complex_type;

static inline bool is_rational(value v)
{
    return is_native(v, &rational_type);
}

static inline bool is_complex(value v)
{
    return is_native(v, &complex_type);
}

static inline struct rational *rational_of(value v)
{
    return (struct rational *)v;
}

static inline struct complex_number *complex_of(value v)
{
    return (struct complex_number *)v;
}

value rational_new(value numerator, value denominator);
/* For a pair that is in lowest terms already. */
value rational_new_reduced(value numerator, value denominator);
value complex_new(value real, value imaginary);
/* The classes' allocators. Filling sets the two parts and freezes the number. */
value rational_allocate(value klass);
value rational_fill(value self, value numerator, value denominator);
value complex_allocate(value klass);
value complex_fill(value self, value real, value imaginary);

#endif
