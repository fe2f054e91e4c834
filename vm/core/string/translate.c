/* The methods that take sets of characters such as "a-z" and "^aeiou": tr, count, delete and squeeze. */
#include "vm/core/string/internal.h"
#include "vm/thread/long_loop.h"

struct character_range {
    uint32_t first;
    uint32_t last;
    long position; /* Of `first`, in the list with its ranges written out. */
};

/* One argument. The ranges are in scratch memory, in their written order until list_sort. */
struct character_list {
    struct character_range *ranges;
    long count;
    long sorted_count; /* So many at the front are single characters, in order of code and then of position. */
    bool negated;
};

enum {
    SMALL_CODES = 256,
    /* Sorting a list costs about as much as reading through it for this many bytes of text. */
    LONGEST_UNSORTED = 256,
    FEWEST_SORTED = 32,
};

#define UNTRANSLATED UINT32_MAX

static _Noreturn void raise_invalid_range(uint32_t first, uint32_t last)
{
    if (first < 0x80 && last < 0x80)
        error_raise(error_argument, "invalid range \"%c-%c\" in string transliteration", first, last);
    error_raise(error_argument, "invalid range in string transliteration");
}

static inline uint32_t next_code(int encoding, bool single_byte, const char **cursor, const char *end)
{
    if (single_byte || (encoding == ENCODING_UTF_8 && !(**cursor & 0x80)))
        return (uint8_t) * (*cursor)++;
    return encoding_next_codepoint(encoding, cursor, end);
}

/* Takes the next character if it is `wanted` and is not the last. */
static bool accept(value text, const char **cursor, uint32_t wanted)
{
    const char *after = *cursor;
    const char *end = string_end(text);
    if (after == end || next_code(string_encoding(text), false, &after, end) != wanted || after == end)
        return false;
    *cursor = after;
    return true;
}

/* `ranges` has room for one range per byte. */
static struct character_list parse_list(value text, bool may_negate, struct character_range *ranges)
{
    int encoding = string_encoding(text);
    const char *cursor = string_bytes(text);
    const char *end = string_end(text);
    struct character_list list = {.ranges = ranges, .negated = may_negate && accept(text, &cursor, '^')};
    for (long position = 0; cursor < end;) {
        uint32_t first = next_code(encoding, false, &cursor, end);
        if (first == '\\' && cursor < end)
            first = next_code(encoding, false, &cursor, end);
        uint32_t last = accept(text, &cursor, '-') ? next_code(encoding, false, &cursor, end) : first;
        if (last < first)
            raise_invalid_range(first, last);
        ranges[list.count++] = (struct character_range){first, last, position};
        position += (long)(last - first) + 1;
    }
    return list;
}

static int compare_ranges(const void *left_range, const void *right_range)
{
    const struct character_range *left = left_range;
    const struct character_range *right = right_range;
    if ((left->first == left->last) != (right->first == right->last))
        return left->first == left->last ? -1 : 1;
    if (left->first != right->first)
        return left->first < right->first ? -1 : 1;
    return left->position < right->position ? -1 : 1;
}

/* Speeds up list_position, if the list is long and will be asked about many characters of the string. */
static void list_sort(struct character_list *list, value string)
{
    if (list->count < FEWEST_SORTED || string_length(string) <= LONGEST_UNSORTED || string_is_single_byte(string))
        return;
    qsort(list->ranges, list->count, sizeof *list->ranges, compare_ranges);
    while (list->sorted_count < list->count &&
           list->ranges[list->sorted_count].first == list->ranges[list->sorted_count].last)
        list->sorted_count++;
}

/* Where the character last appears in the list with its ranges written out, or -1. */
static long list_position(const struct character_list *list, uint32_t code)
{
    const struct character_range *ranges = list->ranges;
    long after = 0;
    for (long high = list->sorted_count; after < high;) {
        long middle = (after + high) / 2;
        if (ranges[middle].first <= code)
            after = middle + 1;
        else
            high = middle;
    }
    long found = after > 0 && ranges[after - 1].first == code ? ranges[after - 1].position : -1;
    for (long i = list->sorted_count; i < list->count; i++) {
        if (code >= ranges[i].first && code <= ranges[i].last && ranges[i].position > found)
            found = ranges[i].position + (code - ranges[i].first);
    }
    return found;
}

