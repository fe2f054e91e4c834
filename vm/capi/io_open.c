/* Making descriptors and streams, and CRuby's numbers for a stream's mode. */
#include "vm/capi/encoding.h"
#include "vm/capi/io.h"

/* The FMODE_ bits. */
enum {
    MODE_READABLE = 0x1,
    MODE_WRITABLE = 0x2,
    MODE_BINARY = 0x4,
    MODE_SYNC = 0x8,
    MODE_DUPLEX = 0x20,
    MODE_APPEND = 0x40,
    MODE_CREATE = 0x80,
    MODE_EXCLUSIVE = 0x400,
    MODE_TRUNCATE = 0x800,
    MODE_TEXT = 0x1000,
    MODE_EXTERNAL = 0x10000,
    MODE_DETECT_BOM = 0x100000,
};

static const struct {
    int mode;
    unsigned flag;
    int open_flag;
} meanings[] = {
    {MODE_READABLE, IO_READABLE, 0}, {MODE_WRITABLE, IO_WRITABLE, 0},     {MODE_BINARY, IO_BINARY, 0},
    {MODE_SYNC, IO_SYNC, 0},         {MODE_DUPLEX, IO_DUPLEX, 0},         {MODE_TEXT, IO_TEXT, 0},
    {MODE_EXTERNAL, IO_BORROWED, 0}, {MODE_DETECT_BOM, IO_DETECT_BOM, 0}, {MODE_APPEND, 0, O_APPEND},
    {MODE_CREATE, 0, O_CREAT},       {MODE_EXCLUSIVE, 0, O_EXCL},         {MODE_TRUNCATE, 0, O_TRUNC},
};

int capi_io_mode(unsigned flags, int open_flags)
{
    int mode = flags & IO_STANDARD ? MODE_EXTERNAL : 0;
    for (size_t i = 0; i < COUNT_OF(meanings); i++) {
        if (flags & meanings[i].flag || open_flags & meanings[i].open_flag)
            mode |= meanings[i].mode;
    }
    return mode;
}

static unsigned flags_for_mode(int mode)
{
    unsigned flags = 0;
    for (size_t i = 0; i < COUNT_OF(meanings); i++)
        flags |= mode & meanings[i].mode ? meanings[i].flag : 0;
    return flags;
}

CAPI int rb_io_modestr_fmode(const char *text)
{
    struct io_mode mode = io_parse_mode(string_from_text(text), VALUE_NIL, VALUE_NIL);
    return capi_io_mode(mode.flags, mode.open_flags);
}

CAPI int rb_io_modestr_oflags(const char *text)
{
    return io_parse_mode(string_from_text(text), VALUE_NIL, VALUE_NIL).open_flags;
}

CAPI int rb_io_oflags_fmode(int open_flags)
{
    return capi_io_mode(io_flags_for_access(open_flags), open_flags);
}

/* `struct rb_io_encoding`. With no conversion, `result` is the external encoding and `source` is NULL. */
struct conversion {
    rb_encoding *result;
    rb_encoding *source;
    int flags;
    value options;
};

static struct conversion conversion_for(struct io_encodings encodings)
{
    rb_encoding *external = encodings.external == NO_ENCODING ? NULL : capi_encoding(encodings.external);
    if (encodings.internal == NO_ENCODING)
        return (struct conversion){external, NULL, 0, encodings.options};
    return (struct conversion){capi_encoding(encodings.internal), external, 0, encodings.options};
}

static struct io_encodings encodings_for(const struct conversion *conversion)
{
    int result = conversion->result ? conversion->result->index : NO_ENCODING;
    if (!conversion->source)
        return (struct io_encodings){result, NO_ENCODING, VALUE_NIL};
    return (struct io_encodings){conversion->source->index, result, VALUE_NIL};
}

CAPI void rb_io_extract_modeenc(value *access, value *permissions, value options, int *open_flags, int *mode,
                                struct conversion *conversion)
{
    struct io_mode parsed = io_parse_mode(*access, VALUE_NIL, options);
    if (is_nil(*access))
        *access = io_option(options, SYM("mode"));
    if (permissions && is_nil(*permissions))
        *permissions = io_option(options, SYM("perm"));
    *open_flags = parsed.open_flags;
    *mode = capi_io_mode(parsed.flags, parsed.open_flags);
    *conversion = conversion_for(parsed.encodings);
}

