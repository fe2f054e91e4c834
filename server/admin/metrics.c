/* The figures in Prometheus's text format. A series is the sum over the processes that have had a worker's index: the
 * living ones for a gauge, and the ended ones too for a counter or a histogram. */
#include "server/admin/metrics.h"

#include "server/admin/endpoint.h"
#include "server/base/monotonic.h"
#include "server/figures/text.h"
#include "server/fleet/fleet.h"
#include "server/fleet/footprint.h"
#include "vm/vm.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

enum kind {
    GAUGE,
    GAUGE_SECONDS,
    COUNTER,
    COUNTER_SECONDS,
};

/* `key` is a figure's name in the JSON endpoints. Rows of one metric are adjacent, and the first has the help. */
static const struct series {
    const char *key;
    enum kind kind;
    const char *name;
    const char *label;
    const char *help;
} SERIES[] = {
    {"requests", COUNTER, "requests_total", "", "Requests run to their end"},
    {"failed_requests", COUNTER, "failed_requests_total", "", "Requests ended by an exception"},
    {"shed_requests", COUNTER, "shed_requests_total", "", "Requests refused for max_queue"},
    {"abandoned_requests", COUNTER, "abandoned_requests_total", "", "Queued requests whose client had left"},
    {"starts", COUNTER, "worker_starts_total", "", "Processes that have had this index"},
    {"busy_threads", GAUGE, "busy_threads", "", "Requests being run"},
    {"queued", GAUGE, "queued_requests", "", "Requests that wait for a thread"},
    {"streams", GAUGE, "streams", "", "Responses that stream or wait for their client"},
    {"connections", GAUGE, "connections", "", "Open connections"},
    {"pss_bytes", GAUGE, "memory_pss_bytes", "", "Resident memory, with shared pages divided among their users"},
    {"shared_bytes", GAUGE, "memory_resident_bytes", ",kind=\"shared\"", "Resident memory"},
    {"private_bytes", GAUGE, "memory_resident_bytes", ",kind=\"private\"", NULL},
    {"minor_gc_count", COUNTER, "gc_collections_total", ",kind=\"minor\"", "Collections"},
    {"major_gc_count", COUNTER, "gc_collections_total", ",kind=\"major\"", NULL},
    {"compact_count", COUNTER, "gc_compactions_total", "", "Compactions"},
    {"total_pause_cpu_ns", COUNTER_SECONDS, "gc_cpu_seconds_total", "", "Processor time of the collector's pauses"},
    {"total_allocated_objects", COUNTER, "gc_allocated_objects_total", "", "Objects allocated"},
    {"total_freed_objects", COUNTER, "gc_freed_objects_total", "", "Objects freed"},
    {"total_moved_objects", COUNTER, "gc_moved_objects_total", "", "Objects moved by compaction"},
    {"total_allocated_pages", COUNTER, "gc_allocated_pages_total", "", "Pages added to the heap"},
    {"total_freed_pages", COUNTER, "gc_freed_pages_total", "", "Pages returned to the system"},
    {"heap_bytes", GAUGE, "gc_heap_bytes", "", "The heap's pages"},
    {"sealed_bytes", GAUGE, "gc_sealed_bytes", "", "Objects sealed before the fork"},
    {"old_bytes", GAUGE, "gc_old_bytes", "", "Old objects"},
    {"old_limit_bytes", GAUGE, "gc_old_limit_bytes", "", "The size of old objects that starts a major collection"},
    {"young_limit_bytes", GAUGE, "gc_young_limit_bytes", "", "The allocation that starts a minor collection"},
    {"malloc_increase_bytes", GAUGE, "gc_external_bytes", "", "Memory that objects took outside the heap"},
    {"heap_eden_pages", GAUGE, "gc_heap_pages", ",state=\"used\"", "Pages of the heap"},
    {"heap_empty_pages", GAUGE, "gc_heap_pages", ",state=\"empty\"", NULL},
    {"heap_sealed_pages", GAUGE, "gc_sealed_pages", "", "Pages sealed before the fork"},
    {"heap_live_slots", GAUGE, "gc_heap_slots", ",state=\"live\"", "Slots of the heap"},
    {"heap_free_slots", GAUGE, "gc_heap_slots", ",state=\"free\"", NULL},
    {"old_objects", GAUGE, "gc_old_objects", "", "Old objects"},
    {"remembered_objects", GAUGE, "gc_remembered_objects", "", "Old objects that a minor collection scans"},
    {"dirty_sealed_objects", GAUGE, "gc_dirty_sealed_objects", "", "Sealed objects that have been written to"},
    {"map_nodes", GAUGE, "vm_map_nodes", "", "Nodes of every Prong::Map"},
    {"map_bytes", GAUGE, "vm_map_bytes", "", "Memory of every Prong::Map"},
    {"jit_code_bytes", GAUGE, "vm_jit_code_bytes", "", "Machine code in use"},
    {"jit_compile_ns", COUNTER_SECONDS, "vm_jit_compile_seconds_total", "", "Time spent compiling"},
    {"jit_longest_compile_ns", GAUGE_SECONDS, "vm_jit_longest_compile_seconds", "", "The longest stretch of it"},
#define VM_SERIES(name) {#name, COUNTER, "vm_" #name "_total", "", "The growth of " #name " in RubyVM.stat"},
    VM_TOTALS(VM_SERIES)
#undef VM_SERIES
};

