/* String#encode and its options. */
#include "vm/core/encoding/transcoder.h"
#include "vm/thread/long_loop.h"

static value option(value options, value name)
{
    value content = hash_find(options, name);
    return is_undefined(content) ? VALUE_NIL : content;
}

static unsigned replace_flag(value setting, unsigned flag, const char *subject)
{
    if (!is_nil(setting) && setting != SYM("replace"))
        error_raise(error_argument, "unknown value for %s", subject);
    return is_nil(setting) ? 0 : flag;
}

static _Noreturn void raise_unexpected(const char *name, value setting)
{
    if (is_symbol(setting))
        error_raise(error_argument, "unexpected value for %s option: %V", name, setting);
    error_raise(error_argument, "unexpected value for %s option", name);
}

static unsigned xml_flags(value setting)
{
    if (setting == SYM("text"))
        return TRANSCODER_XML_TEXT_DECORATOR | TRANSCODER_UNDEF_HEX_CHARREF;
    if (setting == SYM("attr"))
        return TRANSCODER_XML_ATTR_CONTENT_DECORATOR | TRANSCODER_XML_ATTR_QUOTE_DECORATOR |
               TRANSCODER_UNDEF_HEX_CHARREF;
    if (!is_nil(setting))
        raise_unexpected("xml", setting);
    return 0;
}

static unsigned newline_flags(value options)
{
    const struct {
        value setting;
        value key;
        unsigned flag;
    } styles[] = {
        {SYM("universal"), SYM("universal_newline"), TRANSCODER_UNIVERSAL_NEWLINE_DECORATOR},
        {SYM("crlf"), SYM("crlf_newline"), TRANSCODER_CRLF_NEWLINE_DECORATOR},
        {SYM("cr"), SYM("cr_newline"), TRANSCODER_CR_NEWLINE_DECORATOR},
        {SYM("lf"), SYM("lf_newline"), TRANSCODER_LF_NEWLINE_DECORATOR},
    };
    value setting = option(options, SYM("newline"));
    unsigned flags = 0;
    for (size_t i = 0; i < COUNT_OF(styles); i++) {
        if (is_nil(setting) ? is_truthy(option(options, styles[i].key)) : setting == styles[i].setting)
            flags |= styles[i].flag;
    }
    if (!is_nil(setting) && !flags)
        raise_unexpected("newline", setting);
    return flags;
}

void transcoder_read_options(struct transcoder *transcoder, value options)
{
    transcoder->replacement = VALUE_NIL;
    transcoder->fallback = VALUE_NIL;
    if (is_nil(options))
        return;
    unsigned flags = replace_flag(option(options, SYM("invalid")), TRANSCODER_INVALID_REPLACE, "invalid byte sequence");
    flags |= replace_flag(option(options, SYM("undef")), TRANSCODER_UNDEF_REPLACE, "undefined character");
    value replacement = option(options, SYM("replace"));
    if (!is_nil(replacement)) {
        replacement = string_frozen(string_argument(replacement));
        if (string_is_broken(replacement))
            error_raise(error_argument, "replacement string is broken: %V as %s", string_dump(replacement),
                        encoding_name(string_encoding(replacement)));
        flags |= flags & TRANSCODER_INVALID_REPLACE ? 0 : TRANSCODER_UNDEF_REPLACE;
    }
    transcoder->flags = flags | xml_flags(option(options, SYM("xml"))) | newline_flags(options);
    transcoder->replacement = replacement;
    value fallback = option(options, SYM("fallback"));
    value table = try_convert_to_hash(fallback);
    if (!is_nil(table) || responds_to(fallback, SYM("[]"), false))
        transcoder->fallback = is_nil(table) ? fallback : table;
}

/* Whether the bytes would come out as they are, decorators aside. */
static bool needs_no_conversion(value string, int source, int destination)
{
    if (source == destination)
        return true;
    if (!encoding_is_ascii_compatible(source) || !encoding_is_ascii_compatible(destination))
        return false;
    if (source == string_encoding(string))
        return string_is_ascii(string);
    return encoding_skip_ascii(string_bytes(string), string_end(string)) == string_end(string);
}

static value relabelled(value string, int encoding)
{
    value copy = string_copy(string);
    string_set_encoding(copy, encoding);
    return copy;
}

static bool can_write_replacement(struct transcoder probe)
{
    return is_nil(probe.replacement) ||
           transcoder_insert(&probe, probe.replacement, string_with_capacity(0, ENCODING_BINARY));
}

