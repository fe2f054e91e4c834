/* Converting between encodings. An `rb_econv_t` holds an Encoding::Converter. */
#include "vm/capi/encoding.h"
#include "vm/core/encoding/encoding.h"

/* The flags are the constants of Encoding::Converter. */
enum {
    CONVERT_PARTIAL_INPUT = 0x20000
};

/* rb_econv_result_t */
enum result {
    RESULT_INVALID,
    RESULT_UNDEFINED,
    RESULT_DESTINATION_FULL,
    RESULT_SOURCE_EMPTY,
    RESULT_FINISHED,
    RESULT_AFTER_OUTPUT,
    RESULT_INCOMPLETE,
};

struct flag_option {
    int mask;
    int bits;
    const char *key;
    const char *setting;
};

static const struct flag_option flag_options[] = {
    {0xf, 0x2, "invalid", "replace"},    {0xf0, 0x20, "undef", "replace"},    {0x7f00, 0x100, "newline", "universal"},
    {0x7f00, 0x1000, "newline", "crlf"}, {0x7f00, 0x2000, "newline", "cr"},   {0x7f00, 0x4000, "newline", "lf"},
    {0x8000, 0x8000, "xml", "text"},     {0x110000, 0x110000, "xml", "attr"},
};

/* The keywords of String#encode that mean the same as the flags and a Hash or nil. */
static value keywords_for(int flags, value options)
{
    value keywords = is_nil(options) ? hash_new(0) : hash_duplicate(convert_to_hash(options));
    for (const struct flag_option *row = flag_options; row < flag_options + COUNT_OF(flag_options); row++) {
        if ((flags & row->mask) == row->bits)
            hash_set(keywords, symbol_intern(row->key), symbol_intern(row->setting));
    }
    return keywords;
}

/* The keywords stay whole in `*options`, so those that have no flag here still apply. */
CAPI int rb_econv_prepare_options(value keywords, value *options, int flags)
{
    *options = is_nil(keywords) ? VALUE_NIL : object_freeze(keywords_for(0, keywords));
    for (size_t i = 0; !is_nil(keywords) && i < COUNT_OF(flag_options); i++) {
        const struct flag_option *row = &flag_options[i];
        if (hash_find(*options, symbol_intern(row->key)) == symbol_intern(row->setting))
            flags = (flags & ~row->mask) | row->bits;
    }
    return flags;
}

CAPI int rb_econv_prepare_opts(value keywords, value *options)
{
    return rb_econv_prepare_options(keywords, options, 0);
}

/* Whole strings */

CAPI value rb_str_encode(value string, value encoding, int flags, value options)
{
    if (!flags && is_nil(options) && is_encoding(encoding))
        return string_transcode(string, encoding_index_of(encoding));
    value argv[] = {encoding, keywords_for(flags, options)};
    return capi_call_builtin(string, SYM("encode"), capi_arguments(2, argv, PASS_KEYWORDS, VALUE_NIL));
}

static value encode_with(void *data)
{
    const value *argv = data;
    return rb_str_encode(argv[0], argv[1], (int)fixnum_value(argv[2]), argv[3]);
}

static value labelled(value string, int encoding)
{
    if (string_encoding(string) == encoding)
        return string;
    value copy = string_copy(string);
    string_set_encoding(copy, encoding);
    return copy;
}

value capi_convert_if_possible(value string, int source, int destination, int flags, value options)
{
    if (source == destination)
        return string;
    if (destination == ENCODING_BINARY || (encoding_is_ascii_compatible(destination) && string_is_ascii(string)))
        return labelled(string, destination);
    value original = labelled(string, source);
    if (!flags && is_nil(options)) {
        value converted = string_transcode_if_possible(original, destination);
        return converted == original ? string : converted;
    }
    value failure;
    value argv[] = {original, encoding_object(destination), fixnum(flags), options};
    value converted = error_rescue(encode_with, argv, error_encoding, &failure);
    return is_nil(failure) ? converted : string;
}

CAPI value rb_str_conv_enc_opts(value string, rb_encoding *source, rb_encoding *destination, int flags, value options)
{
    if (!destination)
        return string;
    return capi_convert_if_possible(string, source ? source->index : string_encoding(string), destination->index, flags,
                                    options);
}

CAPI value rb_str_conv_enc(value string, rb_encoding *source, rb_encoding *destination)
{
    return rb_str_conv_enc_opts(string, source, destination, 0, VALUE_NIL);
}

CAPI value rb_str_export_to_enc(value string, rb_encoding *encoding)
{
    return rb_str_conv_enc(string, NULL, encoding);
}

CAPI value rb_str_export(value string)
{
    return rb_str_export_to_enc(string, capi_encoding(encoding_default_external()));
}

CAPI value rb_str_export_locale(value string)
{
    return rb_str_export_to_enc(string, capi_encoding(encoding_defaults()->locale));
}

/* Converters */

struct converter {
    value object;
};

static value converter_class(void)
{
    return capi_find_constant("Encoding::Converter");
}

static value new_converter(void *data)
{
    return capi_call_builtin(converter_class(), SYM("new"), capi_arguments(3, data, PASS_KEYWORDS, VALUE_NIL));
}

/* The converter, or nil with the reason in `*failure`. */
static value try_converter(const char *source, const char *destination, int flags, value options, value *failure)
{
    value argv[] = {string_from_text(source), string_from_text(destination), keywords_for(flags, options)};
    value object = error_rescue(new_converter, argv, encoding_error_class(ENCODING_CONVERTER_NOT_FOUND), failure);
    return is_nil(*failure) ? object : VALUE_NIL;
}

