#include "server/worker/mold.h"

#include "server/http/access_log.h"
#include "server/log/log.h"
#include "server/process/channel.h"
#include "server/process/process.h"
#include "server/worker/application.h"
#include "server/worker/forks.h"
#include "server/worker/signals.h"
#include "server/worker/worker.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* A promoted worker's child takes this over. */
static int supervisor_channel;

static bool boot(const struct release *release, const struct application_addresses *addresses, struct problem *problem)
{
    if (chdir(release->directory) != 0) {
        return problem_set(problem, "cannot enter %s: %s", release->directory, strerror(errno));
    }
    setenv("PWD", release->directory, true);
    setenv("RACK_ENV", release->settings.environment, true);
    return application_load(release, addresses, problem);
}

/* The old mold still answers for this heap, so a failure here must finalize nothing. */
static void succeed_worker(int channel)
{
    supervisor_channel = channel;
    process_take_role(NULL, "mold");
    forks_note_figures(NULL);
    if (!channel_tell(channel, CHANNEL_FORKED, getpid()) || !application_seal() ||
        !channel_tell(channel, CHANNEL_READY, getpid())) {
        log_flush();
        _exit(EXIT_FAILURE);
    }
}

/* With workers = 0 the mold becomes the worker itself, so the threads and sockets of the boot go on working. */
static void fork_worker(const struct mold_context *context, struct channel_message *request)
{
    int channel = request->descriptors[0];
    struct shared_figures *figures = shared_figures_map(request->descriptors[1]);
    if (figures == NULL) {
        log_sparingly("cannot map a worker's figures: %s", strerror(errno));
        return;
    }
    pid_t pid = context->release->is_single ? 0 : application_fork();
    if (pid == 0) {
        forks_note_figures(figures);
        close(supervisor_channel);
        close(request->descriptors[1]);
        request->descriptor_count = 0;
        succeed_worker(worker_run(&(struct worker_context){.settings = &context->release->settings,
                                                           .listeners = context->listeners,
                                                           .board = context->board,
                                                           .figures = figures,
                                                           .index = (unsigned)request->number,
                                                           .channel = channel}));
        return;
    }
    shared_figures_unmap(figures);
    if (pid > 0) {
        channel_tell(channel, CHANNEL_FORKED, pid);
    }
}

static void reap(void *data)
{
    pid_t pid = *(pid_t *)data;
    int status;
    pid_t reaped;
    while ((reaped = waitpid(pid, &status, 0)) < 0 && errno == EINTR) {
    }
    if (reaped == pid) {
        process_report_worker(pid, status);
    }
}

static void handle(const struct mold_context *context, struct channel_message *message)
{
    if (message->type == CHANNEL_FORK) {
        fork_worker(context, message);
    } else if (message->type == CHANNEL_REAP) {
        vm_without_gvl(reap, &(pid_t){(pid_t)message->number});
    } else if (message->type == CHANNEL_LOG) {
        log_redirect(message->descriptors[0]);
    } else if (message->type == CHANNEL_BEQUEATH) {
        log_flush();
        _exit(EXIT_SUCCESS);
    }
}

/* There are some only if the supervisor has died. They are draining, and our exit must not finalize what they use. */
static void await_children(void *unused)
{
    while (wait(NULL) > 0 || errno == EINTR) {
    }
}

static void prepare_for_forking(const struct settings *settings)
{
    /* Compaction makes caches forget the constants that may have moved, so those are sealed before the warm-up. */
    if (settings->warmup[0] != '\0' && application_seal()) {
        application_warm_up(settings->warmup);
    }
    if (!application_prepare_to_fork() || !application_notify(VM_NAME("log_stray_threads")) || !application_seal()) {
        application_exit(EXIT_FAILURE);
    }
}

/* No page will be shared, so nothing is sealed. The before_fork hooks run, because after_fork hooks undo them. */
static void prepare_for_serving(const struct settings *settings)
{
    if (settings->warmup[0] != '\0') {
        application_warm_up(settings->warmup);
    }
    if (!application_notify(VM_NAME("before_fork"))) {
        application_exit(EXIT_FAILURE);
    }
}

void mold_run(const struct mold_context *context)
{
    struct problem problem;
    pid_t supervisor = getppid();
    supervisor_channel = context->channel;
    process_take_role(context->release->rackup, "mold");
    signals_enter_mold();
    forks_start(context->listeners, context->board);
    /* Nobody reads the channel while the application loads, and that may take for ever. */
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    struct application_addresses addresses = {context->listeners, context->admin, context->token_file};
    if (!access_log_start(&context->release->settings, context->release->directory, &problem) ||
        !boot(context->release, &addresses, &problem)) {
        struct channel_message message = {.type = CHANNEL_FAILED};
        snprintf(message.text, sizeof message.text, "%.*s", CHANNEL_TEXT_SIZE - 1, problem.text);
        channel_send(context->channel, &message);
        application_exit(EXIT_FAILURE);
    }
    if (context->release->is_single) {
        prepare_for_serving(&context->release->settings);
    } else {
        prepare_for_forking(&context->release->settings);
    }
    prctl(PR_SET_PDEATHSIG, 0);
    channel_tell(context->channel, CHANNEL_READY, getpid());

    struct channel_message message;
    enum channel_outcome outcome;
    while ((outcome = channel_receive(supervisor_channel, &message)) != CHANNEL_CLOSED) {
        if (outcome == CHANNEL_RECEIVED) {
            handle(context, &message);
            channel_close_descriptors(&message);
        } else {
            application_await(supervisor_channel);
        }
    }
    listeners_close(context->listeners);
    process_limit_life(context->release->settings.timeout.drain + 2 * PROCESS_EXIT_GRACE_NS);
    if (getppid() != supervisor) {
        vm_without_gvl(await_children, NULL);
    }
    application_exit(EXIT_SUCCESS);
}

void mold_check(const struct release *release)
{
    struct problem problem;
    forks_start(NULL, NULL);
    bool loads = boot(release, &(struct application_addresses){0}, &problem);
    bool gems_load = application_check_gems();
    if (!loads) {
        fprintf(stderr, "prong: the application did not load: %s\n", problem.text);
    }
    if (!loads || !gems_load) {
        application_exit(EXIT_FAILURE);
    }
    dprintf(STDOUT_FILENO, "The settings are valid, and %s loads.\n", release->settings.rackup);
    application_exit(EXIT_SUCCESS);
}
