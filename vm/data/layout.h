/* How cells are laid out, as facts for a code generator. Generated code learns where the parts of a header are, and
 * what a new cell holds, only from here; it finds the other members of a cell with offsetof. So whoever changes a
 * header or an allocator changes this file to match, and leaves the JIT alone. The tags are named in value.h. */
#ifndef PRONG_VM_DATA_LAYOUT_H
#define PRONG_VM_DATA_LAYOUT_H

#include "vm/data/array.h"
#include "vm/data/class.h"
#include "vm/data/core_classes.h"
#include "vm/data/hash.h"
#include "vm/data/number.h"
#include "vm/data/string.h"

/* Parts of a header */

/* The bits of `mask` in the little-endian 32 bits that start `offset` bytes into a cell. A number's are adjacent. */
struct cell_bits {
    int32_t offset;
    uint32_t mask;
};

#define LAYOUT_IN_HEADER(member, mask) ((struct cell_bits){offsetof(struct header, member), mask})

#define LAYOUT_SHAPE LAYOUT_IN_HEADER(shape, UINT32_MAX)
#define LAYOUT_TYPE LAYOUT_IN_HEADER(type, UINT8_MAX)
#define LAYOUT_FROZEN LAYOUT_IN_HEADER(flags, FLAG_FROZEN)
#define LAYOUT_ARRAY_SHARED LAYOUT_IN_HEADER(flags, ARRAY_SHARED)
#define LAYOUT_HASH_BY_IDENTITY LAYOUT_IN_HEADER(flags, HASH_BY_IDENTITY)
#define LAYOUT_HASH_DEFAULT_PROC LAYOUT_IN_HEADER(flags, HASH_DEFAULT_PROC)
#define LAYOUT_HASH_RUBY2_KEYWORDS LAYOUT_IN_HEADER(flags, HASH_RUBY2_KEYWORDS)
#define LAYOUT_STRUCT_LENGTH LAYOUT_IN_HEADER(extra, UINT8_MAX) /* Never more than the real length. */
#define LAYOUT_VECTOR_CAPACITY LAYOUT_IN_HEADER(shape, UINT32_MAX)
/* For the types that a higher layer defines: some of their own flags, and some bits of their `extra`. */
#define LAYOUT_TYPE_FLAGS(mask) LAYOUT_IN_HEADER(flags, mask)
#define LAYOUT_EXTRA(mask) LAYOUT_IN_HEADER(extra, mask)

/* With none of these set, an item or a byte may be overwritten in place with nothing more to do. */
#define LAYOUT_ARRAY_NOT_WRITABLE layout_either(LAYOUT_FROZEN, LAYOUT_ARRAY_SHARED)
#define LAYOUT_STRING_NOT_WRITABLE \
    layout_either(LAYOUT_FROZEN, \
                  LAYOUT_IN_HEADER(flags, STRING_SHARED | STRING_CHILLED | STRING_INTERNED | STRING_CODE_RANGE))

/* For testing two sets of flags with one read. They must lie within the same 32 bits. */
static inline struct cell_bits layout_either(struct cell_bits first, struct cell_bits second)
{
    struct cell_bits low = first.offset <= second.offset ? first : second;
    struct cell_bits high = first.offset <= second.offset ? second : first;
    int shift = (high.offset - low.offset) * CHAR_BIT;
    if (shift > __builtin_clz(high.mask))
        vm_panic("two flags are too far apart to be tested together");
    return (struct cell_bits){low.offset, low.mask | high.mask << shift};
}

/* Whether objects of this shape keep their fields where it says. The rest keep theirs in the annex. */
static inline bool layout_has_own_fields(uint32_t shape)
{
    value klass = (value)shapes[shape].klass;
    return !shapes[shape].is_annexed && !module_inherits(klass, class_string) && !module_inherits(klass, class_array) &&
           !module_inherits(klass, class_hash) && !module_inherits(klass, class_io);
}

/* Flonums */

/* float_new, in steps that need one constant: subtract this from the double's bits, and rotate left by FLONUM_ROTATION.
 * If the result is not zero and has none of FLONUM_TAG_MASK, adding FLONUM_TAG gives the flonum. The same steps
 * backwards give the double, except that FLONUM_TAG alone is 0.0. */
#define LAYOUT_FLONUM_BASE FLONUM_ZERO_STAND_IN

_Static_assert(LAYOUT_FLONUM_BASE + FLONUM_BIAS == (uint64_t)FLONUM_TAG << (64 - FLONUM_ROTATION),
               "the steps must agree with flonum_encode");

/* New cells. Generated code makes only these two sorts by itself, and calls C for Strings, Ranges and the rest. */

struct initial_word {
    enum {
        INITIAL_BITS,
        INITIAL_INTERIOR, /* The new cell's own address, plus `content`. */
    } kind;
    size_t offset;
    uintptr_t content;
};

enum {
    MOST_INITIAL_WORDS = 6,
    LAYOUT_LONGEST_NEW_ARRAY = (GC_LARGEST_INLINE - sizeof(struct array)) / sizeof(value),
};

/* A traced cell of at most GC_LARGEST_INLINE bytes, and those of its words that are not zero. */
struct cell_template {
    size_t size;
    size_t contents_offset; /* Of its fields or its items. */
    unsigned word_count;
    struct initial_word words[MOST_INITIAL_WORDS];
};

static inline uint64_t layout_header_word(struct header header)
{
    _Static_assert(sizeof header == sizeof(uint64_t), "layout_new_cell must list each word of a longer header");
    uint64_t word;
    memcpy(&word, &header, sizeof word);
    return word;
}

/* As object_cell_new. A class never moves, and outlives the code that makes its instances. */
static inline struct cell_template layout_new_cell(enum value_type type, uint32_t shape, size_t size,
                                                   size_t contents_offset)
{
    uint64_t header = layout_header_word((struct header){.flags = type, .shape = shape});
    struct initial_word klass = {INITIAL_BITS, offsetof(struct basic, klass), (uintptr_t)shapes[shape].klass};
    return (struct cell_template){size, contents_offset, 2, {{INITIAL_BITS, 0, header}, klass}};
}

/* As object_allocate_plain or object_allocate_opaque. */
static inline struct cell_template layout_new_object(uint32_t shape)
{
    enum value_type type = shapes[shape].klass->allocator == object_allocate_opaque ? TYPE_OPAQUE_OBJECT : TYPE_OBJECT;
    return layout_new_cell(type, shape, plain_object_size(shape), offsetof(struct plain_object, fields));
}

/* As array_from_values, for up to LAYOUT_LONGEST_NEW_ARRAY items, which the caller stores. */
static inline struct cell_template layout_new_array(size_t length)
{
    size_t size = sizeof(struct array) + (length ? length : ARRAY_EMPTY_CAPACITY) * sizeof(value);
    struct cell_template array = layout_new_cell(TYPE_ARRAY, SHAPE_ARRAY, size, offsetof(struct array, embedded));
    array.words[array.word_count++] =
        (struct initial_word){INITIAL_INTERIOR, offsetof(struct array, items), array.contents_offset};
    array.words[array.word_count++] = (struct initial_word){INITIAL_INTERIOR, offsetof(struct array, holder), 0};
    if (length > 0)
        array.words[array.word_count++] = (struct initial_word){INITIAL_BITS, offsetof(struct array, length), length};
    return array;
}

#endif
