/* Anything may be broken by now, so nothing here allocates, and a second fault simply ends the process. */
#include "vm/interp/crash.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "vm/data/string.h"
#include "vm/interp/execution.h"

enum {
    MOST_FRAMES = 100, /* A runaway recursion has thousands, and the first ones tell the story. */
    LONGEST_LINE = 1024,
    HANDLER_STACK_SIZE = 64 << 10,
};

static const int fatal_signals[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT};

__attribute__((format(printf, 1, 2))) static void say(const char *format, ...)
{
    char line[LONGEST_LINE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    if (write(STDERR_FILENO, line, strlen(line)) < 0)
        return;
}

static void say_frame(const struct frame *frame)
{
    const struct code *code = frame->environment.code;
    const struct method *method = frame->environment.method;
    if (code) {
        uint32_t offset = frame_offset(frame);
        say("    %.*s:%d:in '%s%s'\n", (int)string_length(code->path), string_bytes(code->path),
            offset ? code_line_at(code, offset - 1) : code->first_line, code->block_depth ? "block in " : "",
            symbol_text(code->name));
    } else if (method) {
        Dl_info library;
        bool is_foreign = method->foreign && dladdr(method->foreign, &library);
        say("    in '%s'%s%s\n", symbol_text(method->original_name), is_foreign ? " of the extension " : "",
            is_foreign ? library.dli_fname : "");
    }
}

static void on_fatal_signal(int number)
{
    void *addresses[MOST_FRAMES];
    say("prong: process %d has crashed with SIG%s\nC backtrace:\n", getpid(), sigabbrev_np(number));
    backtrace_symbols_fd(addresses, backtrace(addresses, MOST_FRAMES), STDERR_FILENO);
    const struct frame *innermost = current_frame;
    const struct frame *end = frames_end;
    if (innermost) {
        say("Ruby backtrace of the thread that had the GVL last:\n");
        for (const struct frame *frame = innermost; frame < end && frame < innermost + MOST_FRAMES; frame++)
            say_frame(frame);
    }
    raise(number);
}

void crash_install_handlers(void)
{
    /* For an overflow of the main thread's stack. */
    static char handler_stack[HANDLER_STACK_SIZE];
    stack_t stack;
    if (sigaltstack(NULL, &stack) == 0 && stack.ss_flags == SS_DISABLE)
        sigaltstack(&(stack_t){.ss_sp = handler_stack, .ss_size = sizeof handler_stack}, NULL);
    struct sigaction action = {.sa_handler = on_fatal_signal, .sa_flags = SA_RESETHAND | SA_ONSTACK};
    for (size_t i = 0; i < COUNT_OF(fatal_signals); i++) {
        struct sigaction before;
        if (sigaction(fatal_signals[i], NULL, &before) == 0 && before.sa_handler == SIG_DFL)
            sigaction(fatal_signals[i], &action, NULL);
    }
    /* The first call loads the unwinder, which takes malloc's lock. */
    void *address;
    backtrace(&address, 1);
}
