/* caller, caller_locations and Thread::Backtrace::Location. */
#include "vm/core/encoding/encoding.h"
#include "vm/core/kernel/internal.h"

struct location {
    struct native native;
    value captured;
    long index;
};

static value class_location;

static void trace_location(void *native, struct gc_visitor *visitor)
{
    gc_visit(visitor, &((struct location *)native)->captured);
}

static const struct native_type location_type = {.name = "Thread::Backtrace::Location", .trace = trace_location};

bool location_is_instance(value object)
{
    return is_native(object, &location_type);
}

value backtrace_locations(value captured, long start, long count)
{
    long available = backtrace_length(captured) - start;
    if (count < 0 || count > available)
        count = available;
    value locations = array_new(count > 0 ? count : 0);
    for (long i = 0; i < count; i++) {
        struct location *location = native_new(class_location, &location_type, sizeof *location);
        location->captured = captured;
        location->index = start + i;
        array_push(locations, (value)location);
    }
    return locations;
}

value backtrace_select(value captured, long skipped, int argc, const value *argv, bool locations)
{
    arguments_check_count(argc, 0, 2);
    long length = backtrace_length(captured) - skipped;
    long start = 0;
    long count = -1;
    bool has_count = argc > 1 && !is_nil(argv[1]);
    if (argc > 0 && is_range(argv[0]) && !has_count) {
        if (!range_resolve(argv[0], length, &start, &count))
            return VALUE_NIL;
    } else if (argc > 0) {
        start = convert_to_long(argv[0]);
        count = has_count ? convert_to_long(argv[1]) : -1;
        if (start < 0)
            error_raise(error_argument, "negative level (%ld)", start);
        if (has_count && count < 0)
            error_raise(error_argument, "negative size (%ld)", count);
    }
    if (start > length)
        return count == 0 ? array_new(0) : VALUE_NIL;
    return (locations ? backtrace_locations : backtrace_lines)(captured, skipped + start, count);
}

static bool is_natural(value number)
{
    return is_fixnum(number) && fixnum_value(number) >= 0;
}

/* Enough entries for `caller`'s arguments, so that asking for one frame does not cost the whole stack. */
static long entries_needed(int argc, const value *argv)
{
    bool ranged = argc == 1 && is_range(argv[0]);
    if (!ranged && argc != 2)
        return LONG_MAX;
    value first = ranged ? range_of(argv[0])->begin : argv[0];
    value second = ranged ? range_of(argv[0])->end : argv[1];
    return is_natural(first) && is_natural(second) ? fixnum_value(first) + fixnum_value(second) + 1 : LONG_MAX;
}

static value select_callers(int argc, const value *argv, bool locations)
{
    long needed = entries_needed(argc, argv);
    value captured = needed == LONG_MAX ? backtrace_capture() : backtrace_capture_innermost(needed + 1);
    value level = fixnum(1);
    return backtrace_select(captured, 1, argc > 0 ? argc : 1, argc > 0 ? argv : &level, locations);
}

static value kernel_caller(value self, int argc, const value *argv)
{
    return select_callers(argc, argv, false);
}

static value kernel_caller_locations(value self, int argc, const value *argv)
{
    return select_callers(argc, argv, true);
}

static value thread_each_caller_location(value self, int argc, const value *argv)
{
    value locations = select_callers(argc, argv, true);
    for (long i = 0; !is_nil(locations) && i < array_length(locations); i++)
        yield_value(array_at(locations, i));
    return VALUE_NIL;
}

static struct backtrace_location resolve(value self)
{
    struct location *location = native_get(self, &location_type);
    return backtrace_location_at(location->captured, location->index);
}

static struct backtrace_location resolve_place(value self)
{
    struct location *location = native_get(self, &location_type);
    return backtrace_place_at(location->captured, location->index);
}

static value location_path(value self, int argc, const value *argv)
{
    return resolve_place(self).path;
}

static value location_absolute_path(value self, int argc, const value *argv)
{
    return resolve_place(self).real_path;
}

static value location_line(value self, int argc, const value *argv)
{
    return fixnum(resolve_place(self).line);
}

static value location_label(value self, int argc, const value *argv)
{
    return resolve(self).label;
}

static value location_base_label(value self, int argc, const value *argv)
{
    return resolve(self).base_label;
}

static value location_to_s(value self, int argc, const value *argv)
{
    struct location *location = native_get(self, &location_type);
    return backtrace_line_at(location->captured, location->index);
}

static value location_inspect(value self, int argc, const value *argv)
{
    return string_inspect(location_to_s(self, 0, NULL));
}

static value backtrace_limit(value self, int argc, const value *argv)
{
    return fixnum(report_backtrace_limit());
}

static const struct builtin location_methods[] = {
    {"path", location_path, 0, 0, 0},
    {"absolute_path", location_absolute_path, 0, 0, 0},
    {"lineno", location_line, 0, 0, 0},
    {"label", location_label, 0, 0, 0},
    {"base_label", location_base_label, 0, 0, 0},
    {"to_s", location_to_s, 0, 0, 0},
    {"inspect", location_inspect, 0, 0, 0},
    {0},
};

static const struct builtin kernel_functions[] = {
    {"caller", kernel_caller, 0, 2, 0},
    {"caller_locations", kernel_caller_locations, 0, 2, 0},
    {0},
};

static const struct builtin thread_methods[] = {
    {"each_caller_location", thread_each_caller_location, 0, 2, 0},
    {0},
};

void kernel_define_location(void)
{
    value class_backtrace = class_define(class_thread, "Backtrace", class_object);
    define_singleton_methods(class_backtrace, (const struct builtin[]){{"limit", backtrace_limit, 0, 0, 0}, {0}});
    class_location = class_define(class_backtrace, "Location", class_object);
    class_set_allocator(class_location, NULL);
    method_undefine(singleton_class_of(class_location), SYM("new"));
    define_methods(class_location, location_methods);
    define_module_functions(module_kernel, kernel_functions);
    define_singleton_methods(class_thread, thread_methods);
}
