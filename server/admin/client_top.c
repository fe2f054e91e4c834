/* `prong top`: a row for each worker, from the difference between two readings of /stats. */
#include "server/admin/client.h"
#include "server/base/monotonic.h"

#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

static const uint64_t INTERVAL_NS = SECOND_NS;
static const double MEBIBYTE = 1024 * 1024;
static const char CLEAR_SCREEN[] = "\033[H\033[J";

/* A worker now, and at the earlier reading, where it is NULL if it has started since. */
struct change {
    const json_t *before;
    const json_t *after;
};

static double number_at(const json_t *object, const char *key)
{
    return json_number_value(json_object_get(object, key));
}

static struct change change_in(struct change change, const char *key)
{
    return (struct change){json_object_get(change.before, key), json_object_get(change.after, key)};
}

static double growth(struct change change, const char *key)
{
    return number_at(change.after, key) - number_at(change.before, key);
}

static double percentile_ms(struct change worker, const char *key, double fraction)
{
    struct change buckets = change_in(change_in(worker, key), "histogram");
    double total = 0;
    const char *limit;
    json_t *count;
    json_object_foreach((json_t *)buckets.after, limit, count)
    {
        total += growth(buckets, limit);
    }
    double seen = 0;
    json_object_foreach((json_t *)buckets.after, limit, count)
    {
        seen += growth(buckets, limit);
        if (seen > 0 && seen >= fraction * total) {
            return strtod(limit, NULL) / (double)MILLISECOND_NS;
        }
    }
    return 0;
}

static double percent_of_service(struct change worker, const char *key)
{
    return 100 * growth(change_in(worker, key), "total_ns") /
           MAX(growth(change_in(worker, "service_time"), "total_ns"), 1);
}

static void print_worker(struct change worker)
{
    const char *state = json_string_value(json_object_get(worker.after, "state"));
    const json_t *memory = json_object_get(worker.after, "memory");
    double seconds = MAX(growth(worker, "uptime_ns"), 1) / (double)SECOND_NS;
    printf("%3.0f %8.0f %-8s %7.0f %4.0f %5.0f", number_at(worker.after, "index"), number_at(worker.after, "pid"),
           state != NULL ? state : "", growth(worker, "requests") / seconds, number_at(worker.after, "busy_threads"),
           number_at(worker.after, "queued"));
    printf(" %8.2f %8.2f %4.0f %4.0f %4.0f %4.0f", percentile_ms(worker, "service_time", 0.5),
           percentile_ms(worker, "service_time", 0.99), percent_of_service(worker, "running_time"),
           percent_of_service(worker, "gvl_wait_time"), percent_of_service(worker, "blocked_time"),
           percent_of_service(worker, "gc_time"));
    printf(" %7.1f %7.1f\n", number_at(memory, "shared_bytes") / MEBIBYTE,
           number_at(memory, "private_bytes") / MEBIBYTE);
}

static const json_t *find_worker(const json_t *stats, double pid)
{
    const json_t *workers = json_object_get(stats, "workers");
    for (size_t i = 0; i < json_array_size(workers); i++) {
        if (number_at(json_array_get(workers, i), "pid") == pid) {
            return json_array_get(workers, i);
        }
    }
    return NULL;
}

static void print_table(struct change stats)
{
    const json_t *workers = json_object_get(stats.after, "workers");
    printf("prong %.0f, generation %.0f, workers: %zu\n\n", number_at(stats.after, "pid"),
           number_at(stats.after, "generation"), json_array_size(workers));
    puts("                                            service, ms    % of service time       memory, MiB\n"
         "  #      PID STATE      REQ/S BUSY QUEUE      P50      P99  RUN  GVL  I/O   GC  SHARED PRIVATE");
    for (size_t i = 0; i < json_array_size(workers); i++) {
        const json_t *worker = json_array_get(workers, i);
        print_worker((struct change){find_worker(stats.before, number_at(worker, "pid")), worker});
    }
    fflush(stdout);
}

/* The first table covers each worker's life so far. */
bool client_top(const struct settings *settings, struct problem *problem)
{
    bool is_live = isatty(STDOUT_FILENO);
    json_t *before = NULL;
    json_t *after;
    while ((after = client_fetch(settings, "GET", "/stats?detail=1", problem)) != NULL) {
        fputs(is_live ? CLEAR_SCREEN : "", stdout);
        print_table((struct change){before, after});
        json_decref(before);
        before = after;
        if (!is_live) {
            break;
        }
        struct timespec interval = monotonic_timespec(INTERVAL_NS);
        nanosleep(&interval, NULL);
    }
    json_decref(before);
    return after != NULL;
}
