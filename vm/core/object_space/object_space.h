/* What GC, ObjectSpace and the heap dump share. */
#ifndef PRONG_VM_CORE_OBJECT_SPACE_OBJECT_SPACE_H
#define PRONG_VM_CORE_OBJECT_SPACE_OBJECT_SPACE_H

#include "vm/vm.h"

void gc_module_define(void);
/* The "type" of a cell in a dump, which is also its key in count_objects after "T_". */
const char *object_space_type_name(const struct header *cell);
/* The cell, the buffer that only it uses, and what it owns outside the heap. */
size_t object_space_memory_size(value object);
/* One line of a dump. */
void dump_cell(FILE *output, void *cell, bool with_values);
void dump_json_text(FILE *output, const char *text, size_t length);

#endif
