/* Constants, and the names that they give to modules. */
#include "vm/data/core_classes.h"
#include "vm/data/internal.h"
#include "vm/data/lookup.h"
#include "vm/data/message.h"
#include "vm/data/string.h"

static struct constant *own_entry(const struct module *module, value name)
{
    return (struct constant *)symbol_table_get(&module->constants, name);
}

void constant_invalidate(value name)
{
    caches_forget_constant(name);
}

static struct constant *add_entry(struct module *module, value name)
{
    struct constant *constant = memory_allocate(sizeof *constant);
    *constant = (struct constant){VALUE_UNDEFINED, VALUE_NIL, VALUE_NIL, .path = VALUE_NIL};
    symbol_table_set(&module->constants, name, (uintptr_t)constant);
    return constant;
}

void constant_remove_entry(struct module *module, value name)
{
    free((void *)symbol_table_remove(&module->constants, name));
    constant_invalidate(name);
}

bool constant_is_available(const struct constant *constant)
{
    return !is_undefined(constant->content) || autoload_is_pending(constant);
}

struct constant *constant_resolve(struct module *module, value name)
{
    struct constant *constant = own_entry(module, name);
    if (LIKELY(!constant || is_nil(constant->autoload)))
        return constant;
    autoload_run(module, name, constant);
    constant = own_entry(module, name);
    return constant && !is_undefined(constant->content) ? constant : NULL;
}

typedef struct constant *(*entry_finder)(struct module *module, value name);

static struct constant *search_with(entry_finder find, struct module *module, value name, unsigned search,
                                    struct module **owner)
{
    struct constant *constant = find(*owner = module, name);
    if (constant || !(search & CONSTANT_INHERITED))
        return constant;
    bool top_level = (search & CONSTANT_TOP_LEVEL) || (value)module == class_object;
    for (const struct ancestor *ancestor = module->ancestors; ancestor; ancestor = ancestor_next(ancestor)) {
        if (ancestor->module == module || ((value)ancestor->module == class_object && !top_level))
            continue;
        if ((constant = find(*owner = ancestor->module, name)))
            return constant;
    }
    if ((search & CONSTANT_TOP_LEVEL) && !module_has(module, MODULE_CLASS))
        return search_with(find, module_of(class_object), name, search, owner);
    return NULL;
}

struct constant *constant_search(struct module *module, value name, unsigned search, struct module **owner)
{
    return search_with(constant_resolve, module, name, search, owner);
}

static struct constant *find_unresolved(struct module *module, value name)
{
    return own_entry(module, name);
}

static struct constant *find_available(struct module *module, value name)
{
    struct constant *constant = own_entry(module, name);
    return constant && constant_is_available(constant) ? constant : NULL;
}

struct constant *constant_entry(value module, value name, unsigned search)
{
    struct module *owner;
    return search_with(find_unresolved, module_of(module), name, search, &owner);
}

bool constant_is_defined(value module, value name, unsigned search)
{
    struct module *owner;
    const struct constant *constant = search_with(find_available, module_of(module), name, search, &owner);
    return constant && !(constant->is_private && (search & CONSTANT_PUBLIC_ONLY));
}

/* "A::B". */
static value qualified_name(struct module *module, value name)
{
    if ((value)module == class_object)
        return string_copy(symbol_name(name));
    value path = is_nil(module->name) ? module_display_name((value)module) : string_copy(module->name);
    string_append_text(path, "::");
    string_append(path, symbol_name(name));
    return path;
}

void constant_warn_if_deprecated(const struct constant *constant, struct module *owner, value name)
{
    if (constant->is_deprecated)
        warn_deprecated("constant %s%V is deprecated", (value)owner == class_object ? "::" : "",
                        qualified_name(owner, name));
}

static value find_content(value module, value name, unsigned search, struct module **private_owner)
{
    struct module *owner;
    const struct constant *constant = constant_search(module_of(module), name, search, &owner);
    bool refused = constant && constant->is_private && (search & CONSTANT_PUBLIC_ONLY);
    *private_owner = refused ? owner : NULL;
    if (!constant || refused)
        return VALUE_UNDEFINED;
    value content = constant->content;
    constant_warn_if_deprecated(constant, owner, name);
    return content;
}

