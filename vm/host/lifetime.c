/* The start and the end of the host's process. */
#include <signal.h>

#include "vm/base/malloc_sharing.h"
#include "vm/capi/capi.h"
#include "vm/core/io/io.h"
#include "vm/core/kernel/kernel.h"
#include "vm/core/process/process.h"
#include "vm/host/internal.h"
#include "vm/interp/crash.h"
#include "vm/thread/lifetime.h"

void vm_prepare_process(int argc, char **argv)
{
    malloc_sharing_prepare();
    process_make_room_for_title(argc, argv);
    crash_install_handlers();
}

void vm_set_title(const char *title)
{
    process_set_title_text(title);
}

void vm_set_program_name(const char *name)
{
    program_set_name(string_from_text(name));
}

static value run_exit_trap(void *data)
{
    signal_run_exit_trap();
    return VALUE_NIL;
}

static value run_exit_hooks(void *data)
{
    value *exception = data;
    value thrown;
    error_protect(run_exit_trap, NULL, &thrown);
    *exception = error_is_exception(thrown) ? thrown : *exception;
    *exception = at_exit_run(*exception);
    return VALUE_NIL;
}

static value kill_threads(void *data)
{
    threads_kill_others();
    return VALUE_NIL;
}

static value run_finalizers(void *data)
{
    finalizers_run_at_exit();
    capi_finish();
    return VALUE_NIL;
}

struct ending {
    value exception;
    int status;
    int signal;
};

static value report_ending(void *data)
{
    struct ending *ending = data;
    if (is_kind_of(ending->exception, error_system_exit)) {
        ending->status = convert_to_int(CALL(ending->exception, "status"));
        return VALUE_NIL;
    }
    value quiet_signal = field_get(ending->exception, SYM("ending_signal"));
    if (is_fixnum(quiet_signal)) {
        ending->signal = (int)fixnum_value(quiet_signal);
        return VALUE_NIL;
    }
    if (is_kind_of(ending->exception, error_signal))
        ending->signal = convert_to_int(CALL(ending->exception, "signo"));
    if (class_of(ending->exception) != error_signal)
        io_write_error(exception_report(ending->exception));
    return VALUE_NIL;
}

int program_finish(value thrown)
{
    struct ending ending = {error_is_exception(thrown) ? thrown : VALUE_NIL, EXIT_SUCCESS, 0};
    value ignored;
    error_protect(run_exit_hooks, &ending.exception, &ignored);
    error_protect(kill_threads, NULL, &ignored);
    io_flush_all();
    if (!is_nil(ending.exception)) {
        ending.status = EXIT_FAILURE;
        error_protect(report_ending, &ending, &ignored);
    }
    error_protect(run_finalizers, NULL, &ignored);
    io_flush_all();
    /* The parent should see that the signal ended the process. */
    if (ending.signal) {
        signal(ending.signal, SIG_DFL);
        raise(ending.signal);
    }
    return ending.status;
}

int vm_finish(value thrown)
{
    return program_finish(thrown);
}
