/* Readiness, the watchdog and socket activation. Outside systemd all of it does nothing. */
#ifndef SERVER_SUPERVISOR_SYSTEMD_H
#define SERVER_SUPERVISOR_SYSTEMD_H

#include "server/process/listener.h"

#include <event2/event.h>

/* Adds the sockets that systemd has passed, if any. One that is also in `bind` takes that entry's scheme. */
bool systemd_adopt_sockets(struct listeners *listeners, const struct address_list *bind, struct problem *problem);

void systemd_start_watchdog(struct event_base *base);

void systemd_notify_ready(unsigned generation);
void systemd_notify_reloading(void);
void systemd_notify_stopping(void);

/* Takes systemd's variables out of the environment, so that the application cannot speak for the service. */
void systemd_forget(void);

#endif
