#include "server/worker/signals.h"

#include "vm/vm.h"

#include <errno.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <unistd.h>

static const int STOP_SIGNALS[] = {SIGTERM, SIGINT, SIGQUIT, 0};
static const int OTHER_SIGNALS[] = {SIGHUP, SIGUSR1, SIGUSR2, SIGPIPE, 0};

static volatile sig_atomic_t owner;
static volatile sig_atomic_t stop_event = -1;

/* These are handlers rather than SIG_IGN, which the programs that the application runs would inherit. */
static void on_other_signal(int number)
{
    if (getpid() != owner && number != SIGPIPE) {
        signal(number, SIG_DFL);
        raise(number);
    }
}

static void on_stop_signal(int number)
{
    int error = errno;
    if (getpid() != owner) {
        on_other_signal(number);
    } else if (stop_event >= 0) {
        eventfd_write(stop_event, 1);
    }
    errno = error;
}

static void install(const int *numbers, void (*handler)(int number))
{
    for (; *numbers != 0; numbers++) {
        sigaction(*numbers, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_RESTART}, NULL);
    }
}

void signals_enter_mold(void)
{
    owner = getpid();
    install(STOP_SIGNALS, on_stop_signal);
    install(OTHER_SIGNALS, on_other_signal);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

void signals_enter_worker(int stop_descriptor)
{
    owner = getpid();
    stop_event = stop_descriptor;
    /* Again, because the application may have trapped them while it loaded. */
    install(STOP_SIGNALS, on_stop_signal);
}

void signals_leave_worker(void)
{
    stop_event = -1;
    owner = getpid();
}

static void leave(const int *numbers)
{
    for (; *numbers != 0; numbers++) {
        struct sigaction action;
        sigaction(*numbers, NULL, &action);
        if (action.sa_handler == on_stop_signal || action.sa_handler == on_other_signal) {
            vm_restore_signal(*numbers);
        }
    }
}

void signals_leave_server(void)
{
    leave(STOP_SIGNALS);
    leave(OTHER_SIGNALS);
}
