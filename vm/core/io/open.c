/* Making streams from descriptors, paths and pipes, and reading or writing a whole file. */
#include "vm/core/io/internal.h"

struct opening {
    const char *path;
    int flags;
    mode_t permissions;
    int descriptor;
};

static void run_open(void *data)
{
    struct opening *opening = data;
    opening->descriptor = open(opening->path, opening->flags | O_CLOEXEC, opening->permissions);
}

/* Only opening a FIFO waits, and a stat is cheaper than handing the GVL over. */
static bool may_wait(const struct opening *opening)
{
    struct stat status;
    return stat(opening->path, &status) == 0 && S_ISFIFO(status.st_mode);
}

int io_open_path(value path, int open_flags, mode_t permissions)
{
    struct opening opening = {string_to_text(path), open_flags, permissions, -1};
    for (int attempts = 0;;) {
        if (may_wait(&opening))
            thread_without_gvl(run_open, &opening);
        else
            run_open(&opening);
        if (opening.descriptor >= 0)
            return opening.descriptor;
        if (errno == EINTR)
            thread_check_interrupts();
        else if (!io_reclaim_descriptors(&attempts))
            file_raise("rb_sysopen", path);
    }
}

void io_attach(struct io *io, int descriptor, const struct io_mode *mode)
{
    io_set_descriptor(io, descriptor);
    io->flags = mode->flags | IO_INITIALIZED;
    io->examined = 0;
    io->encodings = mode->encodings;
    gc_barrier(io);
    if (mode->flags & IO_DETECT_BOM)
        io_detect_bom(io);
}

static value io_initialize_method(value self, int argc, const value *argv)
{
    value options = keywords_take(&argc, argv);
    arguments_check_count(argc, 1, 2);
    struct io *io = native_get(self, &io_type);
    int descriptor = convert_to_int(argv[0]);
    struct io_mode mode = io_parse_mode(io_argument(argc, argv, 1), VALUE_NIL, options);
    int open_flags = fcntl(descriptor, F_GETFL);
    if (open_flags < 0)
        error_raise_errno(errno, NULL);
    unsigned access = io_flags_for_access(open_flags);
    if (!mode.given)
        mode.flags = (mode.flags & ~IO_READABLE) | access;
    else if (mode.flags & ~access & (IO_READABLE | IO_WRITABLE))
        error_raise_errno(EINVAL, NULL);
    if (!is_nil(options) && !is_truthy(hash_find(options, SYM("autoclose"))))
        mode.flags |= IO_BORROWED;
    if (descriptor == STDERR_FILENO)
        mode.flags |= IO_SYNC;
    value path = io_option(options, SYM("path"));
    STORE(io, io->path, is_nil(path) ? path : string_copy(convert_to_string(path)));
    io_attach(io, descriptor, &mode);
    return self;
}

static void open_file(struct io *io, value path, const struct io_mode *mode)
{
    STORE(io, io->path, string_copy(path));
    io_attach(io, io_open_path(path, mode->open_flags, mode->permissions), mode);
    if (mode->open_flags & O_APPEND && !(mode->flags & IO_READABLE))
        lseek(io->descriptor, 0, SEEK_END);
    if ((mode->open_flags & O_TMPFILE) == O_TMPFILE)
        io->path = VALUE_NIL;
}

static value file_initialize_method(value self, int argc, const value *argv)
{
    struct io *io = native_get(self, &io_type);
    if (io->flags & IO_INITIALIZED)
        error_raise(error_runtime, "reinitializing File");
    int count = argc;
    value options = keywords_take(&count, argv);
    arguments_check_count(count, 1, 3);
    if (count < 3 && !is_string(argv[0]) && !is_nil(try_convert_to_integer(argv[0])))
        return io_initialize_method(self, argc, argv);
    value path = convert_to_path(argv[0]);
    struct io_mode mode = io_parse_mode(io_argument(count, argv, 1), io_argument(count, argv, 2), options);
    open_file(io, path, &mode);
    return self;
}

static value io_for_descriptor(value self, int argc, const value *argv)
{
    return io_initialize_method(object_allocate(self), argc, argv);
}

static value instantiate(value klass, int argc, const value *argv)
{
    value io = object_allocate(klass);
    call_method(io, SYM("initialize"), (struct arguments){argc, argv, argc > 0 && keywords_given(), NO_BLOCK});
    return io;
}

