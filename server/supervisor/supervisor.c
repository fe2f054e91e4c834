#include "server/supervisor/supervisor.h"

#include "server/admin/admin.h"
#include "server/admin/metrics.h"
#include "server/admin/token.h"
#include "server/fleet/fleet.h"
#include "server/fleet/patrol.h"
#include "server/http/access_log.h"
#include "server/log/log.h"
#include "server/process/loop.h"
#include "server/supervisor/account.h"
#include "server/supervisor/daemon.h"
#include "server/supervisor/systemd.h"
#include "server/tls/context.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <unistd.h>

static const int HANDLED_SIGNALS[] = {SIGTERM, SIGINT,  SIGQUIT, SIGHUP,  SIGUSR1,
                                      SIGUSR2, SIGTTIN, SIGTTOU, SIGCHLD, SIGPIPE};

static const struct settings_sources *sources;
static struct release first_release;
static struct event_base *base;
static struct listeners listeners;
static bool detached;
static bool is_reloading;
static int exit_status;

static void reopen_log(void)
{
    struct problem problem;
    if (first_release.settings.log[0] == '\0') {
        return;
    }
    if (log_open(first_release.settings.log, &problem)) {
        fleet_share_log();
    } else {
        log_line("%s", problem.text);
    }
}

static void announce(void)
{
    char text[ADDRESS_TEXT_SIZE];
    const struct settings *settings = &fleet_record()->current->release.settings;
    for (size_t i = 0; i < listeners.count; i++) {
        log_line("listening on %s", address_format(&listeners.addresses[i], text));
    }
    log_line("ready: %s in %s; workers: %d, threads in each: %d", settings->rackup, settings->environment,
             (int)settings->workers, (int)settings->threads);
    /* Until now the terminal had the log, so that it would show why a boot failed. */
    if (detached) {
        log_flush();
        reopen_log();
        log_line("running as a daemon");
        daemon_announce_ready();
    }
}

static void on_outcome(const char *failure)
{
    const struct generation *current = fleet_record()->current;
    if (failure == NULL && current->number == 0) {
        announce();
    } else if (failure == NULL) {
        log_line("%s: generation %u serves", current->reforks > 0 ? "reforked" : "reloaded", current->number);
    } else if (current != NULL) {
        log_line("the %s failed, and generation %u goes on serving: %s", is_reloading ? "reload" : "refork",
                 current->number, failure);
    } else {
        log_line("%s", failure);
        exit_status = EXIT_FAILURE;
        fleet_stop();
    }
    is_reloading = false;
    if (current != NULL) {
        systemd_notify_ready(current->number);
    }
    admin_report_reload(failure);
}

static void on_stopped(void)
{
    event_base_loopbreak(base);
}

static void in_mold(struct mold_context *context)
{
    token_forget();
    systemd_forget();
    context->admin = admin_address();
    context->token_file = token_generated_path();
}

static void report_unapplied(const struct settings *now)
{
    const struct settings *then = &first_release.settings;
    const struct {
        const char *key;
        bool is_same;
    } fixed[] = {
        {"bind", address_lists_equal(&now->bind, &then->bind)},
        {"user", strcmp(now->user, then->user) == 0},
        {"group", strcmp(now->group, then->group) == 0},
        {"pidfile", strcmp(now->pidfile, then->pidfile) == 0},
        {"log", strcmp(now->log, then->log) == 0},
        {"log.format", strcmp(now->log_format, then->log_format) == 0},
        {"admin", address_equals(&now->admin, &then->admin)},
        {"admin.token_file", strcmp(now->admin_token_file, then->admin_token_file) == 0},
    };
    for (size_t i = 0; i < sizeof fixed / sizeof *fixed; i++) {
        if (!fixed[i].is_same) {
            log_line("%s has changed, and keeps its old value until a restart", fixed[i].key);
        }
    }
}

/* It takes the place of whatever is still booting, even the first release, so the latest deploy always wins. */
static void reload(void)
{
    static struct release release;
    struct problem problem;
    if (fleet_record()->stopping ? problem_set(&problem, "the server is stopping")
                                 : release_resolve(&release, sources, &problem)) {
        log_line("reloading %s", release.rackup);
        report_unapplied(&release.settings);
        is_reloading = true;
        systemd_notify_reloading();
        fleet_deploy(&release);
    } else {
        log_line("the reload failed, and nothing has changed: %s", problem.text);
        admin_refuse(problem.text);
    }
}

static void refork(void)
{
    struct problem problem;
    if (!fleet_refork(&problem)) {
        log_line("not reforking: %s", problem.text);
        admin_refuse(problem.text);
    }
}

static void stop(void)
{
    if (!fleet_record()->stopping) {
        log_line("stopping: finishing the requests in progress");
        systemd_notify_stopping();
        fleet_stop();
        admin_report_reload("the server is stopping");
    }
}

