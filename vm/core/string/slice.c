/* Reading and replacing parts of a string, by characters and by bytes. */
#include "vm/core/regexp/regexp.h"
#include "vm/core/string/internal.h"

struct span {
    long offset;
    long length;
};

/* The offset that is `count` characters before the end, or -1. */
static long offset_from_end(value string, long count)
{
    long offset = string_length(string);
    if (string_is_single_byte(string))
        return count <= offset ? offset - count : -1;
    if (encoding_form(string_encoding(string)) != FORM_UTF_8) {
        long index = string_character_count(string) - count;
        return index < 0 ? -1 : string_advance(string, 0, index);
    }
    for (; count > 0 && offset > 0; count--)
        offset = string_previous_offset(string, offset);
    return count == 0 ? offset : -1;
}

static inline bool locate_bytes(value string, long start, long count, struct span *span)
{
    long length = string_length(string);
    if (count < 0 || start > length || start < -length)
        return false;
    span->offset = start < 0 ? start + length : start;
    span->length = smaller_of(count, length - span->offset);
    return true;
}

static inline bool locate_characters(value string, long start, long count, struct span *span)
{
    if (LIKELY((start != 0 || !string_is_worth_walking(string, count)) && string_is_single_byte(string)))
        return locate_bytes(string, start, count, span);
    if (count < 0 || start < -string_length(string))
        return false;
    span->offset = start < 0 ? offset_from_end(string, -start) : string_advance(string, 0, start);
    if (span->offset < 0)
        return false;
    long end = string_advance(string, span->offset, count);
    span->length = (end < 0 ? string_length(string) : end) - span->offset;
    return true;
}

/* The usual ranges need no count of all the characters. */
static bool locate_range(value string, value range, struct span *span)
{
    const struct range *bounds = range_of(range);
    bool exclusive = is_truthy(bounds->exclusive);
    if (is_fixnum(bounds->begin)) {
        long first = fixnum_value(bounds->begin);
        if (is_nil(bounds->end) || (bounds->end == fixnum(-1) && !exclusive))
            return locate_characters(string, first, LONG_MAX, span);
        if (first >= 0 && is_fixnum(bounds->end) && fixnum_value(bounds->end) >= first)
            return locate_characters(string, first, fixnum_value(bounds->end) - first + !exclusive, span);
    }
    long start;
    long count;
    return range_resolve(range, string_character_count(string), &start, &count) &&
           locate_characters(string, start, count, span);
}

/* A warning during the search may have run code that changed the string. */
static bool locate_group(value string, value match, int group, struct span *span)
{
    long end;
    if (!match_group_range(match, group, &span->offset, &end) || end > string_length(string))
        return false;
    span->length = end - span->offset;
    return true;
}

static value group_reference(int argc, const value *argv)
{
    if (argc < 2)
        return fixnum(0);
    return is_string(argv[1]) || is_symbol(argv[1]) ? argv[1] : fixnum(convert_to_int(argv[1]));
}

/* The part that the arguments of `[]` select. */
static inline bool locate(value string, int argc, const value *argv, struct span *span)
{
    value selector = argv[0];
    if (!is_fixnum(selector) && is_regexp(selector)) {
        value reference = group_reference(argc, argv);
        value match = regexp_search(selector, string, 0, false);
        return !is_nil(match) && locate_group(string, match, match_group_number(match, reference), span);
    }
    if (argc == 1 && is_range(selector))
        return locate_range(string, selector, span);
    if (argc == 1 && is_string(selector)) {
        *span = (struct span){string_search(string, selector, 0), string_length(selector)};
        return span->offset >= 0;
    }
    long start = convert_to_long(selector);
    long count = argc == 2 ? convert_to_long(argv[1]) : 1;
    return locate_characters(string, start, count, span) && (argc == 2 || span->length > 0);
}

static inline value selected_part(value string, const value *argv, struct span span)
{
    return is_string(argv[0]) ? string_copy(argv[0]) : string_byte_slice(string, span.offset, span.length);
}

value string_element(value self, int argc, const value *argv)
{
    struct span span;
    return locate(self, argc, argv, &span) ? selected_part(self, argv, span) : VALUE_NIL;
}

static value method_slice_bang(value self, int argc, const value *argv)
{
    struct span span;
    string_check_mutable(self);
    if (!locate(self, argc, argv, &span))
        return VALUE_NIL;
    value part = selected_part(self, argv, span);
    string_check_mutable(self);
    string_splice(self, span.offset, span.length, string_intern("", 0, ENCODING_US_ASCII));
    return part;
}

/* `replacement` may still need converting, which may change the string. */
static void replace_span(value string, struct span span, value replacement)
{
    replacement = string_argument(replacement);
    string_check_mutable(string);
    if (span.offset + span.length > string_length(string))
        error_raise(error_runtime, "string modified");
    int encoding = encoding_require_compatible(string, replacement);
    string_splice(string, span.offset, span.length, replacement);
    string_set_encoding(string, encoding);
}

static void replace_characters(value string, long start, long count, value replacement)
{
    if (count < 0)
        error_raise(error_index, "negative length %ld", count);
    replacement = string_argument(replacement);
    struct span span;
    if (!locate_characters(string, start, count, &span))
        error_raise(error_index, "index %ld out of string", start);
    replace_span(string, span, replacement);
}