/* The list is in its written order. Its last character stands for all later positions. */
static uint32_t list_at(const struct character_list *list, long position)
{
    long low = 0;
    for (long high = list->count - 1; low < high;) {
        long middle = (low + high + 1) / 2;
        if (list->ranges[middle].position <= position)
            low = middle;
        else
            high = middle - 1;
    }
    const struct character_range *range = &list->ranges[low];
    return range->first + (uint32_t)smaller_of(position - range->position, range->last - range->first);
}

static void list_fill(const struct character_list *list, bool *small)
{
    memset(small, list->negated, SMALL_CODES);
    for (const struct character_range *range = list->ranges; range < list->ranges + list->count; range++) {
        for (uint32_t code = range->first; code <= range->last && code < SMALL_CODES; code++)
            small[code] = !list->negated;
    }
}

/* The lists and their ranges are one piece of scratch memory, which `set` keeps alive. */
void character_set_build(struct character_set *set, value string, int argc, const value *argv)
{
    value converted = array_new(argc);
    for (int i = 0; i < argc; i++)
        array_push(converted, string_argument(argv[i]));
    long range_count = 0;
    for (int i = 0; i < argc; i++) {
        encoding_require_compatible(string, array_at(converted, i));
        range_count += string_length(array_at(converted, i));
    }
    set->count = argc;
    set->lists = scratch_bytes(argc * sizeof *set->lists + range_count * sizeof(struct character_range));
    struct character_range *ranges = (struct character_range *)(set->lists + argc);
    for (int i = 0; i < argc; i++) {
        set->lists[i] = parse_list(array_at(converted, i), true, ranges);
        list_sort(&set->lists[i], string);
        ranges += set->lists[i].count;
        bool small[SMALL_CODES];
        list_fill(&set->lists[i], i == 0 ? set->small : small);
        for (int code = 0; i > 0 && code < SMALL_CODES; code++)
            set->small[code] &= small[code];
    }
}

bool character_set_includes(const struct character_set *set, uint32_t code)
{
    if (LIKELY(code < SMALL_CODES))
        return set->small[code];
    for (int i = 0; i < set->count; i++) {
        if ((list_position(&set->lists[i], code) >= 0) == set->lists[i].negated)
            return false;
    }
    return true;
}

/* Whether the set can be applied to bytes: it picks only ASCII, and no other character has an ASCII byte. */
static bool applies_to_bytes(value string, const struct character_list *list)
{
    if (string_is_single_byte(string))
        return true;
    for (long i = 0; i < list->count; i++) {
        if (list->ranges[i].last >= 0x80)
            return false;
    }
    return !list->negated && string_has_plain_ascii(string) && !string_is_broken(string);
}

static bool is_lone_ascii(value string, value text)
{
    return is_string(text) && string_length(text) == 1 && string_is_ascii(text) && string_has_plain_ascii(string) &&
           encoding_is_ascii_compatible(string_encoding(string));
}

/* Counts a word at a time: a byte of `zeros` has its top bit set exactly where the bytes were equal. */
static long count_byte(const char *cursor, const char *end, uint8_t byte)
{
    const uint64_t ones = 0x0101010101010101;
    long count = 0;
    for (uint64_t word; end - cursor >= (long)sizeof word; cursor += sizeof word) {
        memcpy(&word, cursor, sizeof word);
        word ^= byte * ones;
        uint64_t zeros = ~(((word & 0x7f * ones) + 0x7f * ones) | word) & 0x80 * ones;
        count += (long)((zeros >> 7) * ones >> 56);
    }
    for (; cursor < end; cursor++)
        count += (uint8_t)*cursor == byte;
    return count;
}

static value method_count(value self, int argc, const value *argv)
{
    if (argc == 1 && is_lone_ascii(self, argv[0]))
        return fixnum(count_byte(string_bytes(self), string_end(self), *string_bytes(argv[0])));
    struct character_set set;
    character_set_build(&set, self, argc, argv);
    self = long_loop_snapshot(self);
    const char *cursor = string_bytes(self);
    const char *end = string_end(self);
    long count = 0;
    for (bool bytewise = applies_to_bytes(self, set.lists); bytewise && cursor < end;) {
        const char *stop = cursor + long_loop_piece(cursor - string_bytes(self), string_length(self));
        for (; cursor < stop; cursor++)
            count += set.small[(uint8_t)*cursor];
    }
    for (; cursor < end; long_loop_poll(string_length(self)))
        count += character_set_includes(&set, next_code(string_encoding(self), false, &cursor, end));
    return fixnum(count);
}

