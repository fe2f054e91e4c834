/* The endpoints that answer from shared memory and /proc, and so work whatever state the workers are in. */
#include "gc/gc.h"
#include "server/admin/endpoint.h"
#include "server/admin/procfs.h"
#include "server/monotonic.h"
#include "server/supervisor/fleet.h"

#include <sys/param.h>
#include <unistd.h>

static const char *const WORKER_STATES[] = {
    [WORKER_STARTING] = "starting",
    [WORKER_SERVING] = "serving",
    [WORKER_RETIRING] = "retiring",
    [WORKER_DRAINING] = "draining",
};

static const char *const THREAD_STATE_NAMES[THREAD_STATES] = {
    [THREAD_RUNNING] = "running",
    [THREAD_WAITING] = "waiting",
    [THREAD_BLOCKED] = "blocked",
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

static void answer_each_worker(const struct endpoint_call *call, json_t *answer,
                               void (*describe)(json_t *row, const struct worker *worker))
{
    json_t *rows = add_member(answer, "workers", json_array());
    const struct worker *worker;
    TAILQ_FOREACH(worker, &fleet.workers, link)
    {
        if (worker->pid != 0 && (call->worker == ENDPOINT_ALL_WORKERS || call->worker == (int)worker->index)) {
            json_t *row = add_row(rows);
            set_number(row, "index", worker->index);
            set_number(row, "pid", (uint64_t)worker->pid);
            describe(row, worker);
        }
    }
    if (call->worker != ENDPOINT_ALL_WORKERS && json_array_size(rows) == 0) {
        json_decref(answer);
        answer_error(call->connection, 404, "no such worker; /stats lists their indexes, which start at 0");
    } else {
        answer_json(call->connection, 200, answer);
    }
}

static bool any_worker_accepts(void)
{
    const struct worker *worker;
    TAILQ_FOREACH(worker, &fleet.workers, link)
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
    answer_probe(call, fleet.current == NULL || any_worker_accepts() ? NULL : "no worker is serving");
}

void figures_ready(const struct endpoint_call *call)
{
    if (fleet.current == NULL) {
        answer_probe(call, fleet.stopping ? "the server is stopping" : "the server is booting");
    } else {
        figures_health(call);
    }
}

static void describe_times(json_t *times, const struct histogram *histogram)
{
    set_number(times, "p50_ns", histogram_percentile(histogram, 0.5));
    set_number(times, "p90_ns", histogram_percentile(histogram, 0.9));
    set_number(times, "p99_ns", histogram_percentile(histogram, 0.99));
    set_number(times, "max_ns", histogram->largest);
    set_number(times, "total_ns", histogram->sum);
}

static void describe_memory(json_t *object, pid_t pid)
{
    struct procfs_memory memory = procfs_read_memory(pid);
    set_number(object, "rss_bytes", memory.resident);
    set_number(object, "pss_bytes", memory.proportional);
    set_number(object, "shared_bytes", memory.shared);
    set_number(object, "private_bytes", memory.unshared);
}

static void describe_stats(json_t *row, const struct worker *worker)
{
    const struct shared_figures *figures = worker->figures;
    set_number(row, "generation", worker->generation->number);
    add_member(row, "state", json_string(WORKER_STATES[worker->state]));
    set_number(row, "uptime_ns", monotonic_now() - worker->started);
    set_number(row, "requests", figures->requests);
    set_number(row, "failed_requests", figures->failed_requests);
    set_number(row, "shed_requests", figures->shed_requests);
    set_number(row, "busy_threads", figures->busy_threads);
    set_number(row, "queued", figures->queued);
    set_number(row, "streams", figures->streams);
    set_number(row, "connections", figures->connections);
    describe_times(add_member(row, "queue_time", json_object()), &figures->times[TIMING_QUEUE]);
    describe_times(add_member(row, "service_time", json_object()), &figures->times[TIMING_SERVICE]);
    describe_memory(add_member(row, "memory", json_object()), worker->pid);
}

void figures_stats(const struct endpoint_call *call)
{
    const struct generation *current = fleet.current != NULL ? fleet.current : LIST_FIRST(&fleet.generations);
    json_t *answer = json_object();
    set_number(answer, "pid", (uint64_t)getpid());
    set_number(answer, "generation", current != NULL ? current->number : 0);
    add_member(answer, "mold_pid",
               current != NULL && current->state != MOLD_ABSENT ? json_integer(current->pid) : json_null());
    set_number(answer, "spool_bytes", fleet.board->spool_bytes);
    answer_each_worker(call, answer, describe_stats);
}

static void add_statistic(const char *name, uint64_t number, void *object)
{
    set_number(object, name, number);
}

static void describe_gc_stat(json_t *row, const struct worker *worker)
{
    struct gc_statistics statistics = worker->figures->vm.gc;
    gc_each_statistic(&statistics, add_statistic, add_member(row, "stat", json_object()));
}

void figures_gc_stat(const struct endpoint_call *call)
{
    answer_each_worker(call, json_object(), describe_gc_stat);
}

static void describe_gc_heap(json_t *row, const struct worker *worker)
{
    struct gc_statistics statistics = worker->figures->vm.gc;
    set_number(row, "page_bytes", GC_PAGE_SIZE);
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

static void add_constant(const char *name, size_t number, void *object)
{
    set_number(object, name, number);
}

static void describe_gc_constants(json_t *row, const struct worker *worker)
{
    gc_each_constant(add_constant, add_member(row, "constants", json_object()));
}

void figures_gc_constants(const struct endpoint_call *call)
{
    answer_each_worker(call, json_object(), describe_gc_constants);
}

static void describe_vm_stat(json_t *row, const struct worker *worker)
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
    struct slice name = {thread->name, strnlen(thread->name, sizeof thread->name)};
    set_number(row, "id", thread->id);
    add_member(row, "name", name.length > 0 ? answer_text(name) : json_null());
    add_member(row, "state", json_string(THREAD_STATE_NAMES[thread->state % THREAD_STATES]));
    add_member(row, "priority", json_integer(thread->priority));
    set_number(row, "running_ns", thread->spent_ns[THREAD_RUNNING]);
    set_number(row, "gvl_wait_ns", thread->spent_ns[THREAD_WAITING]);
    set_number(row, "blocked_ns", thread->spent_ns[THREAD_BLOCKED]);
    set_number(row, "gc_ns", thread->gc_ns);
    set_number(row, "cpu_ns", procfs_read_cpu_ns(pid, thread->native_id));
    set_number(row, "preemptions", thread->preemptions);
}

static void describe_threads(json_t *row, const struct worker *worker)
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