enum {
    SERIES_COUNT = sizeof SERIES / sizeof *SERIES,
    /* Request times have a bucket for each power of two of nanoseconds, from 33 microseconds to 34 seconds. */
    FIRST_POWER = 15,
    REQUEST_BUCKETS = 22,
    PAUSES = TIMING_KINDS,
    DISTRIBUTIONS,
    /* A thread is five series, and a worker with many streams has a thousand threads. /threads has them all. */
    MOST_THREADS = 32,
};

static const char *const DISTRIBUTION_NAMES[DISTRIBUTIONS][2] = {
    [TIMING_QUEUE] = {"request_queue_seconds", "How long requests waited for a thread"},
    [TIMING_SERVICE] = {"request_service_seconds", "How long requests took once they had a thread"},
    [TIMING_RUNNING] = {"request_running_seconds", "How long requests held the GVL"},
    [TIMING_GVL_WAIT] = {"request_gvl_wait_seconds", "How long requests waited for the GVL"},
    [TIMING_BLOCKED] = {"request_blocked_seconds", "How long requests waited for I/O, locks and sleep"},
    [TIMING_GC] = {"request_gc_seconds", "How long requests ran the collector"},
    [PAUSES] = {"gc_pause_seconds", "The collector's pauses"},
};

struct distribution {
    uint64_t sum_ns;
    uint64_t counts[REQUEST_BUCKETS];
};

_Static_assert((int)GC_PAUSE_BUCKETS <= (int)REQUEST_BUCKETS, "a distribution holds either kind");

struct tally {
    bool is_used;
    uint64_t numbers[SERIES_COUNT];
    struct distribution distributions[DISTRIBUTIONS];
};

static struct tally retired[SETTINGS_MAX_WORKERS];

static bool is_counter(const struct series *series)
{
    return series->kind == COUNTER || series->kind == COUNTER_SECONDS;
}

static void set_figure(const char *key, uint64_t number, void *numbers)
{
    for (size_t i = 0; i < SERIES_COUNT; i++) {
        if (strcmp(SERIES[i].key, key) == 0) {
            ((uint64_t *)numbers)[i] = number;
        }
    }
}

static void read_vm(uint64_t *numbers, const struct gc_statistics *gc, const struct vm_counters *counters)
{
    vm_each_gc_statistic(gc, set_figure, numbers);
#define SET_COUNTER(name) set_figure(#name, counters->name, numbers);
    VM_COUNTERS(SET_COUNTER)
#undef SET_COUNTER
}

static void read_server(uint64_t *numbers, const struct shared_figures *figures)
{
    set_figure("requests", figures->requests, numbers);
    set_figure("failed_requests", figures->failed_requests, numbers);
    set_figure("shed_requests", figures->shed_requests, numbers);
    set_figure("abandoned_requests", figures->abandoned_requests, numbers);
    set_figure("starts", 1, numbers);
    set_figure("busy_threads", figures->busy_threads, numbers);
    set_figure("queued", figures->queued, numbers);
    set_figure("streams", figures->streams, numbers);
    set_figure("connections", figures->connections, numbers);
    set_figure("pss_bytes", figures->memory.proportional, numbers);
    set_figure("shared_bytes", figures->memory.shared, numbers);
    set_figure("private_bytes", figures->memory.unshared, numbers);
}

static void add_times(struct distribution *distribution, const struct histogram *histogram)
{
    distribution->sum_ns += histogram->sum;
    size_t bucket = 0;
    for (unsigned fine = 0; fine < HISTOGRAM_BUCKETS; fine++) {
        if (bucket < REQUEST_BUCKETS - 1 && histogram_largest_in(fine) >> (FIRST_POWER + bucket) != 0) {
            bucket++;
        }
        distribution->counts[bucket] += histogram->counts[fine];
    }
}

static void add_pauses(struct distribution *distribution, const struct gc_statistics *now,
                       const struct gc_statistics *inherited)
{
    distribution->sum_ns += now->marking_ns + now->sweeping_ns - inherited->marking_ns - inherited->sweeping_ns;
    for (size_t bucket = 0; bucket < GC_PAUSE_BUCKETS; bucket++) {
        distribution->counts[bucket] += now->pause_histogram[bucket] - inherited->pause_histogram[bucket];
    }
}