/* Writes every byte and steps past only those that stay, so that it does not branch. */
static char *delete_bytes(const char *cursor, const char *end, char *output, const bool *deleted)
{
    for (; cursor < end; cursor++) {
        uint8_t byte = *cursor;
        *output = (char)byte;
        output += !deleted[byte];
    }
    return output;
}

static char *squeeze_bytes(const char *cursor, const char *end, char *output, const bool *squeezed, int previous)
{
    for (; cursor < end; cursor++) {
        uint8_t byte = *cursor;
        *output = (char)byte;
        output += !((byte == previous) & squeezed[byte]);
        previous = byte;
    }
    return output;
}

/* A copy without the characters of the set, or without their repeats. */
static value remove_characters(value string, const struct character_set *set, bool only_repeats)
{
    string = long_loop_snapshot(string);
    int encoding = string_encoding(string);
    value result = string_new(NULL, string_length(string), encoding);
    char *output = string_bytes(result);
    const char *cursor = string_bytes(string);
    const char *end = string_end(string);
    for (bool bytewise = applies_to_bytes(string, set->lists); bytewise && cursor < end;) {
        long done = cursor - string_bytes(string);
        const char *stop = cursor + long_loop_piece(done, string_length(string));
        output = only_repeats ? squeeze_bytes(cursor, stop, output, set->small, done ? (uint8_t)cursor[-1] : -1)
                              : delete_bytes(cursor, stop, output, set->small);
        cursor = stop;
    }
    for (uint32_t previous = UNTRANSLATED; cursor < end; long_loop_poll(string_length(string))) {
        const char *character = cursor;
        uint32_t code = next_code(encoding, false, &cursor, end);
        if ((only_repeats && code != previous) || !character_set_includes(set, code)) {
            while (character < cursor)
                *output++ = *character++;
        }
        previous = code;
    }
    string_set_length(result, output - string_bytes(result));
    return result;
}

static value take_if_shorter(value self, value result)
{
    return string_take_if_changed(self, string_length(result) < string_length(self) ? result : VALUE_UNDEFINED);
}

static value method_delete(value self, int argc, const value *argv)
{
    struct character_set set;
    character_set_build(&set, self, argc, argv);
    return remove_characters(self, &set, false);
}

static value method_delete_bang(value self, int argc, const value *argv)
{
    return take_if_shorter(self, method_delete(self, argc, argv));
}

static value method_squeeze(value self, int argc, const value *argv)
{
    struct character_set set;
    struct character_list everything = {.negated = true};
    if (argc > 0) {
        character_set_build(&set, self, argc, argv);
    } else {
        set.count = 1;
        set.lists = &everything;
        list_fill(&everything, set.small);
    }
    return remove_characters(self, &set, true);
}

static value method_squeeze_bang(value self, int argc, const value *argv)
{
    return take_if_shorter(self, method_squeeze(self, argc, argv));
}

/* tr */

struct translation {
    struct character_list from;
    struct character_list to;
    uint32_t small[SMALL_CODES];
    bool squeezes;
    bool matched;
};

static uint32_t translate_large(const struct translation *translation, uint32_t code)
{
    long position = list_position(&translation->from, code);
    if ((position >= 0) == translation->from.negated)
        return UNTRANSLATED;
    return list_at(&translation->to, translation->from.negated ? LONG_MAX : position);
}

static void fill_translation(struct translation *translation)
{
    const struct character_list *from = &translation->from;
    memset(translation->small, 0xff, sizeof translation->small);
    uint32_t last = list_at(&translation->to, LONG_MAX);
    for (int code = 0; from->negated && code < SMALL_CODES; code++)
        translation->small[code] = last;
    for (const struct character_range *range = from->ranges; range < from->ranges + from->count; range++) {
        for (uint32_t code = range->first; code <= range->last && code < SMALL_CODES; code++)
            translation->small[code] =
                from->negated ? UNTRANSLATED : list_at(&translation->to, range->position + code - range->first);
    }
}

