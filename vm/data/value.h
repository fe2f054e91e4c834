/* Values and the header of every heap object. All of the VM runs under the GVL unless a header says otherwise.
 *
 *   ...1  integer of 63 bits       0x00 false   0x14 true        ...0x0c  symbol
 *   ..10  float, most of them      0x04 nil     0x24 undefined   ....000  heap object
 *
 * - A value in a C local, or any pointer into its cell, keeps it alive and in place: builtins need no handles.
 * - A value in a C global needs gc_add_root, unless it is a module made by class_define or module_define.
 * - A value in malloc'd memory must be visited by its owner's trace function.
 * - A value goes into an existing cell through STORE. */
#ifndef PRONG_VM_DATA_VALUE_H
#define PRONG_VM_DATA_VALUE_H

#include "gc/gc.h"
#include "vm/base/base.h"

typedef uintptr_t value;

#define VALUE_FALSE ((value)0x00)
#define VALUE_NIL ((value)0x04)
#define VALUE_TRUE ((value)0x14)
/* "No value", for C only: Ruby code never sees it. */
#define VALUE_UNDEFINED ((value)0x24)
#define VALUE_TRUTHY_BITS (~VALUE_NIL) /* Every value but false and nil has one of these. */

enum {
    FIXNUM_TAG = 1,
    FIXNUM_SHIFT = 1,
    FLONUM_TAG = 2,
    FLONUM_TAG_MASK = 3,
    NUMBER_TAG_MASK = FIXNUM_TAG | FLONUM_TAG, /* Only a fixnum or a flonum has one of these bits. */
    SYMBOL_TAG = 0x0c,
    SYMBOL_TAG_MASK = 0xff,
};

#define FIXNUM_MAX (LONG_MAX >> 1)
#define FIXNUM_MIN (LONG_MIN >> 1)

enum value_type {
    TYPE_NONE,
    TYPE_STRING,
    TYPE_ARRAY,
    TYPE_HASH,
    TYPE_FLOAT,
    TYPE_BIGNUM,
    /* These start with a `struct object`. */
    TYPE_OBJECT,
    TYPE_MODULE,
    TYPE_RANGE,
    TYPE_STRUCT,
    TYPE_PROC,
    TYPE_NATIVE,
    /* These have no class and never reach Ruby code. */
    TYPE_VECTOR,
    TYPE_BYTES,
    TYPE_CODE,
    TYPE_METHOD,
    TYPE_ENVIRONMENT,
    TYPE_SCOPE,
    TYPE_IMPLICIT_VARIABLES,
    TYPE_JUMP,
};

enum header_flags {
    FLAG_FROZEN = 1 << 0,
    FLAG_ANNEXED = 1 << 1, /* Has an entry in the annex: an id, or fields that its type has no room for. */
    /* Bits 2 to 7 belong to the type. */
};

struct header {
    uint32_t shape; /* Identifies both the class and the layout of the instance variables. */
    uint8_t gc_bits;
    uint8_t type;
    uint8_t flags;
    uint8_t extra; /* Belongs to the type. */
};

static inline bool is_truthy(value v)
{
    return (v & VALUE_TRUTHY_BITS) != 0;
}

static inline bool is_nil(value v)
{
    return v == VALUE_NIL;
}

static inline bool is_nil_or_boolean(value object)
{
    return !is_truthy(object) || object == VALUE_TRUE;
}

static inline bool is_undefined(value v)
{
    return v == VALUE_UNDEFINED;
}

static inline value boolean(bool condition)
{
    return condition ? VALUE_TRUE : VALUE_FALSE;
}

static inline bool is_heap(value v)
{
    return gc_is_reference(v);
}

static inline struct header *header_of(value v)
{
    return (struct header *)v;
}

static inline bool has_type(value v, enum value_type type)
{
    return is_heap(v) && header_of(v)->type == type;
}

static inline bool is_fixnum(value v)
{
    return v & FIXNUM_TAG;
}

static inline bool fits_fixnum(long number)
{
    return number >= FIXNUM_MIN && number <= FIXNUM_MAX;
}

/* The number must fit; integer_from_long takes any. */
static inline value fixnum(long number)
{
    return ((value)number << FIXNUM_SHIFT) | FIXNUM_TAG;
}

static inline long fixnum_value(value v)
{
    return (long)v >> FIXNUM_SHIFT;
}

static inline bool is_flonum(value v)
{
    return (v & FLONUM_TAG_MASK) == FLONUM_TAG;
}

static inline bool is_symbol(value v)
{
    return (v & SYMBOL_TAG_MASK) == SYMBOL_TAG;
}

static inline bool is_frozen(value v)
{
    return !is_heap(v) || (header_of(v)->flags & FLAG_FROZEN);
}

/* Stores a value or a cell pointer into `field`, which is part of the cell `owner`, with the write barrier. The new
 * content is evaluated first, so it may allocate. */
#define STORE(owner, field, content) \
    do { \
        __typeof__(field) stored_content = (content); \
        __typeof__(field) *stored_slot = &(field); \
        gc_barrier_range((void *)(owner), stored_slot, sizeof(value)); \
        *stored_slot = stored_content; \
    } while (0)

/* A zeroed cell of at least `size` bytes with its header filled in. */
static inline void *cell_new(enum value_type type, uint32_t shape, size_t size)
{
    struct header *cell = gc_allocate(GC_SPACE_TRACED, size);
    *cell = (struct header){.shape = shape, .type = type};
    return cell;
}

/* A cell of values that the collector traces by itself, by card when it is large. Slots start as false (zero). */
struct vector {
    struct header header; /* `shape` holds the capacity. */
    value slots[];
};

/* The capacity may come out larger. Raises NoMemoryError past 2^32 slots. */
struct vector *vector_new(size_t capacity);
/* The same, but even the first stores need their barriers. A large one is then much cheaper. */
struct vector *vector_new_empty(size_t capacity);

static inline size_t vector_capacity(const struct vector *vector)
{
    return vector->header.shape;
}

/* A cell of raw bytes, not zeroed. */
struct bytes {
    struct header header;
    char data[];
};

struct bytes *bytes_new(size_t capacity);

static inline size_t bytes_capacity(const struct bytes *bytes)
{
    return gc_cell_size(bytes) - sizeof(struct bytes);
}

/* Scratch memory that is freed once no C local points into it, so a raise cannot leak it. 16-byte aligned. */
void *scratch_bytes(size_t size);

/* malloc, calloc and realloc that count towards the next collection and never return NULL. Release with free. */
void *memory_allocate(size_t size);
void *memory_allocate_zeroed(size_t count, size_t size);
void *memory_resize(void *memory, size_t size);

#endif
