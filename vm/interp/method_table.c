/* Defining, aliasing and removing methods. */
#include "vm/interp/method_table.h"

#include "vm/data/core_classes.h"
#include "vm/data/lookup.h"
#include "vm/data/message.h"
#include "vm/interp/call.h"
#include "vm/interp/foreign_support.h"
#include "vm/interp/internal.h"
#include "vm/interp/warning.h"

static struct symbol_table primitives;

/* True at boot, and later in the body of a builtin file that is being autoloaded. */
static bool is_defining_builtins(void)
{
    if (!core_is_booted())
        return true;
    const struct frame *frame = current_frame;
    while (frame < frames_end && !frame->environment.code)
        frame++;
    return frame < frames_end && frame->environment.code->builtin && !environment_method(&frame->environment);
}

static void store(struct module *module, value name, struct method *method, enum visibility visibility)
{
    gc_barrier(method);
    method->name = name;
    method->owner = module;
    method->visibility = visibility;
    method->original_name = method->original_name ? method->original_name : name;
    method->position = method->position ? method->position : module->own;
    if (method->kind == METHOD_FIELD_READER || method->kind == METHOD_FIELD_WRITER)
        symbol_make_permanent(method->body.field);
    method_note_displaced((struct method *)symbol_table_get(&module->methods, name));
    gc_barrier(module);
    symbol_table_set(&module->methods, name, (uintptr_t)method);
    method_invalidate(module, name);
}

static void announce(value module, value name, value hook, value singleton_hook)
{
    if (is_singleton_class(module))
        method_call_hook(module_of(module)->attached, singleton_hook, name);
    else
        method_call_hook(module, hook, name);
}

static bool is_always_private(value module, value name)
{
    return !is_singleton_class(module) &&
           (name == SYM("initialize") || name == SYM("initialize_copy") || name == SYM("initialize_clone") ||
            name == SYM("initialize_dup") || name == SYM("respond_to_missing?"));
}

static bool is_essential(value name)
{
    return name == SYM("object_id") || name == SYM("__id__") || name == SYM("__send__");
}

static void warn_about_discarding(const struct method *old)
{
    warn_verbose("method redefined; discarding old %V", old->name);
    if (old->kind == METHOD_BYTECODE && !old->builtin)
        warning_emit(message_format("%V:%d: warning: previous definition of %V was here\n", old->body.code->path,
                                    old->body.code->first_line, old->name),
                     VALUE_NIL);
}

static void warn_about_redefinition(value module, value name, const struct method *method)
{
    const struct method *old = (struct method *)symbol_table_get(&module_of(module)->methods, name);
    bool replaces = old && old->kind != METHOD_UNDEFINED && old->kind != METHOD_VISIBILITY;
    /* `extra` marks a method that has an alias, which is how a program says that it means to replace it. */
    if (replaces && !old->header.extra && old->name == old->original_name && !method_has_same_body(old, method) &&
        is_truthy(warning_switches()->verbose))
        warn_about_discarding(old);
    if (is_essential(name) && method->kind == METHOD_BYTECODE && method_find_from(module_of(module)->ancestors, name))
        warn_always("redefining '%V' may cause serious problems", name);
}

static void add(value module, value name, struct method *method, enum visibility visibility)
{
    module_check_frozen(module);
    method->builtin |= is_defining_builtins();
    if (core_is_booted() && !method->builtin)
        warn_about_redefinition(module, name, method);
    store(module_of(module), name, method, is_always_private(module, name) ? VISIBILITY_PRIVATE : visibility);
    announce(module, name, SYM("method_added"), SYM("singleton_method_added"));
}

void method_add(value module, value name, struct method *method, enum visibility visibility)
{
    method->position = NULL;
    add(module, name, method, visibility);
}

static struct method *find_or_raise(value module, value name, bool also_in_object)
{
    struct module *self = module_of(module);
    struct method *method = method_find_from(self->ancestors, name);
    if (!method && module_has(self, MODULE_REFINEMENT))
        method = method_find_from(module_of(self->attached)->ancestors, name);
    if (!method && also_in_object && !is_class(module))
        method = method_find_from(module_of(class_object)->ancestors, name);
    if (method)
        return method;
    value shown = is_singleton_class(module) && !also_in_object && is_module(self->attached) ? self->attached : module;
    error_raise_name(error_name, module, name, "undefined method '%V' for %s '%V'", name,
                     is_class(module) ? "class" : "module", module_display_name(shown));
}

void method_alias(value module, value new_name, value old_name)
{
    module_check_frozen(module);
    struct method *original = find_or_raise(module, old_name, true);
    (original->origin ? original->origin : original)->header.extra = true;
    struct method *alias = method_copy(original);
    alias->builtin = is_defining_builtins();
    alias->header.extra = true;
    add(module, new_name, alias, original->visibility);
}

