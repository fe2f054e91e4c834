/* Finding methods, and the cache that stands behind the inline ones. */
#include "vm/base/cache_size.h"
#include "vm/data/core_classes.h"
#include "vm/data/internal.h"
#include "vm/data/lookup.h"

enum {
    LARGEST_CACHE = 1 << 17 /* 3 MiB: room for hundreds of classes that are each asked for hundreds of methods. */
};

/* It holds methods weakly: one cannot leave a live class without changing its name's version. */
static struct cached_lookup {
    uint64_t serial;
    uint32_t name;
    uint32_t version;
    struct method *method;
} cache[LARGEST_CACHE];
static struct cache_size cache_size = {FIRST_CACHE_MASK, 0};

static bool is_in_class(const struct ancestor *position)
{
    return module_has(position->host, MODULE_CLASS);
}

/* A copy of `origin` as it is seen from `ancestor`, made once. */
static struct method *resolve(struct ancestor *ancestor, const struct method *entry, struct method *origin)
{
    struct method *copy = (struct method *)symbol_table_get(&ancestor->resolved, entry->name);
    if (copy && copy->origin == origin && copy->visibility == entry->visibility)
        return copy;
    copy = method_copy(origin);
    copy->origin = origin;
    copy->owner = entry->owner;
    copy->visibility = entry->visibility;
    if (!is_in_class(origin->position)) {
        struct ancestor *position = ancestor_find(ancestor, origin->position->module);
        copy->position = position ? position : ancestor;
    }
    gc_barrier(ancestor->host);
    symbol_table_set(&ancestor->resolved, entry->name, (uintptr_t)copy);
    return copy;
}

struct method *method_find_from(struct ancestor *start, value name)
{
    for (struct ancestor *ancestor = start; ancestor; ancestor = ancestor_next(ancestor)) {
        struct method *entry = (struct method *)symbol_table_get(&ancestor->module->methods, name);
        if (!entry)
            continue;
        if (entry->kind == METHOD_UNDEFINED)
            return NULL;
        if (entry->kind == METHOD_VISIBILITY) {
            struct method *inherited = method_find_from(ancestor_next(ancestor), name);
            if (!inherited && !is_in_class(ancestor))
                inherited = method_find_from(module_of(class_object)->ancestors, name);
            return inherited ? resolve(ancestor, entry, inherited) : NULL;
        }
        return ancestor->module == ancestor->host ? entry : resolve(ancestor, entry, entry);
    }
    return NULL;
}

static inline struct cached_lookup *cache_entry(uint64_t serial, value name)
{
    return &cache[cache_index(&cache_size, symbol_index(name), (uint32_t)serial)];
}

static inline bool is_hit(const struct cached_lookup *entry, uint64_t serial, value name)
{
    return entry->serial == serial && entry->name == symbol_index(name) &&
           entry->version == symbol_entry_of(name)->method_version;
}

static struct method *fill(uint64_t serial, struct module *host, struct ancestor *start, value name)
{
    struct method *method = method_find_from(start, name);
    if (!module_has(host, MODULE_LOOKED_UP))
        host->object.header.flags |= MODULE_LOOKED_UP;
    if (cache_entry(serial, name)->serial && cache_entry(serial, name)->name != symbol_index(name))
        cache_note_eviction(&cache_size, LARGEST_CACHE);
    *cache_entry(serial, name) =
        (struct cached_lookup){serial, symbol_index(name), symbol_entry_of(name)->method_version, method};
    vm_statistics->counters.method_cache_misses++;
    return method;
}

struct method *method_find(struct module *module, value name)
{
    if (UNLIKELY(!module))
        return NULL;
    const struct cached_lookup *entry = cache_entry(module->serial, name);
    if (LIKELY(is_hit(entry, module->serial, name)))
        return entry->method;
    return fill(module->serial, module, module->ancestors, name);
}

/* A builtin that the program has replaced or removed. It is kept for good. */
struct displaced {
    value method;
    struct displaced *next;
};

/* By name, a list of them. */
static struct symbol_table displaced_builtins;

static struct method *find_displaced(const struct module *module, value name)
{
    const struct displaced *node = (struct displaced *)symbol_table_get(&displaced_builtins, name);
    while (node && ((struct method *)node->method)->owner != module)
        node = node->next;
    return node ? (struct method *)node->method : NULL;
}

