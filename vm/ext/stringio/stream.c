/* Opening, closing and positioning a StringIO. */
#include <errno.h>
#include <unistd.h>

#include "vm/core/runtime.h"
#include "vm/ext/stringio/stringio.h"

static void trace_stream(void *native, struct gc_visitor *visitor)
{
    gc_visit(visitor, &((struct stringio_stream *)native)->string);
}

static void trace_stringio(void *native, struct gc_visitor *visitor)
{
    gc_visit(visitor, &((struct stringio *)native)->stream);
}

static const struct native_type stream_type = {.name = "StringIO stream", .trace = trace_stream};
static const struct native_type stringio_type = {.name = "StringIO", .trace = trace_stringio};
static value class_stringio;

static value allocate_stringio(value klass)
{
    return (value)native_new(klass, &stringio_type, sizeof(struct stringio));
}

static struct stringio *stringio_of(value self)
{
    return native_get(self, &stringio_type);
}

struct stringio_stream *stringio_stream(value self)
{
    struct stringio_stream *stream = stringio_of(self)->stream;
    if (!stream)
        error_raise(error_io, "uninitialized StringIO");
    return stream;
}

static struct stringio_stream *changeable_stream(value self)
{
    object_check_frozen(self);
    return stringio_stream(self);
}

static bool is_open(value self, unsigned directions)
{
    return stringio_stream(self)->access & stringio_of(self)->open & directions;
}

struct stringio_stream *stringio_readable(value self)
{
    if (!is_open(self, STRINGIO_READ))
        error_raise(error_io, "not opened for reading");
    return changeable_stream(self);
}

struct stringio_stream *stringio_writable(value self)
{
    if (!is_open(self, STRINGIO_WRITE))
        error_raise(error_io, "not opened for writing");
    return changeable_stream(self);
}

void stringio_check_modifiable(const struct stringio_stream *stream)
{
    if (!is_nil(stream->string) && is_frozen(stream->string))
        error_raise(error_io, "not modifiable string");
}

/* Opening */

static int take_byte_order_mark(struct stringio_stream *stream)
{
    /* The mark of UTF-32LE starts with that of UTF-16LE. */
    static const int encodings[] = {ENCODING_UTF_8, ENCODING_UTF_32LE, ENCODING_UTF_32BE, ENCODING_UTF_16LE,
                                    ENCODING_UTF_16BE};
    for (size_t i = 0; i < COUNT_OF(encodings); i++) {
        char mark[CHARACTER_MAXIMUM_LENGTH];
        int length = encoding_encode(encodings[i], 0xfeff, mark);
        if (stringio_size(stream) >= length && memcmp(string_bytes(stream->string), mark, length) == 0) {
            stream->position = length;
            stream->encoding = encodings[i];
            return encodings[i];
        }
    }
    return -1;
}

static unsigned access_for(value string)
{
    return !is_nil(string) && is_frozen(string) ? STRINGIO_READ : STRINGIO_READ | STRINGIO_WRITE;
}

static value method_initialize(value self, int argc, const value *argv)
{
    value options = keywords_take(&argc, argv);
    arguments_check_count(argc, 0, 2);
    struct stringio_mode mode = stringio_parse_mode(argc > 1 ? argv[1] : VALUE_NIL, options);
    value string = argc == 0 ? string_with_capacity(0, encoding_default_external()) : argv[0];
    if (!is_nil(string))
        string = string_argument(string);
    if (mode.access & STRINGIO_WRITE & ~access_for(string))
        error_raise_errno(EACCES, NULL);
    if ((mode.access & STRINGIO_TRUNCATE) && !is_nil(string)) {
        string_check_mutable(string);
        string_keep(string, 0, 0);
    }
    struct stringio *stringio = stringio_of(self);
    if (!stringio->stream)
        STORE(stringio, stringio->stream, native_new(VALUE_NIL, &stream_type, sizeof *stringio->stream));
    struct stringio_stream *stream = stringio->stream;
    STORE(stream, stream->string, string);
    stream->position = stream->line_number = 0;
    stream->encoding = argc == 1 && !is_nil(string) ? string_encoding(string) : mode.encoding;
    stringio->open = stream->access = mode.access ? mode.access : access_for(string);
    if (mode.reads_byte_order_mark)
        take_byte_order_mark(stream);
    return self;
}

static value method_initialize_copy(value self, int argc, const value *argv)
{
    value source = convert_to_class(argv[0], class_stringio, SYM("to_strio"));
    STORE(self, stringio_of(self)->stream, stringio_stream(source));
    stringio_of(self)->open = stringio_of(source)->open;
    return self;
}

static value method_reopen(value self, int argc, const value *argv)
{
    struct stringio_stream *stream = changeable_stream(self);
    if (argc == 1 && !is_string(argv[0]))
        return method_initialize_copy(self, argc, argv);
    if (argc > 0)
        return method_initialize(self, argc, argv);
    stream->access |= STRINGIO_READ | STRINGIO_WRITE;
    stream->position = stream->line_number = 0;
    stringio_of(self)->open = stream->access;
    return self;
}

