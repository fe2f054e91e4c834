#include "server/worker/inspection.h"

#include "server/log/log.h"
#include "server/process/process.h"
#include "server/worker/question.h"
#include "server/worker/stacks.h"
#include "vm/vm.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* What a pipe holds. */
enum {
    OUTPUT_BUFFER_SIZE = 64 * 1024
};

static bool end_answer(FILE *output)
{
    return fputc('\0', output) != EOF && fflush(output) == 0;
}

static bool write_heap(const struct channel_message *message)
{
    static char buffer[OUTPUT_BUFFER_SIZE];
    FILE *output = fdopen(message->descriptors[0], "w");
    if (output == NULL || setvbuf(output, buffer, _IOFBF, sizeof buffer) != 0) {
        return false;
    }
    switch (message->number) {
    case QUESTION_COUNTS:
        return vm_write_object_counts(output) && end_answer(output);
    case QUESTION_RETAINERS:
        return vm_write_retainers(output, message->text) && end_answer(output);
    default:
        return vm_dump_heap(output, message->number == QUESTION_DUMP_WITH_VALUES) && end_answer(output);
    }
}

static void reap(void *pid)
{
    while (waitpid(*(pid_t *)pid, NULL, 0) < 0 && errno == EINTR) {
    }
}

/* A copy of the worker reads the heap, so that requests stall only for the fork. */
static void answer_from_fork(const struct channel_message *message)
{
    pid_t pid = fork();
    if (pid < 0) {
        log_line("cannot fork to read the heap: %s", strerror(errno));
    } else if (pid > 0) {
        vm_without_gvl(reap, &pid);
    } else {
        process_close_inherited(message->descriptors, 1);
        /* The supervisor adopts the second child, so the application's Process.wait never sees or waits for it. */
        _exit(fork() == 0 && !write_heap(message) ? EXIT_FAILURE : EXIT_SUCCESS);
    }
}

static void collect(int pipe, bool compacts)
{
    uint64_t started = monotonic_now();
    struct vm_collection done = vm_collect(compacts);
    dprintf(pipe,
            "{\"pause_ns\":%" PRIu64 ",\"freed_objects\":%" PRIu64 ",\"moved_objects\":%" PRIu64
            ",\"used_pages_before\":%" PRIu64 ",\"used_pages\":%" PRIu64 "}%c",
            monotonic_now() - started, done.freed_objects, done.moved_objects, done.used_pages_before, done.used_pages,
            '\0');
}

static bool is_withdrawn(int pipe)
{
    return pipe < 0 || poll(&(struct pollfd){.fd = pipe}, 1, 0) > 0;
}

void inspection_answer(const struct channel_message *message)
{
    enum question question = (enum question)message->number;
    int pipe = message->descriptors[0];
    if (is_withdrawn(pipe)) {
        return;
    }
    if (question_needs_fork(question)) {
        answer_from_fork(message);
    } else if (question == QUESTION_GC_START || question == QUESTION_GC_COMPACT) {
        collect(pipe, question == QUESTION_GC_COMPACT);
    } else {
        vm_trace_allocations(question == QUESTION_TRACE_START);
        dprintf(pipe, "{\"tracing\":%s}%c", question == QUESTION_TRACE_START ? "true" : "false", '\0');
    }
}

/* A fork that kept this pipe, as a refork's mold would, hides the worker's end from whoever waits for the profile. */
static atomic_int profile_pipe = -1;

static void disown_profile(void)
{
    int pipe = atomic_exchange(&profile_pipe, -1);
    if (pipe >= 0) {
        close(pipe);
    }
}

static void watch_forks(void)
{
    pthread_atfork(NULL, NULL, disown_profile);
}

static bool write_profile(FILE *output, uint64_t duration_ns)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);
    /* So that a fork has nothing to flush when it exits. */
    setvbuf(output, NULL, _IONBF, 0);
    profile_pipe = fileno(output);
    bool is_written = stacks_write_profile(output, duration_ns);
    profile_pipe = -1;
    return is_written;
}

static void *write_stacks(void *data)
{
    struct channel_message *message = data;
    pthread_detach(pthread_self());
    pthread_setname_np(pthread_self(), "prong stacks");
    FILE *output = fdopen(message->descriptors[0], "w");
    if (output == NULL) {
        channel_close_descriptors(message);
    } else {
        if (message->number == QUESTION_PROFILE ? write_profile(output, strtoull(message->text, NULL, 10))
                                                : stacks_write_backtraces(output)) {
            end_answer(output);
        }
        fclose(output);
    }
    free(message);
    return NULL;
}

bool inspection_answer_at_once(const struct channel_message *message)
{
    if (message->number != QUESTION_BACKTRACES && message->number != QUESTION_PROFILE) {
        return false;
    }
    struct channel_message *copy = is_withdrawn(message->descriptors[0]) ? NULL : malloc(sizeof *copy);
    if (copy != NULL) {
        *copy = *message;
        copy->descriptors[0] = fcntl(message->descriptors[0], F_DUPFD_CLOEXEC, 0);
        pthread_t thread;
        if (pthread_create(&thread, NULL, write_stacks, copy) != 0) {
            log_sparingly("cannot start a thread to read the stacks");
            channel_close_descriptors(copy);
            free(copy);
        }
    }
    return true;
}
