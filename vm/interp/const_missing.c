/* A constant that is not there, or is private: const_missing, and its default's error. */
#include "vm/data/core_classes.h"
#include "vm/data/string.h"
#include "vm/interp/call.h"

/* Set just before const_missing is called for a private constant, so that the default can say why. */
static struct module *refusing_owner;
static value refused_name;

value constant_missing(value module, value name, struct module *private_owner)
{
    /* RubyVM is not a constant, so that `defined?` does not find it. */
    if (name == SYM("RubyVM"))
        return field_get(class_object, name);
    static bool rooted;
    if (!rooted)
        gc_add_root(&refusing_owner);
    rooted = true;
    refusing_owner = private_owner;
    refused_name = name;
    /* Raising from here keeps the default method out of the backtrace. */
    if (method_is_builtin(module, SYM("const_missing")))
        constant_raise_missing(module, name);
    value content = CALL(module, "const_missing", name);
    refusing_owner = NULL;
    return content;
}

_Noreturn void constant_raise_missing(value module, value name)
{
    value owner = (value)refusing_owner;
    refusing_owner = NULL;
    if (owner && refused_name == name)
        error_raise_name(error_name, owner, name, "private constant %V::%V referenced", module_display_name(owner),
                         name);
    if (module == class_object)
        error_raise_name(error_name, module, name, "uninitialized constant %V", name);
    value shown = call_if_responds(module, SYM("name"), ARGUMENTS());
    error_raise_name(error_name, module, name, "uninitialized constant %V::%V",
                     is_string(shown) ? shown : value_inspect(module), name);
}
