/* What a host does with a running VM: evaluating, sealing and finishing. */
#include "vm/core/io/io.h"
#include "vm/core/kernel/kernel.h"
#include "vm/core/process/process.h"
#include "vm/vm.h"
#include <signal.h>

#include "vm/base/malloc_sharing.h"
#include "vm/compile/compile.h"
#include "vm/core/map/map.h"
#include "vm/core/object_space/weak_table.h"
#include "vm/ext/extension.h"
#include "vm/interp/crash.h"
#include "vm/jit/jit.h"

void vm_prepare_process(int argc, char **argv)
{
    malloc_sharing_prepare();
    process_make_room_for_title(argc, argv);
    crash_install_handlers();
}

void vm_set_program_name(const char *name)
{
    program_set_name(string_from_text(name));
}

value vm_evaluate(const char *source, const char *path)
{
    struct code *code = compile_source(&(struct compile_request){
        .source = source,
        .length = strlen(source),
        .encoding = ENCODING_UTF_8,
        .path = object_freeze(string_from_text(path)),
        .real_path = VALUE_NIL,
        .line = 1,
        .label = "<main>",
    });
    return eval_top_code(code, VALUE_NIL);
}

static void fill_lazy_fields(void *cell, void *data)
{
    if (((struct header *)cell)->type == TYPE_STRING && !gc_is_sealed(cell))
        string_prepare_for_sharing((value)cell);
}

void vm_seal(void)
{
    gc_collect_major(true);
    object_run_finalizers();
    finalizers_mark_inherited();
    gc_each_cell(fill_lazy_fields, NULL);
    jit_trim();
    gc_seal();
    symbols_make_all_permanent();
    map_free_all_garbage();
    malloc_sharing_seal();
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
    extension_run_exit_hook();
    /* The parent should see that the signal ended the process. */
    if (ending.signal) {
        signal(ending.signal, SIG_DFL);
        raise(ending.signal);
    }
    return ending.status;
}

void vm_bequeath_finalizers(void)
{
    finalizers_bequeath();
}

void vm_restore_signal(int number)
{
    signal_restore(number);
}

void vm_set_title(const char *title)
{
    process_set_title_text(title);
}

void vm_drop_input(bool (*is_chosen)(int descriptor))
{
    io_drop_input(is_chosen);
}

void vm_set_after_fork(void (*hook)(void))
{
    process_set_after_fork(hook);
}

int vm_finish(value thrown)
{
    return program_finish(thrown);
}
