/*
 * The clients that wait on the listeners when a stop finds no worker to serve them. Closing a listener would reset
 * them, so the supervisor reads their requests and answers 503.
 */
#ifndef SERVER_FLEET_LATECOMERS_H
#define SERVER_FLEET_LATECOMERS_H

#include <stdbool.h>

/* Accepts them all, so the listeners may be released afterwards. Call it at most once. */
void latecomers_accept(void);

/* Whether some are still being answered, and their time is not up. */
bool latecomers_remain(void);

#endif
