/* Resource limits and scheduling priorities. */
#include <sys/resource.h>

#include "vm/core/process/internal.h"
#include "vm/core/process/process.h"

static const struct named_number constants[] = {
    {"RLIMIT_AS", RLIMIT_AS},
    {"RLIMIT_CORE", RLIMIT_CORE},
    {"RLIMIT_CPU", RLIMIT_CPU},
    {"RLIMIT_DATA", RLIMIT_DATA},
    {"RLIMIT_FSIZE", RLIMIT_FSIZE},
    {"RLIMIT_MEMLOCK", RLIMIT_MEMLOCK},
    {"RLIMIT_MSGQUEUE", RLIMIT_MSGQUEUE},
    {"RLIMIT_NICE", RLIMIT_NICE},
    {"RLIMIT_NOFILE", RLIMIT_NOFILE},
    {"RLIMIT_NPROC", RLIMIT_NPROC},
    {"RLIMIT_RSS", RLIMIT_RSS},
    {"RLIMIT_RTPRIO", RLIMIT_RTPRIO},
    {"RLIMIT_RTTIME", RLIMIT_RTTIME},
    {"RLIMIT_SIGPENDING", RLIMIT_SIGPENDING},
    {"RLIMIT_STACK", RLIMIT_STACK},
    {"PRIO_PROCESS", PRIO_PROCESS},
    {"PRIO_PGRP", PRIO_PGRP},
    {"PRIO_USER", PRIO_USER},
    {0},
};

/* A number, or the name of one of Process's constants less its prefix. */
static value number_from_value(value argument, const char *prefix, const char *kind)
{
    value name = is_symbol(argument) ? symbol_name(argument) : try_convert_to_string(argument);
    if (is_nil(name))
        return convert_to_integer(argument);
    value constant = symbol_find(message_format("%s%V", prefix, name));
    value number = is_undefined(constant) ? constant : constant_find(module_process, constant, CONSTANT_OWN);
    if (is_undefined(number))
        error_raise(error_argument, "invalid resource %s: %V", kind, name);
    return number;
}

static int resource_from_value(value argument)
{
    return convert_to_int(number_from_value(argument, "RLIMIT_", "name"));
}

static rlim_t limit_from_value(value argument)
{
    value number = number_from_value(argument, "RLIM_", "value");
    if (integer_compare(number, integer_from_unsigned(RLIM_INFINITY)) > 0)
        error_raise(error_range, "bignum too big to convert into 'unsigned long'");
    return integer_low_bits(number);
}

static value process_get_limit(value self, int argc, const value *argv)
{
    struct rlimit limit;
    if (getrlimit(resource_from_value(argv[0]), &limit) < 0)
        error_raise_errno(errno, "getrlimit");
    return ARRAY(integer_from_unsigned(limit.rlim_cur), integer_from_unsigned(limit.rlim_max));
}

static value process_set_limit(value self, int argc, const value *argv)
{
    struct rlimit limit;
    limit.rlim_cur = limit_from_value(argv[1]);
    limit.rlim_max = argc > 2 && !is_nil(argv[2]) ? limit_from_value(argv[2]) : limit.rlim_cur;
    if (setrlimit(resource_from_value(argv[0]), &limit) < 0)
        error_raise_errno(errno, "setrlimit");
    return VALUE_NIL;
}

static value process_get_priority(value self, int argc, const value *argv)
{
    int kind = convert_to_int(argv[0]);
    int id = convert_to_int(argv[1]);
    errno = 0;
    int priority = getpriority(kind, id);
    if (errno)
        error_raise_errno(errno, "getpriority");
    return fixnum(priority);
}

static value process_set_priority(value self, int argc, const value *argv)
{
    int kind = convert_to_int(argv[0]);
    int id = convert_to_int(argv[1]);
    return fixnum(process_check(setpriority(kind, id, convert_to_int(argv[2]))));
}

static const struct builtin functions[] = {
    {"getrlimit", process_get_limit, 1, 1, 0},
    {"setrlimit", process_set_limit, 2, 3, 0},
    {"getpriority", process_get_priority, 2, 2, 0},
    {"setpriority", process_set_priority, 3, 3, 0},
    {0},
};

void process_define_resources(void)
{
    define_module_functions(module_process, functions);
    process_define_constants(module_process, constants);
    value infinity = integer_from_unsigned(RLIM_INFINITY);
    constant_define(module_process, "RLIM_INFINITY", infinity);
    constant_define(module_process, "RLIM_SAVED_MAX", infinity);
    constant_define(module_process, "RLIM_SAVED_CUR", infinity);
}