static value run_to_end(struct transcoder *transcoder, value string, int encoding)
{
    string = string_frozen(string);
    value output = string_with_capacity(string_length(string), encoding);
    const char *cursor = string_bytes(string);
    enum transcoder_status status = TRANSCODER_DESTINATION_FULL;
    while (status == TRANSCODER_DESTINATION_FULL) {
        long_loop_poll(string_length(output));
        status = transcoder_run(transcoder, &cursor, string_end(string), output,
                                string_length(output) + LONG_LOOP_THRESHOLD, true);
    }
    if (status != TRANSCODER_FINISHED)
        error_raise_exception(transcoder_exception(transcoder, status));
    return output;
}

/* Always a new string. */
static value transcode(value string, struct transcoder *transcoder, bool scrubs)
{
    int source = transcoder->source;
    int destination = transcoder->destination;
    if (needs_no_conversion(string, source, destination)) {
        string = relabelled(string, destination);
        value scrubbed = scrubs ? string_scrub(string, transcoder->replacement, NO_BLOCK) : VALUE_UNDEFINED;
        string = is_undefined(scrubbed) ? string : scrubbed;
        if (!(transcoder->flags & TRANSCODER_DECORATORS))
            return string;
        if (encoding_is_ascii_compatible(destination)) {
            transcoder->source = transcoder->destination = -1;
            return run_to_end(transcoder, string, destination);
        }
    }
    if (!transcoder_supports(source) || !transcoder_supports(destination) || !can_write_replacement(*transcoder))
        transcoder_raise_not_found(string_from_text(encoding_name(source)),
                                   string_from_text(encoding_name(destination)), transcoder->flags);
    return run_to_end(transcoder, string, destination);
}

value string_transcode(value string, int encoding)
{
    struct transcoder transcoder = {.source = string_encoding(string), .destination = encoding};
    transcoder_read_options(&transcoder, VALUE_NIL);
    return transcode(string, &transcoder, false);
}

static value transcode_pair(void *data)
{
    const value *string_and_encoding = data;
    return string_transcode(string_and_encoding[0], (int)fixnum_value(string_and_encoding[1]));
}

value string_transcode_if_possible(value string, int encoding)
{
    /* Writing binary data to a text stream is too common to raise an exception each time. */
    bool has_only_ascii = string_encoding(string) == ENCODING_BINARY || string_encoding(string) == ENCODING_US_ASCII;
    if (string_encoding(string) == encoding || (has_only_ascii && !string_is_ascii(string)))
        return string;
    value failure;
    value converted = error_rescue(transcode_pair, (value[]){string, fixnum(encoding)}, error_encoding, &failure);
    return is_nil(failure) ? converted : string;
}

static value name_or_encoding(value argument)
{
    return is_encoding(argument) ? argument : string_argument(argument);
}

static value method_encode(value self, int argc, const value *argv)
{
    value options = keywords_take(&argc, argv);
    arguments_check_count(argc, 0, 2);
    struct transcoder transcoder = {.source = string_encoding(self)};
    transcoder_read_options(&transcoder, options);
    bool scrubs = transcoder.flags & TRANSCODER_INVALID_MASK;
    if (argc == 0) {
        transcoder.destination = encoding_default_internal() < 0 ? transcoder.source : encoding_default_internal();
        transcoder.flags |= TRANSCODER_INVALID_REPLACE | TRANSCODER_UNDEF_REPLACE;
        return transcode(self, &transcoder, scrubs);
    }
    value destination = name_or_encoding(argv[0]);
    value source = argc > 1 ? name_or_encoding(argv[1]) : encoding_object(transcoder.source);
    transcoder.destination = encoding_try_from_value(destination);
    transcoder.source = encoding_try_from_value(source);
    if (transcoder.source < 0 || transcoder.destination < 0)
        transcoder_raise_not_found(source, destination, transcoder.flags);
    return transcode(self, &transcoder, scrubs);
}

static value method_encode_bang(value self, int argc, const value *argv)
{
    string_check_mutable(self);
    return string_take_if_changed(self, method_encode(self, argc, argv));
}

static const struct builtin methods[] = {
    {"encode", method_encode, 0, 3, 0},
    {"encode!", method_encode_bang, 0, 3, 0},
    {0},
};

void string_encode_define(void)
{
    define_methods(class_string, methods);
    transcoder_define_errors();
}
