/* Grapheme clusters and normalisation. */
#include "vm/core/unicode/unicode.h"
#include "vm/core/encoding/encoding.h"
#include "vm/core/string/internal.h"

/* An invalid unit is a cluster of its own. */
static const char *cluster_end(int encoding, const char *start, const char *end)
{
    struct unicode_cluster cluster = {0};
    const char *cursor = start;
    for (int length; (length = encoding_character_length(encoding, cursor, end)) > 0; cursor += length) {
        if (!unicode_cluster_add(&cluster, encoding_decode(encoding, cursor, length)))
            break;
    }
    return cursor > start ? cursor : start + encoding_step(encoding, start, end);
}

static long cluster_after(value string, long offset)
{
    if (!encoding_is_unicode(string_encoding(string)))
        return string_advance(string, offset, 1);
    const char *bytes = string_bytes(string);
    return cluster_end(string_encoding(string), bytes + offset, string_end(string)) - bytes;
}

static value clusters_of(value string, value clusters)
{
    string = string_frozen(string);
    for (long offset = 0, next; offset < string_length(string); offset = next) {
        next = cluster_after(string, offset);
        collect_or_yield(clusters, string_byte_slice(string, offset, next - offset));
    }
    return clusters;
}

static value method_grapheme_clusters(value self, int argc, const value *argv)
{
    value clusters = clusters_of(self, block_given() ? VALUE_NIL : array_new(0));
    return is_nil(clusters) ? self : clusters;
}

static value size_in_clusters(value self, int argc, const value *argv)
{
    return fixnum(array_length(clusters_of(self, array_new(0))));
}

static value method_each_grapheme_cluster(value self, int argc, const value *argv)
{
    if (!block_given())
        return enumerator_for_current_method(self, 0, NULL, size_in_clusters);
    return method_grapheme_clusters(self, 0, NULL);
}

/* Normalisation */

struct form {
    bool composes;
    bool is_compatible;
};

static struct form form_argument(int argc, const value *argv)
{
    value name = argc == 0 ? SYM("nfc") : argv[0];
    if (name != SYM("nfc") && name != SYM("nfd") && name != SYM("nfkc") && name != SYM("nfkd"))
        error_raise(error_argument, "Invalid normalization form %V.", name);
    return (struct form){name == SYM("nfc") || name == SYM("nfkc"), name == SYM("nfkc") || name == SYM("nfkd")};
}

static void append_normalized(value result, uint64_t *items, size_t count, struct form form)
{
    unicode_order_marks(items, count);
    count = form.composes ? unicode_compose(items, count) : count;
    string_reserve(result, (long)count * CHARACTER_MAXIMUM_LENGTH);
    char *output = string_end(result);
    for (size_t i = 0; i < count; i++)
        output += encoding_encode(ENCODING_UTF_8, items[i], output);
    string_set_length(result, output - string_bytes(result));
}

/* Nothing before an ASCII character affects it or what follows, so the text is normalised in pieces that start so. */
static value normalized(value text, struct form form)
{
    enum {
        PIECE_LENGTH = 256
    };
    value result = string_with_capacity(string_length(text), ENCODING_UTF_8);
    uint64_t piece[2 * PIECE_LENGTH];
    uint64_t *items = piece;
    size_t capacity = COUNT_OF(piece);
    size_t count = 0;
    for (const char *cursor = string_bytes(text); cursor < string_end(text);) {
        uint32_t codepoint = encoding_next_codepoint(ENCODING_UTF_8, &cursor, string_end(text));
        if (codepoint < 0x80 && count >= PIECE_LENGTH) {
            append_normalized(result, items, count, form);
            count = 0;
        }
        if (count + UNICODE_LONGEST_DECOMPOSITION > capacity) {
            capacity *= 2;
            items = memcpy(scratch_bytes(capacity * sizeof *items), items, count * sizeof *items);
        }
        count += unicode_decompose(codepoint, form.is_compatible, items + count);
    }
    append_normalized(result, items, count, form);
    return result;
}

static value method_unicode_normalize(value self, int argc, const value *argv)
{
    int encoding = string_encoding(self);
    if (encoding == ENCODING_US_ASCII)
        return string_copy(self);
    if (!encoding_is_unicode(encoding) && encoding_form(encoding) != FORM_GB18030)
        error_raise(error_encoding_compatibility, "Unicode Normalization not appropriate for %s",
                    encoding_name(encoding));
    struct form form = form_argument(argc, argv);
    if (string_is_ascii(self))
        return string_copy(self);
    value text = string_transcode(self, ENCODING_UTF_8);
    string_require_valid(text);
    return string_transcode(normalized(text, form), encoding);
}

static value method_unicode_normalize_bang(value self, int argc, const value *argv)
{
    return string_take_if_changed(self, method_unicode_normalize(self, argc, argv));
}

static value method_unicode_normalized_p(value self, int argc, const value *argv)
{
    return boolean(string_equal(self, method_unicode_normalize(self, argc, argv)));
}

static const struct builtin methods[] = {
    {"grapheme_clusters", method_grapheme_clusters, 0, 0, 0},
    {"each_grapheme_cluster", method_each_grapheme_cluster, 0, 0, 0},
    {"unicode_normalize", method_unicode_normalize, 0, 1, 0},
    {"unicode_normalize!", method_unicode_normalize_bang, 0, 1, 0},
    {"unicode_normalized?", method_unicode_normalized_p, 0, 1, 0},
    {0},
};

void string_unicode_define(void)
{
    define_methods(class_string, methods);
}