static value create(value self, int argc, const value *argv)
{
    struct arguments arguments = forwarded_arguments(argc, argv);
    arguments.block = NO_BLOCK;
    value stringio = object_allocate(self);
    call_method(stringio, SYM("initialize"), arguments);
    return stringio;
}

static value method_new_stringio(value self, int argc, const value *argv)
{
    if (block_given())
        warn_always("%V::new() does not take block; use %V::open() instead", self, self);
    return create(self, argc, argv);
}

static value yield_stringio(void *stringio)
{
    return yield_value((value)stringio);
}

static value release_stringio(void *stringio)
{
    struct stringio_stream *stream = stringio_stream((value)stringio);
    stream->string = VALUE_NIL;
    stream->access = 0;
    return VALUE_NIL;
}

static value method_open(value self, int argc, const value *argv)
{
    value stringio = create(self, argc, argv);
    return block_given() ? error_ensure(yield_stringio, release_stringio, (void *)stringio) : stringio;
}

static value method_string(value self, int argc, const value *argv)
{
    return stringio_stream(self)->string;
}

static value method_set_string(value self, int argc, const value *argv)
{
    struct stringio_stream *stream = changeable_stream(self);
    STORE(stream, stream->string, is_nil(argv[0]) ? VALUE_NIL : string_argument(argv[0]));
    stream->access = access_for(stream->string);
    stream->position = stream->line_number = 0;
    return stream->string;
}

/* Closing */

static value method_close(value self, int argc, const value *argv)
{
    changeable_stream(self);
    stringio_of(self)->open = 0;
    return VALUE_NIL;
}

static value close_direction(value self, unsigned direction, const char *name)
{
    if (!(changeable_stream(self)->access & direction))
        error_raise(error_io, "closing non-duplex IO for %s", name);
    stringio_of(self)->open &= ~direction;
    return VALUE_NIL;
}

static value method_close_read(value self, int argc, const value *argv)
{
    return close_direction(self, STRINGIO_READ, "reading");
}

static value method_close_write(value self, int argc, const value *argv)
{
    return close_direction(self, STRINGIO_WRITE, "writing");
}

static value method_closed_p(value self, int argc, const value *argv)
{
    return boolean(!is_open(self, STRINGIO_READ | STRINGIO_WRITE));
}

static value method_closed_read_p(value self, int argc, const value *argv)
{
    return boolean(!is_open(self, STRINGIO_READ));
}

static value method_closed_write_p(value self, int argc, const value *argv)
{
    return boolean(!is_open(self, STRINGIO_WRITE));
}

/* Position */

static value method_pos(value self, int argc, const value *argv)
{
    return integer_from_long(stringio_stream(self)->position);
}

static void move_to(struct stringio_stream *stream, long origin, long distance)
{
    long position;
    if (__builtin_add_overflow(origin, distance, &position) || position < 0)
        error_raise_errno(EINVAL, NULL);
    stream->position = position;
}

static value method_set_pos(value self, int argc, const value *argv)
{
    move_to(changeable_stream(self), 0, convert_to_long(argv[0]));
    return argv[0];
}

static value method_seek(value self, int argc, const value *argv)
{
    struct stringio_stream *stream = changeable_stream(self);
    long distance = convert_to_long(argv[0]);
    long whence = argc < 2 || is_nil(argv[1]) ? SEEK_SET : convert_to_long(argv[1]);
    if (!is_open(self, STRINGIO_READ | STRINGIO_WRITE))
        error_raise(error_io, "closed stream");
    if (whence != SEEK_SET && whence != SEEK_CUR && whence != SEEK_END)
        error_raise_errno(EINVAL, "Invalid whence");
    move_to(stream, whence == SEEK_SET ? 0 : whence == SEEK_CUR ? stream->position : stringio_size(stream), distance);
    return fixnum(0);
}

static value method_rewind(value self, int argc, const value *argv)
{
    struct stringio_stream *stream = changeable_stream(self);
    stream->position = stream->line_number = 0;
    return fixnum(0);
}

static value method_lineno(value self, int argc, const value *argv)
{
    return integer_from_long(stringio_stream(self)->line_number);
}

static value method_set_lineno(value self, int argc, const value *argv)
{
    changeable_stream(self)->line_number = convert_to_long(argv[0]);
    return argv[0];
}

static value method_size(value self, int argc, const value *argv)
{
    return fixnum(stringio_size(stringio_stream(self)));
}

/* Encodings */

static value method_external_encoding(value self, int argc, const value *argv)
{
    return encoding_object(stringio_encoding(stringio_stream(self)));
}

static void set_encoding(value self, int encoding)
{
    struct stringio_stream *stream = changeable_stream(self);
    stream->encoding = encoding;
    if (is_open(self, STRINGIO_WRITE) && !is_frozen(stream->string) && !string_has(stream->string, STRING_CHILLED))
        string_set_encoding(stream->string, encoding);
}