static value io_new_method(value self, int argc, const value *argv)
{
    if (block_given())
        warn_always("%V::new() does not take block; use %V::open() instead", self, self);
    return instantiate(self, argc, argv);
}

static value yield_stream(void *stream)
{
    return yield_value((value)stream);
}

static value call_close(void *stream)
{
    return call_if_responds((value)stream, SYM("close"), ARGUMENTS());
}

static value close_unless_closed(void *stream)
{
    if (call_if_responds((value)stream, SYM("closed?"), ARGUMENTS()) == VALUE_TRUE)
        return VALUE_NIL;
    value exception;
    error_rescue(call_close, stream, error_io, &exception);
    if (!is_nil(exception) && !values_equal(CALL(exception, "message"), string_from_text("closed stream")))
        error_raise_exception(exception);
    return VALUE_NIL;
}

static value io_open(value self, int argc, const value *argv)
{
    value io = instantiate(self, argc, argv);
    return block_given() ? error_ensure(yield_stream, close_unless_closed, (void *)io) : io;
}

static value kernel_open(value self, int argc, const value *argv)
{
    if (argc > 0 && is_integer(argv[0]))
        convert_to_path(argv[0]);
    if (argc == 0 || is_string(argv[0]) || !responds_to(argv[0], SYM("to_open"), false))
        return io_open(class_file, argc, argv);
    struct arguments rest = {argc - 1, argv + 1, argc > 1 && keywords_given(), NO_BLOCK};
    value io = call_method(argv[0], SYM("to_open"), rest);
    return block_given() ? error_ensure(yield_stream, close_unless_closed, (void *)io) : io;
}

static value io_system_open(value self, int argc, const value *argv)
{
    value path = convert_to_path(argv[0]);
    struct io_mode mode = io_parse_mode(io_argument(argc, argv, 1), io_argument(argc, argv, 2), VALUE_NIL);
    return fixnum(io_open_path(path, mode.open_flags, mode.permissions));
}

/* A reading and a writing descriptor. */
static value io_make_pipe(value self, int argc, const value *argv)
{
    int ends[2];
    for (int attempts = 0; pipe2(ends, O_CLOEXEC | O_NONBLOCK) < 0;) {
        if (!io_reclaim_descriptors(&attempts))
            error_raise_errno(errno, NULL);
    }
    return ARRAY(fixnum(ends[0]), fixnum(ends[1]));
}

/* io_adopt_child(stream, pid, writer) */
static value io_adopt_child(value self, int argc, const value *argv)
{
    struct io *io = io_opened(argv[0]);
    io->child = convert_to_int(argv[1]);
    io->flags |= IO_SYNC | (is_nil(argv[2]) ? 0 : IO_DUPLEX | IO_WRITABLE);
    STORE(io, io->writer, is_nil(argv[2]) ? VALUE_NIL : (value)io_opened(argv[2]));
    return argv[0];
}

/* io_mode_flags(mode, options): the flags for open(2). */
static value io_mode_flags(value self, int argc, const value *argv)
{
    return fixnum(io_parse_mode(argv[0], VALUE_NIL, argv[1]).open_flags);
}

/* io_set_mode(stream, mode, options): adopts the encodings and conversions, and keeps the access. */
static value io_set_mode(value self, int argc, const value *argv)
{
    struct io *io = io_opened(argv[0]);
    struct io_mode mode = io_parse_mode(argv[1], VALUE_NIL, argv[2]);
    mode.flags = (mode.flags & ~(IO_READABLE | IO_WRITABLE)) | io->flags;
    io_attach(io, io->descriptor, &mode);
    return argv[0];
}

/* One read or write of a file that is closed afterwards. */
struct file_operation {
    struct io *io;
    native_function function;
    value argument;
    value offset;
};

static value run_operation(void *data)
{
    struct file_operation *operation = data;
    struct io *io = operation->io;
    if (!is_nil(operation->offset)) {
        io_skip(io, io->input.length);
        io_check(io, lseek(io->descriptor, convert_to_long(operation->offset), SEEK_SET));
    }
    return operation->function((value)io, 1, &operation->argument);
}

static value end_operation(void *data)
{
    io_close(((struct file_operation *)data)->io);
    return VALUE_NIL;
}

