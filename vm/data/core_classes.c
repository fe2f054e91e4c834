/* The four classes at the top of the hierarchy, which refer to each other, and the others that the VM itself names. */
#include "vm/data/core_classes.h"

#include "vm/data/internal.h"

#define DEFINE_VARIABLE(variable, ...) value variable;
CORE_MODULES(DEFINE_VARIABLE)
CORE_CLASSES(DEFINE_VARIABLE)

value class_basic_object, class_object, class_module, class_class;
value error_fatal;
value main_object;
static bool is_booted;

static void create_roots(void)
{
    value *const roots[] = {&class_basic_object, &class_object, &class_module, &class_class};
    const char *const names[] = {"BasicObject", "Object", "Module", "Class"};
    for (size_t i = 0; i < COUNT_OF(roots); i++) {
        gc_add_root(roots[i]);
        *roots[i] = (value)module_allocate(SHAPE_NONE, MODULE_CLASS | MODULE_PERMANENT_NAME);
        if (i > 0)
            class_link_superclass(module_of(*roots[i]), module_of(*roots[i - 1]));
    }
    for (size_t i = 0; i < COUNT_OF(roots); i++)
        object_set_shape(*roots[i], shape_for_class(class_class));
    for (size_t i = 0; i < COUNT_OF(roots); i++) {
        class_create_metaclass(module_of(*roots[i]));
        module_of(*roots[i])->name = symbol_name(symbol_intern(names[i]));
        constant_define(class_object, names[i], *roots[i]);
    }
    constant_define(class_basic_object, "BasicObject", class_basic_object);
    class_set_allocator(class_basic_object, object_allocate_plain);
}

/* The names of the first classes were made before String was. */
static void fill_class_word(void *cell, void *data)
{
    if (!type_is_internal(header_of((value)cell)->type))
        object_set_shape((value)cell, header_of((value)cell)->shape);
}

static void fix_shapes(void)
{
    const value classes[SHAPE_FIRST_DYNAMIC] = {
        [SHAPE_INTEGER] = class_integer, [SHAPE_FLOAT] = class_float, [SHAPE_SYMBOL] = class_symbol,
        [SHAPE_NIL] = class_nil,         [SHAPE_TRUE] = class_true,   [SHAPE_FALSE] = class_false,
        [SHAPE_STRING] = class_string,   [SHAPE_ARRAY] = class_array, [SHAPE_HASH] = class_hash,
        [SHAPE_RANGE] = class_range,     [SHAPE_PROC] = class_proc,
    };
    for (unsigned shape = SHAPE_NONE + 1; shape < SHAPE_FIRST_DYNAMIC; shape++) {
        shape_set_fixed_root(module_of(classes[shape]), shape);
        class_set_allocator(classes[shape], NULL);
    }
}

void core_classes_initialize(void)
{
    create_roots();
#define CREATE_MODULE(variable, name) variable = module_define(class_object, name);
#define CREATE_CLASS(variable, name, superclass) variable = class_define(class_object, name, superclass);
    CORE_MODULES(CREATE_MODULE)
    CORE_CLASSES(CREATE_CLASS)
    fix_shapes();
    gc_each_cell(fill_class_word, NULL);
    class_set_allocator(class_binding, NULL);
    module_include(class_object, module_kernel);

    gc_add_root(&error_fatal);
    error_fatal = class_new(class_exception);
    module_of(error_fatal)->name = symbol_name(SYM("fatal"));
    gc_add_root(&main_object);
    main_object = object_allocate(class_object);
}

void core_finish_boot(void)
{
    is_booted = true;
}

bool core_is_booted(void)
{
    return is_booted;
}
