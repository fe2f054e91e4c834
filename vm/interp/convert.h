/* Conversion, equality and comparison, as every builtin does them. Any of these may call Ruby code. Those that the
 * data layer needs too, such as convert_to_string and value_inspect, are in vm/data/upcalls.h. */
#ifndef PRONG_VM_INTERP_CONVERT_H
#define PRONG_VM_INTERP_CONVERT_H

#include "vm/data/string.h"

/* Implicit conversions of an argument, with Ruby's TypeError and RangeError */

long convert_to_long_slowly(value number);

static inline long convert_to_long(value number)
{
    return LIKELY(is_fixnum(number)) ? fixnum_value(number) : convert_to_long_slowly(number);
}

int convert_to_int(value number);
double convert_to_double(value number);

static inline value string_argument(value object)
{
    return LIKELY(is_string(object)) ? object : convert_to_string(object);
}

value convert_to_array(value object);
value convert_to_hash(value object);
value convert_to_integer(value object);
/* The same, but nil when the object does not convert. */
value try_convert_to_string(value object);
value try_convert_to_array(value object);
value try_convert_to_hash(value object);
value try_convert_to_integer(value object);
/* The general forms: to a kind of `klass`, by `method`. */
value convert_to_class(value object, value klass, value method);
value try_convert_to_class(value object, value klass, value method);
/* A Symbol, or a String made one: the name of a method or variable. */
value convert_to_symbol(value object);
/* By to_f and the like, whose errors are worded differently from those of implicit conversions. */
value convert_explicitly(value object, value klass, value method);

/* Equality and order */

/* Identity, then ==. */
bool values_equal(value left, value right);
/* -1, 0 or 1 by <=>; raises ArgumentError where that gives nil. */
int values_compare(value left, value right);
/* The same for the result of a block or of a <=> already called. */
int comparison_result(value result, value left, value right);
_Noreturn void error_raise_comparison(value left, value right);
/* For a <=> that does not know the other's class: the opposite of `right <=> left`, or nil. */
value values_compare_inversely(value left, value right);
/* `pattern === subject` */
bool values_case_equal(value pattern, value subject);
/* By ==; -1 if there is none. */
long array_index_of(value array, value item);
/* By ==. */
bool array_includes(value array, value item);

/* values_equal, without a call where both are fixnums or both are symbols. */
static inline bool array_items_equal(value left, value right)
{
    if (left == right)
        return true;
    return !is_fixnum(left & right) && !(is_symbol(left) && is_symbol(right)) && values_equal(left, right);
}

#endif
