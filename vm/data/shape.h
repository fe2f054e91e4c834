/* Shapes, for the caches and the JIT, which remember where a field is. Other code goes through object.h. */
#ifndef PRONG_VM_DATA_SHAPE_H
#define PRONG_VM_DATA_SHAPE_H

#include "vm/data/object.h"

enum {
    FIELD_ABSENT = -1,
    /* An object with more fields than this keeps the rest in its overflow vector. The cell is then 256 bytes. */
    LARGEST_INLINE_CAPACITY = 29,
};

/* A cell's size is a multiple of two words, and a plain object's head is three. */
static inline uint32_t shape_round_capacity(uint32_t field_count)
{
    return field_count | 1;
}

/* Whether the heap object's `overflow` is where it keeps its fields. An IO has the word, but extensions expect a
 * pointer to its rb_io there. */
static inline bool has_object_prefix(value v)
{
    const uint32_t others = 1 << TYPE_STRING | 1 << TYPE_ARRAY | 1 << TYPE_HASH | 1 << TYPE_FLOAT | 1 << TYPE_BIGNUM |
                            1 << (TYPE_IO & TYPE_NUMBER_MASK);
    uint8_t type = header_of(v)->type;
    return !(others >> (type & TYPE_NUMBER_MASK) & 1) && type != TYPE_UNTYPED_DATA;
}

void shapes_initialize(void);
/* The shape with one more field; or 0 if the field belongs in the object's table. */
uint32_t shape_transition(uint32_t shape, value name);
/* For plain objects that C lays out: it has those fields, all inside the cell. */
uint32_t shape_with_fields(value klass, uint32_t count, const value *names);
int32_t shape_find_field(uint32_t shape, value name);
/* Whether the shape tells if an object has this field, and where. */
bool shape_settles_field(uint32_t shape, value name);
/* The same fields in the same places, for another class. */
uint32_t shape_rebuild(uint32_t shape, struct module *klass);

value field_at(value object, uint32_t index);

#endif
