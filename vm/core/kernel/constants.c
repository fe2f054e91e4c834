/* Reflection on constants, and autoload. */
#include "vm/core/io/io.h"
#include "vm/core/kernel/internal.h"
#include "vm/core/load/load.h"

/* The last step of "A::B::C": the earlier ones have been looked up. */
struct constant_reference {
    value module;
    value name;
    unsigned search;
};

static unsigned search_for(bool inherited)
{
    return inherited ? CONSTANT_INHERITED | CONSTANT_TOP_LEVEL : CONSTANT_OWN;
}

static value path_segment(value receiver, value path, long start, long end)
{
    const char *bytes = string_bytes(path) + start;
    if (name_classify_bytes(bytes, end - start, string_encoding(path)) != NAME_CONSTANT) {
        bool malformed = start == end || memchr(bytes, ':', end - start);
        value shown = malformed ? path : symbol_from_string(string_byte_slice(path, start, end - start));
        error_raise_name(error_name, receiver, shown, "wrong constant name %V", shown);
    }
    return symbol_from_string(string_byte_slice(path, start, end - start));
}

static long next_separator(value path, long start)
{
    const char *found = memmem(string_bytes(path) + start, string_length(path) - start, "::", 2);
    return found ? found - string_bytes(path) : string_length(path);
}

/* Unless `required`, a missing step on the way gives false, without const_missing. */
static bool resolve(value module, int argc, const value *argv, bool required, struct constant_reference *reference)
{
    *reference = (struct constant_reference){module, argv[0], search_for(kernel_inherits(argc, argv, 1))};
    if (is_symbol(argv[0])) {
        name_require(module, argv[0], NAME_CONSTANT);
        return true;
    }
    value path = string_frozen(convert_to_string(argv[0]));
    if (!encoding_is_ascii_compatible(string_encoding(path)))
        error_raise(error_argument, "invalid class path encoding (non ASCII)");
    long start = 0;
    if (string_length(path) > 2 && next_separator(path, 0) == 0) {
        reference->module = class_object;
        start = 2;
    }
    for (;;) {
        long end = next_separator(path, start);
        reference->name = path_segment(module, path, start, end);
        if (end == string_length(path))
            return true;
        if (end + 2 == string_length(path))
            path_segment(module, path, end + 2, end + 2);
        if (!required && !constant_is_defined(reference->module, reference->name, reference->search))
            return false;
        reference->module = constant_get(reference->module, reference->name, reference->search | CONSTANT_PUBLIC_ONLY);
        if (!is_module(reference->module))
            error_raise(error_type, "%I does not refer to class/module", reference->module);
        reference->search &= ~CONSTANT_TOP_LEVEL;
        start = end + 2;
    }
}

static value module_const_get(value self, int argc, const value *argv)
{
    struct constant_reference reference;
    resolve(self, argc, argv, true, &reference);
    return constant_get(reference.module, reference.name, reference.search);
}

static value module_const_defined(value self, int argc, const value *argv)
{
    struct constant_reference reference;
    return boolean(resolve(self, argc, argv, false, &reference) &&
                   constant_is_defined(reference.module, reference.name, reference.search));
}

static value module_const_source_location(value self, int argc, const value *argv)
{
    struct constant_reference reference;
    resolve(self, argc, argv, true, &reference);
    struct constant *constant = constant_entry(reference.module, reference.name, reference.search);
    if (!constant)
        return VALUE_NIL;
    return is_nil(constant->path) ? array_new(0) : ARRAY(constant->path, fixnum(constant->line));
}

static value module_const_set(value self, int argc, const value *argv)
{
    constant_set(self, name_require(self, argv[0], NAME_CONSTANT), argv[1]);
    return argv[1];
}

static value module_const_missing(value self, int argc, const value *argv)
{
    constant_raise_missing(self, convert_to_symbol(argv[0]));
}

static value module_remove_const(value self, int argc, const value *argv)
{
    value name = convert_to_symbol(argv[0]);
    if (name_classify(name) != NAME_CONSTANT)
        error_raise_name(error_name, self, name, "'%V' is not allowed as a constant name", name);
    return constant_remove(self, name);
}

/* Maps each name to whether it is public; the first module to have a name decides. */
static void collect_own(struct module *module, value seen)
{
    SYMBOL_TABLE_EACH (&module->constants, entry) {
        if (is_undefined(hash_find(seen, entry->name)))
            hash_set(seen, entry->name, boolean(!((struct constant *)entry->content)->is_private));
    }
}

static void collect_inherited(struct module *module, value seen)
{
    for (struct ancestor *ancestor = module->ancestors; ancestor; ancestor = ancestor_next(ancestor)) {
        if ((value)ancestor->host == class_object && (value)module != class_object)
            break;
        collect_own(ancestor->module, seen);
    }
}