CAPI struct converter *rb_econv_open_opts(const char *source, const char *destination, int flags, value options)
{
    value failure;
    value object = try_converter(source, destination, flags, options, &failure);
    if (is_nil(object))
        return NULL;
    struct converter *converter = memory_allocate(sizeof *converter);
    converter->object = object;
    foreign_add_root(&converter->object);
    return converter;
}

CAPI struct converter *rb_econv_open(const char *source, const char *destination, int flags)
{
    return rb_econv_open_opts(source, destination, flags, VALUE_NIL);
}

CAPI value rb_econv_open_exc(const char *source, const char *destination, int flags)
{
    return error_new(encoding_error_class(ENCODING_CONVERTER_NOT_FOUND),
                     message_format("code converter not found (%s to %s)", source, destination));
}

CAPI int rb_econv_has_convpath_p(const char *source, const char *destination)
{
    value failure;
    return !is_nil(try_converter(source, destination, 0, VALUE_NIL, &failure));
}

CAPI void rb_econv_close(struct converter *converter)
{
    foreign_remove_root(&converter->object);
    free(converter);
}

/* Takes from the front of `source`, and appends at most `limit` bytes, or all of them for nil. */
static enum result run(const struct converter *converter, value source, value output, value limit, int flags)
{
    const value names[] = {
        SYM("invalid_byte_sequence"),
        SYM("undefined_conversion"),
        SYM("destination_buffer_full"),
        SYM("source_buffer_empty"),
        SYM("finished"),
        SYM("after_output"),
    };
    value name = BUILTIN(converter->object, "primitive_convert", source, output, VALUE_NIL, limit,
                         fixnum(flags & CONVERT_PARTIAL_INPUT));
    enum result result = RESULT_INVALID;
    while (result < RESULT_INCOMPLETE && names[result] != name)
        result++;
    return result;
}

CAPI enum result rb_econv_convert(struct converter *converter, const char **input, const char *input_end, char **output,
                                  const char *output_end, int flags)
{
    value source = string_new(input ? *input : NULL, input ? input_end - *input : 0, ENCODING_BINARY);
    value made = string_with_capacity(0, ENCODING_BINARY);
    enum result result = run(converter, source, made, fixnum(output ? output_end - *output : 0), flags);
    if (input)
        *input = input_end - string_length(source);
    if (output && string_length(made) > 0)
        *output = mempcpy(*output, string_bytes(made), (size_t)string_length(made));
    return result;
}

CAPI value rb_econv_make_exception(struct converter *converter)
{
    return BUILTIN(converter->object, "last_error");
}

CAPI void rb_econv_check_error(struct converter *converter)
{
    value exception = rb_econv_make_exception(converter);
    if (!is_nil(exception))
        error_raise_exception(exception);
}

CAPI value rb_econv_append(struct converter *converter, const char *bytes, long length, value output, int flags)
{
    output = is_nil(output) ? string_with_capacity(length, ENCODING_BINARY) : output;
    int encoding = string_encoding(output);
    run(converter, string_new(bytes, length, ENCODING_BINARY), output, VALUE_NIL, flags);
    string_set_encoding(output, encoding);
    rb_econv_check_error(converter);
    return output;
}

CAPI value rb_econv_substr_append(struct converter *converter, value source, long offset, long length, value output,
                                  int flags)
{
    return rb_econv_append(converter, string_bytes(source) + offset, length, output, flags);
}

CAPI value rb_econv_str_append(struct converter *converter, value source, value output, int flags)
{
    return rb_econv_substr_append(converter, source, 0, string_length(source), output, flags);
}

CAPI value rb_econv_substr_convert(struct converter *converter, value source, long offset, long length, int flags)
{
    return rb_econv_substr_append(converter, source, offset, length, VALUE_NIL, flags);
}

CAPI value rb_econv_str_convert(struct converter *converter, value source, int flags)
{
    return rb_econv_str_append(converter, source, VALUE_NIL, flags);
}

static value set_replacement(void *data)
{
    const value *argv = data;
    return BUILTIN(argv[0], "replacement=", argv[1]);
}

static value insert_output(void *data)
{
    const value *argv = data;
    return BUILTIN(argv[0], "insert_output", argv[1]);
}

/* 0, or -1 if the converter cannot write that text. */
static int offer_text(const struct converter *converter, protected_function taker, const char *bytes, size_t length,
                      const char *encoding)
{
    int index = encoding_find(encoding, strlen(encoding));
    value argv[] = {converter->object, string_new(bytes, (long)length, index < 0 ? ENCODING_BINARY : index)};
    value failure;
    error_rescue(taker, argv, error_encoding, &failure);
    return is_nil(failure) ? 0 : -1;
}

CAPI int rb_econv_set_replacement(struct converter *converter, const char *bytes, size_t length, const char *encoding)
{
    return offer_text(converter, set_replacement, bytes, length, encoding);
}

CAPI int rb_econv_insert_output(struct converter *converter, const char *bytes, size_t length, const char *encoding)
{
    return offer_text(converter, insert_output, bytes, length, encoding);
}

CAPI const char *rb_econv_asciicompat_encoding(const char *name)
{
    value encoding = BUILTIN(converter_class(), "asciicompat_encoding", string_from_text(name));
    return is_nil(encoding) ? NULL : encoding_name(encoding_index_of(encoding));
}

CAPI const char *rb_econv_encoding_to_insert_output(struct converter *converter)
{
    value destination = BUILTIN(converter->object, "destination_encoding");
    const char *name = is_nil(destination) ? "" : encoding_name(encoding_index_of(destination));
    const char *compatible = rb_econv_asciicompat_encoding(name);
    return compatible ? compatible : name;
}

CAPI void rb_econv_putback(struct converter *converter, char *output, int count)
{
    value bytes = BUILTIN(converter->object, "putback", fixnum(count));
    memcpy(output, string_bytes(bytes), (size_t)string_length(bytes));
}
