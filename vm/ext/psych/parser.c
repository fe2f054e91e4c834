/* Psych::Parser: libyaml's events as calls on a handler. Each parse has its own libyaml parser, so a handler may start
 * another. */
#include "vm/core/encoding/encoding.h"
#include "vm/ext/psych/psych.h"

struct parser {
    struct native native;
    yaml_mark_t mark;
};

struct parse {
    yaml_parser_t reader;
    yaml_event_t event;
    struct parser *parser;
    value handler;
    value source;
    value path;
    size_t wanted;
    value thrown;
};

static const struct native_type parser_type = {.name = "Psych::Parser"};
static value psych_module;

static value allocate(value klass)
{
    return (value)native_new(klass, &parser_type, sizeof(struct parser));
}

static value read_piece(void *data)
{
    struct parse *parse = data;
    value piece = CALL(parse->source, "read", fixnum((long)parse->wanted));
    if (is_nil(piece))
        return piece;
    piece = convert_to_string(piece);
    if ((size_t)string_length(piece) > parse->wanted)
        error_raise(error_io, "read gave more than the %ld bytes asked for", (long)parse->wanted);
    return piece;
}

static int read_from_io(void *data, unsigned char *buffer, size_t size, size_t *count)
{
    struct parse *parse = data;
    parse->wanted = size;
    value piece = error_protect(read_piece, parse, &parse->thrown);
    if (parse->thrown)
        return 0;
    *count = is_nil(piece) ? 0 : string_length(piece);
    if (*count > 0)
        memcpy(buffer, string_bytes(piece), *count);
    return 1;
}

static yaml_encoding_t yaml_encoding_of(int encoding)
{
    if (encoding == ENCODING_UTF_8 || encoding == ENCODING_US_ASCII)
        return YAML_UTF8_ENCODING;
    if (strcmp(encoding_name(encoding), "UTF-16LE") == 0)
        return YAML_UTF16LE_ENCODING;
    return strcmp(encoding_name(encoding), "UTF-16BE") == 0 ? YAML_UTF16BE_ENCODING : YAML_ANY_ENCODING;
}

static void attach_source(struct parse *parse)
{
    int encoding;
    if (responds_to(parse->source, SYM("read"), false)) {
        value external = call_if_responds(parse->source, SYM("external_encoding"), ARGUMENTS());
        encoding = is_undefined(external) || is_nil(external) ? ENCODING_BINARY : encoding_from_value(external);
        yaml_parser_set_input(&parse->reader, read_from_io, parse);
    } else {
        value text = convert_to_string(parse->source);
        if (string_encoding(text) != ENCODING_BINARY && yaml_encoding_of(string_encoding(text)) == YAML_ANY_ENCODING)
            text = string_transcode_if_possible(text, ENCODING_UTF_8);
        parse->source = string_frozen(text);
        encoding = string_encoding(text);
        yaml_parser_set_input_string(&parse->reader, (unsigned char *)string_bytes(parse->source), string_length(text));
    }
    if (yaml_encoding_of(encoding) != YAML_ANY_ENCODING)
        yaml_parser_set_encoding(&parse->reader, yaml_encoding_of(encoding));
}

static value text_of_length(const yaml_char_t *text, size_t length)
{
    value string = string_new((const char *)text, (long)length, ENCODING_UTF_8);
    return encoding_default_internal() < 0 ? string : string_transcode_if_possible(string, encoding_default_internal());
}

static value text_or_nil(const void *text)
{
    return text ? text_of_length(text, strlen(text)) : VALUE_NIL;
}

static value complaint_or_nil(const char *text)
{
    return text ? string_new(text, (long)strlen(text), ENCODING_US_ASCII) : VALUE_NIL;
}

static _Noreturn void raise_failure(const struct parse *parse)
{
    if (parse->thrown)
        error_rethrow(parse->thrown);
    const yaml_parser_t *reader = &parse->reader;
    value details[] = {parse->path,
                       fixnum((long)reader->context_mark.line + 1),
                       fixnum((long)reader->context_mark.column + 1),
                       fixnum((long)reader->problem_offset),
                       complaint_or_nil(reader->problem),
                       complaint_or_nil(reader->context)};
    error_raise_exception(
        object_new(constant_get(psych_module, SYM("SyntaxError"), CONSTANT_OWN), COUNT_OF(details), details));
}

static void start_document(value handler, const yaml_event_t *event)
{
    const yaml_version_directive_t *version = event->data.document_start.version_directive;
    value tags = array_new(0);
    for (const yaml_tag_directive_t *tag = event->data.document_start.tag_directives.start;
         tag != event->data.document_start.tag_directives.end; tag++)
        array_push(tags, ARRAY(text_or_nil(tag->handle), text_or_nil(tag->prefix)));
    CALL(handler, "start_document", version ? ARRAY(fixnum(version->major), fixnum(version->minor)) : array_new(0),
         tags, boolean(event->data.document_start.implicit));
}

