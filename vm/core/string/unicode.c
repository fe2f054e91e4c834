/* Grapheme clusters and normalisation, by libunistring. */
#include "vm/core/string/internal.h"

#include <unigbrk.h>
#include <uninorm.h>

/* Steps over valid characters, and returns where they end. `*breaks` gets a flag for each: does a cluster start here?
 */
static const char *find_breaks(int encoding, const char *cursor, const char *end, uint32_t *codepoints, char *breaks)
{
    size_t count = 0;
    for (int length; (length = encoding_character_length(encoding, cursor, end)) > 0; cursor += length)
        codepoints[count++] = encoding_decode(encoding, cursor, length);
    u32_grapheme_breaks(codepoints, count, breaks);
    return cursor;
}

/* An invalid unit is a cluster of its own. */
static void each_cluster(value string, value clusters)
{
    int encoding = string_encoding(string);
    uint32_t *codepoints = scratch_bytes(string_length(string) * sizeof *codepoints);
    char *breaks = scratch_bytes(string_length(string));
    const char *bytes = string_bytes(string);
    const char *end = string_end(string);
    for (const char *cursor = bytes; cursor < end;) {
        const char *valid_end = find_breaks(encoding, cursor, end, codepoints, breaks);
        size_t index = 0;
        do {
            const char *start = cursor;
            do
                cursor += encoding_step(encoding, cursor, end);
            while (cursor < valid_end && !breaks[++index]);
            collect_or_yield(clusters, string_byte_slice(string, start - bytes, cursor - start));
        } while (cursor < valid_end);
    }
}

static value clusters_of(value string, value clusters)
{
    string = string_frozen(string);
    if (encoding_is_unicode(string_encoding(string))) {
        each_cluster(string, clusters);
        return clusters;
    }
    for (long offset = 0, next; offset < string_length(string); offset = next) {
        next = string_advance(string, offset, 1);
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

static uninorm_t form_argument(int argc, const value *argv)
{
    if (argc == 0 || argv[0] == SYM("nfc"))
        return UNINORM_NFC;
    if (argv[0] == SYM("nfd"))
        return UNINORM_NFD;
    if (argv[0] == SYM("nfkc"))
        return UNINORM_NFKC;
    if (argv[0] == SYM("nfkd"))
        return UNINORM_NFKD;
    error_raise(error_argument, "Invalid normalization form %V.", argv[0]);
}

static value method_unicode_normalize(value self, int argc, const value *argv)
{
    int encoding = string_encoding(self);
    if (encoding == ENCODING_US_ASCII)
        return string_copy(self);
    if (!encoding_is_unicode(encoding) && encoding_form(encoding) != FORM_GB18030)
        error_raise(error_encoding_compatibility, "Unicode Normalization not appropriate for %s",
                    encoding_name(encoding));
    uninorm_t form = form_argument(argc, argv);
    if (string_is_ascii(self))
        return string_copy(self);
    value text = string_transcode(self, ENCODING_UTF_8);
    string_require_valid(text);
    size_t length;
    uint8_t *normalized = u8_normalize(form, (uint8_t *)string_bytes(text), string_length(text), NULL, &length);
    if (!normalized)
        error_raise(error_no_memory, "failed to allocate memory");
    text = string_new((char *)normalized, (long)length, ENCODING_UTF_8);
    free(normalized);
    return string_transcode(text, encoding);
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
