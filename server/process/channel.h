/*
 * The messages between the supervisor and each of its children, over a socket pair that keeps their boundaries.
 * Nothing here waits. A child takes the end of its channel to mean that the supervisor has died.
 */
#ifndef SERVER_CHANNEL_H
#define SERVER_CHANNEL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum channel_type {
    /* From the supervisor. */
    CHANNEL_FORK,     /* To a mold. Number: the worker's index. Descriptors: its channel and its figures. */
    CHANNEL_REAP,     /* To a mold. Number: the pid of a worker that has ended. */
    CHANNEL_LOG,      /* Descriptor: the log, opened anew. */
    CHANNEL_DRAIN,    /* To a worker. */
    CHANNEL_QUESTION, /* To a worker. Number: an enum question. Descriptor: a pipe. */
    CHANNEL_PING,     /* To a worker, whose main thread answers with the same. */
    CHANNEL_PROMOTE,  /* To a worker, which is to fork a mold once it has drained. Descriptor: that mold's channel. */
    CHANNEL_BEQUEATH, /* To a mold whose heap lives on in another: exit, and finalize nothing. */

    /* To the supervisor. */
    CHANNEL_READY,    /* Number: the sender's pid. */
    CHANNEL_FAILED,   /* From a mold. Text: why the application did not load. */
    CHANNEL_FORKED,   /* From a mold, on a new worker's channel, or on its own after a refork. Number: the pid. */
    CHANNEL_RETIRING, /* From a worker that wants to be replaced, and serves until it is. */
    CHANNEL_WORN,     /* From a worker that can wait its turn to be replaced. */
    CHANNEL_DRAINING, /* From a worker that has stopped accepting. */

    /* From a worker's other threads to its main one. */
    CHANNEL_EXPIRED, /* A request has run past timeout.request. */
    CHANNEL_DRAINED,
};

enum {
    CHANNEL_MOST_DESCRIPTORS = 2,
    CHANNEL_TEXT_SIZE = 512,
};

struct channel_message {
    enum channel_type type;
    int64_t number;
    size_t descriptor_count;
    int descriptors[CHANNEL_MOST_DESCRIPTORS];
    char text[CHANNEL_TEXT_SIZE];
};

enum channel_outcome {
    CHANNEL_RECEIVED,
    CHANNEL_EMPTY,
    CHANNEL_CLOSED,
};

bool channel_open(int ends[2]);

/* The descriptors stay the sender's. */
bool channel_send(int channel, const struct channel_message *message);
bool channel_tell(int channel, enum channel_type type, int64_t number);

/* A descriptor that could not be delivered is -1. The receiver ends with channel_close_descriptors. */
enum channel_outcome channel_receive(int channel, struct channel_message *message);
void channel_close_descriptors(struct channel_message *message);

#endif
