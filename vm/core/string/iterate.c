/* Going through a string's bytes, characters, code points and lines. A block sees the string as it was at the start,
 * except when it goes through the bytes. */
#include "vm/core/encoding/encoding.h"
#include "vm/core/string/internal.h"
#include "vm/core/string/string.h"
#include "vm/thread/long_loop.h"

static value size_in_bytes(value self, int argc, const value *argv)
{
    return fixnum(string_length(self));
}

static value size_in_characters(value self, int argc, const value *argv)
{
    return fixnum(string_character_count(self));
}

static value method_bytes(value self, int argc, const value *argv)
{
    if (block_given()) {
        for (long i = 0; i < string_length(self); i++)
            yield_value(fixnum((uint8_t)string_bytes(self)[i]));
        return self;
    }
    self = long_loop_snapshot(self);
    value bytes = array_new(string_length(self));
    for (long i = 0; i < string_length(self); array_of(bytes)->length = i) {
        for (long stop = i + long_loop_piece(i, string_length(self)); i < stop; i++)
            array_of(bytes)->items[i] = fixnum((uint8_t)string_bytes(self)[i]);
    }
    return bytes;
}

static inline value each_character(value self, bool as_codepoints)
{
    bool single_byte = string_is_single_byte(self);
    value collection = block_given() ? VALUE_NIL : array_new(string_character_count(self));
    value string = block_given() ? string_frozen(self) : long_loop_snapshot(self);
    int encoding = string_encoding(string);
    const char *start = string_bytes(string);
    const char *end = string_end(string);
    for (const char *cursor = start; cursor < end; long_loop_poll(cursor - start)) {
        if (as_codepoints) {
            uint32_t codepoint = single_byte ? (uint8_t)*cursor++ : encoding_next_codepoint(encoding, &cursor, end);
            collect_or_yield(collection, fixnum(codepoint));
            continue;
        }
        int length = single_byte ? 1 : encoding_step(encoding, cursor, end);
        collect_or_yield(collection, string_byte_slice(string, cursor - start, length));
        cursor += length;
    }
    return is_nil(collection) ? self : collection;
}

static value method_chars(value self, int argc, const value *argv)
{
    return each_character(self, false);
}

static value method_codepoints(value self, int argc, const value *argv)
{
    return each_character(self, true);
}

static value method_each_codepoint(value self, int argc, const value *argv)
{
    if (!block_given())
        return enumerator_for_current_method(self, 0, NULL, size_in_characters);
    return method_codepoints(self, 0, NULL);
}

/* For vm/lib/core/string.rb */

static value primitive_byte_enumerator(value self, int argc, const value *argv)
{
    return enumerator_for_current_method(self, 0, NULL, size_in_bytes);
}

static value primitive_character_enumerator(value self, int argc, const value *argv)
{
    return enumerator_for_current_method(self, 0, NULL, size_in_characters);
}

static value primitive_byte_at(value self, int argc, const value *argv)
{
    long offset = fixnum_value(argv[0]);
    return offset < string_length(self) ? fixnum((uint8_t)string_bytes(self)[offset]) : VALUE_NIL;
}

/* A string of one's own, and the offset of its next character. */
static value primitive_cursor(value self, int argc, const value *argv)
{
    string_code_range(self);
    return ARRAY(string_frozen(self), fixnum(0));
}

static value primitive_next_character(value self, int argc, const value *argv)
{
    value *cursor = array_of(argv[0])->items;
    value string = cursor[0];
    long offset = fixnum_value(cursor[1]);
    if (offset == string_length(string))
        return VALUE_NIL;
    int length = encoding_step(string_encoding(string), string_bytes(string) + offset, string_end(string));
    cursor[1] = fixnum(offset + length);
    return string_byte_slice(string, offset, length);
}

/* Lines */

value string_record_separator(void)
{
    return separators_current()->input;
}

value string_separator_for(value separator, int encoding)
{
    if (string_encoding(separator) == encoding || string_length(separator) == 0 ||
        (string_is_ascii(separator) && encoding_is_ascii_compatible(encoding)))
        return separator;
    if (separator != string_record_separator())
        error_raise(error_argument, "encoding mismatch: %s IO with %s RS", encoding_display_name(encoding),
                    encoding_display_name(string_encoding(separator)));
    return string_transcode(separator, encoding);
}

int string_ascii_before(value string, long offset, char character)
{
    int encoding = string_encoding(string);
    int unit = encoding_unit(encoding);
    if (unit == 1)
        return offset > 0 && string_bytes(string)[offset - 1] == character;
    if (offset < unit || offset % unit != 0)
        return 0;
    const char *last = string_bytes(string) + offset - unit;
    return encoding_decode(encoding, last, unit) == (uint32_t)character ? unit : 0;
}