static value translate_bytes(value string, struct translation *translation)
{
    long length = string_length(string);
    value result = string_new(NULL, length, string_encoding(string));
    const uint8_t *bytes = (const uint8_t *)string_bytes(string);
    char *output = string_bytes(result);
    uint32_t untranslated = UNTRANSLATED;
    for (long i = 0; i < length;) {
        for (long stop = i + long_loop_piece(i, length); i < stop; i++) {
            uint32_t code = translation->small[bytes[i]];
            untranslated &= code;
            output[i] = (char)(code == UNTRANSLATED ? bytes[i] : code);
        }
    }
    translation->matched = untranslated != UNTRANSLATED;
    return result;
}

static value translate_characters(value string, struct translation *translation, int encoding)
{
    value result = string_with_capacity(string_length(string), encoding);
    bool single_byte = string_is_single_byte(string);
    const char *end = string_end(string);
    const char *copied = string_bytes(string);
    uint32_t previous = UNTRANSLATED;
    for (const char *cursor = copied; cursor < end; long_loop_poll(string_length(string))) {
        const char *character = cursor;
        uint32_t code = next_code(string_encoding(string), single_byte, &cursor, end);
        code = code < SMALL_CODES ? translation->small[code] : translate_large(translation, code);
        if (code != UNTRANSLATED) {
            translation->matched = true;
            string_append_bytes(result, copied, character - copied);
            if (!translation->squeezes || code != previous)
                string_append_codepoint(result, code);
            copied = cursor;
        }
        previous = code;
    }
    string_append_bytes(result, copied, end - copied);
    return result;
}

/* Undefined when no character is in the first list. */
static value translate(value string, const value *argv, bool squeezes)
{
    value from = string_argument(argv[0]);
    value to = string_argument(argv[1]);
    if (string_length(to) == 0) {
        value result = method_delete(string, 1, &from);
        return string_length(result) < string_length(string) ? result : VALUE_UNDEFINED;
    }
    if (string_length(string) == 0)
        return VALUE_UNDEFINED;
    int encoding = encoding_require_compatible(string, to);
    if (encoding_require_compatible(string, from) != encoding)
        encoding_require_compatible(from, to);
    struct character_range *ranges = scratch_bytes((string_length(from) + string_length(to)) * sizeof *ranges);
    struct translation translation;
    translation.from = parse_list(from, true, ranges);
    translation.to = parse_list(to, false, ranges + translation.from.count);
    translation.squeezes = squeezes;
    translation.matched = false;
    fill_translation(&translation);
    list_sort(&translation.from, string);
    string = long_loop_snapshot(string);
    bool bytewise = !squeezes && string_is_ascii(to) && applies_to_bytes(string, &translation.from);
    value result =
        bytewise ? translate_bytes(string, &translation) : translate_characters(string, &translation, encoding);
    return translation.matched ? result : VALUE_UNDEFINED;
}

static value copy_if_unchanged(value self, value result)
{
    return is_undefined(result) ? string_copy(self) : result;
}

static value method_tr(value self, int argc, const value *argv)
{
    return copy_if_unchanged(self, translate(self, argv, false));
}

static value method_tr_s(value self, int argc, const value *argv)
{
    return copy_if_unchanged(self, translate(self, argv, true));
}

static value method_tr_bang(value self, int argc, const value *argv)
{
    return string_take_if_changed(self, translate(self, argv, false));
}

static value method_tr_s_bang(value self, int argc, const value *argv)
{
    return string_take_if_changed(self, translate(self, argv, true));
}

static const struct builtin methods[] = {
    {"count", method_count, 1, ANY_COUNT, BUILTIN_LEAF},
    {"delete", method_delete, 1, ANY_COUNT, BUILTIN_LEAF},
    {"delete!", method_delete_bang, 1, ANY_COUNT, 0},
    {"squeeze", method_squeeze, 0, ANY_COUNT, 0},
    {"squeeze!", method_squeeze_bang, 0, ANY_COUNT, 0},
    {"tr", method_tr, 2, 2, BUILTIN_LEAF},
    {"tr!", method_tr_bang, 2, 2, 0},
    {"tr_s", method_tr_s, 2, 2, 0},
    {"tr_s!", method_tr_s_bang, 2, 2, 0},
    {0},
};

void string_translate_define(void)
{
    define_methods(class_string, methods);
}
