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

/* The header and the word after it are laid out as CRuby 4.0's RBasic, which extensions read for themselves. So are the
 * fields of strings, arrays and wrapped structs. docs/extensions.md lists what they assume.
 *
 * A type is a byte. Its low five bits are CRuby's T_ number, and the rest tell apart the types that share one. */
enum {
    TYPE_NUMBER_MASK = 0x1f,
    TYPE_BIT_NATIVE = 1 << 5,     /* It starts with a `struct native`. */
    TYPE_BIT_DESCRIPTOR = 1 << 6, /* CRuby's mark of typed data: the word at 24 points to its type. */
    TYPE_BIT_VARIANT = 1 << 7,
};

enum value_type {
    TYPE_NONE = 0,
    TYPE_OBJECT = 1,
    TYPE_CLASS = 2,
    TYPE_MODULE = 3,
    TYPE_FLOAT = 4,
    TYPE_STRING = 5,
    TYPE_REGEXP = 6 | TYPE_BIT_NATIVE,
    TYPE_ARRAY = 7,
    TYPE_HASH = 8,
    TYPE_STRUCT = 9,
    TYPE_RANGE = TYPE_STRUCT | TYPE_BIT_VARIANT,
    TYPE_BIGNUM = 10,
    TYPE_IO = 11 | TYPE_BIT_NATIVE,
    TYPE_UNTYPED_DATA = 12,
    TYPE_OPAQUE_OBJECT = TYPE_UNTYPED_DATA | TYPE_BIT_VARIANT, /* See object_allocate_opaque. */
    TYPE_TYPED_DATA = TYPE_UNTYPED_DATA | TYPE_BIT_DESCRIPTOR,
    TYPE_NATIVE = TYPE_TYPED_DATA | TYPE_BIT_NATIVE,
    TYPE_PROC = TYPE_TYPED_DATA | TYPE_BIT_VARIANT,
    TYPE_MATCH = 13 | TYPE_BIT_NATIVE,
    TYPE_COMPLEX = 14 | TYPE_BIT_NATIVE,
    TYPE_RATIONAL = 15 | TYPE_BIT_NATIVE,
    /* These have no class word, and never reach Ruby code. */
    TYPE_VECTOR = GC_KIND_VECTOR,
    TYPE_BYTES = TYPE_VECTOR + (1 << 6),
    TYPE_CODE = TYPE_VECTOR + (2 << 6),
    TYPE_METHOD = TYPE_VECTOR + (3 << 6),
    TYPE_ENVIRONMENT = TYPE_VECTOR + 1,
    TYPE_SCOPE = TYPE_ENVIRONMENT + (1 << 6),
    TYPE_IMPLICIT_VARIABLES = TYPE_ENVIRONMENT + (2 << 6),
    TYPE_JUMP = TYPE_ENVIRONMENT + (3 << 6),
};

/* Bits 0 to 7 of `flags` are the type, 9, 10 and 30 are the collector's, and 12 to 29 belong to the type. So `flags` is
 * only ever changed with |= and &=. */
#define FLAG_FROZEN (1U << 11)
#define FLAG_ANNEXED (1U << 31) /* Has an entry in the annex: an id, or fields that its type has no room for. */

struct header {
    union {
        uint32_t flags;
        struct {
            uint8_t type;
            uint8_t : 8;
            uint8_t extra; /* Bits 16 to 23, for a type that wants a small number there. */
        };
    };
    uint32_t shape; /* Identifies both the class and the layout of the instance variables. */
};

/* How every object starts. */
struct basic {
    struct header header;
    value klass; /* For extensions only: its shape's class, or 0 if one of them has hidden it. */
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

static inline bool type_is_internal(uint8_t type)
{
    return (type & TYPE_NUMBER_MASK) >= TYPE_VECTOR;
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
static inline void *cell_new(unsigned type_and_flags, uint32_t shape, size_t size)
{
    struct header *cell = gc_allocate(GC_SPACE_TRACED, size);
    *cell = (struct header){.flags = type_and_flags, .shape = shape};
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
