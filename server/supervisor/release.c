#include "server/supervisor/release.h"

#include "server/tls/context.h"

#include <errno.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool enter_directory(struct release *release, struct problem *problem)
{
    /* This is $PWD where that is right, and so keeps the links that the operator went through. */
    static char *start;
    if (start == NULL) {
        start = get_current_dir_name();
    }
    if (start == NULL || chdir(start) != 0 || getcwd(release->directory, sizeof release->directory) == NULL) {
        return problem_set(problem, "cannot enter %s: %s", start != NULL ? start : ".", strerror(errno));
    }
    return true;
}

/* Only the folder is resolved: a rackup file that is itself a link still belongs to the folder that holds the link. */
static bool find_rackup(struct release *release, struct problem *problem)
{
    char path[SETTINGS_TEXT_SIZE];
    const char *given = release->settings.rackup;
    memcpy(path, given, sizeof path);
    if (access(given, R_OK) != 0 || realpath(dirname(path), release->rackup) == NULL) {
        return problem_set(problem, "cannot read the rackup file %s: %s", given, strerror(errno));
    }
    const char *slash = strrchr(given, '/');
    size_t length = strlen(release->rackup);
    snprintf(release->rackup + length, sizeof release->rackup - length, "/%s", slash != NULL ? slash + 1 : given);
    return true;
}

static bool load_settings(struct release *release, const struct settings_sources *sources, struct problem *problem)
{
    if (!settings_load(&release->settings, sources, problem)) {
        return false;
    }
    release->is_single = release->settings.workers == 0;
    release->settings.workers += release->is_single;
    return true;
}

bool release_resolve(struct release *release, const struct settings_sources *sources, struct problem *problem)
{
    return enter_directory(release, problem) && load_settings(release, sources, problem) &&
           find_rackup(release, problem) && tls_context_load(&release->settings, problem);
}
