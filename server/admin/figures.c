/* The endpoints that answer from shared memory and /proc, and so work whatever state the workers are in. */
#include "server/admin/endpoint.h"
#include "server/base/monotonic.h"
#include "server/figures/procfs.h"
#include "server/figures/text.h"
#include "server/fleet/fleet.h"
#include "server/fleet/footprint.h"
#include "vm/vm.h"

#include <inttypes.h>
#include <sys/param.h>
#include <unistd.h>

static const char *const WORKER_STATES[] = {
    [WORKER_STARTING] = "starting",
    [WORKER_SERVING] = "serving",
    [WORKER_RETIRING] = "retiring",
    [WORKER_DRAINING] = "draining",
};

static const char *const TIMING_KEYS[TIMING_KINDS] = {
    [TIMING_QUEUE] = "queue_time",       [TIMING_SERVICE] = "service_time", [TIMING_RUNNING] = "running_time",
    [TIMING_GVL_WAIT] = "gvl_wait_time", [TIMING_BLOCKED] = "blocked_time", [TIMING_GC] = "gc_time",
};

static void set_number(json_t *object, const char *key, uint64_t number)
{
    json_object_set_new(object, key, json_integer((json_int_t)number));
}

static json_t *add_member(json_t *object, const char *key, json_t *member)
{
    return json_object_set_new(object, key, member) == 0 ? member : NULL;
}

static json_t *add_row(json_t *array)
{
    json_t *row = json_object();
    return json_array_append_new(array, row) == 0 ? row : NULL;
}

static uint64_t time_since(uint64_t moment)
{
    uint64_t now = monotonic_now();
    return now - MIN(moment, now);
}

uint64_t figures_age(const struct worker *worker)
{
    const struct vm_statistics *vm = &worker->figures->vm;
    uint64_t latest = worker->started;
    size_t used = vm->thread_rows_used;
    for (size_t i = 0; i < MIN(used, STATISTICS_THREAD_ROWS); i++) {
        latest = MAX(latest, vm->threads[i].since_ns);
    }
    return time_since(latest);
}

static void answer_each_worker(const struct endpoint_call *call, json_t *answer,
                               void (*describe)(json_t *row, const struct worker *worker,
                                                const struct endpoint_call *call))
{
    json_t *rows = add_member(answer, "workers", json_array());
    const struct worker *worker;
    TAILQ_FOREACH(worker, &fleet_record()->workers, link)
    {
        if (worker->pid != 0 && (call->worker == ENDPOINT_ALL_WORKERS || call->worker == (int)worker->index)) {
            json_t *row = add_row(rows);
            set_number(row, "index", worker->index);
            set_number(row, "pid", (uint64_t)worker->pid);
            set_number(row, "age_ns", figures_age(worker));
            describe(row, worker, call);
        }
    }
    if (call->worker != ENDPOINT_ALL_WORKERS && json_array_size(rows) == 0) {
        json_decref(answer);
        answer_no_such_worker(call->connection);
    } else {
        answer_json(call->connection, 200, answer);
    }
}

static bool any_worker_accepts(void)
{
    const struct worker *worker;
    TAILQ_FOREACH(worker, &fleet_record()->workers, link)
    {
        if (worker->state == WORKER_SERVING || worker->state == WORKER_RETIRING) {
            return true;
        }
    }
    return false;
}

static void answer_probe(const struct endpoint_call *call, const char *trouble)
{
    if (trouble != NULL) {
        answer_error(call->connection, 503, "%s", trouble);
    } else {
        answer_json(call->connection, 200, json_pack("{s:s}", "status", "ok"));
    }
}

/* Booting and stopping are healthy: killing the server then would only do harm. */
void figures_health(const struct endpoint_call *call)
{
    answer_probe(call, fleet_record()->current == NULL || any_worker_accepts() ? NULL : "no worker is serving");
}

void figures_ready(const struct endpoint_call *call)
{
    if (fleet_record()->current == NULL) {
        answer_probe(call, fleet_record()->stopping ? "the server is stopping" : "the server is booting");
    } else {
        figures_health(call);
    }
}

/* The buckets that are not empty, each under its limit in nanoseconds. */
static void add_bucket(json_t *buckets, uint64_t limit_ns, uint64_t count)
{
    if (count > 0) {
        char key[sizeof "18446744073709551615"];
        snprintf(key, sizeof key, "%" PRIu64, limit_ns);
        set_number(buckets, limit_ns == UINT64_MAX ? "inf" : key, count);
    }
}

