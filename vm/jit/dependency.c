/* What compiled functions assume without a guard, listed by the name of the method or constant. A change to that name
 * invalidates them before any Ruby code runs again. */
#include "vm/jit/compiled.h"

enum {
    /* Extending objects with a module counts as a change to every constant that it names. */
    CHANGES_TO_BE_UNSTEADY = 4
};

struct dependents {
    struct list_node head;
    unsigned changes; /* Those that found the list in use. */
};

static struct symbol_table dependents[DEPENDENCY_KINDS];

static struct dependents *dependents_of(enum dependency_kind kind, value name)
{
    return (struct dependents *)symbol_table_get(&dependents[kind], name);
}

bool dependency_is_unsteady(value constant_name)
{
    const struct dependents *known = dependents_of(DEPENDS_ON_CONSTANT, constant_name);
    return known && known->changes >= CHANGES_TO_BE_UNSTEADY;
}

value dependency_wildcard(void)
{
    return SYM("<any>");
}

bool dependency_add(struct dependency *dependency, enum dependency_kind kind, value name)
{
    struct dependents *known = dependents_of(kind, name);
    if (!known) {
        known = calloc(1, sizeof *known);
        if (!known)
            return false;
        list_initialize(&known->head);
        symbol_table_set(&dependents[kind], name, (uintptr_t)known);
    }
    list_append(&known->head, &dependency->node);
    return true;
}

void dependency_remove_all(struct compiled_function *compiled)
{
    for (uint32_t i = 0; i < compiled->dependency_count; i++)
        list_remove(&compiled->dependencies[i].node);
    compiled->dependency_count = 0;
}

/* A change to an object's singleton class, which frameworks make all the time, is seen by that class alone. */
static bool sees_change(const struct module *klass, const struct module *module)
{
    if (!klass || !gc_is_live(klass))
        return false;
    if (module == klass || module_has(module, MODULE_REFINEMENT))
        return true;
    if (module_has(module, MODULE_CLASS) && list_is_empty(&module->subclasses))
        return false;
    return module_inherits((value)klass, (value)module);
}

static bool is_affected(const struct dependency *dependency, enum dependency_kind kind, const struct module *module)
{
    const struct module *klass = shapes[dependency->shape].klass;
    if (kind == DEPENDS_ON_METHOD)
        return sees_change(klass, module);
    return kind == DEPENDS_ON_CONSTANT || !klass;
}

/* A function whose bytecode body is dead is skipped: it cannot run, and is about to be freed. */
static void invalidate(enum dependency_kind kind, value name, const struct module *module)
{
    struct dependents *known = dependents_of(kind, name);
    if (!known || list_is_empty(&known->head))
        return;
    struct list_node *head = &known->head;
    known->changes++;
    /* Invalidating a function takes out any number of the list's nodes, so those that stay are moved aside. */
    struct list_node kept;
    list_initialize(&kept);
    while (!list_is_empty(head)) {
        struct dependency *dependency = LIST_OWNER(head->next, struct dependency, node);
        list_remove(&dependency->node);
        list_append(&kept, &dependency->node);
        if (gc_is_live(dependency->compiled->code) && is_affected(dependency, kind, module))
            recompile_invalidate(dependency->compiled);
    }
    if (!list_is_empty(&kept)) {
        list_append(&kept, head);
        list_remove(&kept);
    }
}

void jit_note_method(struct module *module, value name)
{
    invalidate(DEPENDS_ON_METHOD, name, module);
}

void jit_note_ancestors(struct module *module)
{
    invalidate(DEPENDS_ON_METHOD, dependency_wildcard(), module);
}

void jit_note_constant(value name)
{
    invalidate(DEPENDS_ON_CONSTANT, name, NULL);
}

void jit_note_class_variables(void)
{
    invalidate(DEPENDS_ON_CONSTANT, dependency_wildcard(), NULL);
}

void jit_note_dead_shapes(void)
{
    invalidate(DEPENDS_ON_SHAPE, dependency_wildcard(), NULL);
}

static bool includes(const struct compiled_function *compiled, const struct code *code)
{
    for (uint32_t i = 0; i < compiled->frame_count; i++) {
        if (compiled->frames[i].code == code)
            return true;
    }
    return false;
}

/* Those that were made from that bytecode body or have inlined it; with NULL, all of them. */
static void invalidate_functions_of(const struct code *code)
{
    struct compiled_function *compiled;
    for (size_t i = 0; (compiled = region_function_at(i)); i++) {
        if (compiled->is_valid && gc_is_live(compiled->code) && (!code || includes(compiled, code)))
            recompile_invalidate(compiled);
    }
}

void jit_note_binding(const struct environment *environment)
{
    for (; environment; environment = environment->outer) {
        struct heat *heat = environment->code->heat;
        if (!heat || heat->is_exposed)
            continue;
        heat->is_exposed = true;
        if (heat->record)
            invalidate_functions_of(environment->code);
    }
}

void jit_discard_all(void)
{
    invalidate_functions_of(NULL);
}
