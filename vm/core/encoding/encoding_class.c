/* The class Encoding. */
#include <langinfo.h>
#include <locale.h>

#include "vm/core/encoding/internal.h"

static value error_classes[ENCODING_ERROR_COUNT];

enum {
    NAME_CAPACITY = 32
};

static const char *const special_names[] = {ENCODING_ALIASES};
static value encoding_list;
static char locale_charmap[NAME_CAPACITY] = "ANSI_X3.4-1968";

static value encoding_object_or_nil(int encoding)
{
    return encoding < 0 ? VALUE_NIL : encoding_object(encoding);
}

/* Compatibility */

static int encoding_of_object(value object)
{
    if (is_string(object))
        return string_encoding(object);
    if (is_symbol(object))
        return symbol_encoding(object);
    if (is_kind_of(object, class_regexp))
        object = CALL(object, "encoding");
    else if (is_kind_of(object, class_io))
        object = CALL(object, "external_encoding");
    return is_encoding(object) ? encoding_index_of(object) : -1;
}

static int compatible_objects(value left, value right)
{
    if (is_string(left) && is_string(right))
        return encoding_compatible(left, right);
    int first = encoding_of_object(left);
    int second = encoding_of_object(right);
    if (first < 0 || second < 0)
        return -1;
    if (first == second || (is_string(right) && string_length(right) == 0))
        return first;
    if (!encoding_is_ascii_compatible(first) || !encoding_is_ascii_compatible(second))
        return -1;
    if (!is_string(right) && second == ENCODING_US_ASCII)
        return first;
    if (!is_string(left) && first == ENCODING_US_ASCII)
        return second;
    if (is_string(left) && string_is_ascii(left))
        return second;
    return is_string(right) && string_is_ascii(right) ? second : -1;
}

/* Methods */

static value intern_name(const char *name, size_t length)
{
    return string_intern(name, (long)length, ENCODING_US_ASCII);
}

static value name_of(int encoding)
{
    return intern_name(encoding_name(encoding), strlen(encoding_name(encoding)));
}

static value names_of(int encoding)
{
    value names = ARRAY(name_of(encoding));
    for (const char *alias = encoding_descriptions[encoding].aliases; *alias;) {
        const char *end = strchrnul(alias, ' ');
        array_push(names, intern_name(alias, end - alias));
        alias = *end ? end + 1 : end;
    }
    for (size_t i = 0; i < COUNT_OF(special_names); i++) {
        if (encoding_find(special_names[i], strlen(special_names[i])) == encoding)
            array_push(names, intern_name(special_names[i], strlen(special_names[i])));
    }
    return names;
}

static value method_name(value self, int argc, const value *argv)
{
    return name_of(encoding_index_of(self));
}

static value method_names(value self, int argc, const value *argv)
{
    return names_of(encoding_index_of(self));
}

static value method_inspect(value self, int argc, const value *argv)
{
    int encoding = encoding_index_of(self);
    value text = message_format("#<Encoding:%s%s>", encoding_display_name(encoding),
                                encoding_is_dummy(encoding) ? " (dummy)" : "");
    string_set_encoding(text, ENCODING_US_ASCII);
    return text;
}

static value method_dummy_p(value self, int argc, const value *argv)
{
    return boolean(encoding_is_dummy(encoding_index_of(self)));
}

static value method_ascii_compatible_p(value self, int argc, const value *argv)
{
    return boolean(encoding_is_ascii_compatible(encoding_index_of(self)));
}

static value method_clone(value self, int argc, const value *argv)
{
    error_raise(error_type, "can't clone Encoding");
}

static value method_dup(value self, int argc, const value *argv)
{
    error_raise(error_type, "can't copy singleton %s", encoding_name(encoding_index_of(self)));
}

static value method_list(value self, int argc, const value *argv)
{
    return array_copy(encoding_list);
}

static value method_name_list(value self, int argc, const value *argv)
{
    value list = array_new(0);
    for (int encoding = 0; encoding < ENCODING_COUNT; encoding++) {
        value names = names_of(encoding);
        array_append_values(list, array_length(names), array_items(names));
    }
    if (encoding_defaults()->internal < 0)
        array_push(list, intern_name("internal", strlen("internal")));
    return list;
}

static value method_aliases(value self, int argc, const value *argv)
{
    value aliases = hash_new(0);
    for (int encoding = 0; encoding < ENCODING_COUNT; encoding++) {
        value names = names_of(encoding);
        for (long i = 1; i < array_length(names); i++)
            hash_set(aliases, array_at(names, i), array_at(names, 0));
    }
    return aliases;
}

static value method_find_encoding(value self, int argc, const value *argv)
{
    return encoding_object_or_nil(encoding_find_or_raise(argv[0]));
}

static value method_compatible_p(value self, int argc, const value *argv)
{
    return encoding_object_or_nil(compatible_objects(argv[0], argv[1]));
}

static value method_default_external(value self, int argc, const value *argv)
{
    return encoding_object(encoding_defaults()->external);
}

static value method_default_internal(value self, int argc, const value *argv)
{
    return encoding_object_or_nil(encoding_defaults()->internal);
}