value constant_find(value module, value name, unsigned search)
{
    struct module *private_owner;
    return find_content(module, name, search, &private_owner);
}

value constant_get(value module, value name, unsigned search)
{
    struct module *private_owner;
    value content = find_content(module, name, search, &private_owner);
    return is_undefined(content) ? constant_missing(module, name, private_owner) : content;
}

static void give_name(struct module *outer, value name, value content)
{
    if (!is_module(content) || module_has(module_of(content), MODULE_PERMANENT_NAME))
        return;
    struct module *module = module_of(content);
    bool permanent = module_has(outer, MODULE_PERMANENT_NAME);
    if (!permanent && !is_nil(module->name))
        return;
    STORE(module, module->name, object_freeze(qualified_name(outer, name)));
    if (!permanent)
        return;
    module->object.header.flags |= MODULE_PERMANENT_NAME;
    stack_check();
    SYMBOL_TABLE_EACH (&module->constants, entry)
        give_name(module, entry->name, ((struct constant *)entry->content)->content);
}

static void record_location(struct module *module, struct constant *constant)
{
    value path = VALUE_NIL;
    if (core_is_booted())
        frame_caller_location(&path, &constant->line);
    STORE(module, constant->path, path);
}

static struct constant *store(struct module *module, value name, value content)
{
    give_name(module, name, content);
    struct constant *constant = own_entry(module, name);
    if (!constant)
        constant = add_entry(module, name);
    STORE(module, constant->content, content);
    if (is_nil(constant->loader))
        constant->autoload = VALUE_NIL;
    constant_invalidate(name);
    return constant;
}

void constant_define(value module, const char *name, value content)
{
    store(module_of(module), symbol_intern(name), content);
}

void constant_store(value module, value name, value content)
{
    object_check_frozen(module);
    const struct constant *old = own_entry(module_of(module), name);
    if (old && !is_undefined(old->content)) {
        value old_path = old->path;
        int old_line = old->line;
        warn_always("already initialized constant %V", qualified_name(module_of(module), name));
        if (!is_nil(old_path))
            warn_at(old_path, old_line, message_format("previous definition of %V was here", name));
    }
    record_location(module_of(module), store(module_of(module), name, content));
}

void constant_set(value module, value name, value content)
{
    constant_store(module, name, content);
    method_call_hook(module, SYM("const_added"), name);
}

void constant_set_autoload(value module, value name, value feature)
{
    object_check_frozen(module);
    if (own_entry(module_of(module), name))
        return;
    struct constant *constant = add_entry(module_of(module), name);
    STORE(module, constant->autoload, feature);
    record_location(module_of(module), constant);
    constant_invalidate(name);
    method_call_hook(module, SYM("const_added"), name);
}

value constant_remove(value module, value name)
{
    object_check_frozen(module);
    const struct constant *entry = own_entry(module_of(module), name);
    if (!entry && constant_entry(module, name, CONSTANT_INHERITED))
        error_raise_name(error_name, module, name, "cannot remove %V::%V", module_display_name(module), name);
    if (!entry)
        error_raise_name(error_name, module, name, "constant %V::%V not defined", module_display_name(module), name);
    struct constant constant = *entry;
    constant_remove_entry(module_of(module), name);
    constant_warn_if_deprecated(&constant, module_of(module), name);
    return is_undefined(constant.content) ? VALUE_NIL : constant.content;
}

void constants_copy(struct module *copy, const struct module *source)
{
    SYMBOL_TABLE_EACH (&source->constants, entry) {
        struct constant *constant = own_entry(copy, entry->name);
        constant = constant ? constant : add_entry(copy, entry->name);
        gc_barrier(copy);
        *constant = *(const struct constant *)entry->content;
        constant->loader = VALUE_NIL;
        constant_invalidate(entry->name);
    }
}
