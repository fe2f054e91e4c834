/*
 * The server's settings. One table, in settings_table.c, defines them all, and yields the readers, the defaults,
 * `--help` and the reference page. A `struct settings` owns no memory, so it is copied by assignment.
 */
#ifndef SETTINGS_SETTINGS_H
#define SETTINGS_SETTINGS_H

#include "settings/address.h"
#include "settings/problem.h"

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

enum {
    SETTINGS_TEXT_SIZE = 1024,
    SETTINGS_MAX_WORKERS = 512,
    SETTINGS_MOST_COUNTS = 16,
};

struct settings_counts {
    unsigned count;
    uint64_t items[SETTINGS_MOST_COUNTS];
};

/* Sizes are in bytes and durations in nanoseconds. */
struct settings_limits {
    uint64_t head;
    uint64_t target;
    uint64_t headers;
    uint64_t body;
    uint64_t spool;
};

struct settings_timeouts {
    uint64_t head;
    uint64_t silence;
    uint64_t keep_alive;
    uint64_t request;
    uint64_t stall;
    uint64_t boot;
    uint64_t drain;
};

/* Those that prong-ruby reads too. */
struct settings_runtime {
    uint64_t gc_pause_target;
    char gvl_policy[SETTINGS_TEXT_SIZE];
    uint64_t gvl_quantum;
    uint64_t gvl_tick;
    bool jit;
    bool jit_perf_map;
};

struct settings {
    char rackup[SETTINGS_TEXT_SIZE];
    char environment[SETTINGS_TEXT_SIZE];
    struct address_list bind;
    uint64_t workers;
    uint64_t threads;
    bool concurrent_streams;
    uint64_t max_streams;
    uint64_t max_queue;
    uint64_t max_requests;
    uint64_t max_private_memory;
    bool early_hints;
    char warmup[SETTINGS_TEXT_SIZE]; /* Paths, with a space after each. */
    struct settings_counts refork_after;
    char user[SETTINGS_TEXT_SIZE];
    char group[SETTINGS_TEXT_SIZE];
    char pidfile[SETTINGS_TEXT_SIZE];
    char log[SETTINGS_TEXT_SIZE];
    char log_format[SETTINGS_TEXT_SIZE];
    char access_log[SETTINGS_TEXT_SIZE];
    char tls_certificate[SETTINGS_TEXT_SIZE];
    char tls_key[SETTINGS_TEXT_SIZE];
    struct address admin;
    bool admin_allow_plain;
    char admin_token_file[SETTINGS_TEXT_SIZE];
    struct settings_limits limit;
    struct settings_timeouts timeout;
    struct settings_runtime runtime;
};

struct settings_assignment {
    const char *key;
    const char *value;
};

/* What the command line said. It is kept, so that a reload reads the same sources again. */
struct settings_sources {
    const char *file; /* May be NULL. */
    const struct settings_assignment *flags;
    size_t flag_count;
};

/* Applies the defaults, then the file, then the environment, then the flags. */
bool settings_load(struct settings *settings, const struct settings_sources *sources, struct problem *problem);

/* Applies the defaults, then the environment, and looks at no setting of the server's. */
bool settings_load_runtime(struct settings_runtime *runtime, struct problem *problem);

void settings_print_help(FILE *stream);
void settings_print_reference(FILE *stream);

#endif
