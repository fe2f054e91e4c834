/* Class variables. One lives on the topmost ancestor that defines it, so finding it walks the whole chain; the same
 * walk notices a variable that an ancestor's has overtaken. */
#include "vm/data/core_classes.h"
#include "vm/data/hash.h"
#include "vm/data/internal.h"
#include "vm/data/lookup.h"

uint64_t class_variable_state = 1;

struct search {
    struct class_variable *nearest;
    struct class_variable *topmost;
};

void class_variables_invalidate(void)
{
    jit_note_class_variables();
    vm_statistics->counters.global_cvar_state = ++class_variable_state;
}

static struct class_variable *own_variable(const struct module *module, value name)
{
    return (struct class_variable *)symbol_table_get(&module->class_variables, name);
}

static void note(struct search *search, struct class_variable *variable)
{
    if (!variable)
        return;
    search->nearest = search->nearest ? search->nearest : variable;
    search->topmost = variable;
}

/* A module's singleton class shares the module's variables. */
static const struct ancestor *first_ancestor(const struct module *module)
{
    bool is_metaclass = module_has(module, MODULE_SINGLETON) && is_module(module->attached);
    return is_metaclass ? module_of(module->attached)->ancestors : module->ancestors;
}

static struct search search_ancestors(const struct module *module, value name)
{
    struct search search = {0};
    note(&search, own_variable(module, name));
    for (const struct ancestor *ancestor = first_ancestor(module); ancestor; ancestor = ancestor_next(ancestor)) {
        if (ancestor->module != module)
            note(&search, own_variable(ancestor->module, name));
    }
    return search;
}

struct class_variable *class_variable_find(struct module *module, value name)
{
    struct search search = search_ancestors(module, name);
    if (search.nearest != search.topmost)
        error_raise(error_runtime, "class variable %V of %V is overtaken by %V", name,
                    module_display_name((value)search.nearest->owner),
                    module_display_name((value)search.topmost->owner));
    return search.topmost;
}

value class_variable_get(value module, value name)
{
    const struct class_variable *variable = class_variable_find(module_of(module), name);
    if (!variable)
        error_raise_name(error_name, module, name, "uninitialized class variable %V in %V", name,
                         module_display_name(module));
    return variable->content;
}

static void define(struct module *module, value name, value content)
{
    struct class_variable *variable = memory_allocate(sizeof *variable);
    *variable = (struct class_variable){content, module};
    gc_barrier(module);
    symbol_table_set(&module->class_variables, name, (uintptr_t)variable);
    class_variables_invalidate();
}

void class_variable_set(value module, value name, value content)
{
    struct class_variable *variable = class_variable_find(module_of(module), name);
    object_check_frozen(variable ? (value)variable->owner : module);
    if (variable)
        STORE(variable->owner, variable->content, content);
    else
        define(module_of(module), name, content);
}

bool class_variable_is_defined(value module, value name)
{
    return search_ancestors(module_of(module), name).topmost;
}

value class_variable_remove(value module, value name)
{
    object_check_frozen(module);
    struct class_variable *variable = (void *)symbol_table_remove(&module_of(module)->class_variables, name);
    if (!variable)
        error_raise_name(error_name, module, name,
                         class_variable_is_defined(module, name) ? "cannot remove %V for %V"
                                                                 : "class variable %V not defined for %V",
                         name, module_display_name(module));
    value content = variable->content;
    free(variable);
    class_variables_invalidate();
    return content;
}

static void collect_names(value seen, const struct module *module)
{
    SYMBOL_TABLE_EACH (&module->class_variables, entry)
        hash_set(seen, entry->name, VALUE_TRUE);
}

value class_variable_names(value module, bool inherited)
{
    value seen = hash_new(0);
    collect_names(seen, module_of(module));
    const struct ancestor *ancestor = inherited ? first_ancestor(module_of(module)) : NULL;
    for (; ancestor; ancestor = ancestor_next(ancestor))
        collect_names(seen, ancestor->module);
    return hash_keys(seen);
}

void class_variables_copy(struct module *copy, const struct module *source)
{
    SYMBOL_TABLE_EACH (&source->class_variables, entry) {
        if (!own_variable(copy, entry->name))
            define(copy, entry->name, ((const struct class_variable *)entry->content)->content);
    }
}
