/* Allocation tracing. While it is on, the collector reports each new cell from its slow path, so that the inline path
 * has nothing to test. A record is in a side table, follows its cell when that moves, and goes when it dies. Sites
 * are copies of text, so tracing keeps no bytecode or class alive. */
#include <search.h>
#include <unistd.h>

#include "vm/base/statistics.h"
#include "vm/core/object_space/events.h"
#include "vm/core/object_space/internal.h"
#include "vm/core/runtime.h"
#include "vm/interp/execution.h"
#include "vm/jit/jit.h"

struct site_entry {
    struct allocation_site site;
    uint64_t digest;
    uint32_t number; /* One more than its index in `sites`. */
};

struct record {
    uint32_t site_number;
    uint32_t generation;
};

static struct cell_table records;
static struct pile sites;
static void *site_tree;
static unsigned nesting;
static bool host_is_tracing;

static int compare_sites(const void *left, const void *right)
{
    uint64_t first = ((const struct site_entry *)left)->digest;
    uint64_t second = ((const struct site_entry *)right)->digest;
    return (first > second) - (first < second);
}

static uint64_t digest_text(value string)
{
    return is_string(string) ? keyed_hash_bytes(string_bytes(string), (size_t)string_length(string)) : 0;
}

static char *copy_text(value string)
{
    return is_string(string) ? strndup(string_bytes(string), (size_t)string_length(string)) : NULL;
}

static void free_site(void *data)
{
    struct site_entry *entry = data;
    free((char *)entry->site.path);
    free((char *)entry->site.class_path);
    free(entry);
}

static uint32_t add_site(struct site_entry wanted, const struct code *code, value class_path)
{
    struct site_entry *entry = malloc(sizeof *entry);
    struct site_entry **place = entry ? pile_add(&sites, sizeof(struct site_entry *)) : NULL;
    if (!place) {
        free(entry);
        return 0;
    }
    *place = entry;
    *entry = wanted;
    entry->number = (uint32_t)sites.count;
    struct allocation_site *site = &entry->site;
    site->path = code ? copy_text(code->path) : NULL;
    site->class_path = copy_text(class_path);
    /* An eval may be given any text for its path. */
    site->path_is_public = site->path && (!is_nil(code->real_path) || access(site->path, F_OK) == 0);
    tsearch(entry, &site_tree, compare_sites);
    return entry->number;
}

/* As in backtraces, Class#new has no frame of its own. Some frame runs the application's code. */
static const struct method *allocating_method(void)
{
    const struct frame *frame = current_frame;
    while (frame->environment.method && frame->environment.method->kind == METHOD_NEW)
        frame++;
    return environment_method(&frame->environment);
}

/* 0 when memory has run out. */
static uint32_t number_of_current_site(void)
{
    const struct frame *caller = frame_find_caller();
    const struct code *code = caller ? caller->environment.code : NULL;
    const struct method *method = caller ? allocating_method() : NULL;
    value class_path = method && method->owner ? method->owner->name : VALUE_NIL;
    struct site_entry wanted = {.site.method = method ? method->original_name : VALUE_NIL};
    if (caller)
        wanted.site.line = code_line_at(code, frame_offset(caller) ? frame_offset(caller) - 1 : 0);
    wanted.digest =
        keyed_hash_combine(keyed_hash_combine(code ? digest_text(code->path) : 0, (uint64_t)wanted.site.line),
                           keyed_hash_combine(digest_text(class_path), wanted.site.method));
    struct site_entry **found = tfind(&wanted, &site_tree, compare_sites);
    return found ? (*found)->number : add_site(wanted, code, class_path);
}

static void note_allocation(void *cell)
{
    struct record *record = cell_table_claim(&records, cell, sizeof *record);
    if (!record)
        return;
    uint64_t generation = vm_statistics->gc.minor_count + vm_statistics->gc.major_count;
    *record = (struct record){number_of_current_site(), (uint32_t)generation};
    gc_request_cleanup(cell);
}

void allocation_site_forget(const void *cell)
{
    struct record *record = cell_table_find(&records, cell, sizeof *record);
    if (record)
        *record = (struct record){0};
}

void allocation_site_move(const void *cell, const void *old_address)
{
    struct record *old = cell_table_find(&records, old_address, sizeof *old);
    if (!old || !old->site_number)
        return;
    struct record *record = cell_table_claim(&records, cell, sizeof *record);
    if (record)
        *record = *old;
    *old = (struct record){0};
}

const struct allocation_site *allocation_site_of(const void *cell, uint64_t *generation)
{
    const struct record *record = cell_table_find(&records, cell, sizeof *record);
    if (!record || !record->site_number)
        return NULL;
    *generation = record->generation;
    return &((struct site_entry **)sites.items)[record->site_number - 1]->site;
}

static void update_observer(void)
{
    jit_suspend(nesting > 0 || host_is_tracing);
    gc_observe_allocations(nesting > 0 || host_is_tracing ? note_allocation : NULL);
}

void allocation_sites_start(void)
{
    nesting++;
    update_observer();
}

void allocation_sites_stop(void)
{
    nesting -= nesting > 0;
    update_observer();
}

/* The tree's entries belong to `sites`. */
static void keep_site(void *entry)
{
}

void allocation_sites_clear(void)
{
    cell_table_free(&records);
    tdestroy(site_tree, keep_site);
    site_tree = NULL;
    while (sites.count > 0)
        free_site(((struct site_entry **)sites.items)[--sites.count]);
}

void allocation_sites_trace(bool enabled)
{
    if (enabled && !host_is_tracing && nesting == 0)
        allocation_sites_clear();
    host_is_tracing = enabled;
    update_observer();
}