static struct span locate_group_to_replace(value string, int argc, const value *argv)
{
    value reference = group_reference(argc, argv);
    value match = regexp_search(argv[0], string, 0, false);
    if (is_nil(match))
        error_raise(error_index, "regexp not matched");
    int group = match_group_number(match, reference);
    struct span span;
    if (locate_group(string, match, group, &span))
        return span;
    if (group >= convert_to_int(CALL(match, "size")))
        error_raise(error_index, "index %V out of regexp", reference);
    error_raise(error_index, "regexp group %d not matched", group);
}

static value method_set_element(value self, int argc, const value *argv)
{
    value selector = argv[0];
    value replacement = argv[argc - 1];
    struct span span;
    if (is_regexp(selector)) {
        replace_span(self, locate_group_to_replace(self, argc - 1, argv), replacement);
    } else if (argc == 2 && (is_string(selector) || is_range(selector))) {
        if (locate(self, 1, argv, &span))
            replace_span(self, span, replacement);
        else if (is_range(selector))
            error_raise(error_range, "%I out of range", selector);
        else
            error_raise(error_index, "string not matched");
    } else {
        long start = convert_to_long(selector);
        replace_characters(self, start, argc == 3 ? convert_to_long(argv[1]) : 1, replacement);
    }
    return replacement;
}

static value method_insert(value self, int argc, const value *argv)
{
    long index = convert_to_long(argv[0]);
    if (index == -1)
        string_append(self, string_argument(argv[1]));
    else
        replace_characters(self, index < 0 ? index + 1 : index, 0, argv[1]);
    return self;
}

static value method_prepend(value self, int argc, const value *argv)
{
    string_check_mutable(self);
    value joined = argc == 1 ? argv[0] : string_with_capacity(0, string_encoding(self));
    for (int i = 0; argc > 1 && i < argc; i++)
        string_append(joined, string_argument(argv[i]));
    replace_span(self, (struct span){0, 0}, joined);
    return self;
}

/* Bytes */

static bool locate_byte_range(value string, value range, struct span *span)
{
    long start;
    long count;
    return range_resolve(range, string_length(string), &start, &count) && locate_bytes(string, start, count, span);
}

static value method_byteslice(value self, int argc, const value *argv)
{
    struct span span;
    if (argc == 1 && is_range(argv[0]))
        return locate_byte_range(self, argv[0], &span) ? string_byte_slice(self, span.offset, span.length) : VALUE_NIL;
    long start = convert_to_long(argv[0]);
    long count = argc == 2 ? convert_to_long(argv[1]) : 1;
    if (!locate_bytes(self, start, count, &span) || (argc == 1 && span.length == 0))
        return VALUE_NIL;
    return string_byte_slice(self, span.offset, span.length);
}

static struct span require_byte_span(value string, bool by_range, const value *argv)
{
    struct span span;
    if (by_range) {
        if (!is_range(argv[0]))
            error_raise(error_type, "wrong argument type %T (expected Range)", argv[0]);
        if (!locate_byte_range(string, argv[0], &span))
            error_raise(error_range, "%I out of range", argv[0]);
    } else {
        long start = convert_to_long(argv[0]);
        long count = convert_to_long(argv[1]);
        if (count < 0)
            error_raise(error_index, "negative length %ld", count);
        if (!locate_bytes(string, start, count, &span))
            error_raise(error_index, "index %ld out of string", start);
    }
    string_check_boundary(string, span.offset);
    string_check_boundary(string, span.offset + span.length);
    return span;
}

static value method_bytesplice(value self, int argc, const value *argv)
{
    if (argc != 2 && argc != 3 && argc != 5)
        error_raise(error_argument, "wrong number of arguments (given %d, expected 2, 3, or 5)", argc);
    bool by_range = argc == 2 || (argc == 3 && !is_integer(argv[0]));
    int position = by_range ? 1 : 2;
    struct span span = require_byte_span(self, by_range, argv);
    value replacement = string_argument(argv[position]);
    if (argc > position + 1) {
        struct span part = require_byte_span(replacement, by_range, argv + position + 1);
        int encoding = encoding_require_compatible(self, replacement);
        replace_span(self, span, string_byte_slice(replacement, part.offset, part.length));
        string_set_encoding(self, encoding);
    } else {
        replace_span(self, span, replacement);
    }
    return self;
}

static const struct builtin methods[] = {
    {"[]", string_element, 1, 2, BUILTIN_LEAF},
    {"slice", string_element, 1, 2, BUILTIN_LEAF},
    {"slice!", method_slice_bang, 1, 2, 0},
    {"[]=", method_set_element, 2, 3, 0},
    {"insert", method_insert, 2, 2, BUILTIN_LEAF},
    {"prepend", method_prepend, 0, ANY_COUNT, BUILTIN_LEAF},
    {"byteslice", method_byteslice, 1, 2, BUILTIN_LEAF},
    {"bytesplice", method_bytesplice, 0, ANY_COUNT, BUILTIN_LEAF},
    {0},
};

void string_slice_define(void)
{
    define_methods(class_string, methods);
}
