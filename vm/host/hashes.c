/* A host's Hashes, and the templates that make many with the same keys. */
#include "vm/data/hash_layout.h"
#include "vm/host/internal.h"

value vm_hash_new(void)
{
    return hash_new(0);
}

bool vm_is_hash(value object)
{
    return is_hash(object);
}

value vm_hash_get(value hash, value key)
{
    value content = hash_find(hash, key);
    return is_undefined(content) ? 0 : content;
}

void vm_hash_set(value hash, value key, value content)
{
    hash_set(hash, key, content);
}

value vm_hash_add_binary(value hash, value key, const char *bytes, size_t length)
{
    value earlier = hash_find(hash, key);
    if (!is_undefined(earlier))
        return earlier;
    hash_set(hash, key, string_new(bytes, (long)length, ENCODING_BINARY));
    return 0;
}

void vm_hash_delete(value hash, value key)
{
    hash_delete(hash, key);
}

void vm_hash_update(value hash, value other)
{
    hash_update(hash, other);
}

void vm_hash_each(value hash, void (*visit)(const struct vm_pair *pair, void *data), void *data)
{
    struct vm_pair pair;
    for (long cursor = 0; hash_next(hash, &cursor, &pair.key, &pair.content);) {
        if (!is_string(pair.key))
            pair.key = value_to_s(pair.key);
        pair.key_bytes = host_bytes(pair.key);
        pair.content_bytes = host_bytes(pair.content);
        visit(&pair, data);
    }
}

/* The Hash has no deleted entries, so a copy of it has each entry in the same position. */
struct vm_template {
    value hash;
    size_t count;
    long positions[]; /* -1 for a key that the Hash lacks. */
};

const struct vm_template *vm_template_new(value hash, const value *keys, size_t count, long capacity)
{
    value roomy = hash_new(capacity);
    value key;
    value content;
    for (long cursor = 0; hash_next(hash, &cursor, &key, &content);)
        hash_set(roomy, key, content);
    struct vm_template *template = malloc(sizeof *template + count * sizeof *template->positions);
    if (!template)
        error_raise_no_memory();
    *template = (struct vm_template){roomy, count};
    gc_add_root(&template->hash);
    for (size_t i = 0; i < count; i++)
        template->positions[i] = hash_position(hash_of(roomy), keys[i]);
    return template;
}

value vm_template_fill(const struct vm_template *template, const struct vm_field *fields)
{
    value hash = hash_copy(template->hash);
    const long *position = template->positions;
    for (const struct vm_field *field = fields, *end = fields + template->count; field < end; field++, position++) {
        if (*position < 0)
            continue;
        if (field->bytes)
            hash_store_at(hash_of(hash), *position, string_new(field->bytes, (long)field->length, ENCODING_BINARY));
        else if (field->object)
            hash_store_at(hash_of(hash), *position, field->object);
    }
    return hash;
}
