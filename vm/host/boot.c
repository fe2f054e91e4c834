/* Bringing the VM up: the collector, the object model, the main thread, the builtins in C, then those in Ruby. */

#include "vm/base/embedded.h"
#include "vm/capi/capi.h"
#include "vm/compile/compile.h"
#include "vm/core/array/array.h"
#include "vm/core/encoding/encoding.h"
#include "vm/core/enumerable/enumerable.h"
#include "vm/core/file/file.h"
#include "vm/core/hash/hash.h"
#include "vm/core/io/io.h"
#include "vm/core/kernel/kernel.h"
#include "vm/core/map/map.h"
#include "vm/core/marshal/marshal.h"
#include "vm/core/numeric/numeric.h"
#include "vm/core/object_space/object_space.h"
#include "vm/core/pack/pack.h"
#include "vm/core/process/process.h"
#include "vm/core/range/range.h"
#include "vm/core/regexp/regexp.h"
#include "vm/core/string/string.h"
#include "vm/core/structure/structure.h"
#include "vm/core/time/time.h"
#include "vm/data/shape.h"
#include "vm/host/internal.h"
#include "vm/interp/assumption.h"
#include "vm/interp/interpreter.h"
#include "vm/jit/jit.h"
#include "vm/thread/gvl.h"
#include "vm/thread/lifetime.h"

static value define_core_library(void *data)
{
    /* The classes of core_classes.h exist already, but no Ruby code can run until all of these are done. */
    encoding_initialize();
    string_initialize();
    array_initialize();
    hash_initialize();
    numeric_initialize();
    range_initialize();
    kernel_initialize();
    regexp_initialize();
    pack_initialize();
    marshal_initialize();
    enumerable_initialize();
    structure_initialize();
    time_initialize();
    thread_initialize();
    io_initialize();
    file_initialize();
    process_initialize();
    load_initialize();
    object_space_initialize();
    map_initialize();
    capi_initialize();
    dispatch_find_intrinsics();
    embedded_files_load();
    return VALUE_NIL;
}

static _Noreturn void refuse_switch(const char *name, const char *accepted)
{
    fprintf(stderr, "prong: %s must be %s, not \"%s\"\n", name, accepted, getenv(name));
    exit(EXIT_FAILURE);
}

/* The index of the variable's value among `choices`, which end with NULL; 0 when it is not set. */
static int read_choice(const char *name, const char *const *choices, const char *accepted)
{
    const char *text = getenv(name);
    for (int i = 0; choices[i]; i++) {
        if (!text || !*text || strcmp(text, choices[i]) == 0)
            return i;
    }
    refuse_switch(name, accepted);
}

static void apply_debugging_switches(void)
{
    static const char *const modes[] = {"mixed", "minor", "major", "incremental", "compact", NULL};
    variable_set_class_variable_caching(
        !read_choice("PRONG_VM_CVAR_CACHE", (const char *[]){"on", "off", NULL}, "on or off"));
    gc_settings.verify = read_choice("PRONG_GC_VERIFY", (const char *[]){"0", "1", NULL}, "0 or 1");

    const char *interval = getenv("PRONG_GC_STRESS");
    if (interval && interval[strspn(interval, "0123456789")] != '\0')
        refuse_switch("PRONG_GC_STRESS", "a number of allocations");
    gc_set_stress(interval ? (unsigned)strtoul(interval, NULL, 10) : 0,
                  read_choice("PRONG_GC_STRESS_MODE", modes, "mixed, minor, major, incremental or compact"));
}

static enum jit_mode choose_jit_mode(const struct vm_settings *settings)
{
    bool stresses = read_choice("PRONG_JIT_STRESS", (const char *[]){"0", "1", NULL}, "0 or 1");
    bool is_deterministic = read_choice("PRONG_JIT_DETERMINISTIC", (const char *[]){"0", "1", NULL}, "0 or 1");
    if (settings->disable_jit)
        return JIT_OFF;
    return stresses ? JIT_STRESS : is_deterministic ? JIT_DETERMINISTIC : JIT_ON;
}

void vm_boot(const struct vm_settings *settings)
{
    gc_initialize(&vm_embedder);
    gc_move_statistics(&vm_statistics->gc);
    if (settings->gc_pause_target_ns)
        gc_settings.pause_target_ns = settings->gc_pause_target_ns;
    /* There is little garbage yet, and until the main thread exists its stack is no root. */
    gc_settings.disabled = true;
    gvl_configure(settings->gvl_is_fifo, settings->gvl_quantum_ns, settings->gvl_tick_ns);

    jit_configure(choose_jit_mode(settings), settings->writes_perf_map);

    keyed_hash_choose_key();
    symbols_initialize();
    shapes_initialize();
    caches_initialize();
    interpreter_initialize();
    assumptions_initialize();
    core_classes_initialize();
    threads_boot();
    errors_initialize();
    finalizers_initialize();
    load_set_extensions(extensions_list(), capi_load);

    value thrown;
    error_protect(define_core_library, NULL, &thrown);
    if (thrown)
        vm_panic("the core library failed to load: %s",
                 string_to_text(message_format("%V", field_get(thrown, SYM("message")))));
    core_finish_boot();
    if (!settings->disable_gems)
        gems_enable();
    gc_settings.disabled = false;
    apply_debugging_switches();
}
