/* Defining classes and modules. */
#include "vm/capi/internal.h"

CAPI value rb_define_class_under(value outer, const char *name, value superclass)
{
    return class_define(outer, name, superclass);
}

CAPI value rb_define_class(const char *name, value superclass)
{
    return rb_define_class_under(class_object, name, superclass);
}

CAPI value rb_define_module_under(value outer, const char *name)
{
    return module_define(outer, name);
}

CAPI value rb_define_module(const char *name)
{
    return rb_define_module_under(class_object, name);
}
