/* Encoding::Converter: a transcoder, with the input it has taken but not used and the output that did not fit. */
#include "vm/core/encoding/transcoder.h"

struct converter {
    struct native native;
    struct transcoder transcoder;
    value pending_input; /* False until initialised. */
    value pending_output;
    long unread_length; /* How much of the pending input `putback` may return. */
    enum transcoder_status status;
    bool finished;
};

static void trace_converter(void *native, struct gc_visitor *visitor)
{
    struct converter *converter = native;
    gc_visit(visitor, &converter->transcoder.replacement);
    gc_visit(visitor, &converter->transcoder.fallback);
    gc_visit(visitor, &converter->pending_input);
    gc_visit(visitor, &converter->pending_output);
}

static const struct native_type converter_type = {.name = "Encoding::Converter", .trace = trace_converter};

static value allocate_converter(value klass)
{
    return (value)native_new(klass, &converter_type, sizeof(struct converter));
}

static struct converter *converter_of(value self)
{
    struct converter *converter = native_get(self, &converter_type);
    if (!converter->pending_input)
        error_raise(error_type, "uninitialized encoding converter");
    return converter;
}

static value encoding_or_nil(int encoding)
{
    return encoding < 0 ? VALUE_NIL : encoding_object(encoding);
}

/* Creation */

static struct transcoder transcoder_from_arguments(int argc, const value *argv)
{
    value options = keywords_take(&argc, argv);
    arguments_check_count(argc, 2, is_nil(options) ? 3 : 2);
    struct transcoder transcoder = {0};
    transcoder_read_options(&transcoder, argc == 3 && is_hash(argv[2]) ? argv[2] : options);
    if (argc == 3 && !is_nil(argv[2]) && !is_hash(argv[2]))
        transcoder.flags = convert_to_int(argv[2]);
    transcoder.fallback = VALUE_NIL;
    value source = is_encoding(argv[0]) ? argv[0] : string_argument(argv[0]);
    value destination = is_encoding(argv[1]) ? argv[1] : string_argument(argv[1]);
    transcoder.source = encoding_try_from_value(source);
    transcoder.destination = encoding_try_from_value(destination);
    if (is_string(source) && is_string(destination) && string_length(source) + string_length(destination) == 0)
        return transcoder;
    if (transcoder.source < 0 || transcoder.destination < 0 || transcoder.source == transcoder.destination ||
        !transcoder_supports(transcoder.source) || !transcoder_supports(transcoder.destination))
        transcoder_raise_not_found(source, destination, transcoder.flags);
    return transcoder;
}

/* The inverse of path_of. */
static struct transcoder transcoder_from_path(value path)
{
    value source = string_from_text("");
    value destination = source;
    unsigned flags = 0;
    for (long i = 0; i < array_length(path); i++) {
        value step = array_at(path, i);
        if (is_array(step)) {
            source = source == destination ? array_at(step, 0) : source;
            destination = array_at(step, 1);
            continue;
        }
        unsigned flag = TRANSCODER_XML_ATTR_QUOTE_DECORATOR;
        while (flag && !array_includes(transcoder_decorator_names(flag), step))
            flag >>= 1;
        if (!flag)
            error_raise(error_argument, "decoration failed: %V", step);
        flags |= flag;
    }
    return transcoder_from_arguments(3, (value[]){source, destination, fixnum(flags)});
}

static value method_initialize(value self, int argc, const value *argv)
{
    struct converter *converter = native_get(self, &converter_type);
    struct transcoder transcoder =
        argc == 1 && is_array(argv[0]) ? transcoder_from_path(argv[0]) : transcoder_from_arguments(argc, argv);
    gc_barrier(converter);
    converter->transcoder = transcoder;
    STORE(converter, converter->pending_output, string_with_capacity(0, ENCODING_BINARY));
    STORE(converter, converter->pending_input, string_with_capacity(0, ENCODING_BINARY));
    converter->unread_length = 0;
    return self;
}

