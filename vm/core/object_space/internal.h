/* What the files of this folder share. The rules at the top of object_space.h hold here too. */
#ifndef PRONG_VM_CORE_OBJECT_SPACE_INTERNAL_H
#define PRONG_VM_CORE_OBJECT_SPACE_INTERNAL_H

#include "vm/core/object_space/json_writer.h"
#include "vm/core/object_space/object_space.h"

void gc_module_define(void);
void collection_records_define(void);
/* GC.latest_compact_info. */
value collection_latest_compaction(value self, int argc, const value *argv);
/* For an enum gc_reason, CRuby's `gc_by`. */
value gc_reason_symbol(uint64_t reason);

/* names.c */

const char *dump_type_name(enum dump_type type);
bool module_name_is_public(const struct module *module);
/* Inside a JSON string: the module's public name, or else what it is in terms of one. */
void module_describe(struct writer *writer, const struct module *module);

/* holds.c */

void holds_of_cell(void *cell, struct hold_visitor *visitor);
void holds_of_globals(struct hold_visitor *visitor);
/* The living threads, and the running one's stack. */
void holds_of_threads(struct hold_visitor *visitor);
/* What the VM keeps for itself, globals included. */
void holds_of_vm(struct hold_visitor *visitor);

#endif
