/* Case mapping and comparing without case. ASCII goes a word at a time; the rest goes through Unicode. */
#include <unicase.h>
#include <unictype.h>

#include "vm/core/encoding/encoding.h"
#include "vm/core/string/internal.h"
#include "vm/core/unicode/unicode.h"
#include "vm/thread/long_loop.h"

enum mapping {
    MAP_UPPER,
    MAP_LOWER,
    MAP_SWAP,
    MAP_TITLE,
    MAP_FOLD,
};

struct case_options {
    enum mapping mapping;
    bool ascii_only;
    bool turkic;
};

enum {
    CAPITAL_DOTTED_I = 0x130,
    SMALL_DOTLESS_I = 0x131,
    /* Unicode maps no character to more than three, and swapping a title-case letter maps up to four. */
    MAPPED_MAXIMUM = 12,
};

static void parse_language(struct case_options *options, int argc, const value *argv)
{
    value other = argv[0] == SYM("turkic") ? SYM("lithuanian") : SYM("turkic");
    if (argc == 2 && argv[1] != other)
        error_raise(error_argument, "invalid second option: %I", argv[1]);
    options->turkic = argc == 2 || argv[0] == SYM("turkic");
}

static struct case_options parse_options(enum mapping mapping, int argc, const value *argv)
{
    struct case_options options = {.mapping = mapping};
    if (argc == 0)
        return options;
    if (argc > 2)
        error_raise(error_argument, "too many options");
    if (!is_symbol(argv[0]))
        error_raise(error_type, "wrong argument type %T (expected Symbol)", argv[0]);
    if (argv[0] == SYM("turkic") || argv[0] == SYM("lithuanian"))
        parse_language(&options, argc, argv);
    else if (argc > 1)
        error_raise(error_argument, "no option after %I expected", argv[0]);
    else if (argv[0] == SYM("ascii"))
        options.ascii_only = true;
    else if (argv[0] != SYM("fold"))
        error_raise(error_argument, "invalid option: %I", argv[0]);
    else if (mapping != MAP_LOWER)
        error_raise(error_argument, "option :fold only allowed for downcasing");
    else
        options.mapping = MAP_FOLD;
    return options;
}

/* The case bit of each byte that the mapping changes. */
static inline uint64_t case_bits(uint64_t word, enum mapping mapping)
{
    const uint64_t ones = 0x0101010101010101;
    uint64_t low = (mapping == MAP_SWAP ? word | 0x20 * ones : word) & 0x7f * ones;
    uint64_t first = mapping == MAP_LOWER || mapping == MAP_FOLD ? 'A' : 'a';
    uint64_t inside = (low + (0x80 - first) * ones) & ~(low + (0x80 - first - 26) * ones);
    return (inside & ~word & 0x80 * ones) >> 2;
}

/* Returns whether anything changed. `output` may be `bytes`. */
static bool map_ascii_run(const char *bytes, long length, char *output, enum mapping mapping)
{
    uint64_t changed = 0;
    long offset = 0;
    for (uint64_t word; offset + (long)sizeof word <= length; offset += sizeof word) {
        memcpy(&word, bytes + offset, sizeof word);
        uint64_t bits = case_bits(word, mapping);
        changed |= bits;
        word ^= bits;
        memcpy(output + offset, &word, sizeof word);
    }
    for (; offset < length; offset++) {
        uint8_t bit = case_bits((uint8_t)bytes[offset], mapping);
        changed |= bit;
        output[offset] = (char)(bytes[offset] ^ bit);
    }
    return changed;
}

static bool map_ascii(const char *bytes, long length, char *output, enum mapping mapping)
{
    if (mapping != MAP_TITLE || length == 0)
        return map_ascii_run(bytes, length, output, mapping);
    bool changed = map_ascii_run(bytes, 1, output, MAP_UPPER);
    return map_ascii_run(bytes + 1, length - 1, output + 1, MAP_LOWER) || changed;
}

/* Outside these ranges every mapping is one to one, and folding is lowering. */
static bool has_special_casing(uint32_t c)
{
    return c == 0xb5 || c == 0xdf || c == 0x130 || c == 0x149 || c == 0x17f || c == 0x1f0 || c == 0x345 || c == 0x390 ||
           c == 0x3b0 || c == 0x3c2 || (c >= 0x3d0 && c <= 0x3f5) || c == 0x587 || (c >= 0x13a0 && c <= 0x13fd) ||
           (c >= 0x1c80 && c <= 0x1c88) || (c >= 0x1e96 && c <= 0x1e9e) || (c >= 0x1f50 && c <= 0x1ffc) ||
           (c >= 0xab70 && c <= 0xabbf) || (c >= 0xfb00 && c <= 0xfb17);
}

