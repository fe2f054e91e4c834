#include "vm/base/library_path.h"

#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "config.h"

/* The build leaves this folder of links beside the programs. It has the layout of the installed library. */
#define UNINSTALLED_LIBRARY "prong-library"

static const char *const load_path_parts[] = {"std", "stdlib", "rack"};

enum {
    LOAD_PATH_LENGTH = sizeof load_path_parts / sizeof load_path_parts[0]
};

static pthread_once_t located = PTHREAD_ONCE_INIT;
static char *load_path[LOAD_PATH_LENGTH];
static char *specifications;
static char *ruby_executable;

static _Noreturn void fail(const char *call)
{
    fprintf(stderr, "prong: cannot locate the standard library: %s: %s\n", call, strerror(errno));
    _exit(EXIT_FAILURE);
}

static char *join(const char *directory, const char *name)
{
    char *path;
    if (asprintf(&path, "%s/%s", directory, name) < 0) {
        fail("asprintf");
    }
    return path;
}

/* A missing folder keeps its unresolved name, which tells the user of $LOAD_PATH where it was expected. */
static char *resolve(const char *directory, const char *name)
{
    char *path = join(directory, name);
    char *resolved = realpath(path, NULL);
    if (!resolved) {
        return path;
    }
    free(path);
    return resolved;
}

static void locate(void)
{
    char programs[PATH_MAX] = "";
    if (readlink("/proc/self/exe", programs, sizeof programs - 1) < 0) {
        fail("readlink /proc/self/exe");
    }
    *strrchr(programs, '/') = '\0';
    ruby_executable = join(programs, "prong-ruby");

    char *library = join(programs, UNINSTALLED_LIBRARY);
    if (access(library, F_OK) != 0) {
        free(library);
        library = join(programs, PRONG_LIBRARY_FROM_BINDIR);
    }
    for (size_t index = 0; index < LOAD_PATH_LENGTH; index++) {
        load_path[index] = resolve(library, load_path_parts[index]);
    }
    specifications = resolve(library, "specifications");
    free(library);
}

void library_path_each(void (*callback)(const char *directory, void *data), void *data)
{
    pthread_once(&located, locate);
    for (size_t index = 0; index < LOAD_PATH_LENGTH; index++) {
        callback(load_path[index], data);
    }
}

const char *library_path_specifications(void)
{
    pthread_once(&located, locate);
    return specifications;
}

const char *library_path_ruby_executable(void)
{
    pthread_once(&located, locate);
    return ruby_executable;
}
