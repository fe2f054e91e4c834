/* Struct and Data. */
#ifndef PRONG_VM_CORE_STRUCTURE_STRUCTURE_H
#define PRONG_VM_CORE_STRUCTURE_STRUCTURE_H

#include "vm/data/value.h"

void structure_initialize(void);

/* A frozen Array of Symbols. Raises ArgumentError for a name that is given twice. */
value structure_checked_names(int argc, const value *argv, bool is_data);
/* Makes a class's instances have those members. */
void structure_set_names(value klass, value names);
/* Then gives it its accessors, `new` and the like. */
void structure_define_methods(value klass);
value structure_names(value klass);
value structure_allocate(value klass);
/* Takes a name or an index, and raises as Struct#[] does. */
long structure_member_index(value self, value key);

#endif
