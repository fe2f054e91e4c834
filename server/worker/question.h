/*
 * What the admin port asks of a worker's VM. A question goes over the channel with a pipe, and the answer comes back
 * through the pipe and ends with a NUL, which no answer holds. Closing the pipe withdraws a question that has not been
 * taken up yet, so a worker that was stuck does not act long after its caller gave up.
 */
#ifndef SERVER_WORKER_QUESTION_H
#define SERVER_WORKER_QUESTION_H

#include <stdbool.h>

enum question {
    /* A fork of the worker answers these, one at a time. */
    QUESTION_DUMP,
    QUESTION_DUMP_WITH_VALUES,
    QUESTION_COUNTS,
    QUESTION_RETAINERS, /* Text: the name of the class. */
    /* The worker's main thread answers these. */
    QUESTION_TRACE_START,
    QUESTION_TRACE_STOP,
    QUESTION_GC_START,
    QUESTION_GC_COMPACT,
    /* A thread that goes ahead of all Ruby threads answers these. */
    QUESTION_BACKTRACES,
    QUESTION_PROFILE, /* Text: the nanoseconds. One at a time. */
};

static inline bool question_needs_fork(enum question question)
{
    return question <= QUESTION_RETAINERS;
}

#endif
