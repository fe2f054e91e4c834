#include "settings/table.h"

#include <string.h>

#define FIELD(name) offsetof(struct settings, name)

/* An hour, which can be scaled by any priority without overflow. */
#define LONGEST_QUANTUM (UINT64_C(3600000) * MILLISECOND)

enum {
    MICROSECOND = 1000,
    MILLISECOND = 1000 * MICROSECOND,
    /* Below the kernel's timer slack, waiting threads would only spin. */
    SHORTEST_TICK = 50 * MICROSECOND,
    /* The parser keeps 32-bit offsets into a request's head. */
    LARGEST_HEAD = 64 * 1024 * 1024,
};

const struct setting settings_table[] = {
    {"rackup", SETTING_TEXT, FIELD(rackup), "config.ru", .meaning = "The application's rackup file.", .least = 1},
    {"environment", SETTING_TEXT, FIELD(environment), "production",
     "Exported as RACK_ENV before the application loads.", .least = 1, .computed = "$APP_ENV, $RACK_ENV or $RAILS_ENV"},
    {"bind", SETTING_ADDRESS_LIST, FIELD(bind), "tcp://127.0.0.1:9292",
     "Where the application listens: tcp://HOST:PORT, ssl://HOST:PORT or unix://PATH. Port 0 picks a free one.",
     .computed = "all addresses on $PORT"},
    {"workers", SETTING_COUNT, FIELD(workers), NULL,
     "Worker processes. With 0 there is one, and it loads the application itself instead of being forked.",
     .most = SETTINGS_MAX_WORKERS, .conventional = "WEB_CONCURRENCY", .computed = "the usable processors"},
    {"threads", SETTING_COUNT, FIELD(threads), "3", "Requests that one worker runs at a time.", .least = 1,
     .most = 1024, .conventional = "RAILS_MAX_THREADS"},
    {"concurrent_streams", SETTING_BOOLEAN, FIELD(concurrent_streams), "false",
     .meaning = "Stops counting a streaming body against threads, so more of the application runs at a time."},
    {"max_streams", SETTING_COUNT, FIELD(max_streams), "1000",
     "Open streams and slow downloads per worker that do not count against threads.", .most = 100000},
    {"max_queue", SETTING_COUNT, FIELD(max_queue), "4096",
     "Requests that may wait in one worker. Further ones get 503.", .least = 1},
    {"max_requests", SETTING_COUNT, FIELD(max_requests), "0",
     .meaning = "Requests after which a worker is replaced, gracefully, less a random tenth at most. 0 means never."},
    {"max_private_memory", SETTING_SIZE, FIELD(max_private_memory), "0",
     .meaning = "Unshared memory past which a worker is replaced in the same way. 0 means never."},
    {"early_hints", SETTING_BOOLEAN, FIELD(early_hints), "false",
     .meaning = "Offers rack.early_hints. Some proxies and clients take its 103 for the answer."},
    {"warmup", SETTING_PATH_LIST, FIELD(warmup), NULL,
     .meaning = "Paths that the mold requests with GET before it forks, so that workers share what they fill in."},
    {"refork_after", SETTING_COUNT_LIST, FIELD(refork_after), NULL,
     "Request counts, as in 50,100,1000. Each causes one refork, once a worker has served that many.", .least = 1},
    {"user", SETTING_TEXT, FIELD(user), NULL,
     .meaning = "The user that every process becomes, after binding and before any of the application runs."},
    {"group", SETTING_TEXT, FIELD(group), NULL, "The group likewise.", .computed = "the user's own"},
    {"pidfile", SETTING_TEXT, FIELD(pidfile), NULL,
     .meaning = "A file that holds the supervisor's pid, locked while it runs."},
    {"log", SETTING_TEXT, FIELD(log), NULL,
     .meaning = "A file that takes standard output and standard error. USR1 reopens it."},
    {"log.format", SETTING_TEXT, FIELD(log_format), "text", "The form of both logs' lines: text or json.",
     .choices = {"text", "json"}},
    {"access_log", SETTING_TEXT, FIELD(access_log), NULL,
     .meaning = "A file that takes a line for each request, or - for standard output. USR1 reopens it."},
    {"tls.certificate", SETTING_TEXT, FIELD(tls_certificate), NULL,
     .meaning = "A PEM file with the certificate of every ssl:// address, then its chain. HUP reads it again."},
    {"tls.key", SETTING_TEXT, FIELD(tls_key), NULL,
     .meaning = "A PEM file with the certificate's private key, without a passphrase."},
    {"admin", SETTING_ADDRESS, FIELD(admin), "127.0.0.1:9293",
     .meaning = "Where the admin port listens: HOST:PORT, ssl://HOST:PORT, unix://PATH or off."},
    {"admin.allow_plain", SETTING_BOOLEAN, FIELD(admin_allow_plain), "false",
     .meaning = "Lets the admin port listen off loopback without TLS, so that its token travels unencrypted."},
    {"admin.token_file", SETTING_TEXT, FIELD(admin_token_file), NULL,
     .meaning = "A file that holds the admin token. Without one, a token is generated."},
    {"limit.head", SETTING_SIZE, FIELD(limit.head), "112KiB", "A request's line, headers and trailers. Past it: 431.",
     .least = 256, .most = LARGEST_HEAD},
    {"limit.target", SETTING_SIZE, FIELD(limit.target), "32KiB", "A request's path and query. Past it: 414.",
     .least = 1, .most = LARGEST_HEAD},
    {"limit.headers", SETTING_COUNT, FIELD(limit.headers), "1000", "Header lines in a request. Past it: 431.",
     .least = 1},
    {"limit.body", SETTING_SIZE, FIELD(limit.body), "1GiB",
     .meaning = "A request's body, which goes to $TMPDIR above 128 KiB. Past it: 413."},
    {"limit.spool", SETTING_SIZE, FIELD(limit.spool), "4GiB",
     .meaning = "All the request bodies on disk, for the whole server. Past it: 413."},
    {"timeout.head", SETTING_DURATION, FIELD(timeout.head), "30s", "To receive a request's head. Past it: 408.",
     .least = MILLISECOND},
    {"timeout.silence", SETTING_DURATION, FIELD(timeout.silence), "30s",
     "With no progress while a body is received or a response is sent.", .least = MILLISECOND},
    {"timeout.keep_alive", SETTING_DURATION, FIELD(timeout.keep_alive), "95s", "Between two requests on a connection.",
     .least = MILLISECOND},
    {"timeout.request", SETTING_DURATION, FIELD(timeout.request), "60s",
     .meaning = "For the application to return its headers or hijack. Past it: 503, and the worker is replaced. "
                "0 means never."},
    {"timeout.stall", SETTING_DURATION, FIELD(timeout.stall), "60s",
     .meaning = "For a worker to show progress. Past it: its backtrace is logged, and it is replaced. 0 means never."},
    {"timeout.boot", SETTING_DURATION, FIELD(timeout.boot), "120s",
     "For the application to load, and for a worker to start.", .least = MILLISECOND},
    {"timeout.drain", SETTING_DURATION, FIELD(timeout.drain), "20s", "For a stopping worker to finish its requests.",
     .least = MILLISECOND},
    {"gc.pause_target", SETTING_DURATION, FIELD(runtime.gc_pause_target), "500us",
     "The pause that the collector sizes its work for.", .least = MICROSECOND},
    {"gvl.policy", SETTING_TEXT, FIELD(runtime.gvl_policy), "responsive",
     "responsive runs a thread that has used little time before those that compute; fifo is CRuby's order of arrival.",
     .choices = {"responsive", "fifo"}},
    {"gvl.quantum", SETTING_DURATION, FIELD(runtime.gvl_quantum), NULL,
     "How long a thread keeps the GVL while others wait, times 2 to the power of its priority.", .least = MICROSECOND,
     .most = LONGEST_QUANTUM, .computed = "$RUBY_THREAD_TIMESLICE milliseconds, else 10ms, or 100ms under fifo"},
    {"gvl.tick", SETTING_DURATION, FIELD(runtime.gvl_tick), "10ms", "Under fifo, how often the quantum is checked.",
     .least = SHORTEST_TICK, .most = LONGEST_QUANTUM},
    {"jit", SETTING_BOOLEAN, FIELD(runtime.jit), "on", .meaning = "Compile hot Ruby code to machine code, on x86-64."},
    {"perf_map", SETTING_BOOLEAN, FIELD(runtime.jit_perf_map), "off",
     .meaning = "Name compiled code for perf, in /tmp/perf-PID.map. Each process leaves its file behind."},
    {0},
};

const struct setting *setting_find(const char *key)
{
    for (const struct setting *setting = settings_table; setting->key != NULL; setting++) {
        if (strcmp(setting->key, key) == 0) {
            return setting;
        }
    }
    return NULL;
}