static size_t map_special(uint32_t codepoint, enum mapping mapping, uint32_t *output)
{
    static __typeof__(u32_toupper) *const functions[] = {
        [MAP_UPPER] = u32_toupper, [MAP_LOWER] = u32_tolower, [MAP_TITLE] = u32_totitle, [MAP_FOLD] = u32_casefold};
    size_t count = MAPPED_MAXIMUM / 4;
    if (functions[mapping](&codepoint, 1, NULL, NULL, output, &count) != output)
        vm_panic("U+%04X has a longer case mapping than Unicode allows", codepoint);
    return count;
}

/* A title-case letter is a capital and small letters in one, and each is swapped. */
static size_t swap_title_case(uint32_t codepoint, uint32_t *output)
{
    uint32_t parts[MAPPED_MAXIMUM / 3];
    size_t count = COUNT_OF(parts);
    if (codepoint < 0x1f00 ? u32_normalize(UNINORM_NFKC, &codepoint, 1, parts, &count) != parts
                           : u32_toupper(&codepoint, 1, NULL, NULL, parts, &count) != parts)
        vm_panic("U+%04X has more parts than Unicode allows", codepoint);
    for (size_t i = 0; i < count; i++)
        output[i] = i == 0 ? unicode_to_lower(parts[i]) : unicode_to_upper(parts[i]);
    return count;
}

static size_t map_codepoint(uint32_t codepoint, enum mapping mapping, bool turkic, uint32_t *output)
{
    if (mapping == MAP_SWAP) {
        bool has_lower = unicode_to_lower(codepoint) != codepoint;
        if (has_lower && uc_is_general_category_withtable(codepoint, UC_CATEGORY_MASK_Lt))
            return swap_title_case(codepoint, output);
        mapping = has_lower ? MAP_LOWER : MAP_UPPER;
    }
    bool lowering = mapping == MAP_LOWER || mapping == MAP_FOLD;
    if (turkic && codepoint == (lowering ? 'I' : 'i'))
        *output = lowering ? SMALL_DOTLESS_I : CAPITAL_DOTTED_I;
    else if (turkic && lowering && codepoint == CAPITAL_DOTTED_I)
        *output = 'i';
    else if (has_special_casing(codepoint))
        return map_special(codepoint, mapping, output);
    else
        *output = lowering               ? unicode_to_lower(codepoint)
                  : mapping == MAP_UPPER ? unicode_to_upper(codepoint)
                                         : unicode_to_title(codepoint);
    return 1;
}

/* Writes the mapped character and returns its length, or 0 if the encoding has no such character. */
static int map_character(int encoding, const char *bytes, int length, struct case_options options, char *output)
{
    uint32_t codepoint;
    if (!encoding_to_unicode(encoding, bytes, length, &codepoint) || (options.ascii_only && codepoint >= 0x80))
        return 0;
    uint32_t mapped[MAPPED_MAXIMUM];
    /* Only Unicode has the dot that would follow the small letter. */
    bool is_plain_i = codepoint == CAPITAL_DOTTED_I && !encoding_is_unicode(encoding);
    size_t count = map_codepoint(codepoint, options.mapping, options.turkic || is_plain_i, mapped);
    int total = 0;
    for (size_t i = 0; i < count; i++) {
        int written = encoding_from_unicode(encoding, mapped[i], output + total);
        if (written == 0)
            return 0;
        total += written;
    }
    return total;
}

static value map_characters(value string, struct case_options options)
{
    int encoding = string_encoding(string);
    string = long_loop_snapshot(string);
    bool skips_ascii = encoding == ENCODING_UTF_8 && !options.turkic;
    value result = string_with_capacity(string_length(string), encoding);
    const char *end = string_end(string);
    for (const char *cursor = string_bytes(string); cursor < end; long_loop_poll(string_length(string))) {
        long length = skips_ascii && !(*cursor & 0x80) ? encoding_skip_ascii(cursor, end) - cursor : 0;
        if (length > 0) {
            string_reserve(result, length);
            map_ascii(cursor, length, string_end(result), options.mapping);
            string_set_length(result, string_length(result) + length);
        } else {
            length = encoding_measure(encoding, cursor, end);
            if (length < 0)
                error_raise(error_argument, "input string invalid");
            char mapped[MAPPED_MAXIMUM * CHARACTER_MAXIMUM_LENGTH];
            int written = map_character(encoding, cursor, (int)length, options, mapped);
            string_append_bytes(result, written ? mapped : cursor, written ? written : length);
        }
        cursor += length;
        if (options.mapping == MAP_TITLE)
            options.mapping = MAP_LOWER;
    }
    return result;
}

