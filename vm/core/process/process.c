/* Forking, waiting for children, and ending. */
#include "vm/core/process/process.h"

#include <fcntl.h>
#include <sys/wait.h>

#include "vm/core/io/io.h"
#include "vm/core/numeric/numeric.h"
#include "vm/core/process/internal.h"

void process_define_constants(value module, const struct named_number *rows)
{
    for (; rows->name; rows++)
        constant_define(module, rows->name, integer_from_long(rows->number));
}

long process_check(long result)
{
    if (result < 0)
        error_raise_errno(errno, NULL);
    return result;
}

static int integer_argument(int argc, const value *argv, int index, int fallback)
{
    return index < argc && (index == 0 || !is_nil(argv[index])) ? convert_to_int(argv[index]) : fallback;
}

static value process_wait_method(value self, int argc, const value *argv)
{
    int pid = integer_argument(argc, argv, 0, -1);
    long result = process_check(process_wait(pid, integer_argument(argc, argv, 1, 0)));
    return result > 0 ? fixnum(result) : VALUE_NIL;
}

static value process_wait_with_status(value self, int argc, const value *argv)
{
    value pid = process_wait_method(self, argc, argv);
    return is_nil(pid) ? pid : ARRAY(pid, thread_last_status());
}

static value process_wait_all(value self, int argc, const value *argv)
{
    value results = array_new(0);
    for (int pid; (pid = process_wait(-1, 0)) > 0;)
        array_push(results, ARRAY(fixnum(pid), thread_last_status()));
    return results;
}

/* process_status_wait(pid, flags): it leaves `$?` alone, and reports a failure as the process -1. */
static value process_status_wait(value self, int argc, const value *argv)
{
    int pid = convert_to_int(argv[0]);
    struct child_wait call = child_wait(pid, integer_argument(argc, argv, 1, 0));
    return call.result == 0 ? VALUE_NIL : child_status_new(call.result, call.status);
}

static value process_last_status(value self, int argc, const value *argv)
{
    return thread_last_status();
}

static value process_pid(value self, int argc, const value *argv)
{
    return fixnum(getpid());
}

static void (*after_fork)(void);

void process_set_after_fork(void (*hook)(void))
{
    after_fork = hook;
}

static int fork_with_threads(void)
{
    io_flush_all();
    /* A signal for the child waits until it knows its main thread and its handlers, and has forgotten its parent's. */
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int pid = thread_fork();
    int error = errno;
    if (pid == 0) {
        signal_forget_pending();
        thread_discard_interrupts();
        if (after_fork)
            after_fork();
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (pid < 0)
        error_raise_errno(error, NULL);
    if (pid == 0)
        random_reseed_default();
    return pid;
}

static value process_raw_fork(value self, int argc, const value *argv)
{
    return fixnum(fork_with_threads());
}

static value run_child(void *data)
{
    return yield_values(0, NULL);
}

static value process_fork(value self, int argc, const value *argv)
{
    int pid = convert_to_int(CALL(module_process, "_fork"));
    if (pid != 0)
        return fixnum(pid);
    if (!block_given())
        return VALUE_NIL;
    value thrown;
    error_protect(run_child, NULL, &thrown);
    _exit(program_finish(thrown));
}

static bool is_switched_on(value argument, const char *name)
{
    if (is_truthy(argument) && argument != VALUE_TRUE)
        error_raise(error_argument, "expected true or false as %s: %I", name, argument);
    return is_truthy(argument);
}

static value process_daemon(value self, int argc, const value *argv)
{
    bool keeps_directory = is_switched_on(io_argument(argc, argv, 0), "nochdir");
    bool keeps_streams = is_switched_on(io_argument(argc, argv, 1), "noclose");
    if (fork_with_threads() != 0)
        _exit(EXIT_SUCCESS);
    process_check(setsid());
    /* Only a session's leader can acquire a terminal. */
    if (fork_with_threads() != 0)
        _exit(EXIT_SUCCESS);
    if (!keeps_directory)
        process_check(chdir("/"));
    if (keeps_streams)
        return fixnum(0);
    int null = (int)process_check(open("/dev/null", O_RDWR));
    for (int descriptor = STDIN_FILENO; descriptor <= STDERR_FILENO; descriptor++)
        dup2(null, descriptor);
    if (null > STDERR_FILENO)
        close(null);
    io_forget_behaviours();
    return fixnum(0);
}

static value process_exit_at_once(value self, int argc, const value *argv)
{
    if (argc == 0 || argv[0] == VALUE_FALSE)
        _exit(EXIT_FAILURE);
    _exit(argv[0] == VALUE_TRUE ? EXIT_SUCCESS : convert_to_int(argv[0]));
}

static value get_pid(value name)
{
    return fixnum(getpid());
}

static value get_last_status(value name)
{
    return thread_last_status();
}

static const struct builtin functions[] = {
    {"pid", process_pid, 0, 0, 0},
    {"wait", process_wait_method, 0, 2, 0},
    {"waitpid", process_wait_method, 0, 2, 0},
    {"wait2", process_wait_with_status, 0, 2, 0},
    {"waitpid2", process_wait_with_status, 0, 2, 0},
    {"waitall", process_wait_all, 0, 0, 0},
    {"daemon", process_daemon, 0, 2, 0},
    {0},
};

static const struct builtin singleton_methods[] = {
    {"_fork", process_raw_fork, 0, 0, 0},
    {"last_status", process_last_status, 0, 0, 0},
    {0},
};

static const struct builtin kernel_functions[] = {
    {"fork", process_fork, 0, 0, 0},
    {"exit!", process_exit_at_once, 0, 1, 0},
    {0},
};

static const struct builtin primitives[] = {
    {"process_status_wait", process_status_wait, 2, 2, 0},
    {0},
};

void process_initialize(void)
{
    define_module_functions(module_process, functions);
    define_singleton_methods(module_process, singleton_methods);
    define_singleton_methods(module_process, kernel_functions);
    define_module_functions(module_kernel, kernel_functions);
    define_primitives(primitives);
    constant_define(module_process, "WNOHANG", fixnum(WNOHANG));
    constant_define(module_process, "WUNTRACED", fixnum(WUNTRACED));
    global_define("$$", get_pid, NULL);
    global_define("$?", get_last_status, NULL);
    process_define_clock();
    process_define_environment();
    process_define_identity();
    process_define_resources();
    process_define_signal();
    process_define_spawn();
    process_define_title();
}
