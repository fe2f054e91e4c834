/* Writes Ruby objects as JSON. */
#include <math.h>

#include "vm/core/encoding/encoding.h"
#include "vm/data/encoding.h"
#include "vm/ext/json/json.h"

enum {
    STACK_BUFFER_SIZE = 4096, /* Most documents fit, and then only their String is allocated. */
    LONGEST_FIXNUM = 20,
    LONGEST_ESCAPE = 12, /* A surrogate pair. */
};

struct writer {
    char *at;
    char *end;
    char *start;
    const struct json_generation *generation;
    const struct json_generate_options *options;
    long depth;
    bool works_between_elements; /* Spacing, or flushing to an IO. */
    value state;                 /* For `to_json` methods; nil until one is called. */
};

/* The buffer */

static void flush(struct writer *writer)
{
    CALL(writer->generation->output, "write", string_new(writer->start, writer->at - writer->start, ENCODING_UTF_8));
    writer->at = writer->start;
}

static void grow(struct writer *writer, long extra)
{
    long used = writer->at - writer->start;
    struct bytes *buffer = bytes_new(2 * used + extra);
    writer->start = memcpy(buffer->data, writer->start, used);
    writer->at = writer->start + used;
    writer->end = writer->start + bytes_capacity(buffer);
}

static inline void reserve(struct writer *writer, long extra)
{
    if (UNLIKELY(writer->end - writer->at < extra))
        grow(writer, extra);
}

static inline void write_bytes(struct writer *writer, const char *bytes, long length)
{
    reserve(writer, length);
    writer->at = mempcpy(writer->at, bytes, length);
}

static inline void write_byte(struct writer *writer, char byte)
{
    reserve(writer, 1);
    *writer->at++ = byte;
}

static void write_raw(struct writer *writer, value string)
{
    write_bytes(writer, string_bytes(string), string_length(string));
}

static inline void write_spacing(struct writer *writer, enum json_spacing spacing)
{
    if (UNLIKELY(writer->options->spacings[spacing]))
        write_raw(writer, writer->options->spacings[spacing]);
}

static value generator_error(value object, value message)
{
    return object_new(json_constant(SYM("GeneratorError")), 2, (value[]){message, object});
}

static _Noreturn void fail(value object, value message)
{
    error_raise_exception(generator_error(object, message));
}

/* Strings */

static char *write_code_unit(char *out, uint32_t unit)
{
    out = mempcpy(out, "\\u", 2);
    for (int shift = 12; shift >= 0; shift -= 4)
        *out++ = "0123456789abcdef"[unit >> shift & 15];
    return out;
}

static char *write_escape(char *out, uint32_t codepoint)
{
    static const char letters[128] = {
        ['"'] = '"', ['\\'] = '\\', ['/'] = '/', ['\b'] = 'b', ['\f'] = 'f', ['\n'] = 'n', ['\r'] = 'r', ['\t'] = 't'};
    if (codepoint < 128 && letters[codepoint])
        return mempcpy(out, (char[]){'\\', letters[codepoint]}, 2);
    if (codepoint <= 0xffff)
        return write_code_unit(out, codepoint);
    return write_code_unit(write_code_unit(out, 0xd800 + ((codepoint - 0x10000) >> 10)), 0xdc00 + (codepoint & 0x3ff));
}

/* There is always room for the rest of the text unescaped, so whole words can be stored before they are examined. */
static void write_escaped(struct writer *writer, const char *at, const char *end)
{
    reserve(writer, end - at);
    char *out = writer->at;
    while (at < end) {
        if (end - at >= 8) {
            uint64_t found = json_find_special(json_load_word(at));
            long plain = found ? __builtin_ctzll(found) / 8 : 8;
            memcpy(out, at, 8);
            out += plain;
            at += plain;
            if (!found)
                continue;
        } else if (!json_is_special(*at)) {
            *out++ = *at++;
            continue;
        }
        writer->at = out;
        reserve(writer, end - at + LONGEST_ESCAPE);
        out = write_escape(writer->at, (uint8_t)*at++);
    }
    writer->at = out;
}

