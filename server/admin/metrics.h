/* Prometheus counters belong to a worker's index, and not to its process, so that they go on across replacements. */
#ifndef SERVER_ADMIN_METRICS_H
#define SERVER_ADMIN_METRICS_H

#include "server/figures/shared.h"

/* Keeps the counts of a worker that has ended. */
void metrics_retire(unsigned index, const struct shared_figures *figures);

#endif
