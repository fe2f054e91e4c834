/* nil, true, false and the main object. */
#include "vm/core/kernel/internal.h"

static value nil_text;
static value true_text;
static value false_text;

static value always_true(value self, int argc, const value *argv)
{
    return VALUE_TRUE;
}

static value always_false(value self, int argc, const value *argv)
{
    return VALUE_FALSE;
}

static value truth_of_argument(value self, int argc, const value *argv)
{
    return boolean(is_truthy(argv[0]));
}

static value negation_of_argument(value self, int argc, const value *argv)
{
    return boolean(!is_truthy(argv[0]));
}

static value singleton_to_s(value self, int argc, const value *argv)
{
    if (is_nil(self))
        return nil_text;
    return self == VALUE_TRUE ? true_text : false_text;
}

static value singleton_case_equal(value self, int argc, const value *argv)
{
    return boolean(values_equal(self, argv[0]));
}

static value nil_inspect(value self, int argc, const value *argv)
{
    return string_new("nil", 3, ENCODING_US_ASCII);
}

static value nil_to_a(value self, int argc, const value *argv)
{
    return array_new(0);
}

static value nil_to_h(value self, int argc, const value *argv)
{
    return hash_new(0);
}

static value nil_to_i(value self, int argc, const value *argv)
{
    return fixnum(0);
}

static value nil_to_f(value self, int argc, const value *argv)
{
    return float_new(0);
}

static value nil_to_r(value self, int argc, const value *argv)
{
    return rational_new(fixnum(0), fixnum(1));
}

static value nil_to_c(value self, int argc, const value *argv)
{
    return complex_new(fixnum(0), fixnum(0));
}

static const struct builtin nil_methods[] = {
    {"nil?", always_true, 0, 0, BUILTIN_LEAF},
    {"&", always_false, 1, 1, BUILTIN_LEAF},
    {"|", truth_of_argument, 1, 1, BUILTIN_LEAF},
    {"^", truth_of_argument, 1, 1, BUILTIN_LEAF},
    {"===", singleton_case_equal, 1, 1, 0},
    {"=~", kernel_do_nothing, 1, 1, BUILTIN_LEAF},
    {"to_s", singleton_to_s, 0, 0, BUILTIN_LEAF},
    {"inspect", nil_inspect, 0, 0, BUILTIN_LEAF},
    {"to_a", nil_to_a, 0, 0, BUILTIN_LEAF},
    {"to_h", nil_to_h, 0, 0, BUILTIN_LEAF},
    {"to_i", nil_to_i, 0, 0, BUILTIN_LEAF},
    {"to_f", nil_to_f, 0, 0, BUILTIN_LEAF},
    {"to_r", nil_to_r, 0, 0, 0},
    {"rationalize", nil_to_r, 0, 1, 0},
    {"to_c", nil_to_c, 0, 0, 0},
    {0},
};

static const struct builtin true_methods[] = {
    {"!", always_false, 0, 0, BUILTIN_LEAF},         {"&", truth_of_argument, 1, 1, BUILTIN_LEAF},
    {"|", always_true, 1, 1, BUILTIN_LEAF},          {"^", negation_of_argument, 1, 1, BUILTIN_LEAF},
    {"===", singleton_case_equal, 1, 1, 0},          {"to_s", singleton_to_s, 0, 0, BUILTIN_LEAF},
    {"inspect", singleton_to_s, 0, 0, BUILTIN_LEAF}, {0},
};

static const struct builtin false_methods[] = {
    {"!", always_true, 0, 0, BUILTIN_LEAF},          {"&", always_false, 1, 1, BUILTIN_LEAF},
    {"|", truth_of_argument, 1, 1, BUILTIN_LEAF},    {"^", truth_of_argument, 1, 1, BUILTIN_LEAF},
    {"===", singleton_case_equal, 1, 1, 0},          {"to_s", singleton_to_s, 0, 0, BUILTIN_LEAF},
    {"inspect", singleton_to_s, 0, 0, BUILTIN_LEAF}, {0},
};

static value main_to_s(value self, int argc, const value *argv)
{
    return string_from_text("main");
}

static const struct builtin main_methods[] = {
    {"to_s", main_to_s, 0, 0, 0},
    {"inspect", main_to_s, 0, 0, 0},
    {0},
};

static void define_singleton_value(value klass, const struct builtin *methods, value *text, const char *bytes)
{
    gc_add_root(text);
    *text = string_intern(bytes, (long)strlen(bytes), ENCODING_US_ASCII);
    define_methods(klass, methods);
    method_undefine(singleton_class_of(klass), SYM("new"));
}

void kernel_define_singletons(void)
{
    define_singleton_value(class_nil, nil_methods, &nil_text, "");
    define_singleton_value(class_true, true_methods, &true_text, "true");
    define_singleton_value(class_false, false_methods, &false_text, "false");
    define_singleton_methods(main_object, main_methods);
}
