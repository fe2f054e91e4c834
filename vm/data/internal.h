/* What the files of the data layer share. */
#ifndef PRONG_VM_DATA_INTERNAL_H
#define PRONG_VM_DATA_INTERNAL_H

#include "vm/base/statistics.h"
#include "vm/data/class.h"

/* Shapes */

/* The class's empty shape with room for that many fields in the cell. */
uint32_t shape_root(struct module *klass, uint32_t inline_capacity);
/* The same for an extension's untyped data; and with the room that another shape has. */
uint32_t shape_annexed_root(struct module *klass);
uint32_t shape_root_like(uint32_t model, struct module *klass);
void shape_set_fixed_root(struct module *klass, enum fixed_shape shape);
uint32_t shape_with_table(uint32_t shape);
/* In order, in scratch memory. */
const value *shape_field_names(uint32_t shape);
/* The same fields but one; or 0 if the class may have no more shapes. */
uint32_t shape_without(uint32_t shape, value omitted);
void shapes_release(struct module *klass);

/* Modules */

struct module *module_allocate(uint32_t shape, unsigned flags);
void class_link_superclass(struct module *klass, struct module *superclass);
void class_create_metaclass(struct module *klass);
struct ancestor *ancestor_new(struct module *host, struct module *module);
/* The module's place from `ancestor` on, or NULL. */
struct ancestor *ancestor_find(struct ancestor *ancestor, const struct module *module);
uint64_t module_next_serial(void);

void class_variables_invalidate(void);

#endif
