/* Bringing the VM up: the collector, the object model, the main thread, the builtins in C, then those in Ruby. */
#include "vm/boot.h"

#include "vm/compile/compile.h"
#include "vm/core/load/load.h"
#include "vm/embedded.h"
#include "vm/interp/assumption.h"
#include "vm/jit/jit.h"
#include "vm/thread/internal.h"

#define AUTOLOAD_MARK "# autoload:"
#define ATOMIC_MARK "# atomic: true\n"

/* Held while an embedded file is autoloaded, so that no thread sees half a class. */
static value autoload_lock;
static value autoloaded_files;

static value run_embedded(void *data)
{
    const struct embedded_file *file = data;
    value path = object_freeze(message_format("<internal:%s>", file->name));
    struct code *code = compile_source(&(struct compile_request){
        .source = file->text,
        .length = file->length,
        .encoding = ENCODING_UTF_8,
        .path = path,
        .real_path = VALUE_NIL,
        .line = 1,
        .label = "<top (required)>",
        .builtin = true,
        .is_atomic = strstr(file->text, ATOMIC_MARK) != NULL,
    });
    return eval_top_code(code, VALUE_NIL);
}

void boot_load_embedded(long index)
{
    bool is_nested = mutex_is_owned(autoload_lock);
    if (!is_nested)
        mutex_lock(autoload_lock);
    value thrown = 0;
    if (!is_truthy(array_at(autoloaded_files, index))) {
        array_store(autoloaded_files, index, VALUE_TRUE);
        bool deferred = vm_defer_interrupts(true);
        error_protect(run_embedded, (void *)&embedded_files[index], &thrown);
        vm_defer_interrupts(deferred);
        /* A file that ran out of memory or stack gets another try. */
        array_store(autoloaded_files, index, boolean(thrown == 0));
    }
    if (!is_nested)
        mutex_unlock(autoload_lock);
    if (thrown)
        error_rethrow(thrown);
}

static bool is_autoloaded(const struct embedded_file *file)
{
    return strncmp(file->text, AUTOLOAD_MARK, strlen(AUTOLOAD_MARK)) == 0;
}

static void register_autoloads(const struct embedded_file *file)
{
    value outer = class_object;
    for (const char *text = file->text + strlen(AUTOLOAD_MARK); *(text += strspn(text, " ,:")) != '\n';) {
        size_t length = strcspn(text, " ,:\n");
        value name = symbol_intern_bytes(text, length, ENCODING_UTF_8);
        text += length;
        if (*text == ':') {
            outer = constant_get(outer, name, CONSTANT_OWN);
        } else {
            constant_set_autoload(outer, name, fixnum(file - embedded_files));
            outer = class_object;
        }
    }
}

static value define_core_library(void *data)
{
#define INITIALIZE_PART(name) name##_initialize();
    CORE_PARTS(INITIALIZE_PART)
    dispatch_find_intrinsics();
    for (const struct embedded_file *file = embedded_files; file->name; file++) {
        if (!is_autoloaded(file))
            run_embedded((void *)file);
    }
    for (const struct embedded_file *file = embedded_files; file->name; file++) {
        if (is_autoloaded(file))
            register_autoloads(file);
    }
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
    class_variable_cache_enabled =
        !read_choice("PRONG_VM_CVAR_CACHE", (const char *[]){"on", "off", NULL}, "on or off");
    gc_settings.verify = read_choice("PRONG_GC_VERIFY", (const char *[]){"0", "1", NULL}, "0 or 1");

    const char *interval = getenv("PRONG_GC_STRESS");
    if (interval && interval[strspn(interval, "0123456789")] != '\0')
        refuse_switch("PRONG_GC_STRESS", "a number of allocations");
    gc_set_stress(interval ? (unsigned)strtoul(interval, NULL, 10) : 0,
                  read_choice("PRONG_GC_STRESS_MODE", modes, "mixed, minor, major, incremental or compact"));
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

    bool stresses_jit = read_choice("PRONG_JIT_STRESS", (const char *[]){"0", "1", NULL}, "0 or 1");
    jit_configure(settings->disable_jit ? JIT_OFF : stresses_jit ? JIT_STRESS : JIT_ON, settings->writes_perf_map);

    digest_choose_secrets();
    symbols_initialize();
    shapes_initialize();
    caches_initialize();
    interpreter_initialize();
    assumptions_initialize();
    core_classes_initialize();
    threads_boot();
    errors_initialize();
    finalizers_initialize();
    gc_add_root(&autoload_lock);
    gc_add_root(&autoloaded_files);
    autoload_lock = mutex_new();
    autoloaded_files = array_new(0);

    value thrown;
    error_protect(define_core_library, NULL, &thrown);
    if (thrown)
        vm_panic("the core library failed to load: %s",
                 string_to_text(message_format("%V", field_get(thrown, SYM("message")))));
    vm_booted = true;
    if (!settings->disable_gems)
        gems_enable();
    gc_settings.disabled = false;
    apply_debugging_switches();
}
