/* The Marshal module, and what dumping and loading share. */
#include "vm/core/marshal/marshal.h"

value marshal_module_at_path(value path)
{
    const char *start = string_bytes(path);
    const char *end = start + string_length(path);
    value module = class_object;
    if (start == end || *start == '#')
        error_raise(error_argument, "can't retrieve anonymous class %V", path);
    if (string_code_range(path) == CODE_RANGE_BROKEN)
        error_raise(error_argument, "undefined class/module %I", path);
    for (const char *at = start; at < end;) {
        const char *separator = memmem(at, end - at, "::", 2);
        value name = symbol_from_string(string_new(at, (separator ? separator : end) - at, string_encoding(path)));
        at = separator ? separator + 2 : end;
        module = constant_find(module, name, CONSTANT_OWN);
        if (is_undefined(module))
            error_raise(error_argument, "undefined class/module %V",
                        string_new(start, at - start, string_encoding(path)));
        if (!is_module(module))
            error_raise(error_type, "%V does not refer to class/module", path);
    }
    return module;
}

value marshal_struct_members(value object)
{
    value base = is_kind_of(object, class_data) ? class_data : class_struct;
    struct method *members = method_find(module_of(base), SYM("members"));
    if (!members)
        error_raise(error_type, "%V has no members", base);
    return convert_to_array(call_resolved(members, object, ARGUMENTS()));
}

void marshal_initialize(void)
{
    value module = module_define(class_object, "Marshal");
    constant_define(module, "MAJOR_VERSION", fixnum(MARSHAL_MAJOR_VERSION));
    constant_define(module, "MINOR_VERSION", fixnum(MARSHAL_MINOR_VERSION));
    define_module_functions(module, (const struct builtin[]){{"dump", marshal_dump, 1, 3, 0}, {0}});
    define_singleton_methods(
        module, (const struct builtin[]){{"load", marshal_load, 1, 3, 0}, {"restore", marshal_load, 1, 3, 0}, {0}});
}
