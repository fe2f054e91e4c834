/* Symbols and IDs. */
#include "vm/capi/internal.h"

CAPI ID rb_intern2(const char *name, long length)
{
    return id_of_symbol(symbol_intern_bytes(name, (size_t)length, ENCODING_US_ASCII));
}

CAPI ID rb_intern(const char *name)
{
    return rb_intern2(name, (long)strlen(name));
}

CAPI value rb_id2sym(ID id)
{
    return symbol_of_id(id);
}

CAPI ID rb_sym2id(value symbol)
{
    if (!is_symbol(symbol))
        error_raise(error_type, "wrong argument type %K (expected symbol)", symbol);
    return id_of_symbol(symbol);
}
