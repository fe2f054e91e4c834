/* Finding encodings, and reading and setting those of objects. */
#include "vm/capi/encoding.h"

#include "vm/core/regexp/regexp.h"

/* The well-known encodings */

CAPI int rb_ascii8bit_encindex(void)
{
    return ENCODING_BINARY;
}

CAPI int rb_utf8_encindex(void)
{
    return ENCODING_UTF_8;
}

CAPI int rb_usascii_encindex(void)
{
    return ENCODING_US_ASCII;
}

CAPI int rb_locale_encindex(void)
{
    return encoding_defaults()->locale;
}

CAPI int rb_filesystem_encindex(void)
{
    return encoding_default_external();
}

CAPI rb_encoding *rb_ascii8bit_encoding(void)
{
    return capi_encoding(ENCODING_BINARY);
}

CAPI rb_encoding *rb_utf8_encoding(void)
{
    return capi_encoding(ENCODING_UTF_8);
}

CAPI rb_encoding *rb_usascii_encoding(void)
{
    return capi_encoding(ENCODING_US_ASCII);
}

CAPI rb_encoding *rb_locale_encoding(void)
{
    return capi_encoding(rb_locale_encindex());
}

CAPI rb_encoding *rb_filesystem_encoding(void)
{
    return capi_encoding(rb_filesystem_encindex());
}

CAPI rb_encoding *rb_default_external_encoding(void)
{
    return capi_encoding(encoding_default_external());
}

CAPI rb_encoding *rb_default_internal_encoding(void)
{
    return capi_encoding(encoding_default_internal());
}

CAPI value rb_enc_from_encoding(rb_encoding *encoding)
{
    return encoding ? encoding_object(encoding->index) : VALUE_NIL;
}

CAPI value rb_enc_default_external(void)
{
    return rb_enc_from_encoding(rb_default_external_encoding());
}

CAPI value rb_enc_default_internal(void)
{
    return rb_enc_from_encoding(rb_default_internal_encoding());
}

CAPI void rb_enc_set_default_external(value encoding)
{
    if (is_nil(encoding))
        error_raise(error_argument, "default external can not be nil");
    encoding_defaults()->external = encoding_from_value(encoding);
}

CAPI void rb_enc_set_default_internal(value encoding)
{
    encoding_defaults()->internal = is_nil(encoding) ? -1 : encoding_find_or_raise(encoding);
}

CAPI value rb_locale_charmap(value klass)
{
    return BUILTIN(class_encoding, "locale_charmap");
}

/* Finding one */

CAPI rb_encoding *rb_enc_from_index(int index)
{
    return capi_encoding(index);
}

CAPI int rb_enc_to_index(rb_encoding *encoding)
{
    return capi_encoding_index(encoding);
}

CAPI int rb_enc_find_index(const char *name)
{
    return encoding_find(name, strlen(name));
}

CAPI rb_encoding *rb_enc_find(const char *name)
{
    int index = rb_enc_find_index(name);
    return capi_encoding(index < 0 ? ENCODING_BINARY : index);
}

CAPI int rb_to_encoding_index(value encoding)
{
    if (is_encoding(encoding))
        return encoding_index_of(encoding);
    value name = try_convert_to_string(encoding);
    if (is_nil(name) || !encoding_is_ascii_compatible(string_encoding(name)))
        return -1;
    return encoding_find(string_bytes(name), (size_t)string_length(name));
}

CAPI rb_encoding *rb_to_encoding(value encoding)
{
    return capi_encoding(encoding_from_value(encoding));
}

CAPI rb_encoding *rb_find_encoding(value encoding)
{
    return capi_encoding(encoding_try_from_value(encoding));
}

CAPI int rb_enc_dummy_p(rb_encoding *encoding)
{
    return encoding_is_dummy(encoding->index);
}

CAPI int rb_enc_unicode_p(rb_encoding *encoding)
{
    return (int)encoding->is_unicode;
}

/* The encodings of objects */

