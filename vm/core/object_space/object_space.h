/* Looking at the heap, for the objspace library and the host's reports. From "Cells" on, nothing here allocates a cell,
 * raises or runs Ruby code.
 *
 * A buffer is not an object of its own. Its bytes count as its owner's, and a vector's references are its owner's.
 *
 * A name is public when the program's source spells it. Any other was made at run time, perhaps of users' data, and a
 * report shows it only where it also shows the contents of strings. */
#ifndef PRONG_VM_CORE_OBJECT_SPACE_OBJECT_SPACE_H
#define PRONG_VM_CORE_OBJECT_SPACE_OBJECT_SPACE_H

#include <stdio.h>

#include "vm/base/pile.h"
#include "vm/data/class.h"

void object_space_initialize(void);
/* The Hash that a counting method was given, with its figures zeroed, or a new one. */
value figures_prepare(int argc, const value *argv);
/* Adds those of DUMP_TYPE_COUNT figures that are not zero, as :T_STRING and so on, and returns the Hash. */
value figures_by_type(value hash, const uint64_t *figures);

/* Cells */

static inline bool cell_is_buffer(const void *cell)
{
    return has_type((value)cell, TYPE_VECTOR) || has_type((value)cell, TYPE_BYTES);
}

/* Whether Ruby code may be handed the cell. */
static inline bool cell_is_visible(const void *cell)
{
    const struct header *header = cell;
    return header->type != TYPE_NONE && !type_is_internal(header->type) && ((const struct basic *)cell)->klass;
}

/* The "type" of a cell in a dump, which is also its key in count_objects after "T_". */
#define DUMP_TYPES(X) \
    X(OBJECT) \
    X(CLASS) \
    X(MODULE) \
    X(FLOAT) \
    X(STRING) \
    X(REGEXP) \
    X(ARRAY) \
    X(HASH) \
    X(STRUCT) \
    X(BIGNUM) \
    X(FILE) \
    X(DATA) \
    X(MATCH) \
    X(COMPLEX) \
    X(RATIONAL) \
    X(IMEMO)

enum dump_type {
#define DECLARE_DUMP_TYPE(name) DUMP_##name,
    DUMP_TYPES(DECLARE_DUMP_TYPE)
#undef DECLARE_DUMP_TYPE
    DUMP_TYPE_COUNT
};

enum dump_type dump_type_of(const void *cell);
/* The name of a native object's struct, or CRuby's "imemo_type" for a cell that has no class. */
const char *cell_kind_name(const void *cell);

/* cell_table.c: an entry of one size for each cell, by address, at first zero. All zero is an empty table. */

struct cell_table {
    char **pages;
    size_t page_count;
};

/* NULL where no entry nearby has been claimed. */
void *cell_table_find(const struct cell_table *table, const void *cell, size_t entry_size);
/* NULL when memory has run out. */
void *cell_table_claim(struct cell_table *table, const void *cell, size_t entry_size);
void cell_table_free(struct cell_table *table);

/* How cells hold each other */

enum hold_kind {
    HOLD_CONSTANT,
    HOLD_GLOBAL,
    HOLD_CLASS_VARIABLE,
    HOLD_FIELD,
    HOLD_MEMBER,
    HOLD_CLOSURE_VARIABLE,
    HOLD_LOCAL_VARIABLE,
    HOLD_THREAD_LOCALS,
    HOLD_HASH_KEY,
    HOLD_HASH_VALUE,
    HOLD_ARRAY_INDEX,
    HOLD_METHOD,
    HOLD_CLASS,
    HOLD_STACK,
    HOLD_THREAD,
    HOLD_VM,
    HOLD_INTERNAL,
};

/* How one cell holds another. */
struct hold {
    enum hold_kind kind;
    value name; /* A symbol; of a hash's value, the key; of an array's item, the index; else 0. */
};

struct hold_visitor {
    struct gc_visitor visitor;
    /* May be given a buffer, and the same cell more than once: the first hold is the most telling. */
    void (*visit)(struct hold_visitor *visitor, void *cell, struct hold hold);
    struct hold current;
};

struct root_category {
    const char *name;
    void (*each)(struct hold_visitor *visitor);
};

/* The roots under CRuby's names. The list ends with {0}. */
const struct root_category *holds_root_categories(void);

/* Sizes, dumps and reports */

struct dump_options {
    bool with_values;
    bool only_traced; /* Only the objects allocated in generation `since` or later. */
    uint64_t since;
};

/* The cell, its buffers or its part of shared ones, and what it owns outside the heap. */
size_t object_space_memory_size(value object);
/* Calls back for each cell but the class that the cell refers to, itself or through its buffers. Returns its size. */
size_t object_space_each_reference(void *cell, void (*callback)(void *cell, void *data), void *data);
bool dump_object(FILE *output, value object);
bool dump_heap(FILE *output, struct dump_options options);
/* These three take no lock, so the child of a raw fork made under the GVL can call them. They return false once a
 * write fails. The first writes ObjectSpace.dump_all's lines. */
bool heap_dump_write(FILE *output, bool with_values);
/* The reachable objects and their bytes, by type and by class, as JSON. */
bool object_counts_write(FILE *output);
/* The shortest paths from a root to the instances of the class with this name, as JSON. */
bool retainers_write(FILE *output, const char *class_name);

/* Allocation sites */

struct allocation_site {
    const char *path;       /* NULL when no Ruby code was running. */
    const char *class_path; /* NULL outside a method, or in an anonymous class. */
    value method;           /* A symbol, or nil. */
    int line;
    bool path_is_public;
};

/* Starts nest: tracing goes on until each has had its stop. */
void allocation_sites_start(void);
void allocation_sites_stop(void);
void allocation_sites_clear(void);
/* The host's switch. Stopping keeps what was recorded, and the next start drops it. */
void allocation_sites_trace(bool enabled);
/* NULL for a cell that was not traced. Valid until the next allocation. `*generation` gets GC.count as it was. */
const struct allocation_site *allocation_site_of(const void *cell, uint64_t *generation);

#endif
