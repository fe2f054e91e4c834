/* Names and paths come from applications and clients, and may hold any bytes. */
#ifndef SERVER_FIGURES_TEXT_H
#define SERVER_FIGURES_TEXT_H

#include "server/base/slice.h"
#include "vm/base/statistics.h"

#include <jansson.h>

/* A JSON string of any bytes: those that are not UTF-8 become U+FFFD. */
json_t *text_to_json(struct slice text);

/* Null for a thread that has none. */
json_t *text_thread_name(const struct thread_statistics *row);
const char *text_thread_state(uint32_t state);

#endif
