/* Hash#inspect. */
#include <ctype.h>

#include "vm/core/encoding/encoding.h"
#include "vm/core/hash/internal.h"
#include "vm/core/string/string.h"
#include "vm/thread/long_loop.h"

/* What goes before the colon: the bare name where that reads back as the same key, and otherwise a quoted one. */
static value symbol_label(value symbol)
{
    value name = symbol_name(symbol);
    value literal = symbol_inspect(symbol);
    unsigned char first = (unsigned char)string_bytes(literal)[1];
    bool is_word = first >= 0x80 || first == '_' || isalpha(first);
    return is_word && string_bytes(literal)[string_length(literal) - 1] != '=' ? name : string_inspect(name);
}

static bool inspect_entry(value hash, struct hash_entry entry, long position, void *data)
{
    value result = *(value *)data;
    value key = is_symbol(entry.key) ? symbol_label(entry.key) : value_inspect(entry.key);
    if (string_length(result) > 1)
        string_append_text(result, ", ");
    else if (encoding_is_ascii_compatible(string_encoding(key)))
        string_set_encoding(result, string_encoding(key));
    string_append(result, key);
    string_append_text(result, is_symbol(entry.key) ? ": " : " => ");
    string_append(result, value_inspect(entry.content));
    return true;
}

/* For a copy: other threads could add no key to the original meanwhile. */
static bool inspect_entry_and_poll(value copy, struct hash_entry entry, long position, void *data)
{
    long_loop_poll(position);
    return inspect_entry(copy, entry, position, data);
}

static value inspect_entries(value hash, value other, void *data, bool recursive)
{
    value result = string_new("{", 1, ENCODING_US_ASCII);
    if (recursive)
        string_append_text(result, "...");
    else if (hash_size(hash) > LONG_LOOP_THRESHOLD)
        hash_iterate(hash_copy(hash), inspect_entry_and_poll, &result);
    else
        hash_iterate(hash, inspect_entry, &result);
    string_append_text(result, "}");
    return result;
}

static value hash_inspect(value self, int argc, const value *argv)
{
    return recursion_guard(SYM("inspect"), self, VALUE_UNDEFINED, inspect_entries, NULL);
}

static const struct builtin methods[] = {
    {"inspect", hash_inspect, 0, 0, 0},
    {"to_s", hash_inspect, 0, 0, 0},
    {0},
};

void hash_inspect_define(void)
{
    define_methods(class_hash, methods);
}
