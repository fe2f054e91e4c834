/* What one generation runs: the settings, and paths with their symbolic links resolved, as they were at one moment. */
#ifndef SERVER_WORKER_RELEASE_H
#define SERVER_WORKER_RELEASE_H

#include "settings/settings.h"

#include <limits.h>

struct release {
    struct settings settings;
    bool is_single; /* workers = 0: the one worker is the process that loads the application. settings.workers is 1. */
    char directory[PATH_MAX];
    char rackup[PATH_MAX];
};

/*
 * Enters the directory in which the server was started, by the name that it had then, so that a `current` link that
 * has moved is followed. Then reads the settings, finds the rackup file, and loads the certificate.
 */
bool release_resolve(struct release *release, const struct settings_sources *sources, struct problem *problem);

#endif
