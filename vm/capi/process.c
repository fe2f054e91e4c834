/* Processes and signals. */
#include "vm/core/process/process.h"

#include <signal.h>
#include <stdio.h>

#include "vm/capi/internal.h"
#include "vm/core/io/io.h"

CAPI value rb_last_status_get(void)
{
    return thread_last_status();
}

CAPI void rb_last_status_set(int status, pid_t pid)
{
    thread_set_last_status(child_status_new(pid, status));
}

CAPI value rb_process_status_wait(pid_t pid, int flags)
{
    struct child_wait call = child_wait(pid, flags);
    return call.result == 0 ? VALUE_NIL : child_status_new(call.result, call.status);
}

CAPI pid_t rb_waitpid(pid_t pid, int *status, int flags)
{
    struct child_wait call = child_wait(pid, flags);
    if (call.result <= 0)
        return call.result;
    if (status)
        *status = call.status;
    rb_last_status_set(call.status, call.result);
    return call.result;
}

CAPI void rb_syswait(pid_t pid)
{
    rb_waitpid(pid, NULL, 0);
}

CAPI value rb_detach_process(pid_t pid)
{
    return BUILTIN(module_process, "detach", fixnum(pid));
}

/* A Hash after the command holds the options. */
static value start_program(value name, struct arguments arguments)
{
    arguments.keywords = arguments.count > 1 && is_hash(arguments.values[arguments.count - 1]);
    return capi_call_builtin(module_process, name, arguments);
}

static value spawn(void *arguments)
{
    return start_program(SYM("spawn"), *(struct arguments *)arguments);
}

CAPI pid_t rb_spawn_err(int argc, const value *argv, char *message, size_t room)
{
    value failure;
    value pid = error_rescue(spawn, &(struct arguments){.count = argc, .values = argv},
                             capi_find_constant("SystemCallError"), &failure);
    if (is_nil(failure))
        return convert_to_int(pid);
    if (message)
        snprintf(message, room, "%s", string_to_text(CALL(failure, "message")));
    errno = convert_to_int(CALL(failure, "errno"));
    return -1;
}

CAPI pid_t rb_spawn(int argc, const value *argv)
{
    return rb_spawn_err(argc, argv, NULL, 0);
}

CAPI value rb_f_exec(int argc, const value *argv)
{
    return start_program(SYM("exec"), (struct arguments){.count = argc, .values = argv});
}

CAPI int rb_proc_exec(const char *command)
{
    return execl("/bin/sh", "sh", "-c", command, NULL);
}

CAPI value rb_proc_times(value unused)
{
    return BUILTIN(module_process, "times");
}

/* Signals */

CAPI value rb_f_kill(int argc, const value *argv)
{
    return capi_call_builtin(module_process, SYM("kill"), (struct arguments){.count = argc, .values = argv});
}

CAPI const char *ruby_signal_name(int number)
{
    return signal_name(number);
}

CAPI void ruby_default_signal(int number)
{
    signal(number, SIG_DFL);
    raise(number);
}
