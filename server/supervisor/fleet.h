/*
 * The supervisor's record of its children, and the rules that keep them as they should be.
 *
 * Events only change this record and call fleet_reconcile, which starts and stops whatever it then calls for. A new
 * generation is `next` until all its workers serve; only then does it become `current` and the old one drain, so a
 * release that fails changes nothing. The first boot is no different, except that there is nothing to fall back on.
 */
#ifndef SERVER_SUPERVISOR_FLEET_H
#define SERVER_SUPERVISOR_FLEET_H

#include "server/admin/shared.h"
#include "server/channel.h"
#include "server/supervisor/listener.h"
#include "server/supervisor/release.h"

#include <sys/queue.h>
#include <sys/types.h>

struct backoff {
    uint64_t delay;
    uint64_t not_before;
};

enum mold_state {
    MOLD_ABSENT,
    MOLD_BOOTING,
    MOLD_READY,
    MOLD_LEAVING,
};

struct generation {
    struct release release;
    unsigned number;
    enum mold_state state;
    pid_t pid;
    uint64_t started;
    int channel;
    struct event *event;
    struct event *deadline;
    char failure[CHANNEL_TEXT_SIZE];
    struct backoff mold_backoff;
    struct backoff worker_backoff[SETTINGS_MAX_WORKERS];
    LIST_ENTRY(generation) link;
};

enum worker_state {
    WORKER_STARTING,
    WORKER_SERVING,
    WORKER_RETIRING, /* Serving until its replacement does. */
    WORKER_DRAINING,
};

struct worker {
    struct generation *generation;
    unsigned index;
    enum worker_state state;
    pid_t pid; /* 0 until the mold has forked it. */
    pid_t parent;
    uint64_t started;
    int channel;
    struct event *event;
    struct event *deadline;
    struct shared_figures *figures;
    TAILQ_ENTRY(worker) link;
};

struct fleet {
    /* The supervisor fills these in before fleet_start. */
    struct event_base *base;
    struct listeners listeners;
    struct shared_board *board;
    void (*on_outcome)(const char *failure); /* Of `next`: NULL when it has become `current`. */
    void (*on_stopped)(void);

    struct generation *current;
    struct generation *next;
    LIST_HEAD(, generation) generations;
    TAILQ_HEAD(, worker) workers; /* By index, then by age. */
    struct event *retry_timer;
    bool stopping;
};

extern struct fleet fleet;

void fleet_start(void);

/* Boots a generation, in place of any that is still booting. */
void fleet_deploy(const struct release *release);
void fleet_scale(int change);
void fleet_stop(void);
void fleet_kill(void);
void fleet_share_log(void);

/* Collects the children that have ended, orphans included. */
void fleet_reap(void);

/* The worker that accepts connections under an index, or NULL. */
struct worker *fleet_find_serving(unsigned index);

/* For the two kinds of child. */

void fleet_reconcile(void);
void fleet_abandon_next(const char *failure);
void fleet_back_off(struct backoff *backoff, uint64_t started);

void generation_boot_mold(struct generation *generation);
void generation_dismiss_mold(struct generation *generation);
void generation_mold_ended(struct generation *generation, int status);

void worker_spawn(struct generation *generation, unsigned index);
void worker_drain(struct worker *worker);
void worker_ended(struct worker *worker);

#endif
