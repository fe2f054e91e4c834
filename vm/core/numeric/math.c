/* Math. */
#include <float.h>

#include "vm/core/numeric/internal.h"
#include "vm/core/numeric/numeric.h"

static value error_domain;

value math_domain_error(void)
{
    return error_domain;
}

void math_raise_domain_error(const char *function)
{
    error_raise(error_domain, "Numerical argument is out of domain - %s", function);
}

static double to_double(value number)
{
    if (!is_numeric(number))
        error_raise(error_type, "can't convert %K into Float", number);
    return convert_to_double(number);
}

static double in_domain(value argument, double lowest, double highest, const char *function)
{
    double number = to_double(argument);
    if (number < lowest || number > highest)
        math_raise_domain_error(function);
    return number;
}

/* The functions of one argument that are the C library's: name, and the bounds of the domain. */
#define LIBRARY_FUNCTIONS(X) \
    X(sin, -INFINITY, INFINITY) \
    X(cos, -INFINITY, INFINITY) \
    X(tan, -INFINITY, INFINITY) \
    X(asin, -1, 1) \
    X(acos, -1, 1) \
    X(atan, -INFINITY, INFINITY) \
    X(sinh, -INFINITY, INFINITY) \
    X(cosh, -INFINITY, INFINITY) \
    X(tanh, -INFINITY, INFINITY) \
    X(asinh, -INFINITY, INFINITY) \
    X(acosh, 1, INFINITY) \
    X(atanh, -1, 1) \
    X(exp, -INFINITY, INFINITY) \
    X(expm1, -INFINITY, INFINITY) \
    X(log1p, -1, INFINITY) \
    X(erf, -INFINITY, INFINITY) \
    X(erfc, -INFINITY, INFINITY)

#define DEFINE_FUNCTION(name, lowest, highest) \
    static value math_##name(value self, int argc, const value *argv) \
    { \
        return float_new(name(in_domain(argv[0], lowest, highest, #name))); \
    }
LIBRARY_FUNCTIONS(DEFINE_FUNCTION)

static value math_sqrt(value self, int argc, const value *argv)
{
    /* Adding zero turns -0.0 into 0.0. */
    return float_new(sqrt(in_domain(argv[0], 0, INFINITY, "sqrt") + 0.0));
}

static value math_cbrt(value self, int argc, const value *argv)
{
    double number = to_double(argv[0]);
    double root = cbrt(number);
    /* glibc's root can miss an exact cube by one place; a step of Newton's method mends that. */
    return float_new(isnormal(root) ? (2 * root + number / root / root) / 3 : root);
}

/* An Integer too large for a double gives up its low bits, which return as a multiple of the logarithm of two. */
static double logarithm(double (*function)(double), value argument, const char *name)
{
    long excess = 0;
    if (is_bignum(argument) && integer_magnitude_bits(argument) >= DBL_MAX_EXP) {
        excess = integer_magnitude_bits(argument) - DBL_MANT_DIG;
        argument = integer_shift(argument, -excess);
    }
    double result = function(in_domain(argument, 0, INFINITY, name));
    return excess ? result + (double)excess * function(2) : result;
}

static value math_log(value self, int argc, const value *argv)
{
    double result = logarithm(log, argv[0], "log");
    return float_new(argc > 1 ? result / logarithm(log, argv[1], "log") : result);
}

static value math_log2(value self, int argc, const value *argv)
{
    return float_new(logarithm(log2, argv[0], "log2"));
}

static value math_log10(value self, int argc, const value *argv)
{
    return float_new(logarithm(log10, argv[0], "log10"));
}

static value math_atan2(value self, int argc, const value *argv)
{
    return float_new(atan2(to_double(argv[0]), to_double(argv[1])));
}

static value math_hypot(value self, int argc, const value *argv)
{
    return float_new(hypot(to_double(argv[0]), to_double(argv[1])));
}

static value math_frexp(value self, int argc, const value *argv)
{
    int exponent;
    double fraction = frexp(to_double(argv[0]), &exponent);
    return ARRAY(float_new(fraction), fixnum(exponent));
}

static value math_ldexp(value self, int argc, const value *argv)
{
    return float_new(ldexp(to_double(argv[0]), convert_to_int(argv[1])));
}

static value math_gamma(value self, int argc, const value *argv)
{
    const double largest_exact_argument = 23; /* 22! is the last factorial that a double holds exactly. */
    double number = to_double(argv[0]);
    bool whole = number == floor(number);
    if (whole && number < 0)
        math_raise_domain_error("gamma");
    if (!whole || number == 0 || number > largest_exact_argument)
        return float_new(tgamma(number));
    double factorial = 1;
    for (int factor = 2; factor < (int)number; factor++)
        factorial *= factor;
    return float_new(factorial);
}

static value math_lgamma(value self, int argc, const value *argv)
{
    int sign;
    double result = lgamma_r(in_domain(argv[0], -DBL_MAX, INFINITY, "lgamma"), &sign);
    return ARRAY(float_new(result), fixnum(sign));
}

#define ROW(name, lowest, highest) {#name, math_##name, 1, 1, BUILTIN_LEAF},

static const struct builtin functions[] = {
    {"sqrt", math_sqrt, 1, 1, BUILTIN_LEAF},
    {"cbrt", math_cbrt, 1, 1, 0},
    {"log", math_log, 1, 2, BUILTIN_LEAF},
    {"log2", math_log2, 1, 1, 0},
    {"log10", math_log10, 1, 1, 0},
    {"atan2", math_atan2, 2, 2, BUILTIN_LEAF},
    {"hypot", math_hypot, 2, 2, BUILTIN_LEAF},
    {"frexp", math_frexp, 1, 1, 0},
    {"ldexp", math_ldexp, 2, 2, 0},
    {"gamma", math_gamma, 1, 1, 0},
    {"lgamma", math_lgamma, 1, 1, 0},
    LIBRARY_FUNCTIONS(ROW){0},
};

void math_initialize(void)
{
    value math = module_define(class_object, "Math");
    error_domain = class_define(math, "DomainError", error_argument);
    constant_define(math, "PI", float_new(M_PI));
    constant_define(math, "E", float_new(M_E));
    define_module_functions(math, functions);
}
