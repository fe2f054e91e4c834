/* The builtins written in Ruby. The files of vm/lib/core are run in order of name, except one whose first line is
 * `# autoload: Set, A::B`, which is run when one of those constants is first used. */
#include "vm/base/embedded.h"
#include "vm/compile/compile.h"
#include "vm/core/load/load.h"
#include "vm/core/runtime.h"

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

void embedded_file_load(long index)
{
    bool is_nested = mutex_is_owned(autoload_lock);
    if (!is_nested)
        mutex_lock(autoload_lock);
    value thrown = 0;
    if (!is_truthy(array_at(autoloaded_files, index))) {
        array_store(autoloaded_files, index, VALUE_TRUE);
        bool deferred = thread_defer_interrupts(true);
        error_protect(run_embedded, (void *)&embedded_files[index], &thrown);
        thread_defer_interrupts(deferred);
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

void embedded_files_load(void)
{
    gc_add_root(&autoload_lock);
    gc_add_root(&autoloaded_files);
    autoload_lock = mutex_new();
    autoloaded_files = array_new(0);
    for (const struct embedded_file *file = embedded_files; file->name; file++) {
        if (!is_autoloaded(file))
            run_embedded((void *)file);
    }
    for (const struct embedded_file *file = embedded_files; file->name; file++) {
        if (is_autoloaded(file))
            register_autoloads(file);
    }
}
