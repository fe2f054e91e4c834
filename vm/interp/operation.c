/* The instructions that take values apart and match them. */
#include <ctype.h>

#include "vm/data/array.h"
#include "vm/data/core_classes.h"
#include "vm/data/encoding.h"
#include "vm/data/hash.h"
#include "vm/interp/assumption.h"
#include "vm/interp/convert.h"
#include "vm/interp/internal.h"
#include "vm/interp/interpreter.h"

value operation_splat(value source, bool must_be_new)
{
    if (is_nil(source))
        return array_new(0);
    value array = is_array(source) ? source : try_convert_to_class(source, class_array, SYM("to_a"));
    if (is_nil(array))
        return ARRAY(source);
    return must_be_new ? array_copy(array) : array;
}

value operation_copy_string(value literal, bool chilled)
{
    value string = string_copy(literal);
    header_of(string)->flags |= chilled ? STRING_CHILLED : 0;
    return string;
}

value operation_to_hash(value source)
{
    return is_nil(source) ? hash_new(0) : convert_to_hash(source);
}

void operation_destructure(value source, unsigned leading, bool has_rest, unsigned trailing, value *targets)
{
    value array = try_convert_to_array(source);
    if (is_nil(array))
        array = ARRAY(source);
    long rest_count = array_length(array) - (long)(leading + trailing);
    rest_count = has_rest && rest_count > 0 ? rest_count : 0;
    if (has_rest)
        targets[leading] = rest_count > 0 ? array_slice(array, leading, rest_count) : array_new(0);
    for (unsigned i = 0; i < leading; i++)
        targets[i] = array_at(array, i);
    for (unsigned i = 0; i < trailing; i++)
        targets[leading + has_rest + i] = array_at(array, leading + rest_count + i);
}

bool operation_match(unsigned flags, value pattern, value subject)
{
    if (flags & MATCH_SPLAT) {
        for (long i = 0; i < array_length(pattern); i++) {
            if (operation_match(flags & ~(unsigned)MATCH_SPLAT, array_at(pattern, i), subject))
                return true;
        }
        return false;
    }
    if (flags & MATCH_TRUTHY)
        return is_truthy(pattern);
    if (is_module(pattern)) {
        const struct method *method = method_find(dispatch_class_of(pattern), SYM("==="));
        if (method && method->builtin && (value)method->owner == class_module)
            return is_kind_of(subject, pattern);
    } else if (flags & MATCH_RESCUE) {
        error_raise(error_type, "class or module required for rescue clause");
    }
    return values_case_equal(pattern, subject);
}

static bool escapes_high_byte(value text)
{
    const char *bytes = string_bytes(text);
    for (long at = 0; at + 3 < string_length(text); at++) {
        if (bytes[at] != '\\')
            continue;
        char kind = bytes[++at];
        if (kind == 'x' && bytes[at + 1] >= '8' && isxdigit((unsigned char)bytes[at + 1]) &&
            isxdigit((unsigned char)bytes[at + 2]))
            return true;
        if ((kind == '2' || kind == '3') && isdigit((unsigned char)bytes[at + 1]) &&
            isdigit((unsigned char)bytes[at + 2]))
            return true;
    }
    return false;
}

value operation_new_regexp(int count, const value *parts, int options)
{
    value source = string_interpolate(count, parts);
    /* A part may be ASCII as text and yet, by its escapes, need its own encoding. */
    bool is_settled = string_code_range(source) != CODE_RANGE_ASCII;
    for (int index = 0; index < count; index++) {
        if (!is_string(parts[index]) || string_encoding(parts[index]) == ENCODING_US_ASCII ||
            !escapes_high_byte(parts[index]))
            continue;
        int encoding = string_encoding(parts[index]);
        if (is_settled && encoding != string_encoding(source))
            error_raise(error_regexp, "encoding mismatch in dynamic regexp: %s and %s",
                        encoding_name(string_encoding(source)), encoding_name(encoding));
        source = string_new(string_bytes(source), string_length(source), encoding);
        is_settled = true;
    }
    return regexp_new_literal(source, options);
}

value operation_jump_table(value table, value subject)
{
    if ((is_heap(subject) ? shape_of(subject) != SHAPE_STRING : is_flonum(subject)) ||
        !assumption_holds(ASSUME_CASE_EQUAL))
        return VALUE_UNDEFINED;
    value offset = hash_find(table, subject);
    return is_undefined(offset) ? VALUE_NIL : offset;
}
