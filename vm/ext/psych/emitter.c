/* Psych::Emitter: a handler whose events libyaml writes to an IO. */
#include "vm/core/encoding/encoding.h"
#include "vm/ext/psych/psych.h"

struct emitter {
    struct native native;
    yaml_emitter_t writer;
    value io;
    value thrown;
    bool busy; /* Inside libyaml, which must not be entered again from the IO's `write`. */
};

struct piece {
    value io;
    const unsigned char *bytes;
    size_t length;
};

static void trace(void *native, struct gc_visitor *visitor)
{
    struct emitter *emitter = native;
    gc_visit(visitor, &emitter->io);
    gc_visit(visitor, &emitter->thrown);
}

static void cleanup(void *native)
{
    yaml_emitter_delete(&((struct emitter *)native)->writer);
}

static const struct native_type emitter_type = {.name = "Psych::Emitter", .trace = trace, .cleanup = cleanup};

static value write_piece(void *data)
{
    struct piece *piece = data;
    return CALL(piece->io, "write", string_new((const char *)piece->bytes, (long)piece->length, ENCODING_UTF_8));
}

static int write_to_io(void *data, unsigned char *bytes, size_t length)
{
    struct emitter *emitter = data;
    value thrown;
    error_protect(write_piece, &(struct piece){emitter->io, bytes, length}, &thrown);
    STORE(emitter, emitter->thrown, thrown);
    return !thrown;
}

static value allocate(value klass)
{
    struct emitter *emitter = native_new(klass, &emitter_type, sizeof *emitter);
    if (!yaml_emitter_initialize(&emitter->writer))
        error_raise(error_no_memory, "failed to allocate a YAML emitter");
    yaml_emitter_set_unicode(&emitter->writer, 1);
    yaml_emitter_set_indent(&emitter->writer, 2);
    yaml_emitter_set_output(&emitter->writer, write_to_io, emitter);
    return (value)emitter;
}

static struct emitter *emitter_of(value object)
{
    struct emitter *emitter = native_get(object, &emitter_type);
    if (emitter->busy)
        error_raise(error_runtime, "the emitter is in the middle of writing");
    return emitter;
}

/* `built` is what the event's initialiser returned. libyaml takes the event over. */
static value emit(value self, int built, yaml_event_t *event)
{
    if (!built)
        error_raise(error_runtime, "invalid UTF-8 in a YAML event");
    struct emitter *emitter = (struct emitter *)self;
    if (emitter->busy || emitter->writer.error != YAML_NO_ERROR) {
        yaml_event_delete(event);
        error_raise(error_runtime, "%s", emitter_of(self)->writer.problem ? emitter->writer.problem : "out of memory");
    }
    emitter->busy = true;
    bool emitted = yaml_emitter_emit(&emitter->writer, event);
    emitter->busy = false;
    if (emitter->thrown)
        error_rethrow(emitter->thrown);
    if (!emitted)
        error_raise(error_runtime, "%s", emitter->writer.problem ? emitter->writer.problem : "out of memory");
    return self;
}

static value as_utf8(value text)
{
    if (!is_string(text))
        error_raise(error_type, "wrong argument type %K (expected String)", text);
    return string_transcode_if_possible(text, ENCODING_UTF_8);
}

static yaml_char_t *text_or_null(value text)
{
    return is_nil(text) ? NULL : (yaml_char_t *)string_to_text(string_copy(as_utf8(text)));
}

static value emitter_start_stream(value self, int argc, const value *argv)
{
    if (!is_fixnum(argv[0]))
        error_raise(error_type, "wrong argument type %K (expected Integer)", argv[0]);
    yaml_event_t event;
    return emit(self, yaml_stream_start_event_initialize(&event, convert_to_int(argv[0])), &event);
}

static value emitter_end_stream(value self, int argc, const value *argv)
{
    yaml_event_t event;
    return emit(self, yaml_stream_end_event_initialize(&event), &event);
}

/* Nothing keeps the directives' text alive, so they must be used before the next allocation. */
static void read_tags(value tags, yaml_tag_directive_t *directives, long count)
{
    value texts = array_new(2 * count);
    for (long index = 0; index < count; index++) {
        value pair = convert_to_array(array_at(tags, index));
        if (array_length(pair) < 2)
            error_raise(error_runtime, "tag tuple must be of length 2");
        for (long part = 0; part < 2; part++) {
            value text = string_copy(as_utf8(convert_to_string(array_at(pair, part))));
            string_append_bytes(text, "", 1);
            array_push(texts, text);
        }
    }
    for (long index = 0; index < count; index++) {
        directives[index].handle = (yaml_char_t *)string_bytes(array_at(texts, 2 * index));
        directives[index].prefix = (yaml_char_t *)string_bytes(array_at(texts, 2 * index + 1));
    }
}

static value emitter_start_document(value self, int argc, const value *argv)
{
    value numbers = convert_to_array(argv[0]);
    bool versioned = array_length(numbers) > 0;
    yaml_version_directive_t version = {0};
    if (versioned)
        version =
            (yaml_version_directive_t){convert_to_int(array_at(numbers, 0)), convert_to_int(array_at(numbers, 1))};
    value tags = is_truthy(argv[1]) ? convert_to_array(argv[1]) : array_new(0);
    long count = array_length(tags);
    yaml_tag_directive_t *directives = scratch_bytes((count + 1) * sizeof *directives);
    read_tags(tags, directives, count);
    yaml_event_t event;
    return emit(self,
                yaml_document_start_event_initialize(&event, versioned ? &version : NULL, directives,
                                                     directives + count, is_truthy(argv[2])),
                &event);
}

