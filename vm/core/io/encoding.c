/* A stream's encodings, and the conversions that they ask for. */
#include <strings.h>

#include "vm/core/encoding/encoding.h"
#include "vm/core/io/internal.h"

/* Stands for an internal encoding of "-", which also turns Encoding.default_internal off. */
enum {
    NO_CONVERSION = -2
};

int io_external_encoding(const struct io *io)
{
    return io->encodings.external == NO_ENCODING ? encoding_default_external() : io->encodings.external;
}

static value convert(value string, int encoding, value options)
{
    if (is_nil(options))
        return string_transcode(string, encoding);
    return call_method(string, SYM("encode"),
                       (struct arguments){2, (value[]){encoding_object(encoding), options}, true, NO_BLOCK});
}

static void unify_newlines(value string)
{
    string_modify(string);
    char *bytes = string_bytes(string);
    long length = string_length(string);
    long kept = 0;
    for (long i = 0; i < length; i++) {
        if (bytes[i] != '\r')
            bytes[kept++] = bytes[i];
        else if (i + 1 == length || bytes[i + 1] != '\n')
            bytes[kept++] = '\n';
    }
    string_set_length(string, kept);
}

value io_decode(const struct io *io, value string)
{
    string_set_encoding(string, io_external_encoding(io));
    if (io->encodings.internal != NO_ENCODING)
        string = convert(string, io->encodings.internal, io->encodings.options);
    if (io->flags & IO_UNIVERSAL_NEWLINE && encoding_is_ascii_compatible(string_encoding(string)))
        unify_newlines(string);
    return string;
}

value io_encode(const struct io *io, value string)
{
    int external = io->encodings.external;
    bool keeps_encoding = external == NO_ENCODING || external == ENCODING_BINARY || external == string_encoding(string);
    if (!is_nil(io->encodings.options))
        return convert(string, keeps_encoding ? string_encoding(string) : external, io->encodings.options);
    if (keeps_encoding || (encoding_is_ascii_compatible(external) && string_code_range(string) == CODE_RANGE_ASCII))
        return string;
    return string_transcode(string, external);
}

static void resolve(struct io_encodings *encodings, int external, int internal)
{
    int effective = external == NO_ENCODING ? encoding_default_external() : external;
    if (internal == NO_ENCODING)
        internal = encoding_default_internal();
    if (effective == ENCODING_BINARY || internal < 0) {
        encodings->external = external;
        encodings->internal = NO_ENCODING;
    } else {
        encodings->external = effective;
        encodings->internal = internal == effective ? NO_ENCODING : internal;
    }
}

static int find_or_warn(const char *name, size_t length)
{
    int encoding = encoding_find(name, length);
    if (encoding < 0)
        warn_always("Unsupported encoding %V ignored", string_new(name, (long)length, ENCODING_UTF_8));
    return encoding;
}

static unsigned parse_names(struct io_encodings *encodings, const char *names)
{
    unsigned flags = 0;
    if (strncasecmp(names, "bom|", strlen("bom|")) == 0) {
        names += strlen("bom|");
        if (strncasecmp(names, "utf", strlen("utf")) == 0)
            flags = IO_DETECT_BOM;
        else
            warn_always("BOM with non-UTF encoding %s is nonsense", names);
    }
    const char *colon = strchrnul(names, ':');
    int external = find_or_warn(names, colon - names);
    int internal = NO_ENCODING;
    if (*colon)
        internal = strcmp(colon + 1, "-") == 0 ? NO_CONVERSION : find_or_warn(colon + 1, strlen(colon + 1));
    resolve(encodings, external, internal);
    /* The mark may yet change the external encoding. */
    if (flags && internal >= 0)
        encodings->internal = internal;
    return flags;
}

static int internal_from_value(value internal)
{
    if (is_nil(internal))
        return NO_ENCODING;
    value name = is_kind_of(internal, class_encoding) ? VALUE_NIL : convert_to_string(internal);
    if (!is_nil(name) && string_length(name) == 1 && *string_bytes(name) == '-')
        return NO_CONVERSION;
    return encoding_from_value(is_nil(name) ? internal : name);
}

unsigned io_parse_encodings(struct io_encodings *encodings, value external, value internal)
{
    if (is_nil(internal) && !is_nil(external) && !is_kind_of(external, class_encoding)) {
        value names = convert_to_string(external);
        if (!encoding_is_ascii_compatible(string_encoding(names)))
            error_raise(error_argument, "invalid encoding name (non ASCII)");
        return parse_names(encodings, string_to_text(names));
    }
    int encoding = is_nil(external) ? NO_ENCODING : encoding_from_value(external);
    resolve(encodings, encoding, internal_from_value(internal));
    return 0;
}

static value conversion_options(value options)
{
    const value names[] = {SYM("invalid"), SYM("undef"),      SYM("replace"),      SYM("fallback"),         SYM("xml"),
                           SYM("newline"), SYM("cr_newline"), SYM("crlf_newline"), SYM("universal_newline")};
    value selected = VALUE_NIL;
    for (size_t i = 0; !is_nil(options) && i < COUNT_OF(names); i++) {
        value content = io_option(options, names[i]);
        if (!is_truthy(content))
            continue;
        if (is_nil(selected))
            selected = hash_new(0);
        hash_set(selected, names[i], content);
    }
    return selected;
}