static value method_set_encoding(value self, int argc, const value *argv)
{
    struct stringio_mode mode = {.encoding = is_encoding(argv[0]) ? encoding_from_value(argv[0]) : -1};
    if (mode.encoding < 0 && !is_nil(argv[0]))
        stringio_parse_encoding(&mode, string_to_text(argv[0]));
    set_encoding(self, mode.encoding < 0 ? encoding_default_external() : mode.encoding);
    return self;
}

static value method_binmode(value self, int argc, const value *argv)
{
    set_encoding(self, ENCODING_BINARY);
    return self;
}

static value method_set_encoding_by_bom(value self, int argc, const value *argv)
{
    struct stringio_stream *stream = changeable_stream(self);
    int encoding = is_open(self, STRINGIO_READ) ? take_byte_order_mark(stream) : -1;
    return encoding < 0 ? VALUE_NIL : encoding_object(encoding);
}

/* What an IO is asked, and a string has no use for. */

static value answer_self(value self, int argc, const value *argv)
{
    return self;
}

static value answer_argument(value self, int argc, const value *argv)
{
    return argv[0];
}

static value answer_nil(value self, int argc, const value *argv)
{
    return VALUE_NIL;
}

static value answer_true(value self, int argc, const value *argv)
{
    return VALUE_TRUE;
}

static value answer_false(value self, int argc, const value *argv)
{
    return VALUE_FALSE;
}

static value answer_zero(value self, int argc, const value *argv)
{
    return fixnum(0);
}

static value method_fcntl(value self, int argc, const value *argv)
{
    error_raise(error_not_implemented, "fcntl() function is unimplemented on this machine");
}

static const struct builtin methods[] = {
    {"initialize", method_initialize, 0, 3, BUILTIN_PRIVATE},
    {"initialize_copy", method_initialize_copy, 1, 1, BUILTIN_PRIVATE},
    {"reopen", method_reopen, 0, 3, 0},
    {"string", method_string, 0, 0, 0},
    {"string=", method_set_string, 1, 1, 0},
    {"close", method_close, 0, 0, 0},
    {"close_read", method_close_read, 0, 0, 0},
    {"close_write", method_close_write, 0, 0, 0},
    {"closed?", method_closed_p, 0, 0, 0},
    {"closed_read?", method_closed_read_p, 0, 0, 0},
    {"closed_write?", method_closed_write_p, 0, 0, 0},
    {"pos", method_pos, 0, 0, 0},
    {"tell", method_pos, 0, 0, 0},
    {"pos=", method_set_pos, 1, 1, 0},
    {"seek", method_seek, 1, 2, 0},
    {"rewind", method_rewind, 0, 0, 0},
    {"lineno", method_lineno, 0, 0, 0},
    {"lineno=", method_set_lineno, 1, 1, 0},
    {"size", method_size, 0, 0, 0},
    {"length", method_size, 0, 0, 0},
    {"external_encoding", method_external_encoding, 0, 0, 0},
    {"set_encoding", method_set_encoding, 1, 3, 0},
    {"set_encoding_by_bom", method_set_encoding_by_bom, 0, 0, 0},
    {"binmode", method_binmode, 0, 0, 0},
    {"flush", answer_self, 0, 0, 0},
    {"sync=", answer_argument, 1, 1, 0},
    {"internal_encoding", answer_nil, 0, 0, 0},
    {"pid", answer_nil, 0, 0, 0},
    {"fileno", answer_nil, 0, 0, 0},
    {"sync", answer_true, 0, 0, 0},
    {"isatty", answer_false, 0, 0, 0},
    {"tty?", answer_false, 0, 0, 0},
    {"fsync", answer_zero, 0, 0, 0},
    {"fcntl", method_fcntl, 0, ANY_COUNT, 0},
    {0},
};

static const struct builtin singleton_methods[] = {
    {"new", method_new_stringio, 0, ANY_COUNT, 0},
    {"open", method_open, 0, ANY_COUNT, 0},
    {0},
};

void stringio_initialize(void)
{
    class_stringio = class_define(class_object, "StringIO", class_object);
    class_set_allocator(class_stringio, allocate_stringio);
    module_include(class_stringio, module_enumerable);
    define_methods(class_stringio, methods);
    stringio_read_define(class_stringio);
    stringio_write_define(class_stringio);
    define_singleton_methods(class_stringio, singleton_methods);
    constant_define(class_stringio, "VERSION", string_frozen(string_from_text("3.2.0")));
    constant_define(class_stringio, "MAX_LENGTH", integer_from_long(LONG_MAX));
    constant_define(class_stringio, "SEEK_SET", fixnum(SEEK_SET));
    constant_define(class_stringio, "SEEK_CUR", fixnum(SEEK_CUR));
    constant_define(class_stringio, "SEEK_END", fixnum(SEEK_END));
}
