/* Warning, Kernel#warn, $VERBOSE and $DEBUG. */
#include "vm/core/kernel/internal.h"

static const char *const categories[WARNING_CATEGORY_COUNT] = {
    [WARNING_DEPRECATED] = "deprecated",
    [WARNING_EXPERIMENTAL] = "experimental",
    [WARNING_PERFORMANCE] = "performance",
    [WARNING_STRICT_UNUSED_BLOCK] = "strict_unused_block",
};

static bool *switch_of(value category)
{
    if (!is_symbol(category))
        error_raise(error_type, "wrong argument type %K (expected Symbol)", category);
    for (size_t i = 0; i < COUNT_OF(categories); i++) {
        if (symbol_intern(categories[i]) == category)
            return &warning_switches()->enabled[i];
    }
    error_raise(error_argument, "unknown category: %V", category);
}

static value warning_get(value self, int argc, const value *argv)
{
    return boolean(*switch_of(argv[0]));
}

static value warning_set(value self, int argc, const value *argv)
{
    *switch_of(argv[0]) = is_truthy(argv[1]);
    return argv[1];
}

static value warning_categories(value self, int argc, const value *argv)
{
    value names = array_new(COUNT_OF(categories));
    for (size_t i = 0; i < COUNT_OF(categories); i++)
        array_push(names, symbol_intern(categories[i]));
    return names;
}

static value warning_warn(value self, int argc, const value *argv)
{
    value category;
    keywords_extract(keywords_take(&argc, argv), 1, (value[]){SYM("category")}, &category);
    arguments_check_count(argc, 1, 1);
    if (!is_string(argv[0]))
        error_raise(error_type, "wrong argument type %K (expected String)", argv[0]);
    int encoding = string_encoding(argv[0]);
    if (!encoding_is_ascii_compatible(encoding))
        error_raise(constant_get(class_encoding, SYM("CompatibilityError"), CONSTANT_OWN),
                    "ASCII incompatible encoding: %s", encoding_name(encoding));
    if (is_undefined(category) || is_nil(category) || *switch_of(category))
        io_write_error(argv[0]);
    return VALUE_NIL;
}

static value prefix_for_level(value uplevel)
{
    long level = convert_to_long(uplevel);
    if (level < 0)
        error_raise(error_argument, "negative level for uplevel option");
    value captured = backtrace_capture_innermost(level < LONG_MAX - 2 ? level + 2 : level);
    if (level >= backtrace_length(captured) - 1)
        return string_from_text("warning: ");
    struct backtrace_location location = backtrace_place_at(captured, level + 1);
    return message_format("%V:%d: warning: ", location.path, location.line);
}

/* Primitive.kernel_warn(receiver, messages, uplevel, category) */
static value kernel_warn(value self, int argc, const value *argv)
{
    if (is_nil(warning_switches()->verbose))
        return VALUE_NIL;
    value lines = CALL(argv[1], "flatten");
    if (array_length(lines) == 0)
        return VALUE_NIL;
    value text = is_nil(argv[2]) ? string_from_text("") : prefix_for_level(argv[2]);
    for (long i = 0; i < array_length(lines); i++) {
        value line = value_to_s(array_at(lines, i));
        string_append(text, line);
        if (string_length(line) == 0 || string_bytes(line)[string_length(line) - 1] != '\n')
            string_append_text(text, "\n");
    }
    value category = argv[3];
    if (!is_nil(category)) {
        category = convert_to_class(category, class_symbol, SYM("to_sym"));
        if (!*switch_of(category))
            return VALUE_NIL;
    }
    /* An override of Warning.warn that calls this must not come back to itself. */
    if (argv[0] == module_warning)
        io_write_error(text);
    else
        warning_emit(text, category);
    return VALUE_NIL;
}

static void set_verbose(value name, value content)
{
    warning_switches()->verbose = is_truthy(content) ? VALUE_TRUE : content;
}

static void set_debug(value name, value content)
{
    warning_switches()->debug = content;
}

static value get_warning_level(value name)
{
    return fixnum(is_nil(warning_switches()->verbose) ? 0 : 1 + is_truthy(warning_switches()->verbose));
}

static const struct builtin singleton_methods[] = {
    {"[]", warning_get, 1, 1, 0},
    {"[]=", warning_set, 2, 2, 0},
    {"categories", warning_categories, 0, 0, 0},
    {0},
};

void kernel_define_warning(void)
{
    define_singleton_methods(module_warning, singleton_methods);
    define_methods(module_warning, (const struct builtin[]){{"warn", warning_warn, 1, 2, 0}, {0}});
    module_include(singleton_class_of(module_warning), module_warning);
    define_primitives((const struct builtin[]){{"kernel_warn", kernel_warn, 4, 4, 0}, {0}});
    global_define_stored("$VERBOSE", &warning_switches()->verbose, set_verbose);
    global_alias(SYM("$-v"), SYM("$VERBOSE"));
    global_alias(SYM("$-w"), SYM("$VERBOSE"));
    global_define_stored("$DEBUG", &warning_switches()->debug, set_debug);
    global_alias(SYM("$-d"), SYM("$DEBUG"));
    global_define("$-W", get_warning_level, NULL);
}