/* A worker starts with its mold's counts, which are not its own work. */
static void add_worker(struct tally *tally, const struct shared_figures *figures, bool is_alive)
{
    if (!figures->has_inherited) {
        return;
    }
    uint64_t now[SERIES_COUNT] = {0};
    uint64_t inherited[SERIES_COUNT] = {0};
    read_server(now, figures);
    read_vm(now, &figures->vm.gc, &figures->vm.counters);
    read_vm(inherited, &figures->inherited_gc, &figures->inherited_counters);
    for (size_t i = 0; i < SERIES_COUNT; i++) {
        if (is_counter(&SERIES[i])) {
            tally->numbers[i] += now[i] - MIN(now[i], inherited[i]);
        } else if (is_alive) {
            tally->numbers[i] += now[i];
        }
    }
    for (enum timing kind = 0; kind < TIMING_KINDS; kind++) {
        add_times(&tally->distributions[kind], &figures->times[kind]);
    }
    add_pauses(&tally->distributions[PAUSES], &figures->vm.gc, &figures->inherited_gc);
    tally->is_used = true;
}

void metrics_retire(unsigned index, const struct shared_figures *figures)
{
    add_worker(&retired[index], figures, false);
}

static void write_head(struct buffer *text, const char *name, const char *type, const char *help)
{
    answer_append_format(text, "# HELP prong_%s %s.\n# TYPE prong_%s %s\n", name, help, name, type);
}

static void write_seconds(struct buffer *text, uint64_t ns)
{
    answer_append_format(text, "} %" PRIu64 ".%09" PRIu64 "\n", ns / SECOND_NS, ns % SECOND_NS);
}

static void write_count(struct buffer *text, uint64_t count)
{
    buffer_append_text(text, "} ");
    buffer_append_number(text, count, 10);
    buffer_append_text(text, "\n");
}

static void open_series(struct buffer *text, const char *name, const char *suffix, size_t index, const char *label)
{
    answer_append_format(text, "prong_%s%s{worker=\"%zu\"%s", name, suffix, index, label);
}

static void write_series(struct buffer *text, size_t row, const struct tally *tallies, size_t count)
{
    const struct series *series = &SERIES[row];
    if (series->help != NULL) {
        write_head(text, series->name, is_counter(series) ? "counter" : "gauge", series->help);
    }
    for (size_t index = 0; index < count; index++) {
        if (tallies[index].is_used) {
            open_series(text, series->name, "", index, series->label);
            (series->kind == COUNTER_SECONDS || series->kind == GAUGE_SECONDS ? write_seconds : write_count)(
                text, tallies[index].numbers[row]);
        }
    }
}

static void write_distribution(struct buffer *text, size_t kind, size_t index, const struct distribution *distribution)
{
    const char *name = DISTRIBUTION_NAMES[kind][0];
    size_t buckets = kind == PAUSES ? GC_PAUSE_BUCKETS : REQUEST_BUCKETS;
    uint64_t total = 0;
    for (size_t bucket = 0; bucket < buckets; bucket++) {
        uint64_t limit = kind == PAUSES ? gc_pause_bucket_limit_ns(bucket) : (uint64_t)1 << (FIRST_POWER + bucket);
        open_series(text, name, "_bucket", index, ",le=");
        if (bucket < buckets - 1) {
            answer_append_format(text, "\"%" PRIu64 ".%09" PRIu64 "\"", limit / SECOND_NS, limit % SECOND_NS);
        } else {
            buffer_append_text(text, "\"+Inf\"");
        }
        total += distribution->counts[bucket];
        write_count(text, total);
    }
    open_series(text, name, "_sum", index, "");
    write_seconds(text, distribution->sum_ns);
    open_series(text, name, "_count", index, "");
    write_count(text, total);
}

static void write_tallies(struct buffer *text, const struct tally *tallies, size_t count)
{
    for (size_t row = 0; row < SERIES_COUNT; row++) {
        write_series(text, row, tallies, count);
    }
    for (size_t kind = 0; kind < DISTRIBUTIONS; kind++) {
        write_head(text, DISTRIBUTION_NAMES[kind][0], "histogram", DISTRIBUTION_NAMES[kind][1]);
        for (size_t index = 0; index < count; index++) {
            if (tallies[index].is_used) {
                write_distribution(text, kind, index, &tallies[index].distributions[kind]);
            }
        }
    }
}