static void dispatch(value handler, const yaml_event_t *event)
{
    switch (event->type) {
    case YAML_STREAM_START_EVENT:
        CALL(handler, "start_stream", fixnum(event->data.stream_start.encoding));
        break;
    case YAML_DOCUMENT_START_EVENT:
        start_document(handler, event);
        break;
    case YAML_DOCUMENT_END_EVENT:
        CALL(handler, "end_document", boolean(event->data.document_end.implicit));
        break;
    case YAML_ALIAS_EVENT:
        CALL(handler, "alias", text_or_nil(event->data.alias.anchor));
        break;
    case YAML_SCALAR_EVENT:
        CALL(handler, "scalar", text_of_length(event->data.scalar.value, event->data.scalar.length),
             text_or_nil(event->data.scalar.anchor), text_or_nil(event->data.scalar.tag),
             boolean(event->data.scalar.plain_implicit), boolean(event->data.scalar.quoted_implicit),
             fixnum(event->data.scalar.style));
        break;
    case YAML_SEQUENCE_START_EVENT:
        CALL(handler, "start_sequence", text_or_nil(event->data.sequence_start.anchor),
             text_or_nil(event->data.sequence_start.tag), boolean(event->data.sequence_start.implicit),
             fixnum(event->data.sequence_start.style));
        break;
    case YAML_SEQUENCE_END_EVENT:
        CALL(handler, "end_sequence");
        break;
    case YAML_MAPPING_START_EVENT:
        CALL(handler, "start_mapping", text_or_nil(event->data.mapping_start.anchor),
             text_or_nil(event->data.mapping_start.tag), boolean(event->data.mapping_start.implicit),
             fixnum(event->data.mapping_start.style));
        break;
    case YAML_MAPPING_END_EVENT:
        CALL(handler, "end_mapping");
        break;
    case YAML_STREAM_END_EVENT:
        CALL(handler, "end_stream");
        break;
    case YAML_NO_EVENT:
        CALL(handler, "empty");
        break;
    }
}

static value run(void *data)
{
    struct parse *parse = data;
    yaml_event_t *event = &parse->event;
    attach_source(parse);
    do {
        yaml_event_delete(event);
        bool parsed = yaml_parser_parse(&parse->reader, event);
        parse->parser->mark = parse->reader.mark;
        if (!parsed)
            raise_failure(parse);
        CALL(parse->handler, "event_location", fixnum((long)event->start_mark.line),
             fixnum((long)event->start_mark.column), fixnum((long)event->end_mark.line),
             fixnum((long)event->end_mark.column));
        dispatch(parse->handler, event);
    } while (event->type != YAML_STREAM_END_EVENT);
    return (value)parse->parser;
}

static value release(void *data)
{
    struct parse *parse = data;
    yaml_event_delete(&parse->event);
    yaml_parser_delete(&parse->reader);
    return VALUE_NIL;
}

static value parser_parse(value self, int argc, const value *argv)
{
    struct parse parse = {
        .parser = native_get(self, &parser_type), .handler = argv[0], .source = argv[1], .path = argv[2]};
    if (!yaml_parser_initialize(&parse.reader))
        error_raise(error_no_memory, "failed to allocate a YAML parser");
    return error_ensure(run, release, &parse);
}

static value parser_mark(value self, int argc, const value *argv)
{
    yaml_mark_t mark = ((struct parser *)native_get(self, &parser_type))->mark;
    return CALL(constant_get(class_of(self), SYM("Mark"), CONSTANT_INHERITED), "new", fixnum((long)mark.index),
                fixnum((long)mark.line), fixnum((long)mark.column));
}

static const struct builtin methods[] = {
    {"_native_parse", parser_parse, 3, 3, BUILTIN_PRIVATE},
    {"mark", parser_mark, 0, 0, 0},
    {0},
};

void psych_parser_initialize(value psych)
{
    psych_module = psych;
    value klass = class_define(psych, "Parser", class_object);
    class_set_allocator(klass, allocate);
    define_methods(klass, methods);
    constant_define(klass, "ANY", fixnum(YAML_ANY_ENCODING));
    constant_define(klass, "UTF8", fixnum(YAML_UTF8_ENCODING));
    constant_define(klass, "UTF16LE", fixnum(YAML_UTF16LE_ENCODING));
    constant_define(klass, "UTF16BE", fixnum(YAML_UTF16BE_ENCODING));
}
