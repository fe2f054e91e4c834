/* The stacks of the Ruby threads. These run on a thread that is not one, which holds the GVL only to read them. Both
 * return false if they could not write the whole answer. */
#ifndef SERVER_WORKER_STACKS_H
#define SERVER_WORKER_STACKS_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* Two lines of JSON. The first lists each thread and its request at once, in case the GVL never comes. The second is
 * the same with backtraces. */
bool stacks_write_backtraces(FILE *output);

/* Samples whichever thread holds the GVL, and then writes a line for each stack: "outer;inner COUNT". */
bool stacks_write_profile(FILE *output, uint64_t duration_ns);

#endif
