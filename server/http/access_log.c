#include "server/http/access_log.h"

#include "server/base/descriptors.h"
#include "server/base/monotonic.h"
#include "server/log/log.h"
#include "server/log/queue.h"
#include "server/log/record.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

/* Long enough that a busy worker writes rarely, and too short for someone who watches the log to notice. */
#define GATHERING_NS (20 * MILLISECOND_NS)

/* Together with the numbers, the values that a client chooses fit in a line. */
enum {
    PATH_ROOM = 2048,
    AGENT_ROOM = 512,
    SHORT_ROOM = 192,
};

static const char *const TIMING_KEYS[TIMING_KINDS] = {
    [TIMING_QUEUE] = "queue_ns",       [TIMING_SERVICE] = "service_ns", [TIMING_RUNNING] = "running_ns",
    [TIMING_GVL_WAIT] = "gvl_wait_ns", [TIMING_BLOCKED] = "blocked_ns", [TIMING_GC] = "gc_ns",
};

static char path[PATH_MAX + SETTINGS_TEXT_SIZE]; /* Empty when the log is off. */
static atomic_uint *reopenings;                  /* Shared by all the server's processes. */
static atomic_ulong dropped;
static atomic_int cause; /* Of the latest drop: an errno, or 0 for a full queue. */

bool access_log_prepare(struct problem *problem)
{
    reopenings = mmap(NULL, sizeof *reopenings, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    return reopenings != MAP_FAILED || problem_set(problem, "cannot map shared memory: %s", strerror(errno));
}

void access_log_reopen(void)
{
    ++*reopenings;
}

bool access_log_start(const struct settings *settings, const char *directory, struct problem *problem)
{
    const char *given = settings->access_log;
    bool is_file = given[0] != '\0' && strcmp(given, "-") != 0;
    bool is_relative = is_file && given[0] != '/';
    snprintf(path, sizeof path, "%s%s%s", is_relative ? directory : "", is_relative ? "/" : "", given);
    return !is_file || log_check(path, problem) || problem_prefix(problem, "access_log");
}

static void report_losses(void)
{
    unsigned long count = atomic_exchange(&dropped, 0);
    if (count > 0) {
        char message[128];
        snprintf(message, sizeof message, "%lu lines of the access log were dropped: %s", count,
                 cause != 0 ? strerror(cause) : "they came faster than they could be written");
        dropped += log_offer(message) ? 0 : count;
    }
}

static void report_losses_sparingly(void)
{
    static _Atomic uint64_t reported;
    uint64_t second = monotonic_now() / SECOND_NS;
    if (dropped > 0 && atomic_exchange(&reported, second) != second) {
        report_losses();
    }
}

static void note_loss(size_t lines, int error)
{
    cause = error;
    dropped += lines;
    report_losses_sparingly();
}

static void on_loss(struct slice lines, int error)
{
    size_t count = 0;
    for (; lines.length > 0; count++) {
        slice_split(&lines, '\n');
    }
    note_loss(count, error);
}

/* If the file cannot be opened anew, the earlier one is better than none, and the next batch tries again. */
static int current_descriptor(void)
{
    static int file = -1;
    static unsigned seen;
    report_losses_sparingly();
    if (strcmp(path, "-") == 0) {
        return STDOUT_FILENO;
    }
    unsigned wanted = *reopenings;
    int fresh = file < 0 || seen != wanted ? log_open_file(path) : -1;
    if (fresh >= 0) {
        if (file >= 0) {
            close(file);
        }
        descriptor_set_mark(fresh, DESCRIPTOR_SERVERS);
        file = fresh;
        seen = wanted;
    }
    return file;
}

static const struct queue_sink SINK = {GATHERING_NS, current_descriptor, on_loss};

static void describe_request(struct record *record, const struct http_request *request)
{
    if (request->text.bytes == NULL) {
        return;
    }
    record_text(record, "method", http_request_text(request, request->method), SHORT_ROOM);
    record_text(record, "host", http_request_text(request, request->host), SHORT_ROOM);
    /* The query is left out, because it often holds secrets. */
    record_text(record, "path", http_request_text(request, request->path), PATH_ROOM);
}

void access_log_request(const struct http_connection *connection, struct access_result result,
                        const struct timings *timings)
{
    if (path[0] == '\0') {
        return;
    }
    const struct http_request *request = &connection->parser.request;
    struct record record;
    record_begin(&record);
    record_text(&record, "peer", slice_of(connection->peer), SHORT_ROOM);
    describe_request(&record, request);
    if (result.status != 0) {
        record_number(&record, "status", (uint64_t)result.status);
    }
    if (timings != NULL) {
        record_number(&record, "body_bytes", result.body_bytes);
        for (enum timing kind = 0; kind < TIMING_KINDS; kind++) {
            record_number(&record, TIMING_KEYS[kind], timings->ns[kind]);
        }
    }
    record_text(&record, "forwarded_for", http_request_header(request, "x-forwarded-for"), SHORT_ROOM);
    record_text(&record, "request_id", http_request_header(request, "x-request-id"), SHORT_ROOM);
    record_text(&record, "user_agent", http_request_header(request, "user-agent"), AGENT_ROOM);
    if (!queue_add(QUEUE_ACCESS, &SINK, record_end(&record))) {
        note_loss(1, 0);
    }
}

void access_log_flush(void)
{
    queue_await(QUEUE_ACCESS, LOG_EXIT_PATIENCE_NS);
    if (dropped > 0) {
        log_flush();
        report_losses();
    }
}
