/* Backtraces. A captured one is a vector: its length, and then an entry for each frame that shows. */
#include "vm/interp/backtrace.h"

#include "vm/data/array.h"
#include "vm/data/message.h"
#include "vm/data/string.h"
#include "vm/interp/execution.h"
#include "vm/interp/internal.h"

struct entry {
    /* Where it is. A native or builtin method is where its caller is. */
    struct code *code;
    value offset;
    struct method *method;
    value is_native;
};

enum {
    ENTRY_SLOTS = sizeof(struct entry) / sizeof(value)
};

static struct entry *entry_at(value captured, long index)
{
    return (struct entry *)(((struct vector *)captured)->slots + 1) + index;
}

bool backtrace_has_place(const struct frame *frame)
{
    /* Code that wraps a builtin, as RubyGems does `require`, asks by its path to be shown as one. */
    static const char internal[] = "<internal:";
    const struct code *code = frame->environment.code;
    if (!code || code->builtin)
        return false;
    return string_length(code->path) < (long)strlen(internal) ||
           memcmp(string_bytes(code->path), internal, strlen(internal)) != 0;
}

bool backtrace_shows(const struct frame *frame)
{
    return backtrace_has_place(frame) || frame->environment.method;
}

value backtrace_capture_frames(const struct frame *innermost, const struct frame *end)
{
    /* With no Ruby code further out, a native frame has nowhere to be. */
    while (end > innermost && !backtrace_has_place(end - 1))
        end--;
    long count = 0;
    for (const struct frame *frame = innermost; frame < end; frame++)
        count += backtrace_shows(frame);
    struct vector *captured = vector_new(1 + (size_t)count * ENTRY_SLOTS);
    captured->slots[0] = fixnum(count);

    struct entry place = {0};
    for (const struct frame *frame = end - 1; frame >= innermost; frame--) {
        if (!backtrace_shows(frame))
            continue;
        place.is_native = boolean(!backtrace_has_place(frame));
        place.method = environment_method(&frame->environment);
        if (backtrace_has_place(frame)) {
            place.code = frame->environment.code;
            place.offset = fixnum(frame_offset(frame));
        }
        *entry_at((value)captured, --count) = place;
    }
    return (value)captured;
}

value backtrace_capture(void)
{
    frames_settle();
    return backtrace_capture_frames(current_frame, frames_end);
}

value backtrace_capture_innermost(long count)
{
    frames_settle();
    const struct frame *end = current_frame;
    while (end < frames_end && (count > 0 || end == current_frame || !backtrace_has_place(end - 1)))
        count -= backtrace_shows(end++);
    return backtrace_capture_frames(current_frame, end);
}

long backtrace_length(value captured)
{
    return fixnum_value(((struct vector *)captured)->slots[0]);
}

static value qualified_name(const struct method *method, value name)
{
    const struct module *owner = method->position ? method->position->module : method->owner;
    bool is_singleton = owner && module_has(owner, MODULE_SINGLETON);
    if (is_singleton)
        owner = is_module(owner->attached) ? module_of(owner->attached) : NULL;
    if (!owner || !module_has(owner, MODULE_PERMANENT_NAME))
        return string_copy(symbol_name(name));
    return message_format("%V%s%V", owner->name, is_singleton ? "." : "#", name);
}

struct backtrace_location backtrace_place_at(value captured, long index)
{
    const struct code *code = entry_at(captured, index)->code;
    uint32_t offset = (uint32_t)fixnum_value(entry_at(captured, index)->offset);
    int line = offset ? code_line_at(code, offset - 1) : code->first_line;
    return (struct backtrace_location){code->path, code->real_path, line, VALUE_NIL, VALUE_NIL};
}

struct backtrace_location backtrace_location_at(value captured, long index)
{
    const struct entry *entry = entry_at(captured, index);
    const struct code *code = entry->code;
    const struct method *method = entry->method;
    value name = entry->is_native ? method->original_name : code->name;
    value label = method && (entry->is_native || method->kind == METHOD_BYTECODE) ? qualified_name(method, name)
                                                                                  : string_copy(symbol_name(name));
    if (!entry->is_native && code->block_depth == 1)
        label = message_format("block in %V", label);
    else if (!entry->is_native && code->block_depth > 1)
        label = message_format("block (%d levels) in %V", code->block_depth, label);
    struct backtrace_location location = backtrace_place_at(captured, index);
    location.label = label;
    location.base_label = symbol_name(name);
    return location;
}

value backtrace_line_at(value captured, long index)
{
    struct backtrace_location location = backtrace_location_at(captured, index);
    return message_format("%V:%d:in '%V'", location.path, location.line, location.label);
}

value backtrace_lines(value captured, long start, long count)
{
    long available = backtrace_length(captured) - start;
    count = count < 0 || count > available ? available : count;
    value lines = array_new(count > 0 ? count : 0);
    for (long i = 0; i < count; i++)
        array_push(lines, backtrace_line_at(captured, start + i));
    return lines;
}