static value method_set_default_external(value self, int argc, const value *argv)
{
    warn_verbose("setting Encoding.default_external");
    if (is_nil(argv[0]))
        error_raise(error_argument, "default external can not be nil");
    encoding_defaults()->external = encoding_from_value(argv[0]);
    return argv[0];
}

static value method_set_default_internal(value self, int argc, const value *argv)
{
    warn_verbose("setting Encoding.default_internal");
    encoding_defaults()->internal = is_nil(argv[0]) ? -1 : encoding_find_or_raise(argv[0]);
    return argv[0];
}

static value method_locale_charmap(value self, int argc, const value *argv)
{
    return string_new(locale_charmap, (long)strlen(locale_charmap), ENCODING_US_ASCII);
}

static const struct builtin methods[] = {
    {"name", method_name, 0, 0, 0},
    {"to_s", method_name, 0, 0, 0},
    {"names", method_names, 0, 0, 0},
    {"inspect", method_inspect, 0, 0, 0},
    {"dummy?", method_dummy_p, 0, 0, BUILTIN_LEAF},
    {"ascii_compatible?", method_ascii_compatible_p, 0, 0, BUILTIN_LEAF},
    {"clone", method_clone, 0, 1, 0},
    {"dup", method_dup, 0, 0, 0},
    {"_dump", method_name, 0, 1, 0},
    {0},
};

static const struct builtin singleton_methods[] = {
    {"list", method_list, 0, 0, 0},
    {"name_list", method_name_list, 0, 0, 0},
    {"aliases", method_aliases, 0, 0, 0},
    {"find", method_find_encoding, 1, 1, 0},
    {"_load", method_find_encoding, 1, 1, 0},
    {"compatible?", method_compatible_p, 2, 2, 0},
    {"default_external", method_default_external, 0, 0, BUILTIN_LEAF},
    {"default_internal", method_default_internal, 0, 0, BUILTIN_LEAF},
    {"default_external=", method_set_default_external, 1, 1, 0},
    {"default_internal=", method_set_default_internal, 1, 1, 0},
    {"locale_charmap", method_locale_charmap, 0, 0, 0},
    {0},
};

/* "eucJP-ms" gives EucJP_ms and EUCJP_MS. */
static void define_constants(const char *name, size_t length, value encoding)
{
    if (is_ascii_digit(name[0]))
        return;
    char capitalized[NAME_CAPACITY] = {0};
    char upper[NAME_CAPACITY] = {0};
    for (size_t i = 0; i < length; i++) {
        capitalized[i] = is_ascii_letter(name[i]) || is_ascii_digit(name[i]) ? name[i] : '_';
        upper[i] = is_ascii_lower(name[i]) ? name[i] - ('a' - 'A') : capitalized[i];
    }
    capitalized[0] = upper[0];
    constant_define(class_encoding, capitalized, encoding);
    if (strcmp(capitalized, upper) != 0)
        constant_define(class_encoding, upper, encoding);
}

static void define_encoding(int index)
{
    value object = encoding_create_object(index);
    header_of(object)->flags |= FLAG_FROZEN;
    array_push(encoding_list, object);
    define_constants(encoding_name(index), strlen(encoding_name(index)), object);
    for (const char *alias = encoding_descriptions[index].aliases; *alias;) {
        const char *end = strchrnul(alias, ' ');
        define_constants(alias, end - alias, object);
        alias = *end ? end + 1 : end;
    }
}

/* The process itself stays in the C locale, so that the C library parses and prints the same everywhere. */
static void read_locale(void)
{
    locale_t locale = newlocale(LC_CTYPE_MASK, "", (locale_t)0);
    if (locale) {
        strncpy(locale_charmap, nl_langinfo_l(CODESET, locale), sizeof locale_charmap - 1);
        freelocale(locale);
    }
    int encoding = encoding_find_in_table(locale_charmap, strlen(locale_charmap));
    encoding_defaults()->locale = encoding < 0 ? ENCODING_US_ASCII : encoding;
    encoding_defaults()->external = encoding_defaults()->locale;
}

value encoding_error_class(enum encoding_error error)
{
    return error_classes[error];
}

static void define_encoding_class(void)
{
    read_locale();
    gc_add_root(&encoding_list);
    encoding_list = array_new(ENCODING_COUNT);
    for (int index = 0; index < ENCODING_COUNT; index++)
        define_encoding(index);
    class_set_allocator(class_encoding, NULL);
    method_add(singleton_class_of(class_encoding), SYM("new"), method_new(METHOD_UNDEFINED), VISIBILITY_PUBLIC);
    define_methods(class_encoding, methods);
    define_singleton_methods(class_encoding, singleton_methods);
    error_encoding_compatibility = class_define(class_encoding, "CompatibilityError", error_encoding);
    error_classes[ENCODING_UNDEFINED_CONVERSION] =
        class_define(class_encoding, "UndefinedConversionError", error_encoding);
    error_classes[ENCODING_INVALID_BYTE_SEQUENCE] =
        class_define(class_encoding, "InvalidByteSequenceError", error_encoding);
    error_classes[ENCODING_CONVERTER_NOT_FOUND] =
        class_define(class_encoding, "ConverterNotFoundError", error_encoding);
}

void encoding_initialize(void)
{
    define_encoding_class();
    string_encode_define();
    encoding_converter_define();
    string_scrub_define();
}
