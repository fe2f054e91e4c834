/* Classes and modules, their ancestors, and their method, constant and class variable tables. Modules and methods
 * never move. Change the tables only through these functions and those of vm/interp/method_table.h, which keep the
 * inline caches right. */
#ifndef PRONG_VM_DATA_CLASS_H
#define PRONG_VM_DATA_CLASS_H

#include "vm/base/list.h"
#include "vm/data/object.h"

struct code;

/* One place in a class's method resolution order. A class owns the run of its prepended modules, itself and its
 * included modules; the order goes on with its superclass's run. */
struct ancestor {
    struct module *module;
    struct module *host;
    struct ancestor *next_in_host;
    uint64_t serial;
    struct list_node use;         /* In module->uses. */
    struct symbol_table resolved; /* Copies of the module's methods that know this place, for `super`. */
};

enum module_flags {
    MODULE_CLASS = 1 << 24,
    MODULE_SINGLETON = 1 << 13, /* CRuby's FL_SINGLETON */
    MODULE_PERMANENT_NAME = 1 << 25,
    MODULE_LOOKED_UP = 1 << 26,     /* A cache may hold a method found for it. */
    MODULE_UNINITIALIZED = 1 << 27, /* Made by Class.allocate. */
    MODULE_REFINEMENT = 1 << 28,
};

typedef value (*allocator_function)(value klass);

struct module {
    struct object object;
    struct module *superclass;
    struct ancestor *ancestors;          /* The first of its own run. */
    struct ancestor *own;                /* The place of the module itself in that run. */
    struct symbol_table methods;         /* struct method * */
    struct symbol_table constants;       /* struct constant * */
    struct symbol_table class_variables; /* struct class_variable * */
    value name;                          /* A frozen String with the whole path, or nil. */
    value attached;                      /* Of a singleton class; of a refinement, the refined module. */
    allocator_function allocator;        /* NULL when it cannot be instantiated. */
    uint64_t serial;                     /* Never reused, unlike its address. */
    uint32_t root_shape;
    uint32_t instance_shape; /* For new plain objects: sized by the fields that earlier ones needed. */
    struct list_node subclasses;
    struct list_node sibling;
    struct list_node uses; /* Wherever it is included or prepended. */
};

static inline struct module *module_of(value v)
{
    return (struct module *)v;
}

static inline bool module_has(const struct module *module, enum module_flags flag)
{
    return module->object.header.flags & flag;
}

/* True of classes too. */
static inline bool is_module(value v)
{
    return has_type(v, TYPE_CLASS) || has_type(v, TYPE_MODULE);
}

static inline bool is_class(value v)
{
    return has_type(v, TYPE_CLASS);
}

static inline bool is_singleton_class(value v)
{
    return is_module(v) && module_has(module_of(v), MODULE_SINGLETON);
}

static inline struct ancestor *ancestor_next(const struct ancestor *ancestor)
{
    if (ancestor->next_in_host)
        return ancestor->next_in_host;
    return ancestor->host->superclass ? ancestor->host->superclass->ancestors : NULL;
}

/* Kernel#class. */
value class_of(value object);
/* Creates it if need be; raises TypeError for a number or a symbol. */
value singleton_class_of(value object);
/* The same, for handing to Ruby code. A metaclass gets one of its own, so that it answers as it should. */
value singleton_class_expose(value object);
bool object_has_singleton_class(value object);
bool is_kind_of(value object, value module);
/* Whether `ancestor` is `module` or among its ancestors. */
bool module_inherits(value module, value ancestor);

/* These call no hooks. module_new takes Module or a subclass. */
value class_new(value superclass);
value module_new(value klass);
value class_allocate(value klass);
void class_set_superclass(value klass, value superclass); /* Completes class_allocate. */
void class_check_inheritable(value superclass);
/* For builtins: finds or creates the constant under `outer` (class_object for the top level), and roots it. */
value class_define(value outer, const char *name, value superclass);
value module_define(value outer, const char *name);
/* Also applies to the subclasses that inherited the old one. */
void class_set_allocator(value klass, allocator_function allocator);
/* Module#append_features and #prepend_features. */
void module_include(value target, value module);
void module_prepend(value target, value module);
/* Arrays. */
value module_ancestors(value module);
value class_subclasses(value klass);
/* Module#to_s, as a new String. */
value module_display_name(value module);
/* For the collector. */
void module_trace(struct module *module, struct gc_visitor *visitor);
void module_cleanup(struct module *module);

/* Methods */

enum visibility {
    VISIBILITY_PUBLIC,
    VISIBILITY_PROTECTED,
    VISIBILITY_PRIVATE,
    VISIBILITY_MODULE_FUNCTION, /* Only as a scope's default. */
};

