/* A worker's GVL timeline in Chrome's trace format: a slice for each stretch that a thread ran, waited or was blocked.
 * It is read from the ring in shared memory, so it asks nothing of the worker. */
#include "server/admin/endpoint.h"
#include "server/base/monotonic.h"
#include "server/figures/text.h"
#include "server/fleet/fleet.h"
#include "server/process/loop.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

/* Far less than the ring holds, even at the highest rate of requests. */
static const uint64_t READ_INTERVAL_NS = 10 * MILLISECOND_NS;

enum {
    /* Some 200,000 slices. The trace ends early rather than grow past what a viewer opens with ease. */
    LARGEST_TRACE = 16 * 1024 * 1024,
    /* A thread has the lane of its id, until one that is this much younger takes it. */
    LANES = 2 * STATISTICS_THREAD_ROWS,
};

struct lane {
    uint32_t thread_id;
    uint32_t state;
    uint64_t since_ns;
};

struct trace {
    struct http_connection *connection;
    unsigned index;
    pid_t pid;
    uint64_t start_ns;
    uint64_t end_ns;
    uint64_t next_event;
    uint64_t lost_events;
    struct event *timer;
    struct buffer text;
    struct lane lanes[LANES];
};

static bool is_traced[SETTINGS_MAX_WORKERS];

static void append_microseconds(struct buffer *text, const char *key, uint64_t ns)
{
    answer_append_format(text, ",\"%s\":%" PRIu64 ".%03" PRIu64, key, ns / MICROSECOND_NS, ns % MICROSECOND_NS);
}

static void end_slice(struct trace *trace, struct lane *lane, uint64_t at_ns)
{
    if (lane->state != THREAD_UNUSED && at_ns > lane->since_ns) {
        answer_append_format(&trace->text, ",\n{\"name\":\"%s\",\"ph\":\"X\",\"pid\":%d,\"tid\":%" PRIu32,
                             text_thread_state(lane->state), trace->pid, lane->thread_id);
        append_microseconds(&trace->text, "ts", lane->since_ns - trace->start_ns);
        append_microseconds(&trace->text, "dur", at_ns - lane->since_ns);
        buffer_append_text(&trace->text, "}");
    }
    lane->since_ns = MAX(lane->since_ns, at_ns);
}

/* Returns whether the thread is new to the trace. */
static bool enter(struct trace *trace, struct timeline_event event)
{
    struct lane *lane = &trace->lanes[event.thread_id % LANES];
    bool is_new = lane->thread_id != event.thread_id;
    end_slice(trace, lane, MIN(MAX(event.at_ns, trace->start_ns), trace->end_ns));
    lane->thread_id = event.thread_id;
    lane->state = event.state;
    return is_new;
}

static void name_thread(struct trace *trace, const struct thread_statistics *row)
{
    if (row->name[0] != '\0') {
        json_t *event = json_pack("{s:s, s:s, s:i, s:I, s:{s:o}}", "name", "thread_name", "ph", "M", "pid", trace->pid,
                                  "tid", (json_int_t)row->id, "args", "name", text_thread_name(row));
        buffer_append_text(&trace->text, ",\n");
        answer_append_json(&trace->text, event, JSON_COMPACT);
        json_decref(event);
    }
}

static void name_newcomer(struct trace *trace, const struct vm_statistics *vm, uint32_t thread_id)
{
    size_t used = vm->thread_rows_used;
    for (size_t i = 0; i < MIN(used, STATISTICS_THREAD_ROWS); i++) {
        struct thread_statistics row;
        if (vm->threads[i].id == thread_id && thread_statistics_read(&vm->threads[i], &row)) {
            name_thread(trace, &row);
        }
    }
}

