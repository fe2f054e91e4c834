/* The first process: it owns the listeners, the signals and the admin port. It has one thread and runs no Ruby. */
#ifndef SERVER_SUPERVISOR_SUPERVISOR_H
#define SERVER_SUPERVISOR_SUPERVISOR_H

#include "settings/settings.h"

/* Serves until it is stopped, and returns the exit status. `sources` must outlive the call. */
int supervisor_run(const struct settings_sources *sources, bool detach);

#endif
