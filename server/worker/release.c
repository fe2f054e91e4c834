#include "server/worker/release.h"

#include "server/tls/context.h"

#include <errno.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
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

/* libconfuse's scanner exits when it runs out of memory, which must not end a server that is running. */
static bool load_in_child(struct settings *settings, const struct settings_sources *sources, struct problem *problem)
{
    struct {
        struct settings settings;
        struct problem problem;
        bool is_loaded;
    } *outcome = mmap(NULL, sizeof *outcome, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (outcome == MAP_FAILED) {
        return problem_set(problem, "cannot read the settings: %s", strerror(errno));
    }
    problem_set(&outcome->problem, "cannot read the settings: %s", strerror(ENOMEM));
    pid_t child = fork();
    if (child == 0) {
        outcome->is_loaded = settings_load(&outcome->settings, sources, &outcome->problem);
        _exit(EXIT_SUCCESS);
    }
    if (child < 0) {
        problem_set(&outcome->problem, "cannot read the settings: %s", strerror(errno));
    } else {
        waitpid(child, NULL, 0);
    }
    *settings = outcome->settings;
    *problem = outcome->problem;
    bool is_loaded = outcome->is_loaded;
    munmap(outcome, sizeof *outcome);
    return is_loaded;
}

static bool load_settings(struct release *release, const struct settings_sources *sources, struct problem *problem)
{
    static bool is_reload;
    if (!(is_reload ? load_in_child : settings_load)(&release->settings, sources, problem)) {
        return false;
    }
    is_reload = true;
    release->is_single = release->settings.workers == 0;
    release->settings.workers += release->is_single;
    return true;
}

bool release_resolve(struct release *release, const struct settings_sources *sources, struct problem *problem)
{
    return enter_directory(release, problem) && load_settings(release, sources, problem) &&
           find_rackup(release, problem) && tls_context_load(&release->settings, problem);
}