static void read_events(struct trace *trace, const struct vm_statistics *vm)
{
    uint64_t count = vm->timeline.event_count;
    for (; trace->next_event < count; trace->next_event++) {
        struct timeline_event event = vm->timeline.events[trace->next_event % TIMELINE_EVENTS];
        atomic_thread_fence(memory_order_acquire);
        if (vm->timeline.event_count - trace->next_event >= TIMELINE_EVENTS) {
            trace->lost_events++;
        } else if (enter(trace, event)) {
            name_newcomer(trace, vm, event.thread_id);
        }
    }
}

static void finish(struct trace *trace, uint64_t now)
{
    uint64_t end_ns = MIN(now, trace->end_ns);
    for (size_t i = 0; i < LANES; i++) {
        end_slice(trace, &trace->lanes[i], end_ns);
    }
    answer_append_format(&trace->text,
                         "\n],\"otherData\":{\"duration_ns\":%" PRIu64 ",\"ended_early\":%s,\"lost_events\":%" PRIu64
                         "}}\n",
                         end_ns - trace->start_ns, now < trace->end_ns ? "true" : "false", trace->lost_events);
    answer_buffer(trace->connection, "application/json", &trace->text);
    is_traced[trace->index] = false;
    event_free(trace->timer);
    free(trace);
}

static struct vm_statistics *find_figures(pid_t pid)
{
    const struct worker *worker;
    TAILQ_FOREACH(worker, &fleet_record()->workers, link)
    {
        if (worker->pid == pid) {
            return &worker->figures->vm;
        }
    }
    return NULL;
}

static void on_timer(evutil_socket_t unused, short what, void *data)
{
    struct trace *trace = data;
    struct vm_statistics *vm = find_figures(trace->pid);
    uint64_t now = monotonic_now();
    if (vm != NULL) {
        read_events(trace, vm);
        if (now < trace->end_ns && buffer_length(&trace->text) < LARGEST_TRACE) {
            loop_arm(trace->timer, MIN(READ_INTERVAL_NS, trace->end_ns - now));
            return;
        }
        vm->timeline.record_until_ns = 0;
    }
    finish(trace, now);
}

/* Recording begins before the states are read, so no change falls between the two. */
static void begin(struct trace *trace, struct vm_statistics *vm)
{
    trace->next_event = vm->timeline.event_count;
    vm->timeline.record_until_ns = trace->end_ns;
    answer_append_format(&trace->text,
                         "{\"traceEvents\":[\n{\"name\":\"process_name\",\"ph\":\"M\",\"pid\":%d,"
                         "\"args\":{\"name\":\"worker %u\"}}",
                         trace->pid, trace->index);
    size_t used = vm->thread_rows_used;
    for (size_t i = 0; i < MIN(used, STATISTICS_THREAD_ROWS); i++) {
        struct thread_statistics row;
        if (thread_statistics_read(&vm->threads[i], &row)) {
            /* From the start, even if the state began a moment after it, so that no lane opens with a gap. */
            enter(trace, (struct timeline_event){trace->start_ns, (uint32_t)row.id, row.state});
            name_thread(trace, &row);
        }
    }
}

void trace_start(const struct endpoint_call *call)
{
    const struct worker *worker = fleet_find_serving(call->worker == ENDPOINT_ALL_WORKERS ? 0 : (unsigned)call->worker);
    if (worker == NULL) {
        answer_no_such_worker(call->connection);
        return;
    }
    if (is_traced[worker->index]) {
        answer_error(call->connection, 409, "the worker is being traced already");
        return;
    }
    struct trace *trace = calloc(1, sizeof *trace);
    struct event *timer = trace != NULL ? evtimer_new(fleet_record()->base, on_timer, trace) : NULL;
    if (timer == NULL) {
        free(trace);
        answer_error(call->connection, 503, "out of memory");
        return;
    }
    is_traced[worker->index] = true;
    trace->connection = call->connection;
    trace->index = worker->index;
    trace->pid = worker->pid;
    trace->start_ns = monotonic_now();
    trace->end_ns = trace->start_ns + call->duration_ns;
    trace->timer = timer;
    begin(trace, &worker->figures->vm);
    loop_arm(trace->timer, 0);
}
