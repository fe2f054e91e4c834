/* What the rest of the VM does for Prong::Map, whose memory is freed by reference counts and in slices. */
#ifndef PRONG_VM_CORE_MAP_MAP_H
#define PRONG_VM_CORE_MAP_MAP_H

#include <stdbool.h>

/* Whether dropped maps are still to be freed. */
bool map_has_garbage(void);
/* Frees them for a part of the pause target. It does not raise. */
void map_free_slice(void);
void map_free_all_garbage(void);

void map_initialize(void);

#endif
