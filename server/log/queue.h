/*
 * The lines that wait for a log's file. A thread of the queue's own, started on first use, does all the writing, so
 * no disk or pipe can hold up anyone else; what does not fit, or cannot be written, is dropped and counted. Lines are
 * written whole, so processes that share a file never interleave. The child of a fork starts with empty queues.
 */
#ifndef SERVER_LOG_QUEUE_H
#define SERVER_LOG_QUEUE_H

#include "server/base/slice.h"

#include <stdint.h>

enum queue_name {
    QUEUE_ERRORS,
    QUEUE_ACCESS,
    QUEUE_COUNT
};

struct queue_sink {
    uint64_t gathering_ns;                          /* How long a line may wait for others to share its write. */
    int (*descriptor)(void);                        /* Where to write now, or -1. It may block. */
    void (*on_loss)(struct slice lines, int error); /* Both run on the queue's thread. */
};

/* Returns false if there is no room. The sink is the same in every call. */
bool queue_add(enum queue_name name, const struct queue_sink *sink, struct slice line);

/* Waits for the lines so far to be written or lost, but for no longer than it is told. Returns whether they are. */
bool queue_await(enum queue_name name, uint64_t patience_ns);

#endif
