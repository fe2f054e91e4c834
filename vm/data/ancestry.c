/* The order of ancestors: include, prepend and kind_of?. */
#include "vm/data/array.h"
#include "vm/data/core_classes.h"
#include "vm/data/internal.h"
#include "vm/data/lookup.h"

struct ancestor *ancestor_new(struct module *host, struct module *module)
{
    struct ancestor *ancestor = memory_allocate(sizeof *ancestor);
    *ancestor = (struct ancestor){.module = module, .host = host, .serial = module_next_serial()};
    list_initialize(&ancestor->use);
    if (module != host)
        list_append(&module->uses, &ancestor->use);
    return ancestor;
}

struct ancestor *ancestor_find(struct ancestor *ancestor, const struct module *module)
{
    while (ancestor && ancestor->module != module)
        ancestor = ancestor_next(ancestor);
    return ancestor;
}

bool module_inherits(value module, value ancestor)
{
    if (!module_has(module_of(ancestor), MODULE_CLASS))
        return ancestor_find(module_of(module)->ancestors, module_of(ancestor));
    const struct module *klass = module_of(module);
    while (klass && klass != module_of(ancestor))
        klass = klass->superclass;
    return klass;
}

bool is_kind_of(value object, value module)
{
    const struct module *klass = dispatch_class_of(object);
    return klass && module_inherits((value)klass, module);
}

value module_ancestors(value module)
{
    value ancestors = array_new(0);
    for (const struct ancestor *ancestor = module_of(module)->ancestors; ancestor; ancestor = ancestor_next(ancestor))
        array_push(ancestors, (value)ancestor->module);
    return ancestors;
}

static void insert(struct module *host, struct ancestor **link, struct module *module)
{
    struct ancestor *ancestor = ancestor_new(host, module);
    ancestor->next_in_host = *link;
    gc_barrier(host);
    *link = ancestor;
    jit_note_ancestors(host);
    SYMBOL_TABLE_EACH (&module->methods, entry)
        method_invalidate(host, entry->name);
    SYMBOL_TABLE_EACH (&module->constants, entry)
        constant_invalidate(entry->name);
    if (module->class_variables.used > 0)
        class_variables_invalidate();
}

/* Puts the module's own run into the host's at `link`. A module that is there already is not added again, but what
 * follows it in the module's run goes after it. Prepending looks for duplicates only before `boundary`. */
static void splice(struct module *host, struct ancestor **link, struct module *module, const struct ancestor *boundary)
{
    for (const struct ancestor *added = module->ancestors; added; added = added->next_in_host) {
        struct ancestor *present = host->ancestors;
        bool past_link = link == &host->ancestors;
        while (present != boundary && present->module != added->module) {
            past_link |= &present->next_in_host == link;
            present = ancestor_next(present);
        }
        if (present == boundary) {
            insert(host, link, added->module);
            link = &(*link)->next_in_host;
        } else if (past_link && present->host == host) {
            link = &present->next_in_host;
        }
    }
}

static void check_mixin(value target, value module, const char *verb)
{
    module_check_frozen(target);
    if (module_inherits(module, target))
        error_raise(error_argument, "cyclic %s detected", verb);
}

void module_include(value target, value module)
{
    check_mixin(target, module, "include");
    struct module *self = module_of(target);
    splice(self, &self->own->next_in_host, module_of(module), NULL);
    LIST_EACH (&self->uses, node) {
        struct ancestor *use = LIST_OWNER(node, struct ancestor, use);
        if (gc_is_live(use->host))
            splice(use->host, &use->next_in_host, module_of(module), NULL);
    }
}

/* The link to where a module's run begins in a host: at `use`, or at the modules prepended to it. */
static struct ancestor **start_of_run(const struct ancestor *use, const struct module *first)
{
    struct ancestor **link = &use->host->ancestors;
    while (*link != use && (*link)->module != first)
        link = &(*link)->next_in_host;
    return link;
}

void module_prepend(value target, value module)
{
    check_mixin(target, module, "prepend");
    struct module *self = module_of(target);
    const struct module *first = self->ancestors->module;
    splice(self, &self->ancestors, module_of(module), self->own);
    LIST_EACH (&self->uses, node) {
        struct ancestor *use = LIST_OWNER(node, struct ancestor, use);
        if (gc_is_live(use->host))
            splice(use->host, start_of_run(use, first), module_of(module), use);
    }
}

void ancestry_copy(struct module *copy, const struct module *source)
{
    if (copy->ancestors != copy->own || copy->own->next_in_host)
        return;
    struct ancestor **link = &copy->ancestors;
    for (const struct ancestor *ancestor = source->ancestors; ancestor; ancestor = ancestor->next_in_host) {
        if (ancestor != source->own)
            insert(copy, link, ancestor->module);
        link = &(*link)->next_in_host;
    }
}