static void describe_times(json_t *times, const struct histogram *histogram, bool in_detail)
{
    set_number(times, "p50_ns", histogram_percentile(histogram, 0.5));
    set_number(times, "p90_ns", histogram_percentile(histogram, 0.9));
    set_number(times, "p99_ns", histogram_percentile(histogram, 0.99));
    set_number(times, "max_ns", histogram->largest);
    set_number(times, "total_ns", histogram->sum);
    json_t *buckets = add_member(times, "histogram", json_object());
    uint64_t count = 0;
    for (unsigned bucket = 0; bucket < HISTOGRAM_BUCKETS; bucket++) {
        count += histogram->counts[bucket];
        if (in_detail || (bucket + 1) % (1 << HISTOGRAM_FRACTION_BITS) == 0) {
            add_bucket(buckets, histogram_largest_in(bucket), count);
            count = 0;
        }
    }
}

static void describe_memory(json_t *object, const struct shared_figures *figures)
{
    set_number(object, "rss_bytes", figures->memory.resident);
    set_number(object, "pss_bytes", figures->memory.proportional);
    set_number(object, "shared_bytes", figures->memory.shared);
    set_number(object, "private_bytes", figures->memory.unshared);
    add_member(object, "age_ns",
               figures->memory_read_ns != 0 ? json_integer((json_int_t)time_since(figures->memory_read_ns))
                                            : json_null());
}

static void describe_stats(json_t *row, const struct worker *worker, const struct endpoint_call *call)
{
    const struct shared_figures *figures = worker->figures;
    set_number(row, "generation", worker->generation->number);
    add_member(row, "state", json_string(WORKER_STATES[worker->state]));
    set_number(row, "uptime_ns", monotonic_now() - worker->started);
    set_number(row, "requests", figures->requests);
    set_number(row, "failed_requests", figures->failed_requests);
    set_number(row, "shed_requests", figures->shed_requests);
    set_number(row, "abandoned_requests", figures->abandoned_requests);
    set_number(row, "busy_threads", figures->busy_threads);
    set_number(row, "queued", figures->queued);
    set_number(row, "streams", figures->streams);
    set_number(row, "connections", figures->connections);
    for (enum timing kind = 0; kind < TIMING_KINDS; kind++) {
        describe_times(add_member(row, TIMING_KEYS[kind], json_object()), &figures->times[kind], call->in_detail);
    }
    describe_memory(add_member(row, "memory", json_object()), figures);
}

void figures_stats(const struct endpoint_call *call)
{
    const struct generation *current =
        fleet_record()->current != NULL ? fleet_record()->current : LIST_FIRST(&fleet_record()->generations);
    json_t *answer = json_object();
    set_number(answer, "pid", (uint64_t)getpid());
    set_number(answer, "generation", current != NULL ? current->number : 0);
    add_member(answer, "mold_pid",
               current != NULL && current->state != MOLD_ABSENT ? json_integer(current->pid) : json_null());
    set_number(answer, "spool_bytes", fleet_record()->board->spool_bytes);
    footprint_refresh();
    answer_each_worker(call, answer, describe_stats);
}

static void add_statistic(const char *name, uint64_t number, void *object)
{
    set_number(object, name, number);
}

static void describe_gc_stat(json_t *row, const struct worker *worker, const struct endpoint_call *call)
{
    struct gc_statistics statistics = worker->figures->vm.gc;
    vm_each_gc_statistic(&statistics, add_statistic, add_member(row, "stat", json_object()));
}

void figures_gc_stat(const struct endpoint_call *call)
{
    answer_each_worker(call, json_object(), describe_gc_stat);
}

static void describe_gc_heap(json_t *row, const struct worker *worker, const struct endpoint_call *call)
{
    struct gc_statistics statistics = worker->figures->vm.gc;
    set_number(row, "page_bytes", vm_gc_page_size());
    set_number(row, "empty_pages", statistics.empty_pages);
    set_number(row, "sealed_pages", statistics.sealed_pages);
    json_t *classes = add_member(row, "size_classes", json_array());
    for (size_t i = 0; i < GC_STATISTICS_ROWS; i++) {
        const struct gc_size_class_statistics *class = &statistics.size_classes[i];
        if (class->pages > 0) {
            json_t *entry = add_row(classes);
            add_member(entry, "slot_bytes",
                       class->slot_size > 0 ? json_integer((json_int_t) class->slot_size) : json_null());
            set_number(entry, "pages", class->pages);
            set_number(entry, "slots", class->slots);
            set_number(entry, "used_slots", class->allocated_cells - MIN(class->freed_cells, class->allocated_cells));
        }
    }
}

