/* Loading an extension. */
#include <dlfcn.h>

#include "vm/capi/binary.h"
#include "vm/capi/encoding.h"
#include "vm/capi/exports.h"
#include "vm/capi/internal.h"
#include "vm/capi/io.h"
#include "vm/capi/thread.h"

void exports_raise_missing(const char *name)
{
    error_raise(error_not_implemented, "%s is not implemented in Prong", name);
}

/* The error has no `path`. With one, Bundler.require would take it for a gem that has no such file, and say nothing. */
static _Noreturn void refuse(value path, value reason)
{
    value error = error_new(error_load, message_format("cannot load %V: %V", path, reason));
    field_set(error, SYM("foreign_library"), path);
    error_raise_exception(error);
}

static void prepare_once(void)
{
    static bool is_prepared;
    if (is_prepared)
        return;
    symbols_delay_sweeping();
    capi_gc_prepare();
    capi_classes_prepare();
    capi_encodings_prepare();
    capi_io_prepare();
    capi_globals_prepare();
    is_prepared = true;
}

void capi_load(value path)
{
    value refusal = binary_examine(path).refusal;
    if (!is_nil(refusal))
        refuse(path, refusal);
    prepare_once();
    /* As on CRuby, one extension may use what another exports. */
    void *library = dlopen(string_to_text(path), RTLD_LAZY | RTLD_GLOBAL);
    if (!library)
        refuse(path, string_from_text(dlerror()));
    const char *file = basename(string_to_text(path));
    value name = message_format("Init_%.*s", (int)strcspn(file, "."), file);
    void (*initialize)(void) = (void (*)(void))dlsym(library, string_to_text(name));
    if (!initialize)
        refuse(path, message_format("it has no function %V", name));
    initialize();
}

/* Why it cannot be loaded, or nil; and the names that it imports and that would raise. */
static value examine(value self, int argc, const value *argv)
{
    struct binary_report report = binary_examine(convert_to_string(argv[0]));
    return ARRAY(report.refusal, report.unimplemented);
}

static const struct builtin installation_methods[] = {
    {"examine_extension", examine, 1, 1, 0},
    {0},
};

void capi_initialize(void)
{
    capi_ractor_initialize();
    define_singleton_methods(module_define(module_define(class_object, "Prong"), "Installation"), installation_methods);
}
