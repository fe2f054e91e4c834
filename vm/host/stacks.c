/* Reading the stacks of other threads, for backtraces and profiles. */
#include "vm/host/internal.h"
#include "vm/thread/lifetime.h"

void vm_each_thread(void (*visit)(value thread, const struct thread_statistics *row, void *data), void *data)
{
    timings_each_thread(visit, data);
}

long vm_capture_stack(value thread, value *stack)
{
    *stack = backtrace_capture_thread(thread);
    return is_nil(*stack) ? 0 : backtrace_length(*stack);
}

struct vm_frame vm_stack_frame(value stack, long index)
{
    struct backtrace_location location = backtrace_location_at(stack, index);
    return (struct vm_frame){host_bytes(location.label), host_bytes(location.path), location.line};
}

struct vm_bytes vm_stack_line(value stack, long index)
{
    return host_bytes(backtrace_line_at(stack, index));
}
