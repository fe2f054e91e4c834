/* The arenas of inline caches, and clearing them. */
#include "vm/interp/cache.h"

#include "gc/range.h"
#include "vm/base/statistics.h"
#include "vm/interp/upcalls.h"

enum {
    ARENA_SIZE = 256 << 20, /* Of addresses, for each kind: five million calls. */
    /* Values of previous_watcher that are not offsets. */
    NOT_WATCHING = 0,
    FIRST_WATCHER = 1,
};

static const uint32_t cache_sizes[CACHE_KINDS] = {
    [CACHE_CALL] = sizeof(struct call_cache),
    [CACHE_FIELD] = sizeof(struct field_cache),
    [CACHE_VARIABLE] = sizeof(struct variable_cache),
};

static struct arena {
    struct gc_range range;
    uint32_t start;
    uint32_t end;
    uint32_t first_free; /* Linked through `site`. */
} arenas[CACHE_KINDS];

char *cache_arena;
struct shared_call shared_calls[MOST_SHARED_CALLS];
struct cache_size shared_calls_size = {FIRST_CACHE_MASK, 0};

void caches_initialize(void)
{
    for (uint32_t kind = 0; kind < CACHE_KINDS; kind++) {
        uint32_t start = kind * ARENA_SIZE + cache_sizes[kind];
        arenas[kind] = (struct arena){.start = start, .end = start};
        gc_range_claim(&arenas[kind].range, ARENA_SIZE);
    }
    cache_arena = arenas[0].range.start;
}

static void *cache_at(uint32_t offset)
{
    return cache_arena + offset;
}

uint32_t cache_allocate(enum cache_kind kind, uint32_t site_index, const struct site *site)
{
    struct arena *arena = &arenas[kind];
    uint32_t offset = arena->first_free;
    if (offset) {
        arena->first_free = *(uint32_t *)cache_at(offset);
    } else {
        if (!gc_range_extend(&arena->range, arena->end + cache_sizes[kind] - kind * ARENA_SIZE))
            vm_panic("no room for inline caches: too much code, or too little memory");
        offset = arena->end;
        arena->end += cache_sizes[kind];
    }
    gc_account_external(cache_sizes[kind]);

    if (kind == CACHE_CALL)
        *(struct call_cache *)cache_at(offset) = (struct call_cache){
            .watched.site = site_index,
            .entries = {{.shape = NO_SHAPE}, {.shape = NO_SHAPE}},
            .is_plain = !site->keyword_count && !(site->flags & (CALL_SPLAT | CALL_KEYWORD_HASH)),
            .passes_handle = site->flags & CALL_BLOCK_HANDLE,
        };
    else if (kind == CACHE_FIELD)
        *(struct field_cache *)cache_at(offset) = (struct field_cache){.site = site_index, .shape = NO_SHAPE};
    else
        *(struct variable_cache *)cache_at(offset) =
            (struct variable_cache){.watched.site = site_index, .constant = VALUE_UNDEFINED};
    return offset;
}

void cache_watch(struct watched_cache *cache, uint32_t *watchers)
{
    if (cache->previous_watcher != NOT_WATCHING)
        return;
    uint32_t offset = (uint32_t)((char *)cache - cache_arena);
    cache->previous_watcher = FIRST_WATCHER;
    cache->next_watcher = *watchers;
    if (*watchers)
        ((struct watched_cache *)cache_at(*watchers))->previous_watcher = offset;
    *watchers = offset;
}

static void unwatch(struct watched_cache *cache, uint32_t *watchers)
{
    if (cache->previous_watcher == NOT_WATCHING)
        return;
    if (cache->previous_watcher == FIRST_WATCHER)
        *watchers = cache->next_watcher;
    else
        ((struct watched_cache *)cache_at(cache->previous_watcher))->next_watcher = cache->next_watcher;
    if (cache->next_watcher)
        ((struct watched_cache *)cache_at(cache->next_watcher))->previous_watcher = cache->previous_watcher;
    cache->previous_watcher = NOT_WATCHING;
}

void cache_release(enum cache_kind kind, uint32_t offset, uint32_t *watchers)
{
    if (watchers)
        unwatch(cache_at(offset), watchers);
    *(uint32_t *)cache_at(offset) = arenas[kind].first_free;
    arenas[kind].first_free = offset;
}

#define EACH_CACHE(type, cache, kind) \
    for (type *cache = cache_at(arenas[kind].start); cache != cache_at(arenas[kind].end); cache++)

static void empty_entries(struct call_cache *cache)
{
    for (size_t i = 0; i < CALL_CACHE_ENTRIES; i++)
        cache->entries[i].shape = NO_SHAPE;
    cache->entries[0].method = cache->is_shared ? 0 : cache->entries[0].method;
}

void cache_share(struct call_cache *cache)
{
    if (cache->is_shared)
        return;
    cache->is_shared = true;
    empty_entries(cache);
}

uint32_t cache_new_shared_key(void)
{
    static uint32_t last_key;
    if (last_key == UINT32_MAX) {
        memset(shared_calls, 0, (shared_calls_size.mask + 1) * sizeof *shared_calls);
        EACH_CACHE (struct call_cache, cache, CACHE_CALL)
            empty_entries(cache);
        last_key = 0;
    }
    return ++last_key;
}

void caches_forget_method(struct module *module, value name)
{
    jit_note_method(module, name);
    uint32_t *watchers = &symbol_entry_of(name)->method_watchers;
    while (*watchers) {
        struct call_cache *cache = cache_at(*watchers);
        empty_entries(cache);
        unwatch(&cache->watched, watchers);
    }
}

void caches_forget_constant(value name)
{
    uint32_t *watchers = &symbol_entry_of(name)->constant_watchers;
    jit_note_constant(name);
    while (*watchers) {
        struct variable_cache *cache = cache_at(*watchers);
        cache->constant = VALUE_UNDEFINED;
        cache->guard = 0;
        unwatch(&cache->watched, watchers);
        vm_statistics->counters.constant_cache_invalidations++;
    }
}

/* After a compaction. Among the variable caches only a constant's is ever on a list of watchers. */
void caches_forget_constants(void)
{
    EACH_CACHE (struct variable_cache, cache, CACHE_VARIABLE) {
        if (cache->watched.previous_watcher != NOT_WATCHING && is_heap(cache->constant) &&
            !gc_is_sealed((void *)cache->constant)) {
            cache->constant = VALUE_UNDEFINED;
            cache->guard = 0;
        }
    }
}

static void forget_if_dead(uint32_t *shape)
{
    if (*shape != NO_SHAPE && !shapes[*shape].klass)
        *shape = NO_SHAPE;
}

void caches_forget_dead_shapes(void)
{
    jit_note_dead_shapes();
    memset(shared_calls, 0, (shared_calls_size.mask + 1) * sizeof *shared_calls);
    EACH_CACHE (struct call_cache, cache, CACHE_CALL) {
        for (size_t i = 0; i < CALL_CACHE_ENTRIES; i++)
            forget_if_dead(&cache->entries[i].shape);
    }
    EACH_CACHE (struct field_cache, cache, CACHE_FIELD)
        forget_if_dead(&cache->shape);
}
