/* Waiting for a child process, as closing the stream of IO.popen does, and Process.wait. */
#include <sys/wait.h>

#include "vm/core/io/internal.h"

static void run_wait(void *data)
{
    struct child_wait *call = data;
    call->result = waitpid(call->pid, &call->status, call->flags);
}

struct child_wait child_wait(int pid, int flags)
{
    struct child_wait call = {pid, flags, 0, 0};
    call.result = waitpid(pid, &call.status, flags | WNOHANG);
    if (call.result != 0 || flags & WNOHANG)
        return call;
    do {
        thread_check_interrupts();
        thread_without_gvl(run_wait, &call);
    } while (call.result < 0 && errno == EINTR);
    return call;
}

value child_status_new(int pid, int status)
{
    value object = object_allocate_plain(constant_get(module_process, SYM("Status"), CONSTANT_OWN));
    field_set(object, SYM("@pid"), fixnum(pid));
    field_set(object, SYM("@status"), fixnum(status));
    return object_freeze(object);
}

int process_wait(int pid, int flags)
{
    struct child_wait call = child_wait(pid, flags);
    if (call.result >= 0)
        thread_set_last_status(call.result > 0 ? child_status_new(call.result, call.status) : VALUE_NIL);
    return call.result;
}