static struct io *open_for_operation(value name, value options, int default_flags)
{
    value path = convert_to_path(name);
    value open_arguments = io_option(options, SYM("open_args"));
    value access = is_nil(io_option(options, SYM("mode"))) ? fixnum(default_flags) : VALUE_NIL;
    value permissions = VALUE_NIL;
    if (!is_nil(open_arguments)) {
        value list = array_copy(convert_to_array(open_arguments));
        options = is_hash(array_at(list, array_length(list) - 1)) ? array_pop(list) : VALUE_NIL;
        access = array_at(list, 0);
        permissions = array_at(list, 1);
    }
    struct io_mode mode = io_parse_mode(access, permissions, options);
    struct io *io = (struct io *)object_allocate(class_file);
    open_file(io, path, &mode);
    return io;
}

static value operate(struct file_operation operation, bool is_binary)
{
    if (is_binary)
        operation.io->encodings = (struct io_encodings){ENCODING_BINARY, NO_ENCODING, VALUE_NIL};
    return error_ensure(run_operation, end_operation, &operation);
}

static value read_file(int argc, const value *argv, bool is_binary)
{
    value options = keywords_take(&argc, argv);
    arguments_check_count(argc, 1, 3);
    value offset = io_argument(argc, argv, 2);
    if (!is_nil(offset))
        offset = integer_from_long(convert_to_long(offset));
    if (!is_binary && is_fixnum(offset) && fixnum_value(offset) < 0)
        error_raise(error_argument, "negative offset %V given", offset);
    struct io *io = open_for_operation(argv[0], options, O_RDONLY);
    return operate((struct file_operation){io, io_read_method, io_argument(argc, argv, 1), offset}, is_binary);
}

static value write_file(int argc, const value *argv, bool is_binary)
{
    value options = keywords_take(&argc, argv);
    arguments_check_count(argc, 2, 3);
    value offset = io_argument(argc, argv, 2);
    struct io *io = open_for_operation(argv[0], options, O_WRONLY | O_CREAT | (is_nil(offset) ? O_TRUNC : 0));
    return operate((struct file_operation){io, io_write_method, argv[1], offset}, is_binary);
}

static value io_read_file(value self, int argc, const value *argv)
{
    return read_file(argc, argv, false);
}

static value io_read_binary_file(value self, int argc, const value *argv)
{
    return read_file(argc, argv, true);
}

static value io_write_file(value self, int argc, const value *argv)
{
    return write_file(argc, argv, false);
}

static value io_write_binary_file(value self, int argc, const value *argv)
{
    return write_file(argc, argv, true);
}

/* io_open_for_reading(path, options) */
static value io_open_for_reading(value self, int argc, const value *argv)
{
    return (value)open_for_operation(argv[0], argv[1], O_RDONLY);
}

static const struct builtin methods[] = {
    {"initialize", io_initialize_method, 1, 3, BUILTIN_PRIVATE},
    {0},
};

static const struct builtin file_methods[] = {
    {"initialize", file_initialize_method, 1, 4, BUILTIN_PRIVATE},
    {0},
};

static const struct builtin class_methods[] = {
    {"new", io_new_method, 0, ANY_COUNT, 0},
    {"open", io_open, 0, ANY_COUNT, 0},
    {"for_fd", io_for_descriptor, 1, 3, 0},
    {"sysopen", io_system_open, 1, 3, 0},
    {"read", io_read_file, 1, 4, 0},
    {"binread", io_read_binary_file, 1, 3, 0},
    {"write", io_write_file, 2, 4, 0},
    {"binwrite", io_write_binary_file, 2, 4, 0},
    {0},
};

static const struct builtin kernel_functions[] = {
    {"open", kernel_open, 0, ANY_COUNT, 0},
    {0},
};

static const struct builtin primitives[] = {
    {"io_make_pipe", io_make_pipe, 0, 0, 0},
    {"io_adopt_child", io_adopt_child, 3, 3, 0},
    {"io_mode_flags", io_mode_flags, 2, 2, 0},
    {"io_set_mode", io_set_mode, 3, 3, 0},
    {"io_open_for_reading", io_open_for_reading, 2, 2, 0},
    {0},
};

void io_define_open(void)
{
    define_methods(class_io, methods);
    define_methods(class_file, file_methods);
    define_singleton_methods(class_io, class_methods);
    define_module_functions(module_kernel, kernel_functions);
    define_primitives(primitives);
}
