/* SystemCallError and the Errno classes. */
#include <errno.h>

#include "vm/core/kernel/internal.h"

static value argument_or_nil(int argc, const value *argv, int index)
{
    return index < argc ? argv[index] : VALUE_NIL;
}

static value finish(value self, value number, value detail, value function)
{
    call_super(ARGUMENTS(errno_describe(number, detail, function)));
    field_set(self, SYM("errno"), number);
    return self;
}

static value system_call_error_initialize(value self, int argc, const value *argv)
{
    if (class_of(self) != error_system_call) {
        arguments_check_count(argc, 0, 2);
        value number = constant_get(class_of(self), SYM("Errno"), CONSTANT_INHERITED | CONSTANT_TOP_LEVEL);
        return finish(self, number, argument_or_nil(argc, argv, 0), argument_or_nil(argc, argv, 1));
    }
    arguments_check_count(argc, 1, 3);
    if (argc == 1 && is_fixnum(argv[0]))
        return finish(self, argv[0], VALUE_NIL, VALUE_NIL);
    return finish(self, argument_or_nil(argc, argv, 1), argv[0], argument_or_nil(argc, argv, 2));
}

/* SystemCallError.new answers an instance of the subclass for the number. */
static value system_call_error_new(value klass, int argc, const value *argv)
{
    value number = argc == 1 && is_fixnum(argv[0]) ? argv[0] : argument_or_nil(argc, argv, 1);
    value subclass = klass != error_system_call || is_nil(number) ? klass : errno_class(convert_to_long(number));
    if (subclass == klass)
        return call_super(forwarded_arguments(argc, argv));
    arguments_check_count(argc, 1, 3);
    value arguments[] = {argc == 1 ? VALUE_NIL : argv[0], argument_or_nil(argc, argv, 2)};
    return object_new(subclass, 2, arguments);
}

static value system_call_error_case_equal(value klass, int argc, const value *argv)
{
    if (is_kind_of(argv[0], klass))
        return VALUE_TRUE;
    if (klass == error_system_call)
        return VALUE_FALSE;
    value number = call_if_responds(argv[0], SYM("errno"), ARGUMENTS());
    return boolean(!is_undefined(number) &&
                   values_equal(number, constant_get(klass, SYM("Errno"), CONSTANT_INHERITED | CONSTANT_TOP_LEVEL)));
}

static const struct builtin instance_methods[] = {
    {"initialize", system_call_error_initialize, 0, ANY_COUNT, BUILTIN_PRIVATE},
    {0},
};

static const struct builtin singleton_methods[] = {
    {"new", system_call_error_new, 0, ANY_COUNT, 0},
    {"exception", system_call_error_new, 0, ANY_COUNT, 0},
    {"===", system_call_error_case_equal, 1, 1, 0},
    {0},
};

void kernel_define_errno_classes(void)
{
    /* Portable code names these; Ruby makes them NOERROR where the system has no such error. */
    static const char *const foreign[] = {"EAUTH",    "EBADARCH",     "EBADEXEC",      "EBADMACHO",    "EBADRPC",
                                          "ECAPMODE", "EDEVERR",      "EDOOFUS",       "EFTYPE",       "EIPSEC",
                                          "ELAST",    "ENEEDAUTH",    "ENOATTR",       "ENOPOLICY",    "ENOTCAPABLE",
                                          "EPROCLIM", "EPROCUNAVAIL", "EPROGMISMATCH", "EPROGUNAVAIL", "EPWROFF",
                                          "EQFULL",   "ERPCMISMATCH", "ESHLIBVERS"};
    define_methods(error_system_call, instance_methods);
    define_singleton_methods(error_system_call, singleton_methods);
    kernel_define_reader(error_system_call, "errno");
    errno_define_class(0, "NOERROR");
    errno_define_class(ENOTSUP, "ENOTSUP");
    for (int number = 1; number < ERRNO_LIMIT; number++) {
        if (strerrorname_np(number))
            errno_define_class(number, strerrorname_np(number));
    }
    errno_define_class(EWOULDBLOCK, "EWOULDBLOCK");
    errno_define_class(EDEADLOCK, "EDEADLOCK");
    for (size_t i = 0; i < COUNT_OF(foreign); i++)
        errno_define_class(0, foreign[i]);
}