void method_note_displaced(struct method *entry)
{
    if (!entry || !entry->builtin || !core_is_booted() || entry->kind >= METHOD_VISIBILITY ||
        find_displaced(entry->owner, entry->name))
        return;
    struct displaced *node = memory_allocate(sizeof *node);
    *node = (struct displaced){(value)entry, (struct displaced *)symbol_table_get(&displaced_builtins, entry->name)};
    gc_add_root(&node->method);
    symbol_table_set(&displaced_builtins, entry->name, (uintptr_t)node);
}

struct method *method_find_builtin(struct module *module, value name)
{
    struct method *ordinary = method_find(module, name);
    if (!module || (ordinary && ordinary->builtin && !symbol_table_get(&displaced_builtins, name)))
        return ordinary;
    for (struct ancestor *ancestor = module->ancestors; ancestor; ancestor = ancestor_next(ancestor)) {
        struct method *entry = (struct method *)symbol_table_get(&ancestor->module->methods, name);
        if (entry && entry->builtin && entry->kind != METHOD_VISIBILITY)
            return entry->kind == METHOD_UNDEFINED ? ordinary : method_find_from(ancestor, name);
        struct method *displaced = find_displaced(ancestor->module, name);
        if (displaced)
            return displaced;
    }
    return ordinary;
}

/* `super` in a refinement goes on with its own mixins, and then with the module that it refines. */
static struct method *find_super_of_refinement(const struct method *method, struct module *klass)
{
    struct method *found = method_find_from(ancestor_next(method->position), method->original_name);
    struct module *refined = module_of(method->position->host->attached);
    if (found || module_has(refined, MODULE_CLASS))
        return found ? found : method_find(refined, method->original_name);
    return method_find_from(ancestor_find(klass->ancestors, refined->ancestors->module), method->original_name);
}

struct method *method_find_super(const struct method *method, struct module *klass)
{
    struct ancestor *position = method->position;
    value name = method->original_name;
    if (UNLIKELY(!position))
        return NULL;
    if (UNLIKELY(!is_in_class(position))) {
        if (module_has(position->host, MODULE_REFINEMENT))
            return find_super_of_refinement(method, klass);
        /* A module's method that was bound to an object directly. */
        position = ancestor_find(klass->ancestors, position->module);
        if (!position)
            return method_find(klass, name);
    }
    const struct cached_lookup *entry = cache_entry(position->serial, name);
    if (LIKELY(is_hit(entry, position->serial, name)))
        return entry->method;
    return fill(position->serial, position->host, ancestor_next(position), name);
}

bool method_is_builtin(value object, value name)
{
    const struct method *method = method_find(dispatch_class_of(object), name);
    return method && method->builtin;
}

void method_invalidate(struct module *module, value name)
{
    if (core_is_booted())
        assumptions_check_method(module, name);
    /* No cache can know a class that nothing has been looked up in or through, such as a new singleton class. */
    if (!module_has(module, MODULE_LOOKED_UP) && list_is_empty(&module->subclasses) && list_is_empty(&module->uses) &&
        !module_has(module, MODULE_REFINEMENT))
        return;
    symbol_entry_of(name)->method_version++;
    caches_forget_method(module, name);
    vm_statistics->counters.method_cache_invalidations++;
}

struct method *method_new(enum method_kind kind)
{
    struct method *method = cell_new(TYPE_METHOD, SHAPE_NONE, sizeof *method);
    method->header.flags |= GC_BIT_FIXED;
    method->kind = kind;
    method->builtin = !core_is_booted();
    bool reads = kind == METHOD_FIELD_READER || kind == METHOD_MEMBER_READER;
    bool writes = kind == METHOD_FIELD_WRITER || kind == METHOD_MEMBER_WRITER;
    method->minimum_arguments = writes;
    method->maximum_arguments = (int16_t)(reads || writes ? writes : ANY_COUNT);
    return method;
}

struct method *method_copy(const struct method *method)
{
    struct method *copy = method_new(method->kind);
    struct header header = copy->header;
    *copy = *method;
    copy->header = header;
    copy->header.flags |= method->header.flags & METHOD_NOT_IMPLEMENTED;
    copy->origin = NULL;
    return copy;
}
