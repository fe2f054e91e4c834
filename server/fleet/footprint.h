/* The workers' `memory` figures. To add them up the kernel walks a process's page tables, and waits while that process
 * forks, so a thread does the reading and the loop waits for it only briefly. */
#ifndef SERVER_FLEET_FOOTPRINT_H
#define SERVER_FLEET_FOOTPRINT_H

#include "server/figures/shared.h"

/* The first reading, of a worker that has just started. */
void footprint_begin(struct shared_figures *figures, pid_t pid);

/* Brings the figures up to date. Readings that come too late are used by the next call. */
void footprint_refresh(void);

#endif
