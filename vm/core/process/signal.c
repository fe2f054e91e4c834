/* Signals. A handler only counts the arrival; the main thread acts on it at its next poll. */
#include "vm/core/process/internal.h"
#include "vm/core/process/process.h"

enum {
    EXIT_TRAP = 0
};

/* Of two names for a number, the usual one is first. */
static const struct named_number names[] = {
    {"EXIT", EXIT_TRAP}, {"HUP", SIGHUP},   {"INT", SIGINT},       {"QUIT", SIGQUIT}, {"ILL", SIGILL},
    {"TRAP", SIGTRAP},   {"ABRT", SIGABRT}, {"IOT", SIGIOT},       {"FPE", SIGFPE},   {"KILL", SIGKILL},
    {"BUS", SIGBUS},     {"SEGV", SIGSEGV}, {"SYS", SIGSYS},       {"PIPE", SIGPIPE}, {"ALRM", SIGALRM},
    {"TERM", SIGTERM},   {"URG", SIGURG},   {"STOP", SIGSTOP},     {"TSTP", SIGTSTP}, {"CONT", SIGCONT},
    {"CHLD", SIGCHLD},   {"CLD", SIGCLD},   {"TTIN", SIGTTIN},     {"TTOU", SIGTTOU}, {"IO", SIGIO},
    {"XCPU", SIGXCPU},   {"XFSZ", SIGXFSZ}, {"VTALRM", SIGVTALRM}, {"PROF", SIGPROF}, {"WINCH", SIGWINCH},
    {"USR1", SIGUSR1},   {"USR2", SIGUSR2}, {"PWR", SIGPWR},       {"POLL", SIGPOLL}, {0},
};

static const int raising_signals[] = {SIGHUP, SIGINT, SIGQUIT, SIGALRM, SIGTERM, SIGUSR1, SIGUSR2};

static atomic_uint arrivals[NSIG];
/* By number: what `trap` last installed, as it reports it. A signal that was never trapped has no entry. */
static value handlers;

int signal_number(const char *name)
{
    if (strncmp(name, "SIG", strlen("SIG")) == 0)
        name += strlen("SIG");
    for (const struct named_number *row = names; row->name; row++) {
        if (strcmp(row->name, name) == 0)
            return (int)row->number;
    }
    return -1;
}

const char *signal_name(int number)
{
    const struct named_number *row = names;
    while (row->name && row->number != number)
        row++;
    return row->name;
}

static void record(int number)
{
    int saved = errno;
    atomic_fetch_add(&arrivals[number], 1);
    thread_post_signal();
    errno = saved;
}

/* Unlike SIG_IGN, it is not inherited across exec. */
static void discard(int number)
{
}

static sighandler_t default_action(int number)
{
    for (size_t i = 0; i < COUNT_OF(raising_signals); i++) {
        if (raising_signals[i] == number)
            return record;
    }
    return number == SIGPIPE ? discard : SIG_DFL;
}

static sighandler_t install(int number, sighandler_t action)
{
    struct sigaction previous;
    if (sigaction(number, &(struct sigaction){.sa_handler = action, .sa_flags = SA_RESTART}, &previous) < 0)
        return SIG_ERR;
    return previous.sa_handler;
}

void signal_install_defaults(void)
{
    for (int number = 1; number < NSIG; number++) {
        /* What the parent ignores, as nohup does, stays ignored. */
        if (default_action(number) != SIG_DFL && install(number, default_action(number)) == SIG_IGN)
            install(number, SIG_IGN);
    }
}

void signal_restore(int number)
{
    install(number, default_action(number));
}

void signal_forget_pending(void)
{
    for (int number = 0; number < NSIG; number++)
        atomic_store(&arrivals[number], 0);
}

static bool is_command(value handler, const char *command)
{
    return is_string(handler) && string_equal(handler, string_from_text(command));
}

static value dispatch(void *data)
{
    int number = *(int *)data;
    value handler = hash_find(handlers, fixnum(number));
    if (is_undefined(handler) || is_command(handler, "DEFAULT")) {
        if (number == SIGINT)
            error_raise_exception(CALL(error_interrupt, "new", string_from_text("")));
        if (number != EXIT_TRAP && default_action(number) == record)
            error_raise_exception(CALL(error_signal, "new", fixnum(number)));
    } else if (is_command(handler, "EXIT")) {
        error_raise_exception(CALL(error_system_exit, "new", string_from_text("exit")));
    } else if (!is_string(handler) && !is_nil(handler)) {
        CALL(handler, "call", fixnum(number));
    } else if (is_string(handler) && !is_command(handler, "IGNORE") && !is_command(handler, "SYSTEM_DEFAULT")) {
        CALL(main_object, "eval", handler, constant_get(class_object, SYM("TOPLEVEL_BINDING"), CONSTANT_OWN));
    }
    return VALUE_NIL;
}

static int first_pending(void)
{
    for (int number = 1; number < NSIG; number++) {
        if (atomic_load(&arrivals[number]) > 0)
            return number;
    }
    return 0;
}

/* A handler that raises leaves the others for the next poll. */
static value end_dispatch(void *data)
{
    if (first_pending())
        thread_post_signal();
    return VALUE_NIL;
}

void signal_run_pending(void)
{
    for (int number; (number = first_pending());) {
        atomic_fetch_sub(&arrivals[number], 1);
        error_ensure(dispatch, end_dispatch, &number);
    }
}

