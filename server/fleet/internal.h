/* What the files of the fleet share. Only they change the record. */
#ifndef SERVER_FLEET_INTERNAL_H
#define SERVER_FLEET_INTERNAL_H

#include "server/fleet/fleet.h"

extern struct fleet fleet;

void fleet_reconcile(void);
/* Once the present callback has returned. */
void fleet_reconcile_soon(void);
void fleet_abandon_next(const char *failure);
void fleet_back_off(struct backoff *backoff, uint64_t started);

void generation_boot_mold(struct generation *generation);
void generation_promote(struct generation *generation, struct worker *worker);
/* With workers = 0, once the mold has been asked for the worker: it is that worker now, and the generation has no mold.
 */
void generation_hand_over_mold(struct generation *generation, struct worker *worker);
void generation_kill_mold(const struct generation *generation);
void generation_dismiss_mold(struct generation *generation);
void generation_expire(struct generation *generation);
void generation_mold_ended(struct generation *generation, int status);

void worker_spawn(struct generation *generation, unsigned index);
void worker_retire(struct worker *worker);
void worker_drain(struct worker *worker);
void worker_expire(struct worker *worker);
void worker_ended(struct worker *worker);

#endif