/* Of the encodings that are not Unicode, Ruby knows the letters of these. */
static bool has_cased_letters(int encoding)
{
    const char *name = encoding_name(encoding);
    return encoding_is_unicode(encoding) || strncmp(name, "ISO-8859-", strlen("ISO-8859-")) == 0 ||
           (strncmp(name, "Windows-125", strlen("Windows-125")) == 0 && strcmp(name, "Windows-1256") != 0);
}

static bool maps_bytewise(value string, struct case_options *options)
{
    int encoding = string_encoding(string);
    if (encoding_is_dummy(encoding))
        error_raise(error_encoding_compatibility, "incompatible encoding with this operation: %s",
                    encoding_name(encoding));
    if (encoding == ENCODING_BINARY || (!options->turkic && string_is_ascii(string)))
        return true;
    options->ascii_only |= !has_cased_letters(encoding);
    return options->ascii_only && string_has_plain_ascii(string);
}

static value mapped_copy(value self, struct case_options options)
{
    if (!maps_bytewise(self, &options))
        return map_characters(self, options);
    value result = string_new(NULL, string_length(self), string_encoding(self));
    map_ascii(string_bytes(self), string_length(self), string_bytes(result), options.mapping);
    string_set_code_range(result, string_known_code_range(self));
    return result;
}

static value map_in_place(value self, struct case_options options)
{
    string_check_mutable(self);
    if (!maps_bytewise(self, &options)) {
        value result = map_characters(self, options);
        return string_take_if_changed(self, string_equal(self, result) ? VALUE_UNDEFINED : result);
    }
    enum code_range range = string_known_code_range(self);
    string_modify(self);
    string_set_code_range(self, range);
    return map_ascii(string_bytes(self), string_length(self), string_bytes(self), options.mapping) ? self : VALUE_NIL;
}

#define MAPPINGS(X) \
    X(upcase, MAP_UPPER) \
    X(downcase, MAP_LOWER) \
    X(swapcase, MAP_SWAP) \
    X(capitalize, MAP_TITLE)

#define DEFINE_BOTH_FORMS(name, mapping) \
    value string_##name(value self, int argc, const value *argv) \
    { \
        return mapped_copy(self, parse_options(mapping, argc, argv)); \
    } \
    static value method_##name##_bang(value self, int argc, const value *argv) \
    { \
        return map_in_place(self, parse_options(mapping, argc, argv)); \
    }
MAPPINGS(DEFINE_BOTH_FORMS)

/* Comparing */

static inline int lower_ascii(uint8_t byte)
{
    return is_ascii_upper(byte) ? byte | 0x20 : byte;
}

static int compare_bytes_without_case(value left, value right)
{
    const char *first = string_bytes(left);
    const char *second = string_bytes(right);
    long length = smaller_of(string_length(left), string_length(right));
    for (long i = 0; i < length; i++) {
        if (first[i] != second[i] && lower_ascii(first[i]) != lower_ascii(second[i]))
            return lower_ascii(first[i]) < lower_ascii(second[i]) ? -1 : 1;
    }
    return (string_length(left) > length) - (string_length(right) > length);
}

/* The argument as a String that can be compared with `self`, or nil. */
static value comparable_argument(value self, value other)
{
    if (!is_string(other))
        other = try_convert_to_string(other);
    return is_nil(other) || encoding_compatible(self, other) < 0 ? VALUE_NIL : other;
}

value string_casecmp(value self, int argc, const value *argv)
{
    value other = comparable_argument(self, argv[0]);
    if (is_nil(other))
        return VALUE_NIL;
    if ((string_has_plain_ascii(self) && string_has_plain_ascii(other)) || string_is_broken(self) ||
        string_is_broken(other))
        return fixnum(compare_bytes_without_case(self, other));
    struct case_options options = {.mapping = MAP_LOWER, .ascii_only = true};
    return fixnum(string_compare(mapped_copy(self, options), mapped_copy(other, options)));
}

value string_casecmp_p(value self, int argc, const value *argv)
{
    value other = comparable_argument(self, argv[0]);
    if (is_nil(other))
        return VALUE_NIL;
    if (string_is_ascii(self) && string_is_ascii(other))
        return boolean(string_length(self) == string_length(other) && compare_bytes_without_case(self, other) == 0);
    struct case_options options = {.mapping = MAP_FOLD};
    return boolean(string_equal(mapped_copy(self, options), mapped_copy(other, options)));
}

#define ROWS(name, mapping) \
    {#name, string_##name, 0, ANY_COUNT, BUILTIN_LEAF}, {#name "!", method_##name##_bang, 0, ANY_COUNT, 0},
static const struct builtin methods[] = {
    {"casecmp", string_casecmp, 1, 1, BUILTIN_LEAF},
    {"casecmp?", string_casecmp_p, 1, 1, BUILTIN_LEAF},
    MAPPINGS(ROWS){0},
};

void string_case_define(void)
{
    define_methods(class_string, methods);
}