static value forget_exit_trap(void *data)
{
    hash_delete(handlers, fixnum(EXIT_TRAP));
    return VALUE_NIL;
}

void signal_run_exit_trap(void)
{
    error_ensure(dispatch, forget_exit_trap, &(int){EXIT_TRAP});
}

/* A leading minus sign, which stands for a process group, makes it negative. */
static int number_from_name(value signal)
{
    value name = is_symbol(signal) ? symbol_name(signal) : try_convert_to_string(signal);
    if (is_nil(name))
        error_raise(error_argument, "bad signal type %T", signal);
    const char *text = string_to_text(name);
    bool is_negative = *text == '-';
    text += is_negative;
    int number = signal_number(text);
    if (number < 0)
        error_raise(error_argument, "unsupported signal '%s%s'", strncmp(text, "SIG", strlen("SIG")) ? "SIG" : "",
                    text);
    return is_negative ? -number : number;
}

static int trappable_number(value signal)
{
    long number = is_fixnum(signal) ? fixnum_value(signal) : number_from_name(signal);
    if (number < 0 && !is_fixnum(signal))
        error_raise(error_argument, "negative signal name: %V", signal);
    if (number < 0 || number >= NSIG)
        error_raise(error_argument, "invalid signal number (%ld)", number);
    if (number == SIGSEGV || number == SIGBUS || number == SIGILL || number == SIGFPE ||
        number == THREAD_INTERRUPT_SIGNAL)
        error_raise(error_argument, "can't trap reserved signal: SIG%s", signal_name((int)number));
    return (int)number;
}

static value canonical_handler(value handler)
{
    if (is_symbol(handler))
        handler = symbol_name(handler);
    if (is_command(handler, "") || is_command(handler, "SIG_IGN"))
        return string_from_text("IGNORE");
    if (is_command(handler, "SIG_DFL"))
        return string_from_text("DEFAULT");
    return is_string(handler) ? string_copy(handler) : handler;
}

static sighandler_t action_for(int number, value handler)
{
    if (is_nil(handler) || is_command(handler, "IGNORE"))
        return SIG_IGN;
    if (is_command(handler, "SYSTEM_DEFAULT"))
        return SIG_DFL;
    return is_command(handler, "DEFAULT") ? default_action(number) : record;
}

static value name_of_action(int number, sighandler_t action)
{
    if (action == SIG_IGN)
        return string_from_text("IGNORE");
    if (action == discard)
        return VALUE_NIL;
    bool is_systems = action == SIG_DFL && number != EXIT_TRAP && number != SIGCHLD;
    return string_from_text(is_systems ? "SYSTEM_DEFAULT" : "DEFAULT");
}

static value signal_trap(value self, int argc, const value *argv)
{
    int number = trappable_number(argv[0]);
    if (argc < 2 && !block_given())
        error_raise(error_argument, "tried to create Proc object without a block");
    value handler = argc < 2 ? block_to_proc(current_block()) : canonical_handler(argv[1]);
    sighandler_t action = number == EXIT_TRAP ? SIG_DFL : install(number, action_for(number, handler));
    if (action == SIG_ERR)
        error_raise_errno(errno, "SIG%s", signal_name(number) ? signal_name(number) : "RT");
    value previous = hash_find(handlers, fixnum(number));
    hash_set(handlers, fixnum(number), handler);
    return is_undefined(previous) ? name_of_action(number, action) : previous;
}

static value ascii_text(const char *text)
{
    return string_new(text, (long)strlen(text), ENCODING_US_ASCII);
}

static value signal_list(value self, int argc, const value *argv)
{
    value list = hash_new(COUNT_OF(names));
    for (const struct named_number *row = names; row->name; row++)
        hash_set(list, ascii_text(row->name), fixnum(row->number));
    return list;
}

static value signal_name_method(value self, int argc, const value *argv)
{
    const char *name = signal_name(convert_to_int(argv[0]));
    return name ? ascii_text(name) : VALUE_NIL;
}

/* A process that signals itself sees the effect before `kill` returns, whichever thread the kernel would pick. */
static int send_signal(int pid, int number)
{
    if (number < 0)
        return killpg(pid, -number);
    struct sigaction action;
    if (pid != getpid() || sigaction(number, NULL, &action) < 0 || action.sa_handler != record)
        return kill(pid, number);
    record(number);
    return 0;
}

static value process_kill(value self, int argc, const value *argv)
{
    int number = is_fixnum(argv[0]) ? convert_to_int(argv[0]) : number_from_name(argv[0]);
    for (int i = 1; i < argc; i++)
        process_check(send_signal(convert_to_int(argv[i]), number));
    thread_check_interrupts();
    return fixnum(argc - 1);
}

static const struct builtin functions[] = {
    {"list", signal_list, 0, 0, 0},
    {"signame", signal_name_method, 1, 1, 0},
    {0},
};

static const struct builtin kernel_functions[] = {
    {"trap", signal_trap, 1, 2, 0},
    {0},
};

static const struct builtin process_functions[] = {
    {"kill", process_kill, 2, ANY_COUNT, 0},
    {0},
};

void process_define_signal(void)
{
    gc_add_root(&handlers);
    handlers = hash_new(0);
    value module = module_define(class_object, "Signal");
    define_module_functions(module, functions);
    define_module_functions(module, kernel_functions);
    define_module_functions(module_kernel, kernel_functions);
    define_module_functions(module_process, process_functions);
}
