/* Copying keys and values into a map and out of it. A symbol made at run time is kept as its text, since the collector
 * cannot see into a map. */
#include "vm/core/map/internal.h"
#include "vm/core/numeric/numeric.h"

enum {
    BIGNUM_BASE = 32 /* A power of two converts in linear time. */
};

bool item_can_hold(value object)
{
    if (!is_heap(object) || is_string(object) || is_float(object) || is_bignum(object) || is_rational(object))
        return true;
    if (is_complex(object))
        return item_can_hold(complex_of(object)->real) && item_can_hold(complex_of(object)->imaginary);
    return is_native(object, &map_type) && is_frozen(object);
}

static item store_text(enum part_kind kind, value string)
{
    return (item)map_blob_new(kind, string_bytes(string), (size_t)string_length(string), string_encoding(string));
}

static item store_pair(enum part_kind kind, value first, value second)
{
    struct node *node = map_node_new(kind, 1);
    node->slots->key = item_from_value(first);
    node->slots->content = item_from_value(second);
    return (item)node;
}

static item store_trie(const struct trie *trie)
{
    struct node *node = map_node_new(PART_MAP, 2);
    node->slots[0] = (struct slot){item_retain(trie->root), fixnum((long)trie->size)};
    node->slots[1] = (struct slot){fixnum((long)trie->nodes), fixnum((long)trie->bytes)};
    return (item)node;
}

static struct trie stored_trie(item word)
{
    const struct slot *slots = node_of(word)->slots;
    return (struct trie){slots[0].key, slots[0].content >> 1, slots[1].key >> 1, slots[1].content >> 1};
}

item item_from_value(value object)
{
    if (is_symbol(object) && symbol_is_dynamic(object))
        return (item)map_blob_new(PART_SYMBOL, symbol_text(object), symbol_length(object), symbol_encoding(object));
    if (!is_heap(object))
        return object;
    if (is_string(object))
        return store_text(PART_STRING, object);
    if (is_float(object))
        return (item)map_blob_new(PART_FLOAT, &(double){float_value(object)}, sizeof(double), 0);
    if (is_bignum(object))
        return store_text(PART_BIGNUM, integer_to_string(object, BIGNUM_BASE));
    if (is_rational(object))
        return store_pair(PART_RATIONAL, rational_of(object)->numerator, rational_of(object)->denominator);
    if (is_complex(object))
        return store_pair(PART_COMPLEX, complex_of(object)->real, complex_of(object)->imaginary);
    return store_trie(&((struct map *)object)->trie);
}

static double stored_float(const struct blob *blob)
{
    double number;
    memcpy(&number, blob->bytes, sizeof number);
    return number;
}

value item_to_value(item word)
{
    if (!item_is_part(word))
        return word;
    const struct blob *blob = (struct blob *)word;
    const struct slot *pair = node_of(word)->slots;
    switch (blob->part.kind) {
    case PART_STRING:
        return string_new(blob->bytes, (long)blob->length, blob->part.encoding);
    case PART_SYMBOL:
        return symbol_from_string(string_new(blob->bytes, (long)blob->length, blob->part.encoding));
    case PART_FLOAT:
        return float_new(stored_float(blob));
    case PART_BIGNUM:
        return integer_parse(blob->bytes, (long)blob->length, BIGNUM_BASE, true);
    case PART_RATIONAL:
        return rational_new(item_to_value(pair->key), item_to_value(pair->content));
    case PART_COMPLEX:
        return complex_new(item_to_value(pair->key), item_to_value(pair->content));
    default: {
        struct trie trie = stored_trie(word);
        return map_new_snapshot(&trie);
    }
    }
}

static bool has_bytes(const struct blob *blob, const char *bytes, size_t length)
{
    return blob->length == length && memcmp(blob->bytes, bytes, length) == 0;
}

static bool string_matches(const struct blob *blob, value string)
{
    return has_bytes(blob, string_bytes(string), (size_t)string_length(string)) &&
           (blob->part.encoding == string_encoding(string) || string_equal(item_to_value((item)blob), string));
}

/* A Hash finds a NaN by its identity. A copy has none, so here all NaNs are one key. */
static bool float_matches(double number, value object)
{
    return is_float(object) && (number == float_value(object) || (isnan(number) && isnan(float_value(object))));
}

static bool pair_matches(item word, value first, value second)
{
    return item_matches(node_of(word)->slots->key, first) && item_matches(node_of(word)->slots->content, second);
}

bool item_matches(item word, value object)
{
    if (!item_is_part(word))
        return word == object || (is_flonum(word) && float_matches(flonum_value(word), object));
    const struct blob *blob = (struct blob *)word;
    switch (blob->part.kind) {
    case PART_STRING:
        return is_string(object) && string_matches(blob, object);
    case PART_SYMBOL:
        return is_symbol(object) && blob->part.encoding == symbol_encoding(object) &&
               has_bytes(blob, symbol_text(object), symbol_length(object));
    case PART_FLOAT:
        return float_matches(stored_float(blob), object);
    case PART_BIGNUM:
        return is_bignum(object) && integer_compare(item_to_value(word), object) == 0;
    case PART_RATIONAL:
        return is_rational(object) &&
               pair_matches(word, rational_of(object)->numerator, rational_of(object)->denominator);
    case PART_COMPLEX:
        return is_complex(object) && pair_matches(word, complex_of(object)->real, complex_of(object)->imaginary);
    default: {
        struct trie trie = stored_trie(word);
        return is_native(object, &map_type) && trie_equal(&trie, &((struct map *)object)->trie);
    }
    }
}

static uint64_t code_of_float(double number)
{
    uint64_t bits;
    memcpy(&bits, &number, sizeof bits);
    return keyed_hash_combine(number == 0 || isnan(number) ? 0 : bits, PART_FLOAT);
}

static uint64_t code_of_symbol(const char *text, size_t length)
{
    return ~keyed_hash_bytes(text, length);
}

uint64_t item_code_of_value(value object)
{
    if (is_symbol(object))
        return code_of_symbol(symbol_text(object), symbol_length(object));
    if (is_float(object))
        return code_of_float(float_value(object));
    if (!is_heap(object))
        return keyed_hash_word(object);
    if (is_string(object))
        return keyed_hash_bytes(string_bytes(object), (size_t)string_length(object));
    if (is_bignum(object))
        return bignum_hash(object);
    if (is_rational(object))
        return keyed_hash_combine(item_code_of_value(rational_of(object)->numerator),
                                  item_code_of_value(rational_of(object)->denominator));
    if (is_complex(object))
        return keyed_hash_combine(item_code_of_value(complex_of(object)->real),
                                  item_code_of_value(complex_of(object)->imaginary));
    return trie_code(&((struct map *)object)->trie);
}

uint64_t item_code(item word)
{
    const struct blob *blob = (struct blob *)word;
    if (item_is_part(word) && blob->part.kind == PART_STRING)
        return keyed_hash_bytes(blob->bytes, blob->length);
    if (item_is_part(word) && blob->part.kind == PART_SYMBOL)
        return code_of_symbol(blob->bytes, blob->length);
    return item_code_of_value(item_to_value(word));
}

size_t item_bytes(item word)
{
    if (!item_is_part(word))
        return 0;
    const struct node *node = node_of(word);
    if (node->part.kind < PART_BRANCH)
        return sizeof(struct blob) + ((struct blob *)word)->length;
    size_t own = node_size(node->part.slot_count);
    if (node->part.kind == PART_MAP)
        return own + stored_trie(word).bytes;
    return own + item_bytes(node->slots->key) + item_bytes(node->slots->content);
}