static value emitter_end_document(value self, int argc, const value *argv)
{
    yaml_event_t event;
    return emit(self, yaml_document_end_event_initialize(&event, argc > 0 && is_truthy(argv[0])), &event);
}

static value emitter_scalar(value self, int argc, const value *argv)
{
    int style = convert_to_int(argv[5]);
    yaml_char_t *anchor = text_or_null(argv[1]);
    yaml_char_t *tag = text_or_null(argv[2]);
    value text = as_utf8(argv[0]);
    int length = convert_to_int(fixnum(string_length(text)));
    yaml_event_t event;
    return emit(self,
                yaml_scalar_event_initialize(&event, anchor, tag, (yaml_char_t *)string_bytes(text), length,
                                             is_truthy(argv[3]), is_truthy(argv[4]), style),
                &event);
}

static value emitter_start_sequence(value self, int argc, const value *argv)
{
    yaml_event_t event;
    return emit(self,
                yaml_sequence_start_event_initialize(&event, text_or_null(argv[0]), text_or_null(argv[1]),
                                                     is_truthy(argv[2]), convert_to_int(argv[3])),
                &event);
}

static value emitter_end_sequence(value self, int argc, const value *argv)
{
    yaml_event_t event;
    return emit(self, yaml_sequence_end_event_initialize(&event), &event);
}

static value emitter_start_mapping(value self, int argc, const value *argv)
{
    yaml_event_t event;
    return emit(self,
                yaml_mapping_start_event_initialize(&event, text_or_null(argv[0]), text_or_null(argv[1]),
                                                    is_truthy(argv[2]), convert_to_int(argv[3])),
                &event);
}

static value emitter_end_mapping(value self, int argc, const value *argv)
{
    yaml_event_t event;
    return emit(self, yaml_mapping_end_event_initialize(&event), &event);
}

static value emitter_alias(value self, int argc, const value *argv)
{
    yaml_event_t event;
    return emit(self, yaml_alias_event_initialize(&event, text_or_null(as_utf8(argv[0]))), &event);
}

static value emitter_canonical(value self, int argc, const value *argv)
{
    return boolean(emitter_of(self)->writer.canonical);
}

static value emitter_set_canonical(value self, int argc, const value *argv)
{
    yaml_emitter_set_canonical(&emitter_of(self)->writer, argv[0] == VALUE_TRUE);
    return argv[0];
}

static value emitter_indentation(value self, int argc, const value *argv)
{
    return fixnum(emitter_of(self)->writer.best_indent);
}

static value emitter_set_indentation(value self, int argc, const value *argv)
{
    yaml_emitter_set_indent(&emitter_of(self)->writer, convert_to_int(argv[0]));
    return argv[0];
}

static value emitter_line_width(value self, int argc, const value *argv)
{
    return fixnum(emitter_of(self)->writer.best_width);
}

static value emitter_set_line_width(value self, int argc, const value *argv)
{
    yaml_emitter_set_width(&emitter_of(self)->writer, convert_to_int(argv[0]));
    return argv[0];
}

static value emitter_initialize(value self, int argc, const value *argv)
{
    struct emitter *emitter = emitter_of(self);
    STORE(emitter, emitter->io, argv[0]);
    if (argc > 1) {
        emitter_set_line_width(self, 1, (value[]){CALL(argv[1], "line_width")});
        emitter_set_indentation(self, 1, (value[]){CALL(argv[1], "indentation")});
        emitter_set_canonical(self, 1, (value[]){CALL(argv[1], "canonical")});
    }
    return self;
}

static const struct builtin methods[] = {
    {"initialize", emitter_initialize, 1, 2, BUILTIN_PRIVATE},
    {"start_stream", emitter_start_stream, 1, 1, 0},
    {"end_stream", emitter_end_stream, 0, 0, 0},
    {"start_document", emitter_start_document, 3, 3, 0},
    {"end_document", emitter_end_document, 0, 1, 0},
    {"scalar", emitter_scalar, 6, 6, 0},
    {"start_sequence", emitter_start_sequence, 4, 4, 0},
    {"end_sequence", emitter_end_sequence, 0, 0, 0},
    {"start_mapping", emitter_start_mapping, 4, 4, 0},
    {"end_mapping", emitter_end_mapping, 0, 0, 0},
    {"alias", emitter_alias, 1, 1, 0},
    {"canonical", emitter_canonical, 0, 0, 0},
    {"canonical=", emitter_set_canonical, 1, 1, 0},
    {"indentation", emitter_indentation, 0, 0, 0},
    {"indentation=", emitter_set_indentation, 1, 1, 0},
    {"line_width", emitter_line_width, 0, 0, 0},
    {"line_width=", emitter_set_line_width, 1, 1, 0},
    {0},
};

void psych_emitter_initialize(value psych)
{
    value klass = class_define(psych, "Emitter", class_define(psych, "Handler", class_object));
    class_set_allocator(klass, allocate);
    define_methods(klass, methods);
}