enum method_kind {
    METHOD_BYTECODE,
    METHOD_NATIVE,
    METHOD_FIELD_READER,
    METHOD_FIELD_WRITER,
    METHOD_MEMBER_READER, /* Of a struct_object. */
    METHOD_MEMBER_WRITER,
    METHOD_PROC,       /* define_method */
    METHOD_SEND,       /* __send__ */
    METHOD_PROC_CALL,  /* Proc#call */
    METHOD_NEW,        /* Class#new */
    METHOD_MISSING,    /* Calls method_missing with its name: a Method made through respond_to_missing?. */
    METHOD_VISIBILITY, /* Only changes the visibility of an inherited method. */
    METHOD_UNDEFINED,  /* undef_method */
};

/* `argv` points into the VM stack and is valid throughout the call. Keywords arrive as a last Hash. */
typedef value (*native_function)(value self, int argc, const value *argv);

struct method {
    struct header header;
    uint8_t kind;
    uint8_t visibility;
    uint8_t effects;
    int8_t foreign_arity; /* As the extension declared it: a count, or one of the two below. */
    bool builtin;         /* Defined by the VM at boot. */
    int16_t minimum_arguments;
    int16_t maximum_arguments;
    union {
        struct code *code;
        native_function function;
        value field;
        size_t member;
        value proc;
        uintptr_t identity; /* Equal in two methods that have the same body. */
    } body;
    const void *foreign; /* Of a native method from an extension: its own function, which `body` calls. */
    value name;
    value original_name; /* Differs from `name` in an alias. */
    struct module *owner;
    struct ancestor *position; /* `super` goes on from here. */
    struct module *definee;    /* Where a `def` inside it defines, or NULL for its lexical scope. */
    struct method *origin;     /* Of a resolved copy, the entry in the owner's table. */
    value location;            /* Of an attribute, [path, line]; otherwise false. */
};

enum {
    FOREIGN_ARITY_VECTOR = -1, /* (argc, argv, self) */
    FOREIGN_ARITY_ARRAY = -2,  /* (self, an Array of the arguments) */
};

static inline bool method_has_same_body(const struct method *left, const struct method *right)
{
    return left->body.identity == right->body.identity && left->foreign == right->foreign;
}

enum {
    ANY_COUNT = -1
};

/* A method that is in no table yet: set its body, then add it. */
struct method *method_new(enum method_kind kind);
struct method *method_copy(const struct method *method);
/* The method that a call would run, with the visibility that applies, or NULL. Cached. */
struct method *method_find(struct module *module, value name);
/* The same, starting from a place among the ancestors. Not cached. */
struct method *method_find_from(struct ancestor *start, value name);
/* The method that the VM defined, whatever the program has put over it or in its place. Where the VM defined none, this
 * is method_find. Not cached. */
struct method *method_find_builtin(struct module *module, value name);
/* What `super` in `method` would run on an instance of `klass`, or NULL. */
struct method *method_find_super(const struct method *method, struct module *klass);
/* Whether the object's method of that name is still one that the VM defined. */
bool method_is_builtin(value object, value name);

/* Constants */

struct constant {
    value content;  /* Undefined while it waits for its autoload. */
    value autoload; /* The feature to require, or nil. */
    value loader;   /* The thread that is requiring it, or nil. */
    value path;     /* Where it was defined, or nil. */
    int line;
    bool is_private;
    bool is_deprecated;
};

enum constant_search {
    CONSTANT_OWN = 0,
    CONSTANT_INHERITED = 1 << 0,
    CONSTANT_TOP_LEVEL = 1 << 1,   /* Also accept Object's, as const_get does and `A::B` does not. */
    CONSTANT_PUBLIC_ONLY = 1 << 2, /* A private one counts as missing. */
};

/* Runs autoloads. Undefined when there is none. */
value constant_find(value module, value name, unsigned search);
/* Falls back to const_missing. */
value constant_get(value module, value name, unsigned search);
/* The entry, without running an autoload, or NULL. */
struct constant *constant_entry(value module, value name, unsigned search);
bool constant_is_defined(value module, value name, unsigned search);
/* Names an anonymous module, warns about a redefinition, and calls const_added. */
void constant_set(value module, value name, value content);
/* For builtins: no warning and no hook. */
void constant_define(value module, const char *name, value content);
value constant_remove(value module, value name);
void constant_set_autoload(value module, value name, value feature);
/* Call after changing is_private or is_deprecated. */
void constant_invalidate(value name);

/* Class variables */

struct class_variable {
    value content;
    struct module *owner;
};

value class_variable_get(value module, value name); /* Raises NameError. */
void class_variable_set(value module, value name, value content);
bool class_variable_is_defined(value module, value name);
value class_variable_remove(value module, value name);
value class_variable_names(value module, bool inherited);

#endif
