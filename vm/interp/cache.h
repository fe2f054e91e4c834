/* Inline caches. They live in dense arenas apart from the bytecode, so that filling them unshares few pages; a linked
 * instruction's SITE operand is its cache's offset in `cache_arena`.
 *
 * Caches hold nothing alive and need no barrier. A filled method or constant cache is on its name's list of watchers,
 * and is cleared before what it holds can go away. */
#ifndef PRONG_VM_INTERP_CACHE_H
#define PRONG_VM_INTERP_CACHE_H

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
    PLACE_ABSENT = INT32_MIN,
    PLACE_UNKNOWN = INT8_MIN
};

struct watched_cache {
    uint32_t site;
    uint32_t previous_watcher;
    uint32_t next_watcher;
};

enum {
    CALL_CACHE_ENTRIES = 2
};

struct call_cache {
    struct watched_cache watched;
    uint32_t shapes[CALL_CACHE_ENTRIES];
    int8_t places[CALL_CACHE_ENTRIES]; /* Of an attribute. */
    bool is_plain;                     /* No splat and no keywords. */
    bool passes_handle;
    struct method *methods[CALL_CACHE_ENTRIES];
};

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
/* A switch for debugging and measuring: when off, every access to a class variable walks the ancestors. */
extern bool class_variable_cache_enabled;

void caches_initialize(void);
uint32_t cache_allocate(enum cache_kind kind, uint32_t site_index, const struct site *site);
/* `watchers` is the list that the cache would be on, if any. */
void cache_release(enum cache_kind kind, uint32_t offset, uint32_t *watchers);
void cache_watch(struct watched_cache *cache, uint32_t *watchers);
void caches_forget_method(value name);
void caches_forget_constant(value name);
void caches_forget_constants(void);
void caches_forget_dead_shapes(void);

#endif