int capi_encoding_of(value object)
{
    if (LIKELY(is_string(object)))
        return string_encoding(object);
    if (is_symbol(object))
        return symbol_encoding(object);
    if (is_regexp(object))
        return ((struct regexp *)object)->encoding;
    if (has_type(object, TYPE_IO)) {
        value internal = CALL(object, "internal_encoding");
        object = is_nil(internal) ? CALL(object, "external_encoding") : internal;
    }
    return is_encoding(object) ? encoding_index_of(object) : -1;
}

CAPI int rb_enc_get_index(value object)
{
    return capi_encoding_of(object);
}

CAPI rb_encoding *rb_enc_get(value object)
{
    return capi_encoding(capi_encoding_of(object));
}

static int require_encoding_of(value object, value error)
{
    int index = capi_encoding_of(object);
    if (index < 0)
        error_raise(error, "unknown encoding");
    return index;
}

CAPI value rb_obj_encoding(value object)
{
    return encoding_object(require_encoding_of(object, error_type));
}

CAPI int rb_enc_capable(value object)
{
    return is_string(object) || is_symbol(object) || is_regexp(object) || has_type(object, TYPE_IO) ||
           is_encoding(object);
}

/* A pattern of ASCII means the same in any encoding that is compatible with it. Another would have to be read again. */
static void relabel_regexp(value object, int index)
{
    struct regexp *regexp = regexp_get(object);
    if (regexp->encoding != index && (!regexp->is_ascii || !encoding_is_ascii_compatible(index)))
        error_raise(error_argument, "cannot change the encoding of %I to %s", object, encoding_name(index));
    regexp->encoding = (uint8_t)index;
}

CAPI value rb_enc_associate_index(value object, int index)
{
    object_check_frozen(object);
    if (UNLIKELY((unsigned)index >= ENCODING_COUNT))
        error_raise(error_encoding, "encoding index out of bound: %d", index);
    if (LIKELY(is_string(object)))
        string_set_encoding(object, index);
    else if (is_regexp(object))
        relabel_regexp(object, index);
    else
        error_raise(error_argument, "cannot set encoding on non-encoding capable object");
    return object;
}

CAPI void rb_enc_set_index(value object, int index)
{
    rb_enc_associate_index(object, index);
}

CAPI value rb_enc_associate(value object, rb_encoding *encoding)
{
    return rb_enc_associate_index(object, capi_encoding_index(encoding));
}

CAPI void rb_enc_copy(value target, value source)
{
    rb_enc_associate_index(target, require_encoding_of(source, error_argument));
}

CAPI rb_encoding *rb_enc_compatible(value left, value right)
{
    if (is_string(left) && is_string(right))
        return capi_encoding(encoding_compatible(left, right));
    return rb_enc_get(BUILTIN(class_encoding, "compatible?", left, right));
}

CAPI rb_encoding *rb_enc_check(value left, value right)
{
    rb_encoding *encoding = rb_enc_compatible(left, right);
    if (!encoding)
        encoding_raise_incompatible(require_encoding_of(left, error_type), require_encoding_of(right, error_type));
    return encoding;
}

CAPI void rb_must_asciicompat(value object)
{
    int index = capi_encoding_of(object);
    if (index < 0)
        error_raise(error_type, "not encoding capable object");
    if (!encoding_is_ascii_compatible(index))
        error_raise(error_encoding_compatibility, "ASCII incompatible encoding: %s", encoding_name(index));
}

CAPI int rb_enc_str_coderange(value string)
{
    return (int)code_range_of(string);
}

CAPI int rb_enc_str_asciionly_p(value string)
{
    return string_is_ascii(string);
}

/* Formatting */

CAPI value rb_enc_vsprintf(rb_encoding *encoding, const char *format, va_list arguments)
{
    if (encoding && encoding->shortest_character > 1)
        error_raise(error_argument, "cannot construct wchar_t based encoding string: %s", encoding->name);
    return capi_format(capi_encoding_index(encoding), format, arguments);
}

CAPI value rb_enc_sprintf(rb_encoding *encoding, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    value result = rb_enc_vsprintf(encoding, format, arguments);
    va_end(arguments);
    return result;
}

CAPI _Noreturn void rb_enc_raise(rb_encoding *encoding, value klass, const char *format, ...)
{
    CAPI_FORMAT_MESSAGE(message, capi_encoding_index(encoding), format);
    error_raise_exception(object_new(klass, 1, &message));
}