unsigned io_parse_conversion(struct io_encodings *encodings, unsigned flags, value options)
{
    options = conversion_options(options);
    if (!is_nil(options))
        convert(string_from_text(""), ENCODING_UTF_8, options);
    value newline = io_option(options, SYM("newline"));
    bool is_universal = newline == SYM("universal") || is_truthy(io_option(options, SYM("universal_newline")));
    bool is_decorated = is_universal || !is_nil(newline) || is_truthy(io_option(options, SYM("cr_newline"))) ||
                        is_truthy(io_option(options, SYM("crlf_newline")));
    if (is_decorated && flags & IO_BINARY)
        error_raise(error_argument, "newline decorator with binary mode");
    if (flags & IO_READABLE && !(flags & IO_BINARY) && encodings->internal == NO_ENCODING &&
        !encoding_is_ascii_compatible(encodings->external == NO_ENCODING ? encoding_default_external()
                                                                         : encodings->external))
        error_raise(error_argument, "ASCII incompatible encoding needs binmode");
    encodings->options = options;
    return is_universal || (flags & IO_TEXT && !is_decorated) ? flags | IO_UNIVERSAL_NEWLINE : flags;
}

/* Reads no further than the first byte that differs, which may be all that has been sent. */
static bool starts_with(struct io *io, const char *bytes, long length)
{
    for (long i = 0; i < length; i++) {
        if (!io_fill_to(io, i + 1) || io_buffer_bytes(&io->input)[i] != bytes[i])
            return false;
    }
    return true;
}

bool io_detect_bom(struct io *io)
{
    static const struct {
        const char *encoding;
        const char bytes[5];
        long length;
    } marks[] = {
        {"UTF-8", "\xEF\xBB\xBF", 3}, {"UTF-32LE", {'\xFF', '\xFE', 0, 0}, 4}, {"UTF-16LE", "\xFF\xFE", 2},
        {"UTF-16BE", "\xFE\xFF", 2},  {"UTF-32BE", {0, 0, '\xFE', '\xFF'}, 4},
    };
    for (size_t i = 0; io->flags & IO_READABLE && i < COUNT_OF(marks); i++) {
        if (!starts_with(io, marks[i].bytes, marks[i].length))
            continue;
        io_skip(io, marks[i].length);
        resolve(&io->encodings, encoding_find(marks[i].encoding, strlen(marks[i].encoding)), io->encodings.internal);
        return true;
    }
    if (io->encodings.internal == io->encodings.external)
        io->encodings.internal = NO_ENCODING;
    return false;
}

static value io_set_encoding_by_bom(value self, int argc, const value *argv)
{
    object_check_frozen(self);
    struct io *io = io_opened(self);
    if (!(io->flags & IO_BINARY))
        error_raise(error_argument, "ASCII incompatible encoding needs binmode");
    if (io->encodings.internal != NO_ENCODING)
        error_raise(error_argument, "encoding conversion is set");
    if (io->encodings.external != NO_ENCODING && io->encodings.external != ENCODING_BINARY)
        error_raise(error_argument, "encoding is set to %s already", encoding_name(io->encodings.external));
    return io_detect_bom(io) ? encoding_object(io->encodings.external) : VALUE_NIL;
}

static value io_set_encoding(value self, int argc, const value *argv)
{
    value options = keywords_take(&argc, argv);
    arguments_check_count(argc, 1, 2);
    struct io *io = io_initialized(self);
    value internal = io_argument(argc, argv, 1);
    if (is_nil(argv[0]) && !is_nil(internal))
        convert_to_string(argv[0]);
    struct io_encodings encodings;
    io_parse_encodings(&encodings, argv[0], internal);
    io->flags = io_parse_conversion(&encodings, io->flags & ~IO_UNIVERSAL_NEWLINE, options);
    io->encodings = encodings;
    gc_barrier(io);
    return self;
}

static value io_external_encoding_method(value self, int argc, const value *argv)
{
    struct io *io = io_initialized(self);
    if (io->encodings.external == NO_ENCODING && io->flags & IO_WRITABLE)
        return VALUE_NIL;
    return encoding_object(io_external_encoding(io));
}

static value io_internal_encoding(value self, int argc, const value *argv)
{
    int internal = io_initialized(self)->encodings.internal;
    return internal == NO_ENCODING ? VALUE_NIL : encoding_object(internal);
}

static value io_binmode(value self, int argc, const value *argv)
{
    struct io *io = io_opened(self);
    io->flags = (io->flags | IO_BINARY) & ~(IO_TEXT | IO_UNIVERSAL_NEWLINE);
    io->encodings = (struct io_encodings){ENCODING_BINARY, NO_ENCODING, VALUE_NIL};
    return self;
}

static value io_is_binmode(value self, int argc, const value *argv)
{
    return boolean(io_opened(self)->flags & IO_BINARY);
}

static const struct builtin methods[] = {
    {"set_encoding", io_set_encoding, 1, 3, 0},
    {"set_encoding_by_bom", io_set_encoding_by_bom, 0, 0, 0},
    {"external_encoding", io_external_encoding_method, 0, 0, 0},
    {"internal_encoding", io_internal_encoding, 0, 0, 0},
    {"binmode", io_binmode, 0, 0, 0},
    {"binmode?", io_is_binmode, 0, 0, 0},
    {0},
};

void io_define_encoding(void)
{
    define_methods(class_io, methods);
}
