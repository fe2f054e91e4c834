/* Leaving the normal flow: raise, throw, exit and at_exit. */
#include "vm/core/io/io.h"
#include "vm/core/kernel/internal.h"

static value exit_blocks;

static value kernel_raise(value self, int argc, const value *argv)
{
    error_raise_exception(exception_from_arguments(argc, argv, keywords_given()));
}

static value yield_tag(void *tag)
{
    return yield_value((value)tag);
}

static value kernel_catch(value self, int argc, const value *argv)
{
    value tag = argc > 0 ? argv[0] : object_allocate(class_object);
    return error_catch(tag, yield_tag, (void *)tag);
}

static value kernel_throw(value self, int argc, const value *argv)
{
    error_throw(argv[0], argc > 1 ? argv[1] : VALUE_NIL);
}

static value exception_new_exit(int status, value message)
{
    value exception = error_new(error_system_exit, message);
    field_set(exception, SYM("status"), fixnum(status));
    return exception;
}

static value kernel_exit(value self, int argc, const value *argv)
{
    int status = EXIT_SUCCESS;
    if (argc > 0 && argv[0] != VALUE_TRUE)
        status = argv[0] == VALUE_FALSE ? EXIT_FAILURE : convert_to_int(argv[0]);
    error_raise_exception(exception_new_exit(status, string_from_text("exit")));
}

static value kernel_abort(value self, int argc, const value *argv)
{
    value message = argc > 0 ? convert_to_string(argv[0]) : string_from_text("exit");
    if (argc > 0)
        io_puts(global_get(SYM("$stderr")), 1, &message);
    else if (!is_nil(error_current()))
        io_write_error(exception_report(error_current()));
    error_raise_exception(exception_new_exit(EXIT_FAILURE, message));
}

void at_exit_register(value proc)
{
    array_push(exit_blocks, proc);
}

static value kernel_at_exit(value self, int argc, const value *argv)
{
    if (!block_given())
        error_raise(error_argument, "called without a block");
    value proc = block_to_proc(current_block());
    at_exit_register(proc);
    return proc;
}

static value call_next_exit_block(void *unused)
{
    return block_call(array_pop(exit_blocks), ARGUMENTS());
}

static value call_next_exit_block_after(void *exception)
{
    return error_with_current((value)exception, call_next_exit_block, NULL);
}

static value write_report(void *exception)
{
    io_write_error(exception_report((value)exception));
    return VALUE_NIL;
}

static bool ends_quietly(value exception)
{
    return is_nil(exception) || is_kind_of(exception, error_system_exit) || class_of(exception) == error_signal;
}

static void report_unless_quiet(value exception)
{
    value thrown;
    if (!ends_quietly(exception))
        error_protect(write_report, (void *)exception, &thrown);
}

value at_exit_run(value exception)
{
    value latest = exception;
    while (array_length(exit_blocks) > 0) {
        value thrown;
        error_protect(call_next_exit_block_after, (void *)latest, &thrown);
        if (!thrown || !error_is_exception(thrown))
            continue;
        latest = thrown;
        report_unless_quiet(thrown);
    }
    if (latest == exception)
        return exception;
    /* A block decides the status, but does not hide why the program ended. */
    report_unless_quiet(exception);
    return ends_quietly(latest) ? latest : exception_new_exit(EXIT_FAILURE, VALUE_NIL);
}

static const struct builtin kernel_functions[] = {
    {"raise", kernel_raise, 0, ANY_COUNT, 0}, {"fail", kernel_raise, 0, ANY_COUNT, 0}, {"catch", kernel_catch, 0, 1, 0},
    {"throw", kernel_throw, 1, 2, 0},         {"at_exit", kernel_at_exit, 0, 0, 0},    {0},
};

static const struct builtin exit_functions[] = {
    {"exit", kernel_exit, 0, 1, 0},
    {"abort", kernel_abort, 0, 1, 0},
    {0},
};

void kernel_define_control(void)
{
    gc_add_root(&exit_blocks);
    exit_blocks = array_new(0);
    define_module_functions(module_kernel, kernel_functions);
    define_module_functions(module_kernel, exit_functions);
    define_singleton_methods(module_process, exit_functions);
}
