/* Making Rationals and Complex numbers, which literals and serializers need. */
#include "vm/data/core_classes.h"
#include "vm/data/number.h"

static void trace_rational(void *native, struct gc_visitor *visitor)
{
    struct rational *rational = native;
    gc_visit(visitor, &rational->numerator);
    gc_visit(visitor, &rational->denominator);
}

const struct native_type rational_type = {.name = "Rational", .cell_type = TYPE_RATIONAL, .trace = trace_rational};

value rational_allocate(value klass)
{
    struct rational *rational = native_new(klass, &rational_type, sizeof *rational);
    rational->numerator = fixnum(0);
    rational->denominator = fixnum(1);
    return (value)rational;
}

value rational_fill(value self, value numerator, value denominator)
{
    STORE(self, rational_of(self)->numerator, numerator);
    STORE(self, rational_of(self)->denominator, denominator);
    header_of(self)->flags |= FLAG_FROZEN;
    return self;
}

value rational_new_reduced(value numerator, value denominator)
{
    return rational_fill(rational_allocate(class_rational), numerator, denominator);
}

value rational_new(value numerator, value denominator)
{
    if (denominator == fixnum(0))
        numeric_raise_zero_division();
    value divisor = integer_gcd(numerator, denominator);
    if (integer_sign(denominator) < 0)
        divisor = integer_negate(divisor);
    return rational_new_reduced(integer_divide(numerator, divisor), integer_divide(denominator, divisor));
}

static void trace_complex(void *native, struct gc_visitor *visitor)
{
    struct complex_number *number = native;
    gc_visit(visitor, &number->real);
    gc_visit(visitor, &number->imaginary);
}

const struct native_type complex_type = {.name = "Complex", .cell_type = TYPE_COMPLEX, .trace = trace_complex};

value complex_allocate(value klass)
{
    struct complex_number *number = native_new(klass, &complex_type, sizeof *number);
    number->real = fixnum(0);
    number->imaginary = fixnum(0);
    return (value)number;
}

value complex_fill(value self, value real, value imaginary)
{
    STORE(self, complex_of(self)->real, real);
    STORE(self, complex_of(self)->imaginary, imaginary);
    header_of(self)->flags |= FLAG_FROZEN;
    return self;
}

value complex_new(value real, value imaginary)
{
    return complex_fill(complex_allocate(class_complex), real, imaginary);
}
