/* Exception itself. vm/interp/error.h names the hidden fields. */
#include "vm/core/kernel/internal.h"

static value exception_initialize(value self, int argc, const value *argv)
{
    field_set(self, SYM("message"), argc > 0 ? argv[0] : VALUE_NIL);
    return self;
}

static value exception_exception(value self, int argc, const value *argv)
{
    if (argc == 0 || argv[0] == self)
        return self;
    value copy = copy_finish_clone(object_allocate(class_of(self)), self, VALUE_NIL);
    field_set_unchecked(copy, SYM("message"), argv[0]);
    return copy;
}

static value exception_to_s(value self, int argc, const value *argv)
{
    value message = field_get(self, SYM("message"));
    if (is_nil(message))
        return module_display_name(class_of(self));
    value text = try_convert_to_string(message);
    return is_nil(text) ? value_to_s(message) : text;
}

static value exception_message(value self, int argc, const value *argv)
{
    return value_to_s(CALL(self, "to_s"));
}

static value exception_inspect(value self, int argc, const value *argv)
{
    value text = value_to_s(self);
    if (string_length(text) == 0)
        return module_display_name(class_of(self));
    if (memchr(string_bytes(text), '\n', string_length(text)))
        return message_format("#<%T: %I>", self, text);
    return message_format("#<%T: %V>", self, text);
}

value exception_backtrace(value exception)
{
    value lines = field_get(exception, SYM("backtrace"));
    value captured = field_get(exception, SYM("captured"));
    if (!is_nil(lines) || is_nil(captured))
        return lines;
    lines = backtrace_lines(captured, 0, -1);
    field_set_unchecked(exception, SYM("backtrace"), lines);
    return lines;
}

static value exception_get_backtrace(value self, int argc, const value *argv)
{
    return exception_backtrace(self);
}

static value exception_backtrace_locations(value self, int argc, const value *argv)
{
    value locations = field_get(self, SYM("locations"));
    value captured = field_get(self, SYM("captured"));
    if (!is_nil(locations) || is_nil(captured))
        return locations;
    locations = backtrace_locations(captured, 0, -1);
    field_set_unchecked(self, SYM("locations"), locations);
    return locations;
}

static bool is_array_of(value array, bool (*predicate)(value))
{
    for (long i = 0; is_array(array) && i < array_length(array); i++) {
        if (!predicate(array_at(array, i)))
            return false;
    }
    return is_array(array);
}

static value exception_set_backtrace(value self, int argc, const value *argv)
{
    value lines = is_string(argv[0]) ? ARRAY(argv[0]) : argv[0];
    if (is_nil(lines)) {
        /* The next raise captures a new one; until then the locations stay. */
        field_set(self, SYM("locations"), exception_backtrace_locations(self, 0, NULL));
        field_remove(self, SYM("captured"));
        field_remove(self, SYM("backtrace"));
        return lines;
    }
    if (!is_array_of(lines, is_string)) {
        if (!is_array_of(lines, location_is_instance))
            error_raise(error_type, "backtrace must be an Array of String or an Array of Thread::Backtrace::Location");
        field_set(self, SYM("locations"), argv[0]);
        lines = array_new(0);
        for (long i = 0; i < array_length(argv[0]); i++)
            array_push(lines, value_to_s(array_at(argv[0], i)));
    }
    field_set(self, SYM("backtrace"), lines);
    return lines;
}

static value exception_equal(value self, int argc, const value *argv)
{
    value other = argv[0];
    if (self == other)
        return VALUE_TRUE;
    return boolean(class_of(self) == class_of(other) &&
                   values_equal(field_get(self, SYM("message")), field_get(other, SYM("message"))) &&
                   values_equal(exception_backtrace(self), exception_backtrace(other)));
}

static const struct builtin exception_methods[] = {
    {"initialize", exception_initialize, 0, ANY_COUNT, BUILTIN_PRIVATE},
    {"exception", exception_exception, 0, 1, 0},
    {"to_s", exception_to_s, 0, 0, 0},
    {"message", exception_message, 0, 0, 0},
    {"inspect", exception_inspect, 0, 0, 0},
    {"backtrace", exception_get_backtrace, 0, 0, 0},
    {"backtrace_locations", exception_backtrace_locations, 0, 0, 0},
    {"set_backtrace", exception_set_backtrace, 1, 1, 0},
    {"==", exception_equal, 1, 1, 0},
    {0},
};

static value get_current_exception(value name)
{
    return error_current();
}

static value get_current_backtrace(value name)
{
    value exception = error_current();
    return is_nil(exception) ? exception : CALL(exception, "backtrace");
}

static void set_current_backtrace(value name, value content)
{
    value exception = error_current();
    if (is_nil(exception))
        error_raise(error_argument, "$! not set");
    CALL(exception, "set_backtrace", content);
}

void kernel_define_exception_methods(void)
{
    define_methods(class_exception, exception_methods);
    kernel_define_reader(class_exception, "cause");
    kernel_define_special(singleton_class_of(class_exception), "exception", METHOD_NEW);
    global_define("$!", get_current_exception, NULL);
    global_define("$@", get_current_backtrace, set_current_backtrace);
}