static value path_of(const struct transcoder *transcoder)
{
    value path = array_new(0);
    int from = transcoder->source;
    for (int next; from != transcoder->destination; from = next) {
        next = transcoder_next_step(transcoder, from);
        array_push(path, ARRAY(encoding_object(from), encoding_object(next)));
    }
    /* Decorators work on ASCII, so they come before a step that leaves it. */
    value last = from >= 0 && !encoding_is_ascii_compatible(transcoder->destination) ? array_pop(path) : VALUE_NIL;
    value decorators = transcoder_decorator_names(transcoder->flags);
    array_append_values(path, array_length(decorators), array_items(decorators));
    if (!is_nil(last))
        array_push(path, last);
    return path;
}

static value method_search_convpath(value self, int argc, const value *argv)
{
    struct transcoder transcoder = transcoder_from_arguments(argc, argv);
    return path_of(&transcoder);
}

static value method_asciicompat_encoding(value self, int argc, const value *argv)
{
    int encoding = encoding_try_from_value(argv[0]);
    if (encoding == ENCODING_ISO_2022_JP)
        return encoding_object(ENCODING_STATELESS_ISO_2022_JP);
    if (encoding == ENCODING_CP50220 || encoding == ENCODING_CP50221)
        return encoding_object(ENCODING_CP51932);
    return encoding >= ENCODING_UTF_16BE && encoding <= ENCODING_UTF_32 ? encoding_object(ENCODING_UTF_8) : VALUE_NIL;
}

/* Converting */

static void drop_front(value string, long length)
{
    string_check_mutable(string);
    string_keep(string, length, string_length(string) - length);
}

/* Takes from `source`, which may be nil, and leaves what it makes in the pending output. */
static enum transcoder_status consume(struct converter *converter, value source, long limit, bool final)
{
    long held = string_length(converter->pending_input);
    value input = is_nil(source) ? converter->pending_input : source;
    if (held > 0 && !is_nil(source)) {
        input = string_copy(converter->pending_input);
        string_append_bytes(input, string_bytes(source), string_length(source));
    }
    const char *start = string_bytes(input);
    const char *cursor = start;
    enum transcoder_status status =
        transcoder_run(&converter->transcoder, &cursor, string_end(input), converter->pending_output, limit, final);
    converter->unread_length = status == TRANSCODER_INVALID ? converter->transcoder.error.unread_length : 0;
    long used = cursor - start;
    long taken = status == TRANSCODER_SOURCE_EMPTY ? string_length(input) : used + converter->unread_length;
    taken = taken < held ? held : taken;
    STORE(converter, converter->pending_input, string_new(cursor, taken - used, ENCODING_BINARY));
    if (taken > held)
        drop_front(source, taken - held);
    return status;
}

/* Appends at most `limit` bytes to `destination`. */
static enum transcoder_status convert(struct converter *converter, value source, value destination, long limit,
                                      bool final)
{
    if (converter->transcoder.destination >= 0)
        string_set_encoding(destination, converter->transcoder.destination);
    bool has_input = !is_nil(source) && string_length(source) > 0;
    enum transcoder_status status =
        converter->finished && !has_input ? TRANSCODER_FINISHED : consume(converter, source, limit, final);
    converter->finished = status == TRANSCODER_FINISHED;
    long length = smaller_of(limit, string_length(converter->pending_output));
    string_append_bytes(destination, string_bytes(converter->pending_output), length);
    drop_front(converter->pending_output, length);
    if (status < TRANSCODER_INVALID && string_length(converter->pending_output) > 0)
        status = TRANSCODER_DESTINATION_FULL;
    converter->status = status;
    return status;
}

static value status_symbol(enum transcoder_status status)
{
    const value symbols[] = {SYM("source_buffer_empty"),   SYM("finished"),         SYM("destination_buffer_full"),
                             SYM("invalid_byte_sequence"), SYM("incomplete_input"), SYM("undefined_conversion")};
    return symbols[status];
}