static value public_names(value seen)
{
    value names = array_new(hash_size(seen));
    value name;
    value is_public;
    for (long cursor = 0; hash_next(seen, &cursor, &name, &is_public);) {
        if (is_truthy(is_public))
            array_push(names, name);
    }
    return names;
}

static value module_constants(value self, int argc, const value *argv)
{
    value seen = hash_new(0);
    collect_own(module_of(self), seen);
    if (kernel_inherits(argc, argv, 0))
        collect_inherited(module_of(self), seen);
    return public_names(seen);
}

static value lexical_constants(value self, int argc, const value *argv)
{
    struct scope *innermost = kernel_caller_scope();
    if (argc > 0 || self != class_module || !innermost)
        return module_constants(self, argc, argv);
    value seen = hash_new(0);
    for (struct scope *scope = innermost; scope; scope = scope->parent)
        collect_own(scope->module, seen);
    collect_inherited(innermost->module, seen);
    return public_names(seen);
}

static struct constant *entry_to_change(value module, value argument)
{
    value name = convert_to_symbol(argument);
    module_check_frozen(module);
    struct constant *constant = constant_entry(module, name, CONSTANT_OWN);
    if (!constant)
        error_raise_name(error_name, module, name, "constant %V::%V not defined", module, name);
    constant_invalidate(name);
    return constant;
}

static value module_private_constant(value self, int argc, const value *argv)
{
    for (int i = 0; i < argc; i++)
        entry_to_change(self, argv[i])->is_private = true;
    return self;
}

static value module_public_constant(value self, int argc, const value *argv)
{
    for (int i = 0; i < argc; i++)
        entry_to_change(self, argv[i])->is_private = false;
    return self;
}

static value module_deprecate_constant(value self, int argc, const value *argv)
{
    for (int i = 0; i < argc; i++)
        entry_to_change(self, argv[i])->is_deprecated = true;
    return self;
}

static value module_autoload(value self, int argc, const value *argv)
{
    value name = convert_to_symbol(argv[0]);
    value feature = convert_to_path(argv[1]);
    if (name_classify(name) != NAME_CONSTANT)
        error_raise_name(error_name, self, name, "autoload must be constant name: %V", name);
    if (string_length(feature) == 0)
        error_raise(error_argument, "empty file name");
    struct constant *constant = constant_entry(self, name, CONSTANT_OWN);
    if (!constant)
        constant_set_autoload(self, name, string_frozen(feature));
    else if (is_string(constant->autoload) && is_nil(constant->loader))
        STORE(self, constant->autoload, string_frozen(feature));
    return VALUE_NIL;
}

static value module_autoload_path(value self, int argc, const value *argv)
{
    unsigned search = kernel_inherits(argc, argv, 1) ? CONSTANT_INHERITED : CONSTANT_OWN;
    struct constant *constant = constant_entry(self, convert_to_symbol(argv[0]), search);
    if (!constant || constant->loader == thread_current())
        return VALUE_NIL;
    value feature = constant->autoload;
    return !is_string(feature) || feature_is_provided(feature) ? VALUE_NIL : feature;
}

static value lexical_module(void)
{
    struct frame *frame = frame_find_caller();
    struct module *module = module_of(frame ? environment_definee(&frame->environment) : class_object);
    while (module_has(module, MODULE_SINGLETON))
        module = module->superclass;
    return (value)module;
}

static value kernel_autoload(value self, int argc, const value *argv)
{
    return module_autoload(lexical_module(), argc, argv);
}

static value kernel_autoload_path(value self, int argc, const value *argv)
{
    return module_autoload_path(lexical_module(), argc, argv);
}

static const struct builtin module_methods[] = {
    {"const_get", module_const_get, 1, 2, 0},
    {"const_set", module_const_set, 2, 2, 0},
    {"const_defined?", module_const_defined, 1, 2, 0},
    {"const_source_location", module_const_source_location, 1, 2, 0},
    {"const_missing", module_const_missing, 1, 1, 0},
    {"const_added", kernel_do_nothing, 1, 1, BUILTIN_PRIVATE},
    {"remove_const", module_remove_const, 1, 1, BUILTIN_PRIVATE},
    {"constants", module_constants, 0, 1, 0},
    {"private_constant", module_private_constant, 0, ANY_COUNT, 0},
    {"public_constant", module_public_constant, 0, ANY_COUNT, 0},
    {"deprecate_constant", module_deprecate_constant, 0, ANY_COUNT, 0},
    {"autoload", module_autoload, 2, 2, 0},
    {"autoload?", module_autoload_path, 1, 2, 0},
    {0},
};

static const struct builtin kernel_functions[] = {
    {"autoload", kernel_autoload, 2, 2, 0},
    {"autoload?", kernel_autoload_path, 1, 2, 0},
    {0},
};

void kernel_define_constants(void)
{
    define_methods(class_module, module_methods);
    define_module_functions(module_kernel, kernel_functions);
    define_singleton_methods(class_module, (const struct builtin[]){{"constants", lexical_constants, 0, 1, 0}, {0}});
}
