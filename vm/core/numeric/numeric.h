/* What the numeric classes offer the others: parsing, formatting and random numbers. */
#ifndef PRONG_VM_CORE_NUMERIC_NUMERIC_H
#define PRONG_VM_CORE_NUMERIC_NUMERIC_H

#include "vm/data/class.h"
#include "vm/data/core_classes.h"
#include "vm/data/number.h"
#include "vm/data/value.h"

void numeric_initialize(void);

static inline bool is_numeric(value v)
{
    return is_integer(v) || is_float(v) || is_kind_of(v, class_numeric);
}

bool numeric_is_negative(value number);
bool numeric_is_zero(value number);

value conversion_to_float(value object);   /* Kernel#Float */
value conversion_to_integer(value object); /* Kernel#Integer */
void conversion_check_encoding(value string);
_Noreturn void conversion_raise_invalid(value string, const char *function);

/* The double nearest to a number over a power of ten. */
double parse_exact_quotient(uint64_t dividend, uint64_t divisor);
/* As Kernel#Integer and #Float when `strict`, giving nil for bad text; else as String#to_i and #to_f. */
value integer_parse(const char *text, long length, int base, bool strict);
value float_parse(const char *text, long length, bool strict);

/* A number in 0 ... limit from a Random, any object with `rand`, or nil for the default generator. */
uint64_t random_below(value generator, uint64_t limit);
/* Gives the default generator a new seed, after a fork. */
void random_reseed_default(void);

/* Kernel#sprintf. */
value string_sprintf(value format, int argc, const value *argv);

/* coercion.c: each retries the operation on the pair that `right.coerce(left)` gives. */
value coercion_operate(value left, value operator_name, value right);
value coercion_operate_on_bits(value left, value operator_name, value right);
value coercion_compare(value left, value right);
/* That pair, or nil when `right` declines and the pair is not required. */
value coercion_pair(value left, value right, bool required);
value coercion_relate(value left, value operator_name, value right);

value complex_from_polar(value magnitude, value angle);

#endif
