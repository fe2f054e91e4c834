/* Shapes, instance variables, identity, objects that wrap a C struct, and the layouts of Struct and Range. */
#ifndef PRONG_VM_DATA_OBJECT_H
#define PRONG_VM_DATA_OBJECT_H

#include "vm/data/symbol.h"
#include "vm/data/upcalls.h"

struct module;

/* A shape is a class and an ordered list of instance variables. Shapes die with their class, so a class may have
 * only so many. An object that needs another keeps its further fields in a table, which is its shape's last field. */
struct shape {
    struct module *klass;
    value name; /* Of the last field; 0 in a root. */
    struct symbol_table *index;
    uint32_t parent;
    uint32_t first_child;
    uint32_t next_sibling;
    uint32_t field_count;
    uint32_t inline_capacity; /* Fields past this many are in the overflow vector. */
    uint16_t shapes_made;     /* For the whole class, in its `root_shape`. */
    bool has_table;
    bool is_annexed; /* Its objects keep their fields in the annex, though others of the class may not. */
};

extern struct shape *shapes;
extern const uint8_t immediate_shapes[64];

/* The classes that are allocated most have fixed root shapes, so `shape == SHAPE_ARRAY` means "a plain Array". */
enum fixed_shape {
    SHAPE_NONE,
    SHAPE_INTEGER,
    SHAPE_FLOAT,
    SHAPE_SYMBOL,
    SHAPE_NIL,
    SHAPE_TRUE,
    SHAPE_FALSE,
    SHAPE_STRING,
    SHAPE_ARRAY,
    SHAPE_HASH,
    SHAPE_RANGE,
    SHAPE_PROC,
    SHAPE_FIRST_DYNAMIC,
};

static inline uint32_t shape_of(value v)
{
    return LIKELY(is_heap(v)) ? header_of(v)->shape : immediate_shapes[v & 63];
}

/* The class that method lookup starts from, which may be a singleton class. */
static inline struct module *dispatch_class_of(value v)
{
    return shapes[shape_of(v)].klass;
}

/* The shape to give cell_new for an instance of `klass` whose type is not TYPE_OBJECT. */
uint32_t shape_for_class(value klass);

/* A zeroed object of at least `size` bytes, with its header and class word filled in. */
static inline void *object_cell_new(unsigned type_and_flags, uint32_t shape, size_t size)
{
    struct basic *object = cell_new(type_and_flags, shape, size);
    object->klass = (value)shapes[shape].klass;
    return object;
}

/* For a shape of another class. */
static inline void object_set_shape(value object, uint32_t shape)
{
    struct basic *basic = (struct basic *)object;
    basic->header.shape = shape;
    basic->klass = (value)shapes[shape].klass;
}

struct object {
    struct header header;
    value klass;
    struct vector *overflow;
};

struct plain_object {
    struct object object;
    value fields[];
};

static inline size_t plain_object_size(uint32_t shape)
{
    return sizeof(struct plain_object) + shapes[shape].inline_capacity * sizeof(value);
}

/* The allocator of ordinary objects. */
value object_allocate_plain(value klass);
/* The same, for a class that CRuby writes in C, such as Set. Extensions switch on the type, and must see data there. It
 * has no descriptor, so none of them takes it for data of its own type. */
value object_allocate_opaque(value klass);

static inline bool is_plain_object(value v)
{
    return has_type(v, TYPE_OBJECT) || has_type(v, TYPE_OPAQUE_OBJECT);
}

/* Allocates by the class's allocator, or raises TypeError. */
value object_allocate(value klass);

/* A name that does not start with "@" is hidden from Ruby, so builtins can keep their own state under it. */
value field_get(value object, value name);  /* nil when unset */
value field_find(value object, value name); /* undefined when unset */
void field_set(value object, value name, value content);
void field_set_unchecked(value object, value name, value content); /* Also on a frozen heap object. */
value field_remove(value object, value name);                      /* The old content, or undefined. */
/* An Array of the names in order of definition. */
value field_names(value object, bool include_hidden);
void field_copy_all(value target, value source);

value object_freeze(value object);

static inline void object_check_frozen(value object)
{
    if (UNLIKELY(is_frozen(object)))
        error_raise_frozen(object);
}

/* Both survive compaction. An id is never used twice. */
uint64_t object_identity_hash(value object);
value object_id(value object);
/* The heap object with this id, or undefined once it is dead: an id is a weak reference. */
value object_find_by_id(value id);

/* A native object is a C struct that starts with `struct native`. It starts zeroed (false) and never moves. */
struct native_type {
    const char *name;  /* For errors and dumps: "Regexp". */
    uint8_t cell_type; /* Where it is not TYPE_NATIVE: one that CRuby has a number for, such as TYPE_REGEXP. */
    /* All optional. `cleanup` frees memory and descriptors: it may not allocate cells, raise, or look at cells. */
    void (*trace)(void *native, struct gc_visitor *visitor);
    void (*cleanup)(void *native);
    size_t (*external_size)(const void *native);
    /* Always NULL. An extension takes this for an rb_data_type_t, and looks for the type's parent after a spare word.
     */
    const void *spare;
    const void *parent;
};

struct native {
    struct object object;
    const struct native_type *type;
};

/* With nil for `klass` it is internal: ObjectSpace skips it, and Ruby code may hold it but not call it. */
void *native_new(value klass, const struct native_type *type, size_t size);
_Noreturn void native_raise_mismatch(value object, const struct native_type *type);

static inline bool is_any_native(value v)
{
    return is_heap(v) && (header_of(v)->type & TYPE_BIT_NATIVE);
}

static inline bool is_native(value v, const struct native_type *type)
{
    return is_any_native(v) && ((struct native *)v)->type == type;
}

/* The struct, or a TypeError. */
static inline void *native_get(value object, const struct native_type *type)
{
    if (UNLIKELY(!is_native(object, type)))
        native_raise_mismatch(object, type);
    return (void *)object;
}

/* An instance of Struct or Data. `header.extra` is its length. From STRUCT_LONG on, the cell's last word has it. */
struct struct_object {
    struct object object;
    value members[];
};

enum {
    STRUCT_LONG = UINT8_MAX
};

static inline size_t struct_length(const struct struct_object *object)
{
    if (LIKELY(object->object.header.extra < STRUCT_LONG))
        return object->object.header.extra;
    return ((const size_t *)((const char *)object + gc_cell_size(object)))[-1];
}

struct range {
    struct object object;
    value begin;
    value end;
    value exclusive; /* true or false; nil until initialised. */
};

static inline bool is_range(value v)
{
    return has_type(v, TYPE_RANGE);
}

static inline struct range *range_of(value v)
{
    return (struct range *)v;
}

#endif
