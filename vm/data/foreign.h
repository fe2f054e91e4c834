/* Objects that wrap an extension's C struct. Their layout is CRuby's RTypedData and RData, which extensions read and
 * write for themselves. They never move. */
#ifndef PRONG_VM_DATA_FOREIGN_H
#define PRONG_VM_DATA_FOREIGN_H

#include "vm/data/object.h"

typedef void (*foreign_callback)(void *data);

enum foreign_type_flags {
    FOREIGN_EMBEDDABLE = 1 << 1, /* The struct's own memory is the VM's to free. */
    FOREIGN_HAS_BARRIER = 1 << 5,
    FOREIGN_MARKS_BY_OFFSETS = 1 << 14, /* `mark` points to the offsets of the struct's values, ended by SIZE_MAX. */
};

/* rb_data_type_t */
struct foreign_type {
    const char *name;
    foreign_callback mark;
    foreign_callback free;
    size_t (*size)(const void *data);
    foreign_callback compact; /* Never called: nothing moves that C memory points to. */
    void *reserved;
    const struct foreign_type *parent;
    void *data;
    uintptr_t flags;
};

struct typed_data {
    struct object object;
    const struct foreign_type *type;
    void *data;
};

/* It has no room for instance variables, so they are in the annex. */
struct untyped_data {
    struct basic basic;
    foreign_callback mark;
    foreign_callback free;
    void *data;
};

static inline bool is_foreign(value v)
{
    return has_type(v, TYPE_TYPED_DATA) || has_type(v, TYPE_UNTYPED_DATA);
}

/* With 0 for `klass` the object is hidden. */
value foreign_new_typed(value klass, void *data, const struct foreign_type *type);
value foreign_new_untyped(value klass, void *data, foreign_callback mark, foreign_callback free);
/* Calls the extension's mark function, which comes back to foreign_visitor for each value. */
void foreign_trace(value object, struct gc_visitor *visitor);
/* The visitor of the trace that is under way, or NULL. */
struct gc_visitor *foreign_visitor(void);
/* Takes the struct from a dead object, and queues the extension's function that frees it. */
void foreign_release(value object);
/* What the extension says that the struct takes. */
size_t foreign_size(value object);
/* From now on the extension stores into the struct with no barrier. */
void foreign_unprotect(value object);

/* Makes the word at that address a root. It may hold anything. */
void foreign_add_root(value *address);
void foreign_remove_root(const value *address);
void foreign_trace_roots(struct gc_visitor *visitor);

#endif
