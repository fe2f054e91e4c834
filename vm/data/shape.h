/* Shapes, for the caches and the JIT, which remember where a field is. Other code goes through object.h. */
#ifndef PRONG_VM_DATA_SHAPE_H
#define PRONG_VM_DATA_SHAPE_H

#include "vm/data/object.h"

enum {
    FIELD_ABSENT = -1,
    /* An object with more fields than this keeps the rest in its overflow vector. The cell is then 256 bytes. */
    LARGEST_INLINE_CAPACITY = 30,
};

static inline bool has_object_prefix(value v)
{
    return header_of(v)->type >= TYPE_OBJECT;
}

void shapes_initialize(void);
/* The shape with one more field; or 0 if the field belongs in the object's table. */
uint32_t shape_transition(uint32_t shape, value name);
int32_t shape_find_field(uint32_t shape, value name);
/* Whether the shape tells if an object has this field, and where. */
bool shape_settles_field(uint32_t shape, value name);
/* The same fields in the same places, for another class. */
uint32_t shape_rebuild(uint32_t shape, struct module *klass);

value field_at(value object, uint32_t index);

#endif
