/* The few events that a process cannot work without. Making one waits for memory; any other failure is fatal. */
#ifndef SERVER_LOOP_H
#define SERVER_LOOP_H

#include <event2/event.h>
#include <stdint.h>

/* It has no lock: one thread at a time may use it. */
struct event_base *loop_new(void);

/* Calls back whenever the descriptor is readable. */
struct event *loop_watch(struct event_base *base, int descriptor, event_callback_fn callback, void *data);
/* The same for a caller that must not wait: NULL, with errno set, if it fails. */
struct event *loop_try_watch(struct event_base *base, int descriptor, event_callback_fn callback, void *data);

struct event *loop_timer(struct event_base *base, event_callback_fn callback, void *data);
void loop_arm(struct event *timer, uint64_t nanoseconds);

#endif
