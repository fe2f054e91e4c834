/* String#inspect and #dump. */
#include "vm/core/encoding/encoding.h"
#include "vm/core/string/internal.h"

static value method_inspect(value self, int argc, const value *argv)
{
    return string_inspect(self);
}

static value method_dump(value self, int argc, const value *argv)
{
    return string_dump(self);
}

static const struct builtin methods[] = {
    {"inspect", method_inspect, 0, 0, BUILTIN_LEAF},
    {"dump", method_dump, 0, 0, BUILTIN_LEAF},
    {0},
};

void string_inspect_define(void)
{
    define_methods(class_string, methods);
}
