/* Reading strings: conversions, parts, comparison and hashing. */
#include "vm/capi/internal.h"
#include "vm/core/encoding/encoding.h"
#include "vm/core/numeric/numeric.h"

/* Conversions */

CAPI value rb_str_to_str(value object)
{
    return string_argument(object);
}

CAPI value rb_check_string_type(value object)
{
    return is_string(object) ? object : try_convert_to_string(object);
}

CAPI value rb_obj_as_string(value object)
{
    return is_string(object) ? object : value_to_s(object);
}

CAPI value rb_string_value(volatile value *object)
{
    value string = *object;
    return LIKELY(is_string(string)) ? string : (*object = convert_to_string(string));
}

CAPI char *rb_string_value_ptr(volatile value *object)
{
    return string_bytes(rb_string_value(object));
}

/* Only one NUL is sure to follow a string, so a wider character of them is put after a copy, which takes its place. */
static char *wide_text(volatile value *object, int unit)
{
    value string = *object;
    long length = string_length(string);
    for (long offset = 0; offset + unit <= length; offset += unit) {
        if (memcmp(string_bytes(string) + offset, "\0\0\0", (size_t)unit) == 0)
            error_raise(error_argument, "string contains null char");
    }
    value copy = string_with_capacity(length + unit, string_encoding(string));
    string_append_bytes(copy, string_bytes(string), length);
    memset(string_end(copy), 0, (size_t)unit);
    *object = copy;
    return string_bytes(copy);
}

CAPI char *rb_string_value_cstr(volatile value *object)
{
    value string = rb_string_value(object);
    int unit = encoding_unit(string_encoding(string));
    if (UNLIKELY(unit > 1))
        return wide_text(object, unit);
    if (memchr(string_bytes(string), 0, (size_t)string_length(string)))
        error_raise(error_argument, "string contains null byte");
    return string_bytes(string);
}

/* The headers call it for a string with no bytes, which Prong never has. */
CAPI void rb_debug_rstring_null_ptr(const char *function)
{
    vm_panic("%s is returning NULL", function);
}

/* Lengths and parts */

CAPI long rb_str_strlen(value string)
{
    return string_character_count(string);
}

CAPI value rb_str_length(value string)
{
    return fixnum(string_character_count(string));
}

CAPI long rb_str_sublen(value string, long offset)
{
    return offset < 0 ? offset : string_character_at_offset(string, offset);
}

CAPI long rb_str_offset(value string, long index)
{
    return string_offset_of_character(string, index);
}

/* `*length` is given in characters, and comes back in bytes. */
CAPI char *rb_str_subpos(value string, long start, long *length)
{
    start += start < 0 ? string_character_count(string) : 0;
    long offset = start < 0 || *length < 0 ? -1 : string_advance(string, 0, start);
    if (offset < 0)
        return NULL;
    long end = string_advance(string, offset, smaller_of(*length, string_length(string)));
    *length = (end < 0 ? string_length(string) : end) - offset;
    return string_bytes(string) + offset;
}

CAPI value rb_str_subseq(value string, long offset, long length)
{
    if (offset < 0 || length < 0 || length > string_length(string) - offset)
        error_raise(error_index, "%ld bytes at %ld are outside the string", length, offset);
    return string_byte_slice(string, offset, length);
}

CAPI value rb_str_substr(value string, long start, long length)
{
    const char *part = rb_str_subpos(string, start, &length);
    return part ? string_byte_slice(string, part - string_bytes(string), length) : VALUE_NIL;
}

CAPI value rb_str_split(value string, const char *separator)
{
    return BUILTIN(string_argument(string), "split", string_new(separator, (long)strlen(separator), ENCODING_BINARY));
}

CAPI value rb_str_ellipsize(value string, long length)
{
    enum {
        DOTS = 3
    };
    if (length < 0)
        error_raise(error_index, "negative length %ld", length);
    if (string_character_count(string) <= length)
        return string;
    long kept = length > DOTS ? length - DOTS : 0;
    value result = rb_str_substr(string, 0, kept);
    for (; kept < length; kept++)
        string_append_codepoint(result, '.');
    return result;
}

/* New strings from old */

CAPI value rb_str_plus(value left, value right)
{
    return string_plus(left, string_argument(right));
}

CAPI value rb_str_times(value string, value count)
{
    return BUILTIN(string, "*", count);
}

CAPI value rb_str_succ(value string)
{
    return BUILTIN(string, "succ");
}

CAPI value rb_str_inspect(value string)
{
    return string_inspect(string);
}

CAPI value rb_str_dump(value string)
{
    return string_dump(string);
}

CAPI value rb_str_scrub(value string, value replacement)
{
    value scrubbed = string_scrub(string, replacement, is_nil(replacement) ? current_block() : NO_BLOCK);
    return is_undefined(scrubbed) ? VALUE_NIL : scrubbed;
}

CAPI value rb_str_format(int argc, const value *argv, value format)
{
    return string_sprintf(string_argument(format), argc, argv);
}

CAPI value rb_f_sprintf(int argc, const value *argv)
{
    if (argc < 1)
        error_raise(error_argument, "too few arguments");
    return rb_str_format(argc - 1, argv + 1, argv[0]);
}

/* A setter for rb_define_hooked_variable. */
CAPI void rb_str_setter(value content, ID name, value *variable)
{
    if (!is_nil(content) && !is_string(content))
        error_raise(error_type, "value of %V must be String", symbol_of_id(name));
    *variable = content;
}

/* Comparing and hashing */

CAPI int rb_str_cmp(value left, value right)
{
    return string_compare(left, right);
}

CAPI value rb_str_equal(value left, value right)
{
    return is_string(right) ? boolean(string_equal(left, right)) : BUILTIN(left, "==", right);
}

CAPI int rb_str_comparable(value left, value right)
{
    return string_encoding(left) == string_encoding(right) || encoding_compatible(left, right) >= 0;
}

CAPI int rb_str_hash_cmp(value left, value right)
{
    return !string_equal(left, right);
}

CAPI uintptr_t rb_str_hash(value string)
{
    return string_hash(string);
}

CAPI uintptr_t rb_memhash(const void *bytes, long length)
{
    return keyed_hash_bytes(bytes, (size_t)length);
}

CAPI uintptr_t rb_hash_start(uintptr_t seed)
{
    return keyed_hash_word(seed);
}