static void act_on_signal(int number)
{
    if (number == SIGCHLD) {
        fleet_reap();
    } else if (number == SIGHUP) {
        reload();
    } else if (number == SIGUSR1) {
        access_log_reopen();
        reopen_log();
    } else if (number == SIGUSR2) {
        refork();
    } else if (number == SIGTTIN || number == SIGTTOU) {
        fleet_scale(number == SIGTTIN ? 1 : -1);
    } else if (number != SIGPIPE && fleet_record()->stopping) {
        log_line("stopping at once");
        fleet_kill();
    } else if (number != SIGPIPE) {
        stop();
    }
}

static void on_signal(evutil_socket_t descriptor, short what, void *data)
{
    struct signalfd_siginfo received;
    while (read(descriptor, &received, sizeof received) == sizeof received) {
        act_on_signal((int)received.ssi_signo);
    }
}

static bool watch_signals(struct problem *problem)
{
    sigset_t signals;
    sigemptyset(&signals);
    for (size_t i = 0; i < sizeof HANDLED_SIGNALS / sizeof *HANDLED_SIGNALS; i++) {
        sigaddset(&signals, HANDLED_SIGNALS[i]);
    }
    sigprocmask(SIG_BLOCK, &signals, NULL);
    /* If whoever started us ignores this one, the kernel would reap our children unseen. */
    signal(SIGCHLD, SIG_DFL);
    int descriptor = signalfd(-1, &signals, SFD_NONBLOCK | SFD_CLOEXEC);
    if (descriptor < 0) {
        return problem_set(problem, "signalfd: %s", strerror(errno));
    }
    loop_watch(base, descriptor, on_signal, NULL);
    return true;
}

/* The usual soft limit of 1,024 exists for select(2), which nothing here uses. */
static void raise_descriptor_limit(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

static bool settle_in(const struct settings *settings, struct problem *problem)
{
    if (detached && settings->log[0] == '\0') {
        return problem_set(problem, "--daemon needs --log FILE, or the log would be lost");
    }
    return (!detached || daemon_detach(problem)) &&
           (settings->pidfile[0] == '\0' || daemon_lock_pidfile(settings->pidfile, problem));
}

/* Root has read it once, but at a reload the user must. */
static bool check_certificate(const struct settings *settings, struct problem *problem)
{
    return settings->user[0] == '\0' || tls_context_load(settings, problem) ||
           problem_prefix(problem, "as the user %s", settings->user);
}

/* Only the application's listeners are opened with our first privileges. Files must be the user's, to be reopened. */
static bool open_ports(const struct settings *settings, struct problem *problem)
{
    for (unsigned i = 0; i < settings->bind.count && !listeners.are_adopted; i++) {
        struct address address = settings->bind.items[i];
        /* A proxy runs as another user. Like a port on loopback, the socket is open to all who can reach it. */
        if (address.kind == ADDRESS_UNIX && !address.has_mode) {
            address.has_mode = true;
            address.mode = ACCESSPERMS;
        }
        if (!listeners_add(&listeners, &address, problem)) {
            return problem_prefix(problem, "bind");
        }
    }
    if (!account_assume(settings, &listeners, problem) || !check_certificate(settings, problem) ||
        (settings->log[0] != '\0' && !log_check(settings->log, problem))) {
        return false;
    }
    return admin_start(settings, &(struct admin_actions){reload, refork, stop}, problem) ||
           problem_prefix(problem, "admin");
}

static bool start(struct problem *problem)
{
    const struct settings *settings = &first_release.settings;
    if (!release_resolve(&first_release, sources, problem) ||
        !systemd_adopt_sockets(&listeners, &settings->bind, problem) || !settle_in(settings, problem)) {
        return false;
    }
    log_set_format(settings->log_format);
    raise_descriptor_limit();
    /* The workers of a dead mold, and the processes that write dumps, become our children. */
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    base = loop_new();
    if (!fleet_start(base, &listeners, &(struct fleet_hooks){on_outcome, metrics_retire, on_stopped, in_mold},
                     problem)) {
        return false;
    }
    patrol_start();
    systemd_start_watchdog(base);
    return access_log_prepare(problem) && watch_signals(problem) && open_ports(settings, problem);
}

int supervisor_run(const struct settings_sources *settings_sources, bool detach)
{
    struct problem problem;
    sources = settings_sources;
    detached = detach;
    if (start(&problem)) {
        if (!detached) {
            reopen_log();
        }
        admin_announce();
        fleet_deploy(&first_release);
        event_base_dispatch(base);
        log_line("stopped");
    } else {
        fprintf(stderr, "prong: %s\n", problem.text);
        listeners_unlink(&listeners);
        exit_status = EXIT_FAILURE;
    }
    daemon_remove_pidfile();
    admin_finish();
    return exit_status;
}
