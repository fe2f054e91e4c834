/* Warnings. Those named "warn" print unless $VERBOSE is nil, and those named "warning" only while it is true. */
#include <errno.h>

#include "vm/capi/internal.h"

/* rb_warning_category_t is our warning_category plus one. */
enum {
    NO_CATEGORY
};

static bool may_warn(int category)
{
    if (category < NO_CATEGORY || category > WARNING_CATEGORY_COUNT)
        error_raise(error_argument, "invalid warning category used: %d", category);
    const struct warning_switches *switches = warning_switches();
    return !is_nil(switches->verbose) && (category == NO_CATEGORY || switches->enabled[category - 1]);
}

static bool is_verbose(void)
{
    return is_truthy(warning_switches()->verbose);
}

/* A nil path leaves out the place, and a line of 0 the line. */
static void emit_at(int category, value path, int line, value message)
{
    const value names[WARNING_CATEGORY_COUNT + 1] = {VALUE_NIL, SYM("deprecated"), SYM("experimental"),
                                                     SYM("performance"), SYM("strict_unused_block")};
    value place = message_format(is_nil(path) ? "" : line ? "%V:%d: " : "%V: ", path, line);
    warning_emit(message_format("%Vwarning: %V\n", place, message), names[category]);
}

static void emit(int category, value message)
{
    value path;
    int line = 0;
    if (!frame_caller_location(&path, &line))
        path = VALUE_NIL;
    emit_at(category, path, line, message);
}

CAPI void rb_warn(const char *format, ...)
{
    if (!may_warn(NO_CATEGORY))
        return;
    CAPI_FORMAT_MESSAGE(message, ENCODING_UTF_8, format);
    emit(NO_CATEGORY, message);
}

CAPI void rb_warning(const char *format, ...)
{
    if (!is_verbose())
        return;
    CAPI_FORMAT_MESSAGE(message, ENCODING_UTF_8, format);
    emit(NO_CATEGORY, message);
}

CAPI void rb_category_warn(int category, const char *format, ...)
{
    if (!may_warn(category))
        return;
    CAPI_FORMAT_MESSAGE(message, ENCODING_UTF_8, format);
    emit(category, message);
}

CAPI void rb_category_warning(int category, const char *format, ...)
{
    if (!is_verbose() || !may_warn(category))
        return;
    CAPI_FORMAT_MESSAGE(message, ENCODING_UTF_8, format);
    emit(category, message);
}

CAPI void rb_sys_warning(const char *format, ...)
{
    if (!is_verbose())
        return;
    int number = errno;
    CAPI_FORMAT_MESSAGE(message, ENCODING_UTF_8, format);
    emit(NO_CATEGORY, message_format("%V: %s", message, strerror(number)));
    errno = number;
}

static value optional_path(const char *file)
{
    return file ? string_from_text(file) : VALUE_NIL;
}

CAPI void rb_compile_warn(const char *file, int line, const char *format, ...)
{
    if (!may_warn(NO_CATEGORY))
        return;
    CAPI_FORMAT_MESSAGE(message, ENCODING_UTF_8, format);
    emit_at(NO_CATEGORY, optional_path(file), line, message);
}

CAPI void rb_compile_warning(const char *file, int line, const char *format, ...)
{
    if (!is_verbose())
        return;
    CAPI_FORMAT_MESSAGE(message, ENCODING_UTF_8, format);
    emit_at(NO_CATEGORY, optional_path(file), line, message);
}

CAPI void rb_category_compile_warn(int category, const char *file, int line, const char *format, ...)
{
    if (!may_warn(category))
        return;
    CAPI_FORMAT_MESSAGE(message, ENCODING_UTF_8, format);
    emit_at(category, optional_path(file), line, message);
}
