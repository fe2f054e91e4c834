/* Marshal. */
#include "vm/capi/internal.h"

CAPI value rb_marshal_dump(value object, value port)
{
    value marshal = capi_find_constant("Marshal");
    return is_nil(port) ? BUILTIN(marshal, "dump", object) : BUILTIN(marshal, "dump", object, port);
}

CAPI value rb_marshal_load(value port)
{
    return BUILTIN(capi_find_constant("Marshal"), "load", port);
}