/* A label's value is UTF-8, with three characters escaped. */
static void open_thread_series(struct buffer *text, const char *name, unsigned index,
                               const struct thread_statistics *row)
{
    open_series(text, name, "", index, "");
    answer_append_format(text, ",thread=\"%" PRIu64 "\",name=\"", row->id);
    json_t *label = text_thread_name(row);
    for (const char *byte = json_is_string(label) ? json_string_value(label) : ""; *byte != '\0'; byte++) {
        buffer_append_text(text, strchr("\\\"\n", *byte) != NULL ? "\\" : "");
        buffer_append(text, (struct slice){*byte == '\n' ? "n" : byte, 1});
    }
    json_decref(label);
    buffer_append_text(text, "\"");
}

/* The lines of one metric must be adjacent, so each has a buffer of its own. */
struct process_lines {
    struct buffer ages;
    struct buffer states;
    struct buffer collecting;
    struct buffer preemptions;
};

static void write_process(struct process_lines *lines, const struct worker *worker)
{
    open_series(&lines->ages, "figures_age_seconds", "", worker->index, "");
    write_seconds(&lines->ages, figures_age(worker));
    const struct vm_statistics *vm = &worker->figures->vm;
    size_t used = vm->thread_rows_used;
    for (size_t i = 0; i < MIN(used, MOST_THREADS); i++) {
        struct thread_statistics row;
        if (!thread_statistics_read(&vm->threads[i], &row)) {
            continue;
        }
        for (uint32_t state = THREAD_RUNNING; state < THREAD_STATES; state++) {
            open_thread_series(&lines->states, "thread_seconds_total", worker->index, &row);
            answer_append_format(&lines->states, ",state=\"%s\"", text_thread_state(state));
            write_seconds(&lines->states, row.spent_ns[state]);
        }
        open_thread_series(&lines->collecting, "thread_gc_seconds_total", worker->index, &row);
        write_seconds(&lines->collecting, row.gc_ns);
        open_thread_series(&lines->preemptions, "thread_preemptions_total", worker->index, &row);
        write_count(&lines->preemptions, row.preemptions);
    }
}

static void move_lines(struct buffer *text, struct buffer *lines, const char *name, const char *type, const char *help)
{
    write_head(text, name, type, help);
    buffer_append(text, buffer_contents(lines));
    text->failed |= lines->failed;
    buffer_free(lines);
}

static void write_processes(struct buffer *text)
{
    struct process_lines lines = {0};
    const struct worker *worker;
    TAILQ_FOREACH(worker, &fleet_record()->workers, link)
    {
        if (worker == fleet_find_serving(worker->index)) {
            write_process(&lines, worker);
        }
    }
    move_lines(text, &lines.ages, "figures_age_seconds", "gauge", "Time since the worker's GVL last changed hands");
    move_lines(text, &lines.states, "thread_seconds_total", "counter", "A thread's time in each state");
    move_lines(text, &lines.collecting, "thread_gc_seconds_total", "counter", "A thread's time in the collector");
    move_lines(text, &lines.preemptions, "thread_preemptions_total", "counter", "Times a thread had to yield the GVL");
}

static void write_server(struct buffer *text)
{
    unsigned serving = 0;
    const struct worker *worker;
    TAILQ_FOREACH(worker, &fleet_record()->workers, link)
    {
        serving += worker == fleet_find_serving(worker->index);
    }
    write_head(text, "workers", "gauge", "Workers that accept requests");
    answer_append_format(text, "prong_workers %u\n", serving);
    write_head(text, "generation", "gauge", "Reloads and reforks");
    answer_append_format(text, "prong_generation %u\n",
                         fleet_record()->current != NULL ? fleet_record()->current->number : 0);
    write_head(text, "spool_bytes", "gauge", "Request bodies on disk");
    answer_append_format(text, "prong_spool_bytes %" PRIu64 "\n", (uint64_t)fleet_record()->board->spool_bytes);
}

static size_t count_indexes(void)
{
    size_t count = SETTINGS_MAX_WORKERS;
    while (count > 1 && !retired[count - 1].is_used) {
        count--;
    }
    const struct worker *worker;
    TAILQ_FOREACH(worker, &fleet_record()->workers, link)
    {
        count = MAX(count, worker->index + 1);
    }
    return count;
}

void metrics_answer(const struct endpoint_call *call)
{
    size_t count = count_indexes();
    struct tally *tallies = malloc(count * sizeof *tallies);
    if (tallies == NULL) {
        answer_error(call->connection, 503, "out of memory");
        return;
    }
    memcpy(tallies, retired, count * sizeof *tallies);
    footprint_refresh();
    const struct worker *worker;
    TAILQ_FOREACH(worker, &fleet_record()->workers, link)
    {
        add_worker(&tallies[worker->index], worker->figures, true);
    }
    struct buffer text = {0};
    write_server(&text);
    write_tallies(&text, tallies, count);
    write_processes(&text);
    free(tallies);
    answer_buffer(call->connection, "text/plain; version=0.0.4; charset=utf-8", &text);
}