void figures_gc_heap(const struct endpoint_call *call)
{
    answer_each_worker(call, json_object(), describe_gc_heap);
}

static void describe_pause(json_t *row, uint64_t number, const struct gc_pause *pause)
{
    struct vm_pause_names names = vm_name_pause(pause);
    set_number(row, "number", number);
    add_member(row, "kind", json_string(names.kind));
    add_member(row, "reason", json_string(names.reason));
    set_number(row, "ago_ns", time_since(pause->started_ns));
    set_number(row, "wall_ns", pause->wall_ns);
    set_number(row, "cpu_ns", pause->cpu_ns);
}

/* The mold's pauses held up no request, so they are left out. */
static void describe_gc_pauses(json_t *row, const struct worker *worker, const struct endpoint_call *call)
{
    bool has_started = worker->figures->has_inherited;
    struct gc_statistics statistics = worker->figures->vm.gc;
    const struct gc_statistics *inherited = has_started ? &worker->figures->inherited_gc : &statistics;
    uint64_t count = statistics.pause_count - inherited->pause_count;
    set_number(row, "count", count);
    set_number(row, "total_ns",
               statistics.marking_ns + statistics.sweeping_ns - inherited->marking_ns - inherited->sweeping_ns);
    json_t *buckets = add_member(row, "histogram", json_object());
    for (size_t i = 0; i < GC_PAUSE_BUCKETS; i++) {
        add_bucket(buckets, i < GC_PAUSE_BUCKETS - 1 ? gc_pause_bucket_limit_ns(i) : UINT64_MAX,
                   statistics.pause_histogram[i] - inherited->pause_histogram[i]);
    }
    json_t *recent = add_member(row, "recent", json_array());
    /* The oldest place in the ring is the one that the worker may be writing. */
    for (uint64_t number = count - MIN(count, GC_RECENT_PAUSES - 1); number < count; number++) {
        describe_pause(add_row(recent), number,
                       &statistics.recent_pauses[(inherited->pause_count + number) % GC_RECENT_PAUSES]);
    }
}

void figures_gc_pauses(const struct endpoint_call *call)
{
    answer_each_worker(call, json_object(), describe_gc_pauses);
}

static void add_constant(const char *name, size_t number, void *object)
{
    set_number(object, name, number);
}

static void describe_gc_constants(json_t *row, const struct worker *worker, const struct endpoint_call *call)
{
    vm_each_gc_constant(add_constant, add_member(row, "constants", json_object()));
}

void figures_gc_constants(const struct endpoint_call *call)
{
    answer_each_worker(call, json_object(), describe_gc_constants);
}

static void describe_vm_stat(json_t *row, const struct worker *worker, const struct endpoint_call *call)
{
    json_t *stat = add_member(row, "stat", json_object());
#define SET_COUNTER(name) set_number(stat, #name, worker->figures->vm.counters.name);
    VM_COUNTERS(SET_COUNTER)
#undef SET_COUNTER
}

void figures_vm_stat(const struct endpoint_call *call)
{
    answer_each_worker(call, json_object(), describe_vm_stat);
}

static void describe_thread(json_t *row, pid_t pid, const struct thread_statistics *thread)
{
    set_number(row, "id", thread->id);
    add_member(row, "name", text_thread_name(thread));
    add_member(row, "state", json_string(text_thread_state(thread->state)));
    set_number(row, "state_ns", time_since(thread->since_ns));
    add_member(row, "priority", json_integer(thread->priority));
    set_number(row, "running_ns", thread->spent_ns[THREAD_RUNNING]);
    set_number(row, "gvl_wait_ns", thread->spent_ns[THREAD_WAITING]);
    set_number(row, "blocked_ns", thread->spent_ns[THREAD_BLOCKED]);
    set_number(row, "gc_ns", thread->gc_ns);
    set_number(row, "cpu_ns", procfs_read_cpu_ns(pid, thread->native_id));
    set_number(row, "preemptions", thread->preemptions);
}

static void describe_threads(json_t *row, const struct worker *worker, const struct endpoint_call *call)
{
    const struct vm_statistics *vm = &worker->figures->vm;
    json_t *threads = add_member(row, "threads", json_array());
    size_t used = vm->thread_rows_used;
    for (size_t i = 0; i < MIN(used, STATISTICS_THREAD_ROWS); i++) {
        struct thread_statistics thread;
        if (thread_statistics_read(&vm->threads[i], &thread)) {
            describe_thread(add_row(threads), worker->pid, &thread);
        }
    }
}

void figures_threads(const struct endpoint_call *call)
{
    answer_each_worker(call, json_object(), describe_threads);
}