/* For ascii_only and script_safe. */
static void write_escaped_cautiously(struct writer *writer, const char *at, const char *end)
{
    const struct json_generate_options *options = writer->options;
    while (at < end) {
        const char *start = at;
        uint32_t codepoint = *at & 0x80 ? encoding_next_codepoint(ENCODING_UTF_8, &at, end) : (uint8_t)*at++;
        bool ends_script = codepoint == '/' || codepoint == 0x2028 || codepoint == 0x2029;
        reserve(writer, LONGEST_ESCAPE);
        if ((codepoint < 0x80 ? json_is_special(codepoint) : options->ascii_only) ||
            (ends_script && options->script_safe))
            writer->at = write_escape(writer->at, codepoint);
        else if (codepoint < 0x80)
            *writer->at++ = *start;
        else
            writer->at = mempcpy(writer->at, start, at - start);
    }
}

static inline bool is_valid_text(value string)
{
    enum code_range range = header_of(string)->flags & STRING_CODE_RANGE;
    range = range ? range : string_code_range(string);
    return range == CODE_RANGE_ASCII || (range == CODE_RANGE_VALID && string_encoding(string) == ENCODING_UTF_8);
}

static value transcode(void *string)
{
    return string_transcode(*(value *)string, ENCODING_UTF_8);
}

static value as_utf8(value string)
{
    if (string_encoding(string) == ENCODING_BINARY) {
        value relabelled = string_new(string_bytes(string), string_length(string), ENCODING_UTF_8);
        if (is_valid_text(relabelled)) {
            warn_always("JSON.generate: UTF-8 string passed as BINARY, this will raise an encoding error in json 3.0");
            return relabelled;
        }
    }
    if (string_code_range(string) == CODE_RANGE_BROKEN)
        fail(string, string_from_text("source sequence is illegal/malformed utf-8"));
    value error;
    value converted = error_rescue(transcode, &string, encoding_error_class(ENCODING_UNDEFINED_CONVERSION), &error);
    if (is_nil(error))
        return converted;
    value failure = generator_error(string, CALL(error, "message"));
    field_set(failure, SYM("cause"), error);
    error_raise_exception(failure);
}

static void write_string(struct writer *writer, value string)
{
    string = LIKELY(is_valid_text(string)) ? string : as_utf8(string);
    const char *bytes = string_bytes(string);
    write_byte(writer, '"');
    if (UNLIKELY(writer->options->ascii_only || writer->options->script_safe))
        write_escaped_cautiously(writer, bytes, bytes + string_length(string));
    else
        write_escaped(writer, bytes, bytes + string_length(string));
    write_byte(writer, '"');
}

/* Numbers */

static void write_fixnum(struct writer *writer, long number)
{
    char text[2 * LONGEST_FIXNUM];
    char *digits = text + LONGEST_FIXNUM;
    unsigned long rest = labs(number);
    do
        *--digits = (char)('0' + rest % 10);
    while (rest /= 10);
    if (number < 0)
        *--digits = '-';
    reserve(writer, LONGEST_FIXNUM);
    memcpy(writer->at, digits, LONGEST_FIXNUM);
    writer->at += text + LONGEST_FIXNUM - digits;
}

/* As Float#to_s, but the gem writes 1e+20 for 1.0e+20, and no exponent from -5 to -9. */
static void write_float(struct writer *writer, double number)
{
    value string = float_to_string(number);
    const char *text = string_bytes(string);
    const char *end = text + string_length(string);
    const char *exponent = memchr(text, 'e', end - text);
    if (!exponent) {
        write_raw(writer, string);
        return;
    }
    const char *point = memchr(text, '.', end - text);
    const char *digits_end = exponent - point == 2 && point[1] == '0' ? point + 1 : exponent;
    if (exponent[1] == '-' && exponent[2] == '0') {
        write_bytes(writer, text, point - 1 - text);
        write_bytes(writer, "0.00000000", 1 + exponent[3] - '0');
        write_byte(writer, point[-1]);
        write_bytes(writer, point + 1, digits_end - point - 1);
    } else {
        write_bytes(writer, text, (digits_end == exponent ? exponent : point) - text);
        write_bytes(writer, exponent, end - exponent);
    }
}

