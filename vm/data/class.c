/* Making and naming classes, modules and singleton classes. */
#include "vm/data/array.h"
#include "vm/data/core_classes.h"
#include "vm/data/internal.h"
#include "vm/data/message.h"
#include "vm/data/number.h"
#include "vm/data/shape.h"
#include "vm/data/string.h"
#include "vm/data/string_lock.h"

uint64_t module_next_serial(void)
{
    static uint64_t last_serial;
    return ++last_serial;
}

struct module *module_allocate(uint32_t shape, unsigned flags)
{
    struct module *module = object_cell_new((flags & MODULE_CLASS ? TYPE_CLASS : TYPE_MODULE) | GC_BIT_FIXED | flags,
                                            shape, sizeof *module);
    module->name = VALUE_NIL;
    module->attached = VALUE_UNDEFINED;
    module->serial = module_next_serial();
    list_initialize(&module->subclasses);
    list_initialize(&module->sibling);
    list_initialize(&module->uses);
    gc_request_cleanup(module);
    module->own = ancestor_new(module, module);
    module->ancestors = module->own;
    return module;
}

static void trace_methods(struct symbol_table *methods, struct gc_visitor *visitor)
{
    SYMBOL_TABLE_EACH (methods, entry)
        gc_visit(visitor, &entry->content);
}

void module_trace(struct module *module, struct gc_visitor *visitor)
{
    gc_visit(visitor, &module->superclass);
    gc_visit(visitor, &module->name);
    gc_visit(visitor, &module->attached);
    trace_methods(&module->methods, visitor);
    for (struct ancestor *ancestor = module->ancestors; ancestor; ancestor = ancestor->next_in_host) {
        if (ancestor != module->own)
            gc_visit(visitor, &ancestor->module);
        trace_methods(&ancestor->resolved, visitor);
    }
    SYMBOL_TABLE_EACH (&module->constants, entry) {
        struct constant *constant = (struct constant *)entry->content;
        gc_visit(visitor, &constant->content);
        gc_visit(visitor, &constant->autoload);
        gc_visit(visitor, &constant->loader);
        gc_visit(visitor, &constant->path);
    }
    SYMBOL_TABLE_EACH (&module->class_variables, entry)
        gc_visit(visitor, &((struct class_variable *)entry->content)->content);
}

static void free_with_contents(struct symbol_table *table)
{
    SYMBOL_TABLE_EACH (table, entry)
        free((void *)entry->content);
    symbol_table_free(table);
}

void module_cleanup(struct module *module)
{
    for (struct ancestor *ancestor = module->ancestors, *next; ancestor; ancestor = next) {
        next = ancestor->next_in_host;
        list_remove(&ancestor->use);
        symbol_table_free(&ancestor->resolved);
        free(ancestor);
    }
    list_remove(&module->uses);
    list_remove(&module->subclasses);
    list_remove(&module->sibling);
    symbol_table_free(&module->methods);
    free_with_contents(&module->constants);
    free_with_contents(&module->class_variables);
    shapes_release(module);
}

void class_link_superclass(struct module *klass, struct module *superclass)
{
    STORE(klass, klass->superclass, superclass);
    klass->allocator = superclass->allocator;
    list_append(&superclass->subclasses, &klass->sibling);
}

bool object_has_singleton_class(value object)
{
    const struct module *klass = dispatch_class_of(object);
    return module_has(klass, MODULE_SINGLETON) && klass->attached == object;
}

static struct module *attach_singleton(value object, struct module *superclass)
{
    /* Until it has a singleton class of its own, it answers to its superclass's class methods. */
    uint32_t shape = shape_root(dispatch_class_of((value)superclass), 0);
    unsigned frozen = header_of(object)->flags & FLAG_FROZEN;
    struct module *singleton = module_allocate(shape, MODULE_CLASS | MODULE_SINGLETON | frozen);
    singleton->attached = object;
    class_link_superclass(singleton, superclass);
    uint32_t new_shape = shape_rebuild(header_of(object)->shape, singleton);
    gc_barrier((void *)object);
    object_set_shape(object, new_shape);
    return singleton;
}

void class_create_metaclass(struct module *klass)
{
    value superclass = klass->superclass ? singleton_class_of((value)klass->superclass) : class_of((value)klass);
    attach_singleton((value)klass, module_of(superclass));
}

