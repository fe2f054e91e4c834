/* What the object model shares with the interpreter and the boot, and with no builtin. */
#ifndef PRONG_VM_OBJECT_INTERNAL_H
#define PRONG_VM_OBJECT_INTERNAL_H

#include "vm/runtime.h"
#include "vm/statistics.h"

/* Until it is set no hook is called, and every method counts as builtin. */
extern bool vm_booted;

void digest_choose_secrets(void);

/* Symbols */

struct symbol_entry {
    const char *text; /* NULL in a free entry. */
    uint32_t length;
    uint32_t hash;
    uint32_t method_version;  /* Changes whenever a method of this name does. */
    uint32_t method_watchers; /* The inline caches to clear then. */
    uint32_t constant_watchers;
    uint8_t encoding;
    bool dynamic;
    bool collectable;
    bool marked;
};

extern struct symbol_entry *symbol_entries;

static inline uint32_t symbol_index(value symbol)
{
    return (uint32_t)(symbol >> 8);
}

static inline struct symbol_entry *symbol_entry_of(value symbol)
{
    return &symbol_entries[symbol_index(symbol)];
}

void symbols_initialize(void);
void symbol_mark(uintptr_t word);
void symbols_begin_sweep(void);
bool symbols_sweep_further(void);
void symbols_make_all_permanent(void);
/* These three allocate nothing. */
bool symbol_exists(value symbol);
value symbol_find_bytes(const char *bytes, size_t length, int encoding);
void symbols_each(void (*callback)(value symbol, void *data), void *data);

/* Shapes */

enum {
    FIELD_ABSENT = -1,
    /* An object with more fields than this keeps the rest in its overflow vector. The cell is then 256 bytes. */
    LARGEST_INLINE_CAPACITY = 30,
};

void shapes_initialize(void);
/* The class's empty shape with room for that many fields in the cell. */
uint32_t shape_root(struct module *klass, uint32_t inline_capacity);
void shape_set_fixed_root(struct module *klass, enum fixed_shape shape);
/* The shape with one more field; or 0 if the field belongs in the object's table. */
uint32_t shape_transition(uint32_t shape, value name);
uint32_t shape_with_table(uint32_t shape);
/* In order, in scratch memory. */
const value *shape_field_names(uint32_t shape);
int32_t shape_find_field(uint32_t shape, value name);
/* Whether the shape tells if an object has this field, and where. */
bool shape_settles_field(uint32_t shape, value name);
/* The same fields in the same places, for another class. */
uint32_t shape_rebuild(uint32_t shape, struct module *klass);
/* The same fields but one; or 0 if the class may have no more shapes. */
uint32_t shape_without(uint32_t shape, value omitted);
void shapes_release(struct module *klass);
value field_at(value object, uint32_t index);

static inline bool has_object_prefix(value v)
{
    return header_of(v)->type >= TYPE_OBJECT;
}

/* The annex */

/* Where a String, Array or Hash keeps its fields. The slot counts as part of the object's cell. */
struct vector **annex_fields(value object);
void annex_forget(value object);
/* Notes that the object's death must be reported to finalizer_note_death, and returns its id. */
value annex_watch_death(value object);
/* 0 when it has none yet. */
value annex_existing_id(value object);

void finalizers_initialize(void);
void finalizer_note_death(value id);
/* What is left at the deadline waits for a later poll. */
void finalizers_run_until(uint64_t deadline);
void finalizers_mark_inherited(void);
void finalizers_run_at_exit(void);

/* Modules */

struct module *module_allocate(uint32_t shape, unsigned flags);
void class_link_superclass(struct module *klass, struct module *superclass);
void class_create_metaclass(struct module *klass);
void module_trace(struct module *module, struct gc_visitor *visitor);
void module_cleanup(struct module *module);
struct ancestor *ancestor_new(struct module *host, struct module *module);
/* The module's place from `ancestor` on, or NULL. */
struct ancestor *ancestor_find(struct ancestor *ancestor, const struct module *module);
uint64_t module_next_serial(void);
void ancestry_copy(struct module *copy, const struct module *source);
void core_classes_initialize(void);

/* Clears every cache of that name, after a change to `module`. */
void method_invalidate(struct module *module, value name);
/* Call before an entry leaves its table. A builtin one is kept for method_find_builtin. */
void method_note_displaced(struct method *entry);
void methods_copy(struct module *copy, struct module *source);
/* Calls a hook without filling a cache, so that a class that is still being built stays cheap to change. */
void method_call_hook(value receiver, value name, value argument);
const struct builtin *primitive_find(value name);

void constants_copy(struct module *copy, const struct module *source);
/* The entry that a lookup should use, after running its autoload; NULL if the module has none of that name. */
struct constant *constant_resolve(struct module *module, value name);
/* The same along the ancestors; `*owner` gets the module that has it. */
struct constant *constant_search(struct module *module, value name, unsigned search, struct module **owner);
/* Whether the entry has a content, or an autoload that has not been tried. */
bool constant_is_available(const struct constant *constant);
void constant_warn_if_deprecated(const struct constant *constant, struct module *owner, value name);
/* Calls const_missing; `private_owner` is the module whose private constant was refused, or NULL. */
value constant_missing(value module, value name, struct module *private_owner);
/* constant_set without the hook. */
void constant_store(value module, value name, value content);

/* Changes with anything that could change where a class variable is found. */
extern uint64_t class_variable_state;
void class_variables_invalidate(void);
/* The variable that the module sees, or NULL. Raises if it has been overtaken. */
struct class_variable *class_variable_find(struct module *module, value name);
void class_variables_copy(struct module *copy, const struct module *source);

struct global;
/* Changes when a name comes to mean another variable. */
extern uint64_t global_alias_state;
struct global *global_find(value name);
/* Calls no getter. */
void globals_each_stored(void (*callback)(value name, value content, void *data), void *data);
/* Where it is kept, if that is all there is to reading or to writing it; else NULL. */
value *global_plain_storage(value name, bool for_writing);
value global_read(struct global *global, value name);
void global_write(struct global *global, value name, value content);

/* The collector's callbacks */

extern const struct gc_embedder vm_embedder;

/* Runs a file of vm/lib/core, once. Its index is the `autoload` of the constants that it defines. */
void boot_load_embedded(long index);

#endif
