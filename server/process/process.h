/* What every kind of child has in common. */
#ifndef SERVER_PROCESS_PROCESS_H
#define SERVER_PROCESS_PROCESS_H

#include "server/base/monotonic.h"

#include <stddef.h>

/* After timeout.drain, the time that a child gets to unwind its requests and run its hooks before it is killed. */
#define PROCESS_EXIT_GRACE_NS (8 * SECOND_NS)

enum {
    PROCESS_STATUS_SIZE = 64
};

/* Names this process in the log, and for `ps` as "prong: ROLE (SUBJECT)". A NULL subject keeps the parent's. */
void process_take_role(const char *subject, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* After a fork, closes what an exec would have closed, except for the descriptors to keep. */
void process_close_inherited(const int *kept, size_t count);

/* Describes a status from waitpid: "exited with status 1", "was killed by SIGKILL". */
const char *process_describe_status(int status, char text[PROCESS_STATUS_SIZE]);

/* Logs how a worker ended, unless it ended well. */
void process_report_worker(int pid, int status);

/* A limit less up to a tenth, at random, so that workers that started together do not reach theirs together. */
uint64_t process_jitter(uint64_t limit);

/* Has the kernel kill this process after a while, whatever its threads are doing by then. */
void process_limit_life(uint64_t nanoseconds);

#endif
