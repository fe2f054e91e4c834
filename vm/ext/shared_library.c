#include "vm/ext/shared_library.h"

#include <dlfcn.h>

#include "vm/core/runtime.h"

void shared_library_bind(const char *file, const char *names, void *members)
{
    /* Bound at once, so that forked workers never write to the library's table of addresses. */
    void *library = dlopen(file, RTLD_NOW | RTLD_LOCAL);
    if (!library)
        error_raise(error_load, "cannot load a driver's library: %s", dlerror());
    void **member = members;
    for (const char *name = names; *name; name += strlen(name) + 1) {
        *member = dlsym(library, name);
        if (!*member++)
            error_raise(error_load, "cannot use a driver's library: %s has no function %s", file, name);
    }
}

void shared_library_raise_unconfigured(const char *gem, const char *package)
{
    error_raise(error_load, "this Prong was built without %s: install %s, then configure and build it again", gem,
                package);
}