/* Containers */

static void write_value(struct writer *writer, value object, bool may_convert);

static void enter(struct writer *writer)
{
    long limit = writer->options->max_nesting;
    if (limit && writer->depth >= limit)
        error_raise(json_constant(SYM("NestingError")),
                    "nesting of %ld is too deep. Did you try to serialize objects with circular references?",
                    writer->depth);
    stack_check();
    writer->depth++;
}

static void write_indent(struct writer *writer)
{
    for (long i = 0; writer->options->spacings[JSON_INDENT] && i < writer->depth; i++)
        write_spacing(writer, JSON_INDENT);
}

static inline void begin_element(struct writer *writer, char separator, enum json_spacing newline)
{
    write_byte(writer, separator);
    if (LIKELY(!writer->works_between_elements))
        return;
    write_spacing(writer, newline);
    write_indent(writer);
    if (!is_nil(writer->generation->output) && writer->at - writer->start > writer->options->buffer_length)
        flush(writer);
}

static void leave(struct writer *writer, bool is_empty, const char *brackets, enum json_spacing newline)
{
    writer->depth--;
    if (is_empty) {
        write_byte(writer, brackets[0]);
    } else if (writer->options->spacings[newline]) {
        write_spacing(writer, newline);
        write_indent(writer);
    }
    write_byte(writer, brackets[1]);
}

static void write_array(struct writer *writer, value array)
{
    long count = 0;
    enter(writer);
    for (; count < array_length(array); count++) {
        begin_element(writer, count ? ',' : '[', JSON_ARRAY_NEWLINE);
        write_value(writer, array_at(array, count), true);
    }
    leave(writer, count == 0, "[]", JSON_ARRAY_NEWLINE);
}

static value convert(const struct writer *writer, value object, bool is_key)
{
    return block_call(writer->options->as_json, ARGUMENTS(object, boolean(is_key)));
}

static bool converts(const struct writer *writer)
{
    return writer->options->strict && writer->options->as_json;
}

static value key_text(const struct writer *writer, value key)
{
    if (UNLIKELY(converts(writer)) && !is_symbol(key) && !(is_string(key) && is_valid_text(key)))
        key = convert(writer, key, true);
    if (is_symbol(key))
        return symbol_name(key);
    if (shape_of(key) == SHAPE_STRING)
        return key;
    if (writer->options->strict && !is_string(key))
        fail(key, message_format("%T not allowed as object key in JSON", key));
    value text = CALL(key, "to_s");
    if (!is_string(text))
        error_raise(error_type, "can't convert %T to String (%T#to_s gives %T)", key, key, text);
    return text;
}

/* Keys of different types may give the same text, which the Ruby half looks for. */
static bool may_collide(value first, value key)
{
    return is_symbol(first) != is_symbol(key) || is_string(first) != is_string(key);
}

static void check_duplicates(const struct writer *writer, value hash)
{
    bool raises = writer->options->duplicates == JSON_DUPLICATES_RAISE;
    if (raises ||
        (writer->options->duplicates == JSON_DUPLICATES_WARN && warning_switches()->enabled[WARNING_DEPRECATED]))
        CALL(json_module(), "on_mixed_keys_hash", hash, boolean(raises));
}

static void write_object(struct writer *writer, value hash)
{
    value first = VALUE_UNDEFINED;
    value key;
    value content;
    bool is_checked = false;
    enter(writer);
    for (long cursor = 0; hash_next(hash, &cursor, &key, &content);) {
        begin_element(writer, is_undefined(first) ? '{' : ',', JSON_OBJECT_NEWLINE);
        first = is_undefined(first) ? key : first;
        if (!is_checked && (is_checked = may_collide(first, key)))
            check_duplicates(writer, hash);
        value text = key_text(writer, key);
        if (LIKELY(shape_of(text) == SHAPE_STRING))
            write_string(writer, text);
        else
            write_value(writer, text, true);
        write_spacing(writer, JSON_SPACE_BEFORE);
        write_byte(writer, ':');
        write_spacing(writer, JSON_SPACE);
        write_value(writer, content, true);
    }
    leave(writer, is_undefined(first), "{}", JSON_OBJECT_NEWLINE);
}