value singleton_class_of(value object)
{
    if (is_nil(object) || object == VALUE_TRUE || object == VALUE_FALSE)
        return class_of(object);
    bool is_interned = is_string(object) && (header_of(object)->flags & STRING_INTERNED);
    if (!is_heap(object) || is_bignum(object) || is_float(object) || is_interned)
        error_raise(error_type, "can't define singleton");
    if (object_has_singleton_class(object))
        return (value)dispatch_class_of(object);
    if (is_string(object) && string_is_chilled(object))
        string_modify(object);
    if (is_class(object))
        class_create_metaclass(module_of(object));
    else
        attach_singleton(object, dispatch_class_of(object));
    return (value)dispatch_class_of(object);
}

value singleton_class_expose(value object)
{
    value singleton = singleton_class_of(object);
    if (is_class(object))
        singleton_class_of(singleton);
    return singleton;
}

value class_of(value object)
{
    struct module *klass = dispatch_class_of(object);
    while (module_has(klass, MODULE_SINGLETON))
        klass = klass->superclass;
    return (value)klass;
}

void class_check_inheritable(value superclass)
{
    if (!is_class(superclass))
        error_raise(error_type, "superclass must be an instance of Class (given an instance of %T)", superclass);
    if (is_singleton_class(superclass))
        error_raise(error_type, "can't make subclass of singleton class");
    if (superclass == class_class)
        error_raise(error_type, "can't make subclass of Class");
    if (module_has(module_of(superclass), MODULE_UNINITIALIZED))
        error_raise(error_type, "can't inherit uninitialized class");
}

value class_allocate(value klass)
{
    return (value)module_allocate(shape_for_class(klass), MODULE_CLASS | MODULE_UNINITIALIZED);
}

void class_set_superclass(value klass, value superclass)
{
    header_of(klass)->flags &= ~MODULE_UNINITIALIZED;
    class_link_superclass(module_of(klass), module_of(superclass));
    class_create_metaclass(module_of(klass));
}

value class_new(value superclass)
{
    value klass = class_allocate(class_class);
    class_set_superclass(klass, superclass);
    return klass;
}

value module_new(value klass)
{
    return (value)module_allocate(shape_for_class(klass), 0);
}

/* A builtin may hold the module in a C global, even if the program removes its constant. */
static value keep_for_ever(value module)
{
    static value kept;
    if (!kept) {
        gc_add_root(&kept);
        kept = array_new(0);
    }
    array_push(kept, module);
    return module;
}

static value find_defined(value outer, const char *name)
{
    const struct constant *constant = constant_entry(outer, symbol_intern(name), CONSTANT_OWN);
    return constant ? constant->content : VALUE_UNDEFINED;
}

value class_define(value outer, const char *name, value superclass)
{
    value klass = find_defined(outer, name);
    if (is_undefined(klass)) {
        klass = class_new(superclass);
        constant_define(outer, name, klass);
    } else if (!is_class(klass)) {
        error_raise(error_type, "%s is not a class", name);
    }
    return keep_for_ever(klass);
}

value module_define(value outer, const char *name)
{
    value module = find_defined(outer, name);
    if (is_undefined(module)) {
        module = module_new(class_module);
        constant_define(outer, name, module);
    } else if (!is_module(module) || is_class(module)) {
        error_raise(error_type, "%s is not a module", name);
    }
    return keep_for_ever(module);
}

void class_set_allocator(value klass, allocator_function allocator)
{
    struct module *module = module_of(klass);
    LIST_EACH (&module->subclasses, node) {
        struct module *subclass = LIST_OWNER(node, struct module, sibling);
        if (subclass->allocator == module->allocator)
            class_set_allocator((value)subclass, allocator);
    }
    module->allocator = allocator;
}

value class_subclasses(value klass)
{
    size_t count = 0;
    LIST_EACH (&module_of(klass)->subclasses, node)
        count++;
    /* Nothing is allocated during the second walk, so no subclass can be cleaned up under it. */
    value subclasses = array_new((long)count);
    const struct list_node *head = &module_of(klass)->subclasses;
    for (struct list_node *node = head->previous; node != head; node = node->previous) {
        struct module *subclass = LIST_OWNER(node, struct module, sibling);
        if (gc_is_live(subclass) && !module_has(subclass, MODULE_SINGLETON))
            array_push(subclasses, (value)subclass);
    }
    return subclasses;
}

value module_display_name(value module)
{
    const struct module *self = module_of(module);
    if (module_has(self, MODULE_SINGLETON)) {
        value attached = is_module(self->attached) ? value_inspect(self->attached) : value_default_to_s(self->attached);
        return message_format("#<Class:%V>", attached);
    }
    if (!is_nil(self->name))
        return string_copy(self->name);
    return value_default_to_s(module);
}
