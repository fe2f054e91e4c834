/*
 * The supervisor's record of its children, and the rules that keep them as they should be.
 *
 * Events only change this record and call fleet_reconcile, which starts and stops whatever it then calls for. A new
 * generation is `next` until all its workers serve; only then does it become `current` and the old one drain, so a
 * release that fails changes nothing. The first boot is no different, except that there is nothing to fall back on.
 * Nor is a refork, except that its mold is forked by a worker instead of booted.
 *
 * Nothing here waits for memory. What cannot be done for the lack of it is left undone, and each round of the patrol
 * reconciles again. Deadlines are plain times that the patrol checks, since a timer would need memory.
 */
#ifndef SERVER_FLEET_FLEET_H
#define SERVER_FLEET_FLEET_H

#include "server/figures/shared.h"
#include "server/process/channel.h"
#include "server/process/listener.h"
#include "server/worker/mold.h"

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
    unsigned reforks; /* Since the application was loaded. */
    uint64_t lineage; /* The same in all the generations whose heaps come from one boot. */
    enum mold_state state;
    pid_t pid; /* In a refork, 0 until the promoted worker has forked the mold. */
    uint64_t started;
    int channel;
    struct event *event;
    uint64_t deadline; /* 0 for none. */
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

/* What the patrol last saw of a worker. */
struct progress {
    uint64_t requests;
    uint64_t served_at; /* When it last finished a request, or could have started one. */
    uint64_t pinged_at; /* Of the ping that it has not answered, or 0. */
    uint64_t heard_at;
    bool is_condemned;
};

struct worker {
    struct generation *generation;
    unsigned index;
    enum worker_state state;
    pid_t pid; /* 0 until the mold has forked it. */
    pid_t parent;
    uint64_t started;
    bool was_told_to_drain;
    bool has_stopped_accepting;
    bool is_worn;          /* To be replaced, once no other is being. */
    uint64_t memory_limit; /* max_private_memory with this worker's jitter. */
    struct progress progress;
    int channel;
    struct event *event;
    uint64_t deadline; /* 0 for none. */
    struct shared_figures *figures;
    TAILQ_ENTRY(worker) link;
};

/* The calls that go up to the supervisor. */
struct fleet_hooks {
    void (*on_outcome)(const char *failure); /* Of `next`: NULL when it has become `current`. */
    void (*on_worker_ended)(unsigned index, const struct shared_figures *figures);
    void (*on_stopped)(void);
    /* In a new mold's process: forgets the supervisor's secrets, and says where the admin port is. */
    void (*in_mold)(struct mold_context *context);
};

struct fleet {
    struct event_base *base;
    struct listeners *listeners;
    struct shared_board *board;
    struct fleet_hooks hooks;

    struct generation *current;
    struct generation *next;
    LIST_HEAD(, generation) generations;
    TAILQ_HEAD(, worker) workers; /* By index, then by age. */
    struct event *reconciliation;
    struct settings settings; /* Of the latest deploy. */
    bool stopping;
    bool is_killed;
    uint64_t stopped_at;
    struct generation *last; /* In a stop, the one that was current, while it may still be asked for a worker. */
};

/* The listeners may be opened later, before the first deploy. Fails if the shared memory cannot be mapped. */
bool fleet_start(struct event_base *base, struct listeners *listeners, const struct fleet_hooks *hooks,
                 struct problem *problem);

const struct fleet *fleet_record(void);

/* Boots a generation, in place of any that is still booting. */
void fleet_deploy(const struct release *release);
/* Promotes the warmest worker. Unless it is refused here, the outcome goes to on_outcome. */
bool fleet_refork(struct problem *problem);
void fleet_scale(int change);
void fleet_stop(void);
void fleet_kill(void);
void fleet_share_log(void);

/* Collects the children that have ended, orphans included. */
void fleet_reap(void);

/* The worker that accepts connections under an index, or NULL. */
struct worker *fleet_find_serving(unsigned index);

#endif
