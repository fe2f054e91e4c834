/* Dumps the heap from a copy of the worker, so that requests stall only for the fork. */
#ifndef SERVER_WORKER_HEAP_DUMP_H
#define SERVER_WORKER_HEAP_DUMP_H

#include <stdbool.h>

/* Needs the GVL. A whole dump is followed by one NUL. The pipe stays the caller's. */
void heap_dump_fork(int pipe, bool with_values);

#endif
