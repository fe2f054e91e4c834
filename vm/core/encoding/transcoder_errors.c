/* The exceptions of transcoding. */
#include "vm/core/encoding/transcoder.h"

value transcoder_decorator_names(unsigned flags)
{
    static const struct {
        unsigned flag;
        const char *name;
    } decorators[] = {
        {TRANSCODER_XML_TEXT_DECORATOR, "xml_text_escape"},
        {TRANSCODER_XML_ATTR_CONTENT_DECORATOR, "xml_attr_content_escape"},
        {TRANSCODER_XML_ATTR_QUOTE_DECORATOR, "xml_attr_quote"},
        {TRANSCODER_CRLF_NEWLINE_DECORATOR, "crlf_newline"},
        {TRANSCODER_CR_NEWLINE_DECORATOR, "cr_newline"},
        {TRANSCODER_LF_NEWLINE_DECORATOR, "lf_newline"},
        {TRANSCODER_UNIVERSAL_NEWLINE_DECORATOR, "universal_newline"},
    };
    value names = array_new(0);
    for (size_t i = 0; i < COUNT_OF(decorators); i++) {
        if (flags & decorators[i].flag)
            array_push(names, string_from_text(decorators[i].name));
    }
    return names;
}

void transcoder_raise_not_found(value source_name, value destination_name, unsigned flags)
{
    value decorators = message_list(transcoder_decorator_names(flags), ",");
    error_raise(encoding_error_class(ENCODING_CONVERTER_NOT_FOUND), "code converter not found (%V to %V%s%V)",
                source_name, destination_name, string_length(decorators) > 0 ? " with " : "", decorators);
}

static value undefined_message(const struct transcoder *transcoder, value bytes)
{
    const struct transcoder_error *error = &transcoder->error;
    value character = error->source == ENCODING_UTF_8
                          ? message_format("U+%04X", encoding_decode(ENCODING_UTF_8, error->bytes, error->length))
                          : string_dump(bytes);
    if (error->source == transcoder->source && error->destination == transcoder->destination)
        return message_format("%V from %s to %s", character, encoding_name(error->source),
                              encoding_name(error->destination));
    value message = message_format("%V to %s in conversion from %s", character, encoding_name(error->destination),
                                   encoding_name(transcoder->source));
    for (int step = transcoder->source; step != transcoder->destination;) {
        step = transcoder_next_step(transcoder, step);
        string_append(message, message_format(" to %s", encoding_name(step)));
    }
    return message;
}

static value invalid_message(enum transcoder_status status, value bytes, value unread, int encoding)
{
    const char *name = encoding_name(encoding);
    if (status == TRANSCODER_INCOMPLETE)
        return message_format("incomplete %V on %s", string_dump(bytes), name);
    if (is_nil(unread))
        return message_format("%V on %s", string_dump(bytes), name);
    return message_format("%V followed by %V on %s", string_dump(bytes), string_dump(unread), name);
}

value transcoder_exception(const struct transcoder *transcoder, enum transcoder_status status)
{
    const struct transcoder_error *error = &transcoder->error;
    value bytes = string_new(error->bytes, error->length, ENCODING_BINARY);
    value exception;
    if (status == TRANSCODER_UNDEFINED) {
        exception =
            error_new(encoding_error_class(ENCODING_UNDEFINED_CONVERSION), undefined_message(transcoder, bytes));
        string_set_encoding(bytes, error->source);
    } else {
        value unread = VALUE_NIL;
        if (error->unread_length > 0)
            unread = string_new(error->bytes + error->length, error->unread_length, ENCODING_BINARY);
        exception = error_new(encoding_error_class(ENCODING_INVALID_BYTE_SEQUENCE),
                              invalid_message(status, bytes, unread, error->source));
        field_set(exception, SYM("readagain_bytes"), unread);
        field_set(exception, SYM("incomplete_input"), boolean(status == TRANSCODER_INCOMPLETE));
    }
    field_set(exception, SYM("error_bytes"), bytes);
    field_set(exception, SYM("source_encoding"), encoding_object(error->source));
    field_set(exception, SYM("destination_encoding"), encoding_object(error->destination));
    return exception;
}

static value name_or_nil(value encoding)
{
    return is_nil(encoding) ? encoding : string_from_text(encoding_name(encoding_from_value(encoding)));
}

static value method_source_encoding_name(value self, int argc, const value *argv)
{
    return name_or_nil(field_get(self, SYM("source_encoding")));
}

static value method_destination_encoding_name(value self, int argc, const value *argv)
{
    return name_or_nil(field_get(self, SYM("destination_encoding")));
}

static const struct builtin methods[] = {
    {"source_encoding_name", method_source_encoding_name, 0, 0, 0},
    {"destination_encoding_name", method_destination_encoding_name, 0, 0, 0},
    {0},
};

static void define_reader(value klass, value name, value field)
{
    struct method *reader = method_new(METHOD_FIELD_READER);
    reader->body.field = field;
    method_add(klass, name, reader, VISIBILITY_PUBLIC);
}

static void define_common_methods(value klass)
{
    define_methods(klass, methods);
    define_reader(klass, SYM("source_encoding"), SYM("source_encoding"));
    define_reader(klass, SYM("destination_encoding"), SYM("destination_encoding"));
}

void transcoder_define_errors(void)
{
    define_common_methods(encoding_error_class(ENCODING_UNDEFINED_CONVERSION));
    define_reader(encoding_error_class(ENCODING_UNDEFINED_CONVERSION), SYM("error_char"), SYM("error_bytes"));
    define_common_methods(encoding_error_class(ENCODING_INVALID_BYTE_SEQUENCE));
    define_reader(encoding_error_class(ENCODING_INVALID_BYTE_SEQUENCE), SYM("error_bytes"), SYM("error_bytes"));
    define_reader(encoding_error_class(ENCODING_INVALID_BYTE_SEQUENCE), SYM("readagain_bytes"), SYM("readagain_bytes"));
    define_reader(encoding_error_class(ENCODING_INVALID_BYTE_SEQUENCE), SYM("incomplete_input?"),
                  SYM("incomplete_input"));
}