static bool is_partial(value options)
{
    if (is_hash(options))
        return is_truthy(hash_get(options, SYM("partial_input")));
    return !is_nil(options) && (convert_to_int(options) & TRANSCODER_PARTIAL_INPUT);
}

static value method_primitive_convert(value self, int argc, const value *argv)
{
    struct converter *converter = converter_of(self);
    value options = keywords_take(&argc, argv);
    arguments_check_count(argc, 2, 5);
    bool at_end = argc < 3 || is_nil(argv[2]);
    long offset = at_end ? 0 : convert_to_long(argv[2]);
    long limit = argc < 4 || is_nil(argv[3]) ? LONG_MAX : convert_to_long(argv[3]);
    bool partial = is_partial(argc == 5 ? argv[4] : options);
    value destination = string_argument(argv[1]);
    value source = is_nil(argv[0]) ? VALUE_NIL : string_argument(argv[0]);
    string_check_mutable(destination);
    if (offset < 0 || limit < 0)
        error_raise(error_argument, "negative output_byte%s", offset < 0 ? "offset" : "size");
    if (offset > string_length(destination))
        error_raise(error_argument, "output_byteoffset too big");
    if (!at_end)
        string_keep(destination, 0, offset);
    return status_symbol(convert(converter, source, destination, limit, !partial));
}

static value convert_or_raise(struct converter *converter, value source, bool final)
{
    value destination = string_with_capacity(0, is_nil(source) ? ENCODING_BINARY : string_encoding(source));
    enum transcoder_status status = convert(converter, source, destination, LONG_MAX, final);
    if (status >= TRANSCODER_INVALID)
        error_raise_exception(transcoder_exception(&converter->transcoder, status));
    return destination;
}

static value method_convert(value self, int argc, const value *argv)
{
    value source = string_copy(string_argument(argv[0]));
    if (converter_of(self)->finished)
        error_raise(error_argument, "converter already finished");
    return convert_or_raise(converter_of(self), source, false);
}

static value method_finish(value self, int argc, const value *argv)
{
    return convert_or_raise(converter_of(self), VALUE_NIL, true);
}

static value method_insert_output(value self, int argc, const value *argv)
{
    struct converter *converter = converter_of(self);
    value text = string_argument(argv[0]);
    if (!transcoder_insert(&converter->transcoder, text, converter->pending_output))
        error_raise(encoding_error_class(ENCODING_UNDEFINED_CONVERSION), "%I cannot be converted to %s", text,
                    encoding_name(converter->transcoder.destination));
    return VALUE_NIL;
}

static value method_putback(value self, int argc, const value *argv)
{
    struct converter *converter = converter_of(self);
    long most = argc > 0 && !is_nil(argv[0]) ? convert_to_int(argv[0]) : LONG_MAX;
    long length = smaller_of(most, converter->unread_length);
    int encoding = converter->transcoder.source < 0 ? ENCODING_BINARY : converter->transcoder.source;
    value bytes = string_new(NULL, length, encoding);
    memcpy(string_bytes(bytes), string_end(converter->pending_input) - length, length);
    string_keep(converter->pending_input, 0, string_length(converter->pending_input) - length);
    converter->unread_length -= length;
    return bytes;
}

/* State */

static value method_primitive_errinfo(value self, int argc, const value *argv)
{
    struct converter *converter = converter_of(self);
    const struct transcoder_error *error = &converter->transcoder.error;
    if (converter->status < TRANSCODER_INVALID)
        return ARRAY(status_symbol(converter->status), VALUE_NIL, VALUE_NIL, VALUE_NIL, VALUE_NIL);
    return ARRAY(status_symbol(converter->status), string_from_text(encoding_name(error->source)),
                 string_from_text(encoding_name(error->destination)),
                 string_new(error->bytes, error->length, ENCODING_BINARY),
                 string_new(error->bytes + error->length, error->unread_length, ENCODING_BINARY));
}

