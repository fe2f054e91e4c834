/* A failure, described for the operator. Functions that can fail return false and fill one in. */
#ifndef CONF_PROBLEM_H
#define CONF_PROBLEM_H

#include <stdbool.h>

struct problem {
    char text[1024];
};

/* Both return false, so that a caller can end with `return problem_set(...)`. */
bool problem_set(struct problem *problem, const char *format, ...) __attribute__((format(printf, 2, 3)));
bool problem_prefix(struct problem *problem, const char *format, ...) __attribute__((format(printf, 2, 3)));

#endif
