#include "server/supervisor/account.h"

#include <errno.h>
#include <grp.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

static bool give_sockets(const struct listeners *listeners, uid_t user, gid_t group, struct problem *problem)
{
    for (size_t i = 0; i < listeners->count && !listeners->are_adopted; i++) {
        const struct address *address = &listeners->addresses[i];
        if (address->kind == ADDRESS_UNIX && lchown(address->name, user, group) != 0) {
            return problem_set(problem, "user: cannot hand over %s: %s", address->name, strerror(errno));
        }
    }
    return true;
}

static bool become_user(const struct passwd *user, gid_t group, struct problem *problem)
{
    setenv("HOME", user->pw_dir, true);
    setenv("USER", user->pw_name, true);
    setenv("LOGNAME", user->pw_name, true);
    if (user->pw_uid != geteuid() && (initgroups(user->pw_name, group) != 0 || setuid(user->pw_uid) != 0)) {
        return problem_set(problem, "user: cannot become %s: %s", user->pw_name, strerror(errno));
    }
    return true;
}

bool account_assume(const struct settings *settings, const struct listeners *listeners, struct problem *problem)
{
    const struct passwd *user = NULL;
    const struct group *named = NULL;
    if (settings->user[0] != '\0' && (user = getpwnam(settings->user)) == NULL) {
        return problem_set(problem, "user: there is no user \"%s\"", settings->user);
    }
    if (settings->group[0] != '\0' && (named = getgrnam(settings->group)) == NULL) {
        return problem_set(problem, "group: there is no group \"%s\"", settings->group);
    }
    if (user == NULL && named == NULL) {
        return true;
    }
    gid_t group = named != NULL ? named->gr_gid : user->pw_gid;
    if (setgid(group) != 0) {
        return problem_set(problem, "user, group: only root can change them: %s", strerror(errno));
    }
    if (!give_sockets(listeners, user != NULL ? user->pw_uid : geteuid(), group, problem) ||
        (user != NULL && !become_user(user, group, problem))) {
        return false;
    }
    /* The change has made /proc/self root's, and the workers' memory figures come from there. */
    prctl(PR_SET_DUMPABLE, 1);
    return true;
}