void method_remove(value module, value name)
{
    module_check_frozen(module);
    if (is_essential(name) || name == SYM("initialize"))
        warn_always("removing '%V' may cause serious problems", name);
    struct method *method = (struct method *)symbol_table_get(&module_of(module)->methods, name);
    if (!method || method->kind == METHOD_UNDEFINED)
        error_raise_name(error_name, module, name, "method '%V' not defined in %V", name, module_display_name(module));
    method_note_displaced(method);
    symbol_table_remove(&module_of(module)->methods, name);
    method_invalidate(module_of(module), name);
    announce(module, name, SYM("method_removed"), SYM("singleton_method_removed"));
}

void method_block(value module, value name)
{
    struct method *mark = method_new(METHOD_UNDEFINED);
    mark->builtin = is_defining_builtins();
    store(module_of(module), name, mark, VISIBILITY_PUBLIC);
}

void method_undefine(value module, value name)
{
    module_check_frozen(module);
    if (core_is_booted()) {
        if (is_essential(name) || name == SYM("initialize"))
            warn_always("undefining '%V' may cause serious problems", name);
        find_or_raise(module, name, false);
    }
    method_block(module, name);
    announce(module, name, SYM("method_undefined"), SYM("singleton_method_undefined"));
}

void method_set_visibility(value module, value name, enum visibility visibility)
{
    module_check_frozen(module);
    struct method *own = (struct method *)symbol_table_get(&module_of(module)->methods, name);
    if (own && own->kind != METHOD_UNDEFINED) {
        own->visibility = visibility;
        method_invalidate(module_of(module), name);
    } else if (!core_is_booted() || find_or_raise(module, name, true)->visibility != visibility) {
        store(module_of(module), name, method_new(METHOD_VISIBILITY), visibility);
        announce(module, name, SYM("method_added"), SYM("singleton_method_added"));
    }
}

/* The same nesting, with `copy` wherever it had `source`. */
static struct scope *replace_in_scope(struct scope *scope, const struct module *source, struct module *copy)
{
    if (!scope)
        return NULL;
    struct scope *parent = replace_in_scope(scope->parent, source, copy);
    if (scope->module != source && parent == scope->parent)
        return scope;
    return scope_new(scope->module == source ? copy : scope->module, parent, scope->refinements);
}

void methods_copy(struct module *copy, struct module *source)
{
    SYMBOL_TABLE_EACH (&source->methods, entry) {
        struct method *method = method_copy((struct method *)entry->content);
        if (method->position == source->own)
            method->position = NULL;
        if (method->kind == METHOD_BYTECODE) {
            struct code *code = method->body.code;
            STORE(method, method->body.code, code_bind(code, replace_in_scope(code->scope, source, copy)));
        }
        store(copy, entry->name, method, method->visibility);
    }
}

static void define_rows(value module, const struct builtin *rows, unsigned added_traits)
{
    for (const struct builtin *row = rows; row->name; row++) {
        value name = symbol_intern(row->name);
        struct method *method = method_new(METHOD_NATIVE);
        method->body.function = row->function;
        method->minimum_arguments = row->minimum_arguments;
        method->maximum_arguments = row->maximum_arguments;
        method->effects = row->traits & BUILTIN_LEAF;
        method->builtin = true;
        enum visibility visibility = row->traits & BUILTIN_PROTECTED ? VISIBILITY_PROTECTED : VISIBILITY_PUBLIC;
        if (((row->traits | added_traits) & BUILTIN_PRIVATE) || is_always_private(module, name))
            visibility = VISIBILITY_PRIVATE;
        store(module_of(module), name, method, visibility);
    }
}

void define_methods(value module, const struct builtin *rows)
{
    define_rows(module, rows, 0);
}

void define_singleton_methods(value object, const struct builtin *rows)
{
    define_rows(singleton_class_of(object), rows, 0);
}

void define_module_functions(value module, const struct builtin *rows)
{
    define_rows(module, rows, BUILTIN_PRIVATE);
    define_singleton_methods(module, rows);
}

void define_primitives(const struct builtin *rows)
{
    for (const struct builtin *row = rows; row->name; row++)
        symbol_table_set(&primitives, symbol_intern(row->name),
                         (uintptr_t)memcpy(memory_allocate(sizeof *row), row, sizeof *row));
}

const struct builtin *primitive_find(value name)
{
    return (const struct builtin *)symbol_table_get(&primitives, name);
}

void method_call_hook(value receiver, value name, value argument)
{
    if (!core_is_booted())
        return;
    struct method *hook = method_find_from(dispatch_class_of(receiver)->ancestors, name);
    if (hook)
        call_resolved(hook, receiver, ARGUMENTS(argument));
    else
        call_method(receiver, name, ARGUMENTS(argument));
}
