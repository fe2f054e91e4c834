/* The annex: a side table of object ids, and of the fields of objects whose type has no room for them. */
#ifndef PRONG_VM_DATA_ANNEX_H
#define PRONG_VM_DATA_ANNEX_H

#include "vm/data/object.h"

/* Where a String, Array or Hash keeps its fields. The slot counts as part of the object's cell. */
struct vector **annex_fields(value object);
void annex_forget(value object);
/* Notes that the object's death must be reported to finalizer_note_death, and returns its id. */
value annex_watch_death(value object);
/* 0 when it has none yet. */
value annex_existing_id(value object);

#endif
