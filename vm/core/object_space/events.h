/* What the collector's callbacks pass on. None of these allocates a cell. */
#ifndef PRONG_VM_CORE_OBJECT_SPACE_EVENTS_H
#define PRONG_VM_CORE_OBJECT_SPACE_EVENTS_H

void allocation_site_forget(const void *cell);
void allocation_site_move(const void *cell, const void *old_address);
void collection_note_move(const void *cell, const void *old_address);
void collection_note_pause(void);

#endif
