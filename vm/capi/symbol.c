/* Symbols and IDs. */
#include "vm/capi/encoding.h"
#include "vm/core/string/string.h"

static _Noreturn void raise_invalid(value name)
{
    error_raise(error_encoding, "invalid symbol in encoding %s :%I", encoding_name(string_encoding(name)), name);
}

/* From a name */

CAPI ID rb_intern2(const char *name, long length)
{
    return id_of_symbol(symbol_intern_bytes(name, (size_t)length, ENCODING_US_ASCII));
}

CAPI ID rb_intern(const char *name)
{
    return rb_intern2(name, (long)strlen(name));
}

CAPI ID rb_intern3(const char *name, long length, rb_encoding *encoding)
{
    int index = capi_encoding_index(encoding);
    if (index != ENCODING_US_ASCII && encoding_scan(index, name, name + length) == CODE_RANGE_BROKEN)
        raise_invalid(string_new(name, length, index));
    return id_of_symbol(symbol_intern_bytes(name, (size_t)length, index));
}

CAPI value rb_str_intern(value string)
{
    return string_is_broken(string) ? BUILTIN(string, "to_sym") : symbol_from_string(string);
}

CAPI ID rb_intern_str(value string)
{
    return id_of_symbol(rb_str_intern(string));
}

CAPI value rb_to_symbol(value name)
{
    return convert_to_symbol(name);
}

CAPI ID rb_to_id(value name)
{
    return id_of_symbol(convert_to_symbol(name));
}

/* Looking for one without making it */

CAPI value rb_check_symbol_cstr(const char *name, long length, rb_encoding *encoding)
{
    int index = capi_encoding_index(encoding);
    value symbol = symbol_find_bytes(name, (size_t)length, index);
    if (is_undefined(symbol) && encoding_scan(index, name, name + length) == CODE_RANGE_BROKEN)
        raise_invalid(string_new(name, length, index));
    return is_undefined(symbol) ? VALUE_NIL : symbol;
}

CAPI value rb_check_symbol(volatile value *name)
{
    if (is_symbol(*name))
        return *name;
    value string = try_convert_to_string(*name);
    if (is_nil(string))
        error_raise(error_type, "%I is not a symbol nor a string", *name);
    *name = string;
    return rb_check_symbol_cstr(string_bytes(string), string_length(string), capi_encoding(string_encoding(string)));
}

/* A symbol that can still be collected has never been the name of anything, so it has no ID yet. */
static ID existing_id(value symbol)
{
    return is_nil(symbol) || symbol_entry_of(symbol)->collectable ? 0 : id_of_symbol(symbol);
}

CAPI ID rb_check_id(volatile value *name)
{
    ID id = existing_id(rb_check_symbol(name));
    if (!id && is_symbol(*name))
        *name = symbol_name(*name);
    return id;
}

CAPI ID rb_check_id_cstr(const char *name, long length, rb_encoding *encoding)
{
    return existing_id(rb_check_symbol_cstr(name, length, encoding));
}

/* Between symbols, IDs and their names */

static value symbol_argument(value symbol)
{
    if (!is_symbol(symbol))
        error_raise(error_type, "wrong argument type %K (expected symbol)", symbol);
    return symbol;
}

CAPI value rb_id2sym(ID id)
{
    return symbol_of_id(id);
}

CAPI ID rb_sym2id(value symbol)
{
    return id_of_symbol(symbol_argument(symbol));
}

CAPI const char *rb_id2name(ID id)
{
    return symbol_exists(symbol_of_id(id)) ? symbol_text(symbol_of_id(id)) : NULL;
}

CAPI value rb_id2str(ID id)
{
    return symbol_exists(symbol_of_id(id)) ? symbol_name(symbol_of_id(id)) : VALUE_FALSE;
}

CAPI value rb_sym2str(value symbol)
{
    return symbol_name(symbol_argument(symbol));
}

CAPI value rb_sym_to_s(value symbol)
{
    return string_copy(rb_sym2str(symbol));
}

CAPI value rb_sym_all_symbols(void)
{
    return symbol_all();
}

/* What kind of name it is */

/* Whether the name is that prefix, an identifier, and that suffix. */
static bool has_form(ID id, const char *prefix, const char *suffix)
{
    const char *text = symbol_text(symbol_of_id(id));
    const char *end = text + symbol_length(symbol_of_id(id));
    if (strncmp(text, prefix, strlen(prefix)) != 0)
        return false;
    const char *start = text + strlen(prefix);
    const char *cursor = start;
    while (is_ascii_letter(*cursor) || *cursor == '_' || (*cursor & 0x80) ||
           (cursor > start && is_ascii_digit(*cursor)))
        cursor++;
    return cursor > start && cursor + strlen(suffix) == end && strcmp(cursor, suffix) == 0;
}

static bool starts_with_capital(ID id)
{
    enum {
        CLASS_UPPER = 10
    };
    rb_encoding *encoding = capi_encoding(symbol_encoding(symbol_of_id(id)));
    const char *text = symbol_text(symbol_of_id(id));
    uint32_t first = encoding->decode(text, text + symbol_length(symbol_of_id(id)), encoding);
    return encoding->has_class(first, CLASS_UPPER, encoding);
}

CAPI int rb_is_const_id(ID id)
{
    return has_form(id, "", "") && starts_with_capital(id);
}

CAPI int rb_is_local_id(ID id)
{
    return has_form(id, "", "") && !starts_with_capital(id);
}

CAPI int rb_is_instance_id(ID id)
{
    return has_form(id, "@", "");
}

CAPI int rb_is_class_id(ID id)
{
    return has_form(id, "@@", "");
}

CAPI int rb_is_attrset_id(ID id)
{
    return has_form(id, "", "=") || symbol_of_id(id) == SYM("[]=");
}

static bool needs_no_quotes(value symbol)
{
    return string_bytes(symbol_inspect(symbol))[1] != '"';
}

CAPI int rb_is_global_id(ID id)
{
    return *symbol_text(symbol_of_id(id)) == '$' && needs_no_quotes(symbol_of_id(id));
}

CAPI int rb_is_junk_id(ID id)
{
    return has_form(id, "", "?") || has_form(id, "", "!") || !needs_no_quotes(symbol_of_id(id));
}

CAPI ID rb_id_attrset(ID id)
{
    if (rb_is_attrset_id(id))
        return id;
    value name = rb_sym_to_s(symbol_of_id(id));
    string_append_codepoint(name, '=');
    return rb_intern_str(name);
}

CAPI int rb_enc_symname2_p(const char *name, long length, rb_encoding *encoding)
{
    value string = string_new(name, name ? length : 0, capi_encoding_index(encoding));
    return !string_is_broken(string) && needs_no_quotes(symbol_from_string(string));
}

CAPI int rb_enc_symname_p(const char *name, rb_encoding *encoding)
{
    return name && rb_enc_symname2_p(name, (long)strlen(name), encoding);
}

CAPI int rb_symname_p(const char *name)
{
    return rb_enc_symname_p(name, NULL);
}