static value method_last_error(value self, int argc, const value *argv)
{
    struct converter *converter = converter_of(self);
    return converter->status < TRANSCODER_INVALID ? VALUE_NIL
                                                  : transcoder_exception(&converter->transcoder, converter->status);
}

static value method_replacement(value self, int argc, const value *argv)
{
    return string_copy(transcoder_replacement(&converter_of(self)->transcoder));
}

static value method_set_replacement(value self, int argc, const value *argv)
{
    struct converter *converter = converter_of(self);
    value replacement = string_frozen(string_argument(argv[0]));
    struct transcoder probe = converter->transcoder;
    if (string_is_broken(replacement))
        error_raise(error_argument, "replacement string is broken: %V as %s", string_dump(replacement),
                    encoding_name(string_encoding(replacement)));
    if (!transcoder_insert(&probe, replacement, string_with_capacity(0, ENCODING_BINARY)))
        error_raise(encoding_error_class(ENCODING_UNDEFINED_CONVERSION), "replacement character setup failed");
    STORE(converter, converter->transcoder.replacement, replacement);
    return argv[0];
}

static value method_source_encoding(value self, int argc, const value *argv)
{
    return encoding_or_nil(converter_of(self)->transcoder.source);
}

static value method_destination_encoding(value self, int argc, const value *argv)
{
    return encoding_or_nil(converter_of(self)->transcoder.destination);
}

static value method_convpath(value self, int argc, const value *argv)
{
    return path_of(&converter_of(self)->transcoder);
}

static value method_inspect(value self, int argc, const value *argv)
{
    if (!((struct converter *)native_get(self, &converter_type))->pending_input)
        return message_format("#<%T: uninitialized>", self);
    return message_format("#<%T: %V to %V>", self, method_source_encoding(self, 0, NULL),
                          method_destination_encoding(self, 0, NULL));
}

static value method_equal(value self, int argc, const value *argv)
{
    if (!is_native(argv[0], &converter_type))
        return VALUE_NIL;
    const struct transcoder *left = &converter_of(self)->transcoder;
    const struct transcoder *right = &converter_of(argv[0])->transcoder;
    return boolean(left->source == right->source && left->destination == right->destination &&
                   left->flags == right->flags && values_equal(left->replacement, right->replacement));
}

static const struct builtin methods[] = {
    {"initialize", method_initialize, 1, 3, BUILTIN_PRIVATE},
    {"primitive_convert", method_primitive_convert, 2, 5, 0},
    {"convert", method_convert, 1, 1, 0},
    {"finish", method_finish, 0, 0, 0},
    {"insert_output", method_insert_output, 1, 1, 0},
    {"putback", method_putback, 0, 1, 0},
    {"primitive_errinfo", method_primitive_errinfo, 0, 0, 0},
    {"last_error", method_last_error, 0, 0, 0},
    {"replacement", method_replacement, 0, 0, 0},
    {"replacement=", method_set_replacement, 1, 1, 0},
    {"source_encoding", method_source_encoding, 0, 0, 0},
    {"destination_encoding", method_destination_encoding, 0, 0, 0},
    {"convpath", method_convpath, 0, 0, 0},
    {"inspect", method_inspect, 0, 0, 0},
    {"==", method_equal, 1, 1, 0},
    {0},
};

static const struct builtin singleton_methods[] = {
    {"search_convpath", method_search_convpath, 2, 3, 0},
    {"asciicompat_encoding", method_asciicompat_encoding, 1, 1, 0},
    {0},
};

void encoding_converter_define(void)
{
    value klass = class_define(class_encoding, "Converter", class_object);
    class_set_allocator(klass, allocate_converter);
    define_methods(klass, methods);
    define_singleton_methods(klass, singleton_methods);
#define DEFINE_FLAG(name, bits) constant_define(klass, #name, fixnum(bits));
    TRANSCODER_FLAGS(DEFINE_FLAG)
#undef DEFINE_FLAG
}
