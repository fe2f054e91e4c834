/* What the files of the numeric tower share. A Rational is always in lowest terms with a positive denominator.
 * Functions named integer_* take Integers only and never call Ruby code. */
#ifndef PRONG_VM_CORE_NUMERIC_INTERNAL_H
#define PRONG_VM_CORE_NUMERIC_INTERNAL_H

#include <math.h>

#include "vm/runtime.h"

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

static inline bool is_numeric(value v)
{
    return is_integer(v) || is_float(v) || is_kind_of(v, class_numeric);
}

static inline bool is_exact_zero(value v)
{
    return v == fixnum(0) || (is_rational(v) && rational_of(v)->numerator == fixnum(0));
}

enum {
    /* What the comparisons of real numbers give when one is NaN. */
    UNORDERED = 2,
};

/* bignum.c */
int integer_sign(value integer);
value integer_negate(value integer);
value integer_absolute(value integer);
value integer_remainder(value left, value right);
void integer_divide_with_modulo(value left, value right, value *quotient, value *modulo);
value integer_gcd(value left, value right);
value integer_power(value base, value exponent); /* The exponent is not negative. */
value integer_power_modulo(value base, value exponent, value modulus);
value integer_square_root(value integer);
value integer_and(value left, value right);
value integer_or(value left, value right);
value integer_xor(value left, value right);
value integer_shift(value integer, long left_by);
bool integer_bit(value integer, unsigned long index);
long integer_magnitude_bits(value integer);
/* The 32-bit word of the magnitude at that index, counting from the least significant. */
uint32_t integer_word(value integer, long index);
int integer_compare_double(value integer, double number);
/* The quotient, correctly rounded. */
double integer_ratio_to_double(value numerator, value denominator);
/* `digits` holds the values of the digits, most significant first. */
value integer_from_digits(const unsigned char *digits, size_t count, int base, bool negative);
_Noreturn void numeric_raise_zero_division(void);

/* coercion.c: each retries the operation on the pair that `right.coerce(left)` gives. */
value coercion_operate(value left, value operator_name, value right);
value coercion_operate_on_bits(value left, value operator_name, value right);
value coercion_compare(value left, value right);
/* That pair, or nil when `right` declines and the pair is not required. */
value coercion_pair(value left, value right, bool required);
value coercion_relate(value left, value operator_name, value right);

/* numeric.c */
bool numeric_is_negative(value number);
bool numeric_is_zero(value number);
bool numeric_is_real(value number);
/* undef_method, whether or not an ancestor has defined the method yet. */
void numeric_hide_method(value module, const char *name);
value numeric_return_self(value self, int argc, const value *argv);
value numeric_return_true(value self, int argc, const value *argv);
value numeric_return_false(value self, int argc, const value *argv);

/* float.c */
void float_check_finite(double number);
double float_modulo(double left, double right);
value float_divide_with_modulo(double left, double right);
value float_power(double base, double exponent);

/* conversion.c */
value conversion_to_integer(value object);  /* Kernel#Integer */
value conversion_to_float(value object);    /* Kernel#Float */
value conversion_to_rational(value object); /* By to_r. */
value conversion_try_to_int(value object);  /* nil if to_int is missing or fails. */
/* When `raising` is false it may give nil instead of raising, which is cheaper. */
typedef value (*conversion_function)(int argc, const value *argv, bool raising);
/* Takes `exception:` off the arguments and converts; under `exception: false` a failure gives nil. */
value conversion_run(conversion_function convert, int argc, const value *argv, int maximum);
void conversion_check_encoding(value string);
_Noreturn void conversion_raise_invalid(value string, const char *function);

/* rational.c */
value rational_from_double(double number);
/* For a pair that is in lowest terms already. */
value rational_new_reduced(value numerator, value denominator);
double rational_to_double(value rational);

/* parse.c: each gives the end of what starts at `cursor`. Digits may have single underscores between them. */
/* The double nearest to a number over a power of ten. */
double parse_exact_quotient(uint64_t dividend, uint64_t divisor);
const char *parse_skip_float(const char *start, const char *end, int base); /* Unsigned. */
const char *parse_skip_digits(const char *cursor, const char *end);
const char *parse_skip_spaces(const char *cursor, const char *end);
const char *parse_skip_sign(const char *cursor, const char *end, bool *negative);

/* complex.c */
value complex_from_polar(value magnitude, value angle);

/* math.c */
extern value math_domain_error;
_Noreturn void math_raise_domain_error(const char *function);

void comparable_initialize(void);
void comparison_initialize(void);
void complex_initialize(void);
void complex_conversion_initialize(void);
void conversion_initialize(void);
void float_initialize(void);
void integer_initialize(void);
void integer_bits_initialize(void);
void math_initialize(void);
void random_initialize(void);
void rational_initialize(void);
void rational_conversion_initialize(void);
void rounding_initialize(void);
void sprintf_initialize(void);

/* Knowing its code range saves a scan when it is appended to another. */
static inline value ascii_string(const char *start, const char *end)
{
    value string = string_new(start, end - start, ENCODING_US_ASCII);
    header_of(string)->flags |= CODE_RANGE_ASCII;
    return string;
}

#endif
