/*
 * One line of either log, as text or as JSON. It starts with the time and the process, and fits in one write to a pipe.
 * Whatever bytes it is given, it stays one line of valid UTF-8, and a value stays inside its quotes.
 */
#ifndef SERVER_LOG_RECORD_H
#define SERVER_LOG_RECORD_H

#include "server/base/slice.h"

#include <limits.h>
#include <stdint.h>

struct record {
    size_t length;
    char bytes[PIPE_BUF];
};

/* Call these two before any other thread logs. */
void record_set_role(const char *role);
void record_set_json(bool is_json);

void record_begin(struct record *record);
void record_message(struct record *record, const char *message);
/* The value is cut to `room` bytes as written. An empty one is left out. */
void record_text(struct record *record, const char *key, struct slice text, size_t room);
void record_number(struct record *record, const char *key, uint64_t number);
struct slice record_end(struct record *record);

#endif