CAPI int rb_io_extract_encoding_option(value options, rb_encoding **result, rb_encoding **source, int *mode)
{
    if (is_nil(options))
        return false;
    value chosen = BUILTIN(options, "slice", SYM("encoding"), SYM("external_encoding"), SYM("internal_encoding"));
    if (hash_size(chosen) == 0)
        return false;
    struct io_mode parsed = io_parse_mode(VALUE_NIL, VALUE_NIL, chosen);
    struct conversion conversion = conversion_for(parsed.encodings);
    *result = conversion.result;
    *source = conversion.source;
    if (mode && parsed.flags & IO_DETECT_BOM)
        *mode |= MODE_DETECT_BOM;
    return true;
}

/* Streams */

CAPI value rb_io_open_descriptor(value klass, int descriptor, int mode, value path, value timeout,
                                 const struct conversion *conversion)
{
    path = is_nil(path) ? path : string_copy(convert_to_string(path));
    struct io *io = (struct io *)io_new(klass, descriptor, flags_for_mode(mode));
    STORE(io, io->path, path);
    STORE(io, io->timeout, timeout);
    if (conversion)
        io->encodings = encodings_for(conversion);
    return (value)io;
}

CAPI value rb_io_fdopen(int descriptor, int open_flags, const char *path)
{
    value klass = path && strcmp(path, "-") != 0 ? class_file : class_io;
    return rb_io_open_descriptor(klass, descriptor, rb_io_oflags_fmode(open_flags),
                                 path ? string_from_text(path) : VALUE_NIL, VALUE_NIL, NULL);
}

CAPI value rb_file_open_str(value path, const char *access)
{
    if (!access)
        error_raise(error_argument, "mode not specified");
    value file = object_allocate(class_file);
    BUILTIN(file, "initialize", convert_to_path(path), string_from_text(access));
    return file;
}

CAPI value rb_file_open(const char *path, const char *access)
{
    return rb_file_open_str(string_from_text(path), access);
}

CAPI FILE *rb_fdopen(int descriptor, const char *access)
{
    FILE *file = fdopen(descriptor, access);
    if (!file)
        error_raise_errno(errno, NULL);
    return file;
}

/* Descriptors. All but the standard three are closed by an exec. */

CAPI void rb_fd_fix_cloexec(int descriptor)
{
    fcntl(descriptor, F_SETFD, descriptor > STDERR_FILENO ? FD_CLOEXEC : 0);
}

static int inheritable_if_standard(int descriptor)
{
    if (descriptor >= 0 && descriptor <= STDERR_FILENO)
        rb_fd_fix_cloexec(descriptor);
    return descriptor;
}

CAPI int rb_cloexec_open(const char *path, int open_flags, mode_t permissions)
{
    return inheritable_if_standard(open(path, open_flags | O_CLOEXEC, permissions));
}

CAPI int rb_cloexec_fcntl_dupfd(int descriptor, int lowest)
{
    return fcntl(descriptor, F_DUPFD_CLOEXEC, lowest > STDERR_FILENO ? lowest : STDERR_FILENO + 1);
}

CAPI int rb_cloexec_dup(int descriptor)
{
    return rb_cloexec_fcntl_dupfd(descriptor, 0);
}

CAPI int rb_cloexec_dup2(int source, int target)
{
    io_forget_behaviours();
    if (source != target)
        return dup3(source, target, target > STDERR_FILENO ? O_CLOEXEC : 0);
    rb_fd_fix_cloexec(target);
    return target;
}

CAPI int rb_cloexec_pipe(int ends[2])
{
    if (pipe2(ends, O_CLOEXEC | O_NONBLOCK) < 0)
        return -1;
    inheritable_if_standard(ends[0]);
    inheritable_if_standard(ends[1]);
    return 0;
}

CAPI int rb_pipe(int ends[2])
{
    for (int attempts = 0; rb_cloexec_pipe(ends) < 0;) {
        if (!io_reclaim_descriptors(&attempts))
            return -1;
    }
    return 0;
}

/* Prong does not need to know the highest descriptor. */
CAPI void rb_update_max_fd(int descriptor)
{
}

/* The VM keeps no descriptor for itself. */
CAPI int rb_reserved_fd_p(int descriptor)
{
    return false;
}
