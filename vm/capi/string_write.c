/* Changing strings. An extension may fill a string's spare capacity first, and only then say how long it is. */
#include "vm/capi/encoding.h"
#include "vm/data/string_lock.h"

static void require_size(long size)
{
    if (size < 0)
        error_raise(error_argument, "negative string size (or size too big)");
}

/* string_reserve, but what lies between the length and the capacity is kept too. */
static void reserve(value string, long extra)
{
    string_check_mutable(string);
    long length = string_length(string);
    long spare = string_capacity(string) - length;
    if (spare >= extra || spare == 0) {
        string_reserve(string, extra);
        return;
    }
    /* Leaving the string's own cell overwrites the first bytes there. */
    const char *kept = string_end(string);
    if (!string_has(string, STRING_EXTERNAL))
        kept = memcpy(scratch_bytes((size_t)spare), kept, (size_t)spare);
    string_reserve(string, extra);
    memcpy(string_end(string), kept, (size_t)spare);
}

/* In UTF-16 and UTF-32 a whole character of NULs follows the bytes. */
static void set_length(value string, long length)
{
    string_set_length(string, length);
    header_of(string)->flags &= ~STRING_BEING_FILLED;
    int more = encoding_unit(string_encoding(string)) - 1;
    if (UNLIKELY(more > 0)) {
        reserve(string, more);
        memset(string_end(string) + 1, 0, (size_t)more);
    }
}

CAPI void rb_str_modify(value string)
{
    string_modify(string);
}

CAPI void rb_str_modify_expand(value string, long extra)
{
    if (extra < 0)
        error_raise(error_argument, "negative expanding string size");
    reserve(string, extra);
    header_of(string)->flags |= STRING_BEING_FILLED;
}

CAPI size_t rb_str_capacity(value string)
{
    return (size_t)string_capacity(string);
}

CAPI void rb_str_set_len(value string, long length)
{
    string_check_mutable(string);
    if (length < 0 || length > string_capacity(string))
        error_raise(error_runtime, "probable buffer overflow: %ld for %ld", length, string_capacity(string));
    set_length(string, length);
}

CAPI value rb_str_resize(value string, long length)
{
    require_size(length);
    string_check_mutable(string);
    /* Unsharing a long string only to cut it short would copy all of it. */
    if (length < string_length(string) && string_has(string, STRING_SHARED))
        string_keep(string, 0, length);
    reserve(string, length > string_length(string) ? length - string_length(string) : 0);
    set_length(string, length);
    return string;
}

/* The collector frees the bytes. */
CAPI void rb_str_free(value string)
{
}

/* Appending */

CAPI value rb_str_cat(value string, const char *bytes, long length)
{
    if (UNLIKELY(length <= 0)) {
        require_size(length);
    } else if (LIKELY(bytes)) {
        string_append_bytes(string, bytes, length);
    } else {
        reserve(string, length);
        set_length(string, string_length(string) + length);
    }
    return string;
}

CAPI value rb_str_cat_cstr(value string, const char *text)
{
    if (!text)
        error_raise(error_argument, "NULL pointer given");
    return rb_str_cat(string, text, (long)strlen(text));
}

CAPI value rb_str_cat2(value string, const char *text)
{
    return rb_str_cat_cstr(string, text);
}

CAPI value rb_str_buf_cat(value string, const char *bytes, long length)
{
    return rb_str_cat(string, bytes, length);
}

CAPI value rb_str_buf_cat2(value string, const char *text)
{
    return rb_str_cat_cstr(string, text);
}

CAPI value rb_str_buf_cat_ascii(value string, const char *text)
{
    if (encoding_unit(string_encoding(string)) == 1)
        return rb_str_cat_cstr(string, text);
    for (; *text; text++)
        string_append_codepoint(string, (uint8_t)*text);
    return string;
}

CAPI value rb_enc_str_buf_cat(value string, const char *bytes, long length, rb_encoding *encoding)
{
    if (capi_encoding_index(encoding) == string_encoding(string))
        return rb_str_cat(string, bytes, length);
    string_append(string, string_new(bytes, length, capi_encoding_index(encoding)));
    return string;
}

CAPI value rb_str_append(value string, value other)
{
    string_append(string, string_argument(other));
    return string;
}

CAPI value rb_str_buf_append(value string, value other)
{
    return rb_str_append(string, other);
}

CAPI value rb_str_concat(value string, value other)
{
    return is_integer(other) ? BUILTIN(string, "<<", other) : rb_str_append(string, other);
}

/* Replacing */

CAPI value rb_str_replace(value string, value source)
{
    string_replace(string, string_argument(source));
    return string;
}

CAPI void rb_str_shared_replace(value string, value source)
{
    rb_str_replace(string, source);
}

CAPI void rb_str_update(value string, long start, long count, value replacement)
{
    BUILTIN(string, "[]=", integer_from_long(start), integer_from_long(count), replacement);
}

CAPI value rb_str_drop_bytes(value string, long count)
{
    require_size(count);
    string_check_mutable(string);
    count = smaller_of(count, string_length(string));
    string_keep(string, count, string_length(string) - count);
    return string;
}

/* Forbidding changes */

CAPI value rb_str_freeze(value string)
{
    return object_freeze(string);
}

CAPI value rb_str_locktmp(value string)
{
    object_check_frozen(string);
    if (string_is_locked(string))
        error_raise(error_runtime, "temporal locking already locked string");
    string_check_mutable(string);
    header_of(string)->flags |= STRING_LOCKED | STRING_CHILLED;
    return string;
}

CAPI value rb_str_unlocktmp(value string)
{
    object_check_frozen(string);
    if (!string_is_locked(string))
        error_raise(error_runtime, "temporal unlocking already unlocked string");
    header_of(string)->flags &= ~(STRING_LOCKED | STRING_CHILLED);
    return string;
}
