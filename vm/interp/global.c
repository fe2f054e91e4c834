/* Global variables. They are never removed, and aliases share one record. */
#include "vm/interp/global.h"
#include "vm/interp/warning.h"

#include "vm/data/array.h"
#include "vm/data/core_classes.h"
#include "vm/data/string.h"
#include "vm/interp/call.h"
#include "vm/interp/error.h"
#include "vm/interp/foreign_support.h"

struct global {
    value content; /* Undefined until assigned. */
    value *storage;
    value *mirror;
    global_getter getter;
    global_setter setter;
    bool is_builtin;
    bool is_tracing;
    value tracers;
};

uint64_t global_alias_state = 1;
static struct symbol_table globals;

struct global *global_find(value name)
{
    struct global *global = (struct global *)symbol_table_get(&globals, name);
    if (global)
        return global;
    global = memory_allocate(sizeof *global);
    *global = (struct global){.content = VALUE_UNDEFINED, .storage = &global->content};
    gc_add_root(&global->content);
    symbol_table_set(&globals, name, (uintptr_t)global);
    return global;
}

value *global_plain_storage(value name, bool for_writing)
{
    struct global *global = global_find(name);
    if (for_writing)
        return global->setter || global->is_builtin || global->tracers ? NULL : &global->content;
    return global->getter || is_undefined(*global->storage) ? NULL : global->storage;
}

value global_read(struct global *global, value name)
{
    if (global->getter)
        return global->getter(name);
    if (!is_undefined(*global->storage))
        return *global->storage;
    warn_verbose("global variable '%V' not initialized", name);
    return VALUE_NIL;
}

struct tracing {
    struct global *global;
    value content;
};

static value run_tracers(void *data)
{
    const struct tracing *tracing = data;
    value tracers = array_copy(tracing->global->tracers);
    for (long i = array_length(tracers) - 1; i >= 0; i--) {
        value command = array_at(tracers, i);
        if (is_string(command))
            CALL(main_object, "eval", command);
        else
            CALL(command, "call", tracing->content);
    }
    return VALUE_NIL;
}

static value stop_tracing(void *data)
{
    ((struct tracing *)data)->global->is_tracing = false;
    return VALUE_NIL;
}

void global_write(struct global *global, value name, value content)
{
    if (global->setter)
        global->setter(name, content);
    else if (global->is_builtin)
        error_raise_name(error_name, VALUE_UNDEFINED, name, "%V is a read-only variable", name);
    else
        global->content = content;
    if (global->mirror)
        *global->mirror = *global->storage;
    if (global->tracers && !global->is_tracing) {
        global->is_tracing = true;
        error_ensure(run_tracers, stop_tracing, &(struct tracing){global, content});
    }
}

value global_get(value name)
{
    return global_read(global_find(name), name);
}

void global_set(value name, value content)
{
    global_write(global_find(name), name, content);
}

bool global_is_defined(value name)
{
    const struct global *global = (struct global *)symbol_table_get(&globals, name);
    return global && (global->is_builtin || !is_undefined(global->content));
}

void global_alias(value new_name, value old_name)
{
    symbol_table_set(&globals, new_name, (uintptr_t)global_find(old_name));
    global_alias_state++;
    jit_note_constant(new_name);
}

value global_names(void)
{
    value names = array_new(globals.used);
    SYMBOL_TABLE_EACH (&globals, entry)
        array_push(names, entry->name);
    return names;
}

void globals_each_stored(void (*callback)(value name, value content, void *data), void *data)
{
    SYMBOL_TABLE_EACH (&globals, entry)
        callback(entry->name, *((struct global *)entry->content)->storage, data);
}

void global_define(const char *name, global_getter getter, global_setter setter)
{
    struct global *global = global_find(symbol_intern(name));
    global->getter = getter;
    global->setter = setter;
    global->is_builtin = true;
}

void global_define_stored(const char *name, value *storage, global_setter setter)
{
    global_define(name, NULL, setter);
    global_find(symbol_intern(name))->storage = storage;
    gc_add_root(storage);
}

void global_mirror(value name, value *copy)
{
    struct global *global = global_find(name);
    global->mirror = copy;
    *copy = *global->storage;
    gc_add_root(copy);
}

value global_tracers(value name)
{
    jit_discard_all();
    struct global *global = global_find(name);
    if (!global->tracers) {
        gc_add_root(&global->tracers);
        global->tracers = array_new(0);
    }
    return global->tracers;
}
