/* Making strings. The "static" kinds copy their bytes like the others. */
#include "vm/capi/encoding.h"

/* CRuby copies a string of up to this size rather than share it, and some extensions write to such a copy at once. */
enum {
    LONGEST_UNSHARED_COPY = 640
};

static inline value create(const char *bytes, long length, int encoding)
{
    value string = string_new(bytes, length, encoding);
    if (!bytes)
        memset(string_bytes(string), 0, (size_t)length);
    return string;
}

static long length_of(const char *text)
{
    if (!text)
        error_raise(error_argument, "NULL pointer given");
    return (long)strlen(text);
}

CAPI value rb_str_new(const char *bytes, long length)
{
    return create(bytes, length, ENCODING_BINARY);
}

CAPI value rb_usascii_str_new(const char *bytes, long length)
{
    return create(bytes, length, ENCODING_US_ASCII);
}

CAPI value rb_utf8_str_new(const char *bytes, long length)
{
    return create(bytes, length, ENCODING_UTF_8);
}

CAPI value rb_enc_str_new(const char *bytes, long length, rb_encoding *encoding)
{
    return create(bytes, length, capi_encoding_index(encoding));
}

CAPI value rb_str_new_static(const char *bytes, long length)
{
    return create(bytes, length, ENCODING_BINARY);
}

CAPI value rb_usascii_str_new_static(const char *bytes, long length)
{
    return create(bytes, length, ENCODING_US_ASCII);
}

CAPI value rb_utf8_str_new_static(const char *bytes, long length)
{
    return create(bytes, length, ENCODING_UTF_8);
}

CAPI value rb_enc_str_new_static(const char *bytes, long length, rb_encoding *encoding)
{
    return create(bytes, length, capi_encoding_index(encoding));
}

CAPI value rb_str_new_cstr(const char *text)
{
    return string_new(text, length_of(text), ENCODING_BINARY);
}

CAPI value rb_usascii_str_new_cstr(const char *text)
{
    return string_new(text, length_of(text), ENCODING_US_ASCII);
}

CAPI value rb_utf8_str_new_cstr(const char *text)
{
    return string_new(text, length_of(text), ENCODING_UTF_8);
}

CAPI value rb_enc_str_new_cstr(const char *text, rb_encoding *encoding)
{
    if (encoding && encoding->shortest_character > 1)
        error_raise(error_argument, "wchar encoding given");
    return string_new(text, length_of(text), capi_encoding_index(encoding));
}

/* Buffers */

CAPI value rb_str_buf_new(long capacity)
{
    value string = string_with_capacity(capacity < 0 ? 0 : capacity, ENCODING_BINARY);
    header_of(string)->flags |= STRING_BEING_FILLED;
    return string;
}

CAPI value rb_str_buf_new_cstr(const char *text)
{
    return rb_str_new_cstr(text);
}

CAPI value rb_str_tmp_new(long length)
{
    value string = create(NULL, length, ENCODING_BINARY);
    string_of(string)->klass = 0;
    return string;
}

/* Copies */

static value with_class_of(value model, value string)
{
    if (header_of(model)->shape != SHAPE_STRING)
        object_set_shape(string, shape_for_class(class_of(model)));
    return string;
}

CAPI value rb_str_new_with_class(value model, const char *bytes, long length)
{
    return with_class_of(model, create(bytes, length, ENCODING_BINARY));
}

CAPI value rb_str_resurrect(value string)
{
    if (string_length(string) > LONGEST_UNSHARED_COPY)
        return string_copy(string);
    return string_new(string_bytes(string), string_length(string), string_encoding(string));
}

CAPI value rb_str_dup(value string)
{
    return with_class_of(string, rb_str_resurrect(string));
}

CAPI value rb_str_new_shared(value string)
{
    return with_class_of(string, string_copy(string));
}

CAPI value rb_str_new_frozen(value string)
{
    return is_frozen(string) ? string : object_freeze(rb_str_new_shared(string));
}

CAPI value rb_str_dup_frozen(value string)
{
    return rb_str_new_frozen(string);
}

/* Text from outside the program */

static value create_external(const char *bytes, long length, int encoding)
{
    value string = create(bytes, length, encoding);
    if (encoding == ENCODING_US_ASCII &&
        encoding_skip_ascii(string_bytes(string), string_end(string)) < string_end(string))
        string_set_encoding(string, ENCODING_BINARY);
    if (string_encoding(string) == ENCODING_BINARY || encoding_default_internal() < 0)
        return string;
    return capi_convert_if_possible(string, encoding, encoding_default_internal(), 0, VALUE_NIL);
}

CAPI value rb_external_str_new_with_enc(const char *bytes, long length, rb_encoding *encoding)
{
    return create_external(bytes, length, capi_encoding_index(encoding));
}

CAPI value rb_external_str_new(const char *bytes, long length)
{
    return create_external(bytes, length, encoding_default_external());
}

CAPI value rb_external_str_new_cstr(const char *text)
{
    return rb_external_str_new(text, length_of(text));
}

CAPI value rb_filesystem_str_new(const char *bytes, long length)
{
    return rb_external_str_new(bytes, length);
}

CAPI value rb_filesystem_str_new_cstr(const char *text)
{
    return rb_external_str_new_cstr(text);
}

CAPI value rb_locale_str_new(const char *bytes, long length)
{
    return create_external(bytes, length, encoding_defaults()->locale);
}

CAPI value rb_locale_str_new_cstr(const char *text)
{
    return rb_locale_str_new(text, length_of(text));
}

/* Interned strings */

CAPI value rb_enc_interned_str(const char *bytes, long length, rb_encoding *encoding)
{
    return string_intern(bytes, length, capi_encoding_index(encoding));
}

CAPI value rb_enc_interned_str_cstr(const char *text, rb_encoding *encoding)
{
    return rb_enc_interned_str(text, length_of(text), encoding);
}

CAPI value rb_interned_str(const char *bytes, long length)
{
    bool is_ascii = length == 0 || encoding_skip_ascii(bytes, bytes + length) == bytes + length;
    return string_intern(bytes, length, is_ascii ? ENCODING_US_ASCII : ENCODING_BINARY);
}

CAPI value rb_interned_str_cstr(const char *text)
{
    return rb_interned_str(text, length_of(text));
}

CAPI value rb_str_to_interned_str(value string)
{
    if (string_has(string, STRING_INTERNED))
        return string;
    return string_intern(string_bytes(string), string_length(string), string_encoding(string));
}
