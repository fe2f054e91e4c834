/* The Encoding objects, the default encodings, and which encodings can be joined. */
#include <strings.h>

#include "vm/data/core_classes.h"
#include "vm/data/encoding.h"

value error_encoding_compatibility;

struct encoding_object {
    struct native native;
    int index;
};

static const struct native_type encoding_type = {.name = "Encoding"};
static const char *const special_names[] = {ENCODING_ALIASES};
static value encoding_objects[ENCODING_COUNT];
static struct encoding_defaults defaults = {.locale = ENCODING_US_ASCII, .external = ENCODING_UTF_8, .internal = -1};

struct encoding_defaults *encoding_defaults(void)
{
    return &defaults;
}

value encoding_create_object(int encoding)
{
    struct encoding_object *object = native_new(class_encoding, &encoding_type, sizeof *object);
    object->index = encoding;
    return encoding_objects[encoding] = (value)object;
}

int encoding_default_external(void)
{
    return defaults.external;
}

int encoding_default_internal(void)
{
    return defaults.internal;
}

value encoding_object(int encoding)
{
    return encoding_objects[encoding];
}

bool is_encoding(value object)
{
    return is_native(object, &encoding_type);
}

int encoding_index_of(value encoding)
{
    return ((struct encoding_object *)native_get(encoding, &encoding_type))->index;
}

static bool name_is(const char *name, size_t length, const char *wanted)
{
    return strlen(wanted) == length && strncasecmp(name, wanted, length) == 0;
}

static int special_encoding(size_t position)
{
    return (int[]){defaults.locale, defaults.external, defaults.external, defaults.internal}[position];
}

int encoding_find(const char *name, size_t length)
{
    int encoding = encoding_find_in_table(name, length);
    for (size_t i = 0; encoding < 0 && i < COUNT_OF(special_names); i++) {
        if (name_is(name, length, special_names[i]))
            return special_encoding(i);
    }
    return encoding;
}

int encoding_try_from_value(value encoding)
{
    if (is_encoding(encoding))
        return encoding_index_of(encoding);
    value name = convert_to_string(encoding);
    if (!encoding_is_ascii_compatible(string_encoding(name)))
        error_raise(error_argument, "invalid encoding name (non ASCII)");
    if (memchr(string_bytes(name), 0, string_length(name)))
        error_raise(error_argument, "invalid encoding name (NUL byte)");
    return encoding_find(string_bytes(name), string_length(name));
}

/* -1 for "internal" while there is no such default. */
int encoding_find_or_raise(value encoding)
{
    if (is_encoding(encoding))
        return encoding_index_of(encoding);
    value name = convert_to_string(encoding);
    int index = encoding_try_from_value(name);
    if (index < 0 && !name_is(string_bytes(name), string_length(name), "internal"))
        error_raise(error_argument, "unknown encoding name - %V", name);
    return index;
}

int encoding_from_value(value encoding)
{
    int index = encoding_find_or_raise(encoding);
    return index < 0 ? ENCODING_BINARY : index;
}

int encoding_compatible(value left, value right)
{
    int first = string_encoding(left);
    int second = string_encoding(right);
    if (first == second || string_length(right) == 0)
        return first;
    if (encoding_is_ascii_compatible(first) && string_is_ascii(right))
        return first;
    if (string_length(left) == 0 || (encoding_is_ascii_compatible(second) && string_is_ascii(left)))
        return second;
    return -1;
}

void encoding_raise_incompatible(int left, int right)
{
    error_raise(error_encoding_compatibility, "incompatible character encodings: %s and %s",
                encoding_display_name(left), encoding_display_name(right));
}

void encoding_raise_invalid(int encoding)
{
    error_raise(error_argument, "invalid byte sequence in %s", encoding_name(encoding));
}

int encoding_require_compatible(value left, value right)
{
    int encoding = encoding_compatible(left, right);
    if (encoding < 0)
        encoding_raise_incompatible(string_encoding(left), string_encoding(right));
    return encoding;
}
