/* The admin port. It runs on the supervisor's loop, and never waits for a worker. */
#ifndef SERVER_ADMIN_ADMIN_H
#define SERVER_ADMIN_ADMIN_H

#include "settings/settings.h"

struct admin_actions {
    void (*reload)(void); /* Its outcome comes back through admin_report_reload or admin_refuse. */
    void (*refork)(void); /* The same. */
    void (*stop)(void);
};

/* Does nothing if the port is off. */
bool admin_start(const struct settings *settings, const struct admin_actions *actions, struct problem *problem);

/* Logs where the port and its token are. */
void admin_announce(void);

/* As it was bound, or NULL if the port is off. */
const struct address *admin_address(void);

/* Answers those who wait for a reload. `failure` is NULL if it worked. */
void admin_report_reload(const char *failure);

/* Answers only the one who is asking now, if any, and not those who wait for what is under way. */
void admin_refuse(const char *reason);

/* Answers those who wait for the server to stop, and removes the port's files. */
void admin_finish(void);

#endif
