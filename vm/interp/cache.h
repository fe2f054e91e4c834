/* Inline caches. They live in dense arenas apart from the bytecode, so that filling them unshares few pages; a linked
 * instruction's SITE operand is its cache's offset in `cache_arena`.
 *
 * Caches hold nothing alive and need no barrier. A filled method or constant cache is on its name's list of watchers,
 * and is cleared before what it holds can go away. */
#ifndef PRONG_VM_INTERP_CACHE_H
#define PRONG_VM_INTERP_CACHE_H

#include "vm/base/cache_size.h"
#include "vm/interp/code.h"

enum cache_kind {
    CACHE_CALL,
    CACHE_FIELD,
    CACHE_VARIABLE,
    CACHE_KINDS
};

/* No object has this shape. */
#define NO_SHAPE UINT32_MAX

/* Where a field is: an index into the object's own cell, or the complement of one into its overflow vector. */
enum {
    PLACE_ABSENT = INT32_MIN
};

struct watched_cache {
    uint32_t site;
    uint32_t previous_watcher;
    uint32_t next_watcher;
};

enum {
    CALL_CACHE_ENTRIES = 2
};

/* What a call does for a receiver of the cached shape. Its arguments are known to fit. */
#define CALL_ACTIONS(X) \
    X(general) \
    X(code)        /* The target is bytecode that takes exactly these arguments. */ \
    X(padded_code) /* The same, but it has other parameters too: see call_pad. */ \
    X(proc_method) /* define_method, with a block that takes exactly these arguments. */ \
    X(native)      /* The target is the function. */ \
    X(read_field)  /* The target is the place. */ \
    X(write_field) \
    X(read_member) /* The target is the index. */ \
    X(write_member) \
    X(constant) /* The target is the result, as for nil? and class. */ \
    X(identical) \
    X(kind_of) \
    X(has_instance) /* Module#=== */ \
    X(call_proc) \
    X(new)

enum call_action {
#define DECLARE_ACTION(name) ACTION_##name,
    CALL_ACTIONS(DECLARE_ACTION)
#undef DECLARE_ACTION
};

/* A hit needs nothing from the method itself, which is seldom in the processor's cache. */
struct call_entry {
    uint32_t shape;
    uint32_t method; /* Compressed. */
    uintptr_t target;
};

/* At a `super`, only the first entry is used, and the second's method is the one that called. */
struct call_cache {
    struct watched_cache watched;
    uint8_t actions[CALL_CACHE_ENTRIES];
    bool is_plain; /* No splat and no keywords. */
    bool passes_handle : 1;
    bool is_shared : 1;
    struct call_entry entries[CALL_CACHE_ENTRIES];
};

/* A site that meets a third shape goes on in one table that all such sites share. Its own entries are then empty, and
 * the first has in place of a method the key that the site keeps until it is next cleared, or 0. */
enum {
    MOST_SHARED_CALLS = 1 << 15
};

struct shared_call {
    struct call_entry entry;
    uint32_t key;
    uint8_t action;
};

extern struct shared_call shared_calls[MOST_SHARED_CALLS];
extern struct cache_size shared_calls_size;

static inline struct shared_call *shared_call_for(const struct call_cache *cache, uint32_t shape)
{
    return &shared_calls[cache_index(&shared_calls_size, cache->entries[0].method, shape)];
}

static inline bool shared_call_matches(const struct shared_call *shared, const struct call_cache *cache, uint32_t shape)
{
    return shared->key == cache->entries[0].method && shared->entry.shape == shape;
}

struct field_cache {
    uint32_t site;
    uint32_t shape;
    uint32_t next_shape; /* After a write, which may add the field. */
    int32_t place;
};

struct variable_cache {
    struct watched_cache watched;
    /* What must not have changed: the serial of the module left of `::`, or the global state of its kind. */
    uint64_t guard;
    union {
        value constant; /* Undefined when empty. */
        struct class_variable *class_variable;
        struct global *global;
        native_function primitive;
    };
};

extern char *cache_arena;

void caches_initialize(void);
uint32_t cache_allocate(enum cache_kind kind, uint32_t site_index, const struct site *site);
/* `watchers` is the list that the cache would be on, if any. */
void cache_release(enum cache_kind kind, uint32_t offset, uint32_t *watchers);
void cache_watch(struct watched_cache *cache, uint32_t *watchers);
void cache_share(struct call_cache *cache);
uint32_t cache_new_shared_key(void);
void caches_forget_constants(void);

#endif
