/* Integers and floats. An integer that fits a fixnum is always one. Big integers and boxed floats are frozen, hold no
 * references and no pointers into themselves, and need no cleanup. */
#ifndef PRONG_VM_CORE_NUMERIC_NUMERIC_H
#define PRONG_VM_CORE_NUMERIC_NUMERIC_H

#include "vm/object/object.h"

struct boxed_float {
    struct header header;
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

static inline value flonum_encode(uint64_t bits)
{
    bits += FLONUM_BIAS;
    return (bits << 3) | (bits >> 61);
}

static inline double flonum_value(value v)
{
    uint64_t bits = ((v >> 3) | (v << 61)) - FLONUM_BIAS;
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
    struct boxed_float *boxed = cell_new(TYPE_FLOAT, SHAPE_FLOAT, sizeof *boxed);
    boxed->header.flags = FLAG_FROZEN;
    boxed->number = number;
    return (value)boxed;
}

static inline double float_value(value v)
{
    return is_flonum(v) ? flonum_value(v) : ((struct boxed_float *)v)->number;
}

value integer_from_long(long number);
value integer_from_unsigned(uint64_t number);
value integer_from_double(double number); /* Truncates; raises FloatDomainError. */
/* From a magnitude in 32-bit words, least significant first. */
value integer_from_words(const uint32_t *words, size_t count, bool negative);
/* The low 64 bits, in two's complement. */
uint64_t integer_low_bits(value integer);
double integer_to_double(value integer);
value integer_to_string(value integer, int base);
value float_to_string(double number);
/* As Kernel#Integer and #Float when `strict`, giving nil for bad text; else as String#to_i and #to_f. */
value integer_parse(const char *text, long length, int base, bool strict);
value float_parse(const char *text, long length, bool strict);

/* Of two Integers. Division is floored. */
value integer_add(value left, value right);
value integer_subtract(value left, value right);
value integer_multiply(value left, value right);
value integer_divide(value left, value right);
value integer_modulo(value left, value right);
int integer_compare(value left, value right);
uint64_t bignum_hash(value bignum);
value rational_new(value numerator, value denominator);
value complex_new(value real, value imaginary);

/* Implicit conversions of an argument, with Ruby's TypeError and RangeError. */
long convert_to_long_slowly(value number);
int convert_to_int(value number);
double convert_to_double(value number);

static inline long convert_to_long(value number)
{
    return LIKELY(is_fixnum(number)) ? fixnum_value(number) : convert_to_long_slowly(number);
}

/* A number in 0 ... limit from a Random, any object with `rand`, or nil for the default generator. */
uint64_t random_below(value generator, uint64_t limit);
/* Gives the default generator a new seed, after a fork. */
void random_reseed_default(void);

#endif