/* Dispatch */

static void write_returned(struct writer *writer, value text)
{
    if (!is_string(text))
        error_raise(error_type, "wrong argument type %K (expected String)", text);
    write_raw(writer, text);
}

static void write_other(struct writer *writer, value object, bool may_convert)
{
    if (is_symbol(object) && (writer->options->strict || json_has_default_to_json(object))) {
        write_string(writer, symbol_name(object));
    } else if (has_type(object, TYPE_STRUCT) && class_of(object) == json_constant(SYM("Fragment"))) {
        write_returned(writer, ((struct struct_object *)object)->members[0]);
    } else if (may_convert && converts(writer)) {
        write_value(writer, convert(writer, object, false), false);
    } else if (writer->options->strict) {
        fail(object, message_format("%T not allowed in JSON", object));
    } else if (responds_to(object, SYM("to_json"), false)) {
        writer->state = json_state_for(writer->generation, writer->state, writer->depth);
        write_returned(writer, CALL(object, "to_json", writer->state));
    } else {
        write_string(writer, convert_to_string(CALL(object, "to_s")));
    }
}

static void write_scalar(struct writer *writer, value object, bool may_convert)
{
    bool is_odd =
        is_string(object) ? !is_valid_text(object) : !isfinite(float_value(object)) && !writer->options->allow_nan;
    if (UNLIKELY(is_odd) && may_convert && converts(writer))
        write_value(writer, convert(writer, object, false), false);
    else if (is_string(object))
        write_string(writer, object);
    else if (is_odd)
        fail(object, message_format("%V not allowed in JSON", object));
    else
        write_float(writer, float_value(object));
}

static void write_by_type(struct writer *writer, value object, bool may_convert)
{
    if (is_string(object) || is_float(object))
        write_scalar(writer, object, may_convert);
    else if (is_hash(object))
        write_object(writer, object);
    else if (is_array(object))
        write_array(writer, object);
    else if (is_bignum(object))
        write_returned(writer, CALL(object, "to_s"));
    else if (is_nil(object) || object == VALUE_TRUE)
        write_bytes(writer, is_nil(object) ? "null" : "true", 4);
    else if (object == VALUE_FALSE)
        write_bytes(writer, "false", 5);
    else
        write_other(writer, object, may_convert);
}

static bool is_plain_container(value object)
{
    value klass = (value)dispatch_class_of(object);
    return klass == class_string || klass == class_array || klass == class_hash;
}

/* An instance of a subclass, or one with a singleton class, may have a `to_json` of its own. */
static void write_value(struct writer *writer, value object, bool may_convert)
{
    if (is_fixnum(object))
        write_fixnum(writer, fixnum_value(object));
    else if (shape_of(object) < SHAPE_FIRST_DYNAMIC || is_plain_container(object))
        write_by_type(writer, object, may_convert);
    else
        write_other(writer, object, may_convert);
}

value json_generate(value object, const struct json_generation *generation)
{
    char buffer[STACK_BUFFER_SIZE];
    const struct json_generate_options *options = &generation->options;
    struct writer writer = {buffer,         buffer + sizeof buffer, buffer, generation, options,
                            options->depth, .state = VALUE_NIL};
    writer.works_between_elements = options->spacings[JSON_INDENT] || options->spacings[JSON_OBJECT_NEWLINE] ||
                                    options->spacings[JSON_ARRAY_NEWLINE] || !is_nil(generation->output);
    if (generation->ignores_to_json && !is_fixnum(object))
        write_by_type(&writer, object, true);
    else
        write_value(&writer, object, true);
    if (is_nil(generation->output))
        return string_new(writer.start, writer.at - writer.start, ENCODING_UTF_8);
    flush(&writer);
    return generation->output;
}
