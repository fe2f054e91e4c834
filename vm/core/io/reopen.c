/* Duplicating a stream, and pointing one at another file. */
#include "vm/core/io/internal.h"
#include "vm/data/shape.h"

static void settle(struct io *io)
{
    io_flush(io);
    io_unread(io);
}

static void copy_state(struct io *io, const struct io *source, unsigned kept_flags)
{
    io->flags = (source->flags & ~(IO_STANDARD | IO_BORROWED)) | kept_flags;
    io->examined = 0;
    io->line_number = source->line_number;
    io->encodings = source->encodings;
    io->timeout = source->timeout;
    if (!is_nil(source->path) || !(io->flags & IO_STANDARD))
        io->path = source->path;
    gc_barrier(io);
}

static value io_initialize_copy(value self, int argc, const value *argv)
{
    if (self == argv[0])
        return self;
    struct io *io = native_get(self, &io_type);
    struct io *source = io_opened(io_convert(argv[0]));
    settle(source);
    int descriptor;
    for (int attempts = 0; (descriptor = fcntl(source->descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1)) < 0;) {
        if (!io_reclaim_descriptors(&attempts))
            io_check(source, descriptor);
    }
    io_set_descriptor(io, descriptor);
    copy_state(io, source, 0);
    if (!is_nil(source->writer))
        STORE(io, io->writer, object_dup(source->writer));
    return self;
}

static const char *access_name(unsigned flags)
{
    return flags & IO_WRITABLE ? (flags & IO_READABLE ? "r+" : "w") : "r";
}

/* A standard stream must go on doing what the rest of the process expects of it. */
static void check_access(const struct io *io, unsigned flags)
{
    if (io->flags & IO_STANDARD && !(io->flags & flags & (IO_READABLE | IO_WRITABLE)))
        error_raise(error_argument, "%V can't change access mode from \"%s\" to \"%s\"", io->path,
                    access_name(io->flags), access_name(flags));
}

static int redirect(struct io *io, int source)
{
    io_skip(io, io->input.length);
    if (source == io->descriptor)
        return 0;
    thread_descriptor_closing(io->descriptor);
    io_forget_behaviours();
    /* The number stays, but an extension's FILE for the old file must go. */
    io_set_descriptor(io, io->descriptor);
    return dup3(source, io->descriptor, io->descriptor > STDERR_FILENO ? O_CLOEXEC : 0);
}

static void reopen_stream(struct io *io, struct io *source)
{
    if (io == source)
        return;
    check_access(io, source->flags);
    settle(io);
    settle(source);
    io_check(source, redirect(io, source->descriptor));
    copy_state(io, source, io->flags & (IO_STANDARD | IO_BORROWED));
    struct header *header = header_of((value)io);
    object_set_shape((value)header, shape_rebuild(header->shape, module_of(class_of((value)source))));
    gc_barrier(io);
}

static struct io_mode current_mode(const struct io *io)
{
    struct io_mode mode = io_parse_mode(VALUE_NIL, VALUE_NIL, VALUE_NIL);
    if (!(io->flags & IO_INITIALIZED))
        return mode;
    mode.flags = io->flags;
    mode.encodings = io->encodings;
    bool appends = io->descriptor >= 0 && fcntl(io->descriptor, F_GETFL) & O_APPEND;
    if (io->flags & IO_WRITABLE && io->flags & IO_READABLE)
        mode.open_flags = O_RDWR | (appends ? O_APPEND | O_CREAT : 0);
    else if (io->flags & IO_WRITABLE)
        mode.open_flags = O_WRONLY | O_CREAT | (appends ? O_APPEND : O_TRUNC);
    return mode;
}

static void reopen_path(struct io *io, value path, value access, value options)
{
    bool has_mode = !is_nil(access) || !is_nil(options);
    struct io_mode mode = has_mode ? io_parse_mode(access, VALUE_NIL, options) : current_mode(io);
    check_access(io, mode.flags);
    mode.flags |= io->flags & (IO_STANDARD | IO_BORROWED | (io->descriptor == STDERR_FILENO ? IO_SYNC : 0));
    if (io->descriptor >= 0)
        io_flush(io);
    int descriptor = io_open_path(path, mode.open_flags, mode.permissions);
    if (io->descriptor >= 0) {
        int result = redirect(io, descriptor);
        close(descriptor);
        descriptor = (int)io_check(io, result < 0 ? result : io->descriptor);
    }
    STORE(io, io->path, string_copy(path));
    io_attach(io, descriptor, &mode);
}

static value io_reopen(value self, int argc, const value *argv)
{
    value options = keywords_take(&argc, argv);
    arguments_check_count(argc, 1, 2);
    object_check_frozen(self);
    value source = argc == 1 && is_nil(options) && !is_string(argv[0]) ? io_try_convert(argv[0]) : VALUE_NIL;
    if (is_nil(source))
        reopen_path(native_get(self, &io_type), convert_to_path(argv[0]), io_argument(argc, argv, 1), options);
    else
        reopen_stream(io_opened(self), io_opened(source));
    return self;
}

static const struct builtin methods[] = {
    {"initialize_copy", io_initialize_copy, 1, 1, BUILTIN_PRIVATE},
    {"reopen", io_reopen, 1, 3, 0},
    {0},
};

void io_define_reopen(void)
{
    define_methods(class_io, methods);
}