/* The length of the "\n" or "\r\n" at `offset`, or 0. */
static int newline_at(value string, long offset)
{
    int unit = encoding_unit(string_encoding(string));
    long after = offset + unit;
    if (after < string_length(string) && string_ascii_before(string, after, '\r'))
        after += unit;
    return after <= string_length(string) && string_ascii_before(string, after, '\n') ? (int)(after - offset) : 0;
}

/* A paragraph ends with two newlines; any more are dropped. */
static void each_paragraph(value string, bool chomp, value lines)
{
    int unit = encoding_unit(string_encoding(string));
    long length = string_length(string);
    long start = 0;
    for (long offset = 0; offset < length;) {
        int first = newline_at(string, offset);
        int second = first ? newline_at(string, offset + first) : 0;
        if (!second) {
            offset += unit;
            continue;
        }
        collect_or_yield(lines, string_byte_slice(string, start, offset - start + (chomp ? 0 : first + second)));
        for (int skipped = first; skipped; skipped = newline_at(string, offset))
            offset += skipped;
        start = offset;
    }
    if (start < length)
        collect_or_yield(lines, string_byte_slice(string, start, length - start));
}

/* A broken separator is still looked for. */
static long find_separator(value string, value separator, long offset)
{
    if (!string_is_broken(separator))
        return string_search(string, separator, offset);
    const char *found = memmem(string_bytes(string) + offset, string_length(string) - offset, string_bytes(separator),
                               string_length(separator));
    return found ? found - string_bytes(string) : -1;
}

static void each_line(value string, value separator, bool chomp, value lines)
{
    bool is_newline = string_ascii_before(separator, string_length(separator), '\n') == string_length(separator);
    long length = string_length(string);
    for (long start = 0; start < length; long_loop_poll(start)) {
        long found = find_separator(string, separator, start);
        long next = found < 0 ? length : found + string_length(separator);
        long end = chomp && found >= 0 ? found : next;
        if (chomp && is_newline && found > start)
            end -= string_ascii_before(string, end, '\r');
        collect_or_yield(lines, string_byte_slice(string, start, end - start));
        start = next;
    }
}

static value separator_for(value string, int argc, const value *argv)
{
    if (argc > 0)
        return is_nil(argv[0]) ? VALUE_NIL : string_argument(argv[0]);
    value separator = string_record_separator();
    if (is_nil(separator) || encoding_is_ascii_compatible(string_encoding(string)))
        return separator;
    return string_transcode(separator, string_encoding(string));
}

static value method_lines(value self, int argc, const value *argv)
{
    value keywords = keywords_take(&argc, argv);
    arguments_check_count(argc, 0, 1);
    value chomp = VALUE_UNDEFINED;
    if (!is_nil(keywords))
        keywords_extract(keywords, 1, (value[]){SYM("chomp")}, &chomp);
    bool chomping = !is_undefined(chomp) && is_truthy(chomp);
    value separator = separator_for(self, argc, argv);
    value lines = block_given() ? VALUE_NIL : array_new(0);
    value string = block_given() ? string_frozen(self) : long_loop_snapshot(self);
    if (is_nil(separator))
        collect_or_yield(lines, string_copy(self));
    else if (string_length(separator) == 0)
        each_paragraph(string, chomping, lines);
    else
        each_line(string, string_frozen(separator), chomping, lines);
    return is_nil(lines) ? self : lines;
}

static value method_each_line(value self, int argc, const value *argv)
{
    return block_given() ? method_lines(self, argc, argv) : enumerator_for_current_method(self, argc, argv, NULL);
}

static const struct builtin methods[] = {
    {"bytes", method_bytes, 0, 0, 0},
    {"chars", method_chars, 0, 0, 0},
    {"codepoints", method_codepoints, 0, 0, 0},
    {"each_codepoint", method_each_codepoint, 0, 0, 0},
    {"lines", method_lines, 0, 2, 0},
    {"each_line", method_each_line, 0, 2, 0},
    {0},
};

static const struct builtin primitives[] = {
    {"string_byte_enumerator", primitive_byte_enumerator, 0, 0, 0},
    {"string_character_enumerator", primitive_character_enumerator, 0, 0, 0},
    {"string_byte_at", primitive_byte_at, 1, 1, BUILTIN_LEAF},
    {"string_cursor", primitive_cursor, 0, 0, BUILTIN_LEAF},
    {"string_next_character", primitive_next_character, 1, 1, BUILTIN_LEAF},
    {0},
};

void string_iterate_define(void)
{
    define_primitives(primitives);
    define_methods(class_string, methods);
}
