/* Comparable, except for the operators in vm/lib/core/comparable.rb. */
#include "vm/core/numeric/internal.h"

static value equal_unless_recursive(value self, value other, void *data, bool recursive)
{
    value order = recursive ? VALUE_NIL : CALL(self, "<=>", other);
    return boolean(!is_nil(order) && comparison_result(order, self, other) == 0);
}

static value comparable_equal(value self, int argc, const value *argv)
{
    return self == argv[0] ? VALUE_TRUE : recursion_guard(SYM("=="), self, argv[0], equal_unless_recursive, NULL);
}

static value comparable_between(value self, int argc, const value *argv)
{
    return boolean(values_compare(self, argv[0]) >= 0 && values_compare(self, argv[1]) <= 0);
}

static value clamp(value self, value minimum, value maximum)
{
    if (!is_nil(minimum) && !is_nil(maximum) && values_compare(minimum, maximum) > 0)
        error_raise(error_argument, "min argument must be less than or equal to max argument");
    if (!is_nil(minimum)) {
        int order = values_compare(self, minimum);
        if (order <= 0)
            return order == 0 ? self : minimum;
    }
    return is_nil(maximum) || values_compare(self, maximum) <= 0 ? self : maximum;
}

static value comparable_clamp(value self, int argc, const value *argv)
{
    if (argc == 2)
        return clamp(self, argv[0], argv[1]);
    if (!is_range(argv[0]))
        error_raise(error_type, "wrong argument type %T (expected Range)", argv[0]);
    struct range *range = range_of(argv[0]);
    if (is_truthy(range->exclusive) && !is_nil(range->end))
        error_raise(error_argument, "cannot clamp with an exclusive range");
    return clamp(self, range->begin, range->end);
}

static const struct builtin methods[] = {
    {"==", comparable_equal, 1, 1, 0},
    {"between?", comparable_between, 2, 2, 0},
    {"clamp", comparable_clamp, 1, 2, 0},
    {0},
};

void comparable_initialize(void)
{
    define_methods(module_comparable, methods);
}
