/* What the files of the numeric classes share. A Rational is always in lowest terms with a positive denominator. */
#ifndef PRONG_VM_CORE_NUMERIC_INTERNAL_H
#define PRONG_VM_CORE_NUMERIC_INTERNAL_H

#include "vm/core/numeric/numeric.h"
#include "vm/core/runtime.h"

static inline bool is_exact_zero(value v)
{
    return v == fixnum(0) || (is_rational(v) && rational_of(v)->numerator == fixnum(0));
}

/* numeric.c */
bool numeric_is_real(value number);
/* undef_method, whether or not an ancestor has defined the method yet. */
void numeric_hide_method(value module, const char *name);
value numeric_return_self(value self, int argc, const value *argv);
value numeric_return_true(value self, int argc, const value *argv);
value numeric_return_false(value self, int argc, const value *argv);

/* float.c */
double float_modulo(double left, double right);
value float_divide_with_modulo(double left, double right);
value float_power(double base, double exponent);

/* conversion.c */
value conversion_to_rational(value object); /* By to_r. */
value conversion_try_to_int(value object);  /* nil if to_int is missing or fails. */
/* When `raising` is false it may give nil instead of raising, which is cheaper. */
typedef value (*conversion_function)(int argc, const value *argv, bool raising);
/* Takes `exception:` off the arguments and converts; under `exception: false` a failure gives nil. */
value conversion_run(conversion_function convert, int argc, const value *argv, int maximum);

/* rational.c */
value rational_from_double(double number);
double rational_to_double(value rational);

/* parse.c: each gives the end of what starts at `cursor`. Digits may have single underscores between them. */
const char *parse_skip_float(const char *start, const char *end, int base); /* Unsigned. */
const char *parse_skip_digits(const char *cursor, const char *end);
const char *parse_skip_spaces(const char *cursor, const char *end);
const char *parse_skip_sign(const char *cursor, const char *end, bool *negative);

/* math.c */
value math_domain_error(void); /* Math::DomainError */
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

#endif
