/* Objects in general: their types, and what Kernel does for any of them. */
#include "vm/capi/internal.h"

/* CRuby's T_ numbers for the values that are not on the heap. */
enum {
    NUMBER_NIL = 0x11,
    NUMBER_TRUE,
    NUMBER_FALSE,
    NUMBER_SYMBOL,
    NUMBER_FIXNUM,
    NUMBER_UNDEFINED,
};

static int type_number(value object)
{
    if (is_heap(object))
        return header_of(object)->type & TYPE_NUMBER_MASK;
    if (is_fixnum(object) || is_flonum(object))
        return is_fixnum(object) ? NUMBER_FIXNUM : TYPE_FLOAT;
    if (is_nil_or_boolean(object))
        return is_nil(object) ? NUMBER_NIL : object == VALUE_TRUE ? NUMBER_TRUE : NUMBER_FALSE;
    return is_symbol(object) ? NUMBER_SYMBOL : NUMBER_UNDEFINED;
}

CAPI _Noreturn void rb_unexpected_type(value object, int type)
{
    static const char *const names[TYPE_NUMBER_MASK + 1] = {
        NULL,   "Object", "Class",   "Module", "Float",  "String",    "Regexp",  "Array",
        "Hash", "Struct", "Integer", "File",   "Data",   "MatchData", "Complex", "Rational",
        NULL,   "nil",    "true",    "false",  "Symbol", "Integer",   "undef",
    };
    const char *name = names[type & TYPE_NUMBER_MASK];
    if (!name)
        error_raise(error_type, "unknown type 0x%x", type);
    error_raise(error_type, "wrong argument type %K (expected %s)", object, name);
}

void capi_check_type(value object, int type)
{
    bool is_typed = is_heap(object) && (header_of(object)->type & TYPE_BIT_DESCRIPTOR);
    if (type_number(object) != type || is_typed)
        rb_unexpected_type(object, type);
}

CAPI void rb_check_type(value object, int type)
{
    capi_check_type(object, type);
}
