/* The life of a stream: allocation, the checks of its state, and closing. */
#include <sys/socket.h>
#include <sys/wait.h>

#include "vm/core/io/foreign.h"
#include "vm/core/io/internal.h"

void io_set_descriptor(struct io *io, int descriptor)
{
    struct io_view *view = *io_view_slot(io);
    io->descriptor = descriptor;
    if (!view)
        return;
    view->descriptor = descriptor;
    if (view->stdio)
        fclose(view->stdio);
    view->stdio = NULL;
}

static void trace(void *native, struct gc_visitor *visitor)
{
    struct io *io = native;
    gc_visit(visitor, &io->encodings.options);
    gc_visit(visitor, &io->path);
    gc_visit(visitor, &io->timeout);
    gc_visit(visitor, &io->writer);
    gc_visit(visitor, &io->write_lock);
    if (*io_view_slot(io))
        gc_visit(visitor, &(*io_view_slot(io))->path);
}

static void cleanup(void *native)
{
    struct io *io = native;
    io_flush_finally(io);
    if (io->descriptor > STDERR_FILENO && !(io->flags & IO_BORROWED))
        close(io->descriptor);
    io_set_descriptor(io, -1);
    free(*io_view_slot(io));
    *io_view_slot(io) = NULL;
    io_buffer_free(&io->input);
    io_buffer_free(&io->output);
}

static size_t external_size(const void *native)
{
    const struct io *io = native;
    return io->input.capacity + io->output.capacity;
}

const struct native_type io_type = {
    .name = "IO", .cell_type = TYPE_IO, .trace = trace, .cleanup = cleanup, .external_size = external_size};

static value allocate(value klass)
{
    struct io *io = native_new(klass, &io_type, sizeof *io);
    io->descriptor = -1;
    io->encodings = (struct io_encodings){NO_ENCODING, NO_ENCODING, VALUE_NIL};
    io->path = VALUE_NIL;
    io->timeout = VALUE_NIL;
    io->writer = VALUE_NIL;
    io->write_lock = VALUE_NIL;
    list_initialize(&io->unflushed);
    return (value)io;
}

value io_new(value klass, int descriptor, unsigned flags)
{
    struct io *io = (struct io *)allocate(klass);
    io->descriptor = descriptor;
    io->flags = flags | IO_INITIALIZED;
    return (value)io;
}

value io_convert(value object)
{
    return is_native(object, &io_type) ? object : convert_to_class(object, class_io, SYM("to_io"));
}

value io_try_convert(value object)
{
    return is_native(object, &io_type) ? object : try_convert_to_class(object, class_io, SYM("to_io"));
}

struct io *io_initialized(value object)
{
    struct io *io = native_get(object, &io_type);
    if (!(io->flags & IO_INITIALIZED))
        error_raise(error_io, "uninitialized stream");
    return io;
}

struct io *io_opened(value object)
{
    struct io *io = io_initialized(object);
    if (io->descriptor < 0)
        error_raise(error_io, "closed stream");
    return io;
}

struct io *io_readable(value object)
{
    struct io *io = io_opened(object);
    if (!(io->flags & IO_READABLE))
        error_raise(error_io, "not opened for reading");
    if (io->output.length > 0)
        io_flush(io);
    if (!is_nil(io->writer) && ((struct io *)io->writer)->output.length > 0)
        io_flush((struct io *)io->writer);
    return io;
}

struct io *io_writable(value object)
{
    struct io *io = io_opened(object);
    if (!is_nil(io->writer))
        io = io_opened(io->writer);
    if (!(io->flags & IO_WRITABLE))
        error_raise(error_io, "not opened for writing");
    if (io->input.length > 0)
        io_unread(io);
    return io;
}

long io_check(const struct io *io, long result)
{
    if (result >= 0)
        return result;
    int number = errno;
    value exception = errno_exception(number, io->path);
    /* Left uncaught, it ends the process quietly, as `program | head` expects. */
    if (number == EPIPE && io->flags & IO_STANDARD)
        field_set(exception, SYM("ending_signal"), fixnum(SIGPIPE));
    error_raise_exception(exception);
}

bool io_reclaim_descriptors(int *attempts)
{
    if ((errno != EMFILE && errno != ENFILE) || (*attempts)++ > 0)
        return false;
    gc_collect_major(true);
    return true;
}

static value flush_for_close(void *data)
{
    struct io *io = data;
    if (io->writers == 0)
        io_flush(io);
    return VALUE_NIL;
}

static value release(void *data)
{
    struct io *io = data;
    int descriptor = io->descriptor;
    if (descriptor < 0)
        return VALUE_NIL;
    io_set_descriptor(io, -1);
    io->input_changes++;
    io_buffer_free(&io->input);
    list_remove(&io->unflushed);
    if (io->writers == 0)
        io_buffer_free(&io->output);
    thread_descriptor_closing(descriptor);
    bool is_kept = descriptor <= STDERR_FILENO || (io->flags & IO_BORROWED);
    int failure = is_kept || close(descriptor) == 0 ? 0 : errno;
    int child = io->child;
    io->child = 0;
    if (child)
        process_wait(child, 0);
    if (failure && failure != EINTR)
        error_raise_exception(errno_exception(failure, io->path));
    return VALUE_NIL;
}

static value close_output(void *data)
{
    struct io *io = data;
    if (!is_nil(io->writer))
        io_close((struct io *)io->writer);
    return flush_for_close(io);
}

void io_close(struct io *io)
{
    if (io->descriptor >= 0)
        error_ensure(close_output, release, io);
}

static value io_close_method(value self, int argc, const value *argv)
{
    io_close(io_initialized(self));
    return VALUE_NIL;
}

static value io_is_closed(value self, int argc, const value *argv)
{
    return boolean(io_initialized(self)->descriptor < 0);
}

/* Closes the reading half of a duplex IO.popen, and carries on as the writing half. */
static void become_writer(struct io *io)
{
    struct io *writer = (struct io *)io->writer;
    io_flush(writer);
    int reading = io->descriptor;
    io_set_descriptor(io, writer->descriptor);
    io->flags = (io->flags & ~(IO_READABLE | IO_DUPLEX)) | IO_WRITABLE;
    io->writer = VALUE_NIL;
    io->examined = 0;
    io_skip(io, io->input.length);
    io_set_descriptor(writer, reading);
    io_close(writer);
}

static value io_close_read(value self, int argc, const value *argv)
{
    struct io *io = io_initialized(self);
    if (io->descriptor < 0)
        return VALUE_NIL;
    if (!is_nil(io->writer)) {
        become_writer(io);
    } else if (!(io->flags & IO_WRITABLE)) {
        io_close(io);
    } else if (shutdown(io->descriptor, SHUT_RD) == 0 || errno == ENOTCONN) {
        io->flags &= ~IO_READABLE;
    } else if (io->flags & IO_READABLE || !io->child) {
        error_raise(error_io, "closing non-duplex IO for reading");
    }
    return VALUE_NIL;
}

static value io_close_write(value self, int argc, const value *argv)
{
    struct io *io = io_initialized(self);
    if (io->descriptor < 0)
        return VALUE_NIL;
    if (!is_nil(io->writer)) {
        struct io *writer = (struct io *)io->writer;
        io->writer = VALUE_NIL;
        io->flags &= ~IO_WRITABLE;
        io_close(writer);
        return VALUE_NIL;
    }
    if (!(io->flags & IO_READABLE)) {
        io_close(io);
        return VALUE_NIL;
    }
    io_flush(io);
    if (shutdown(io->descriptor, SHUT_WR) == 0 || errno == ENOTCONN)
        io->flags &= ~IO_WRITABLE;
    else if (!(io->flags & IO_DUPLEX))
        error_raise(error_io, "closing non-duplex IO for writing");
    return VALUE_NIL;
}

static value io_try_convert_method(value self, int argc, const value *argv)
{
    return io_try_convert(argv[0]);
}

static value io_convert_stream(value self, int argc, const value *argv)
{
    return io_convert(argv[0]);
}

static value io_convert_string(value self, int argc, const value *argv)
{
    return convert_to_string(argv[0]);
}

static value io_convert_integer(value self, int argc, const value *argv)
{
    return convert_to_integer(argv[0]);
}

static const struct builtin primitives[] = {
    {"io_convert_stream", io_convert_stream, 1, 1, 0},
    {"io_convert_string", io_convert_string, 1, 1, 0},
    {"io_convert_integer", io_convert_integer, 1, 1, 0},
    {0},
};

static const struct builtin methods[] = {
    {"close", io_close_method, 0, 0, 0},
    {"closed?", io_is_closed, 0, 0, 0},
    {"close_read", io_close_read, 0, 0, 0},
    {"close_write", io_close_write, 0, 0, 0},
    {0},
};

static const struct builtin class_methods[] = {
    {"try_convert", io_try_convert_method, 1, 1, 0},
    {0},
};

void io_initialize(void)
{
    class_set_allocator(class_io, allocate);
    module_include(class_io, module_enumerable);
    define_methods(class_io, methods);
    define_singleton_methods(class_io, class_methods);
    define_primitives(primitives);
    class_define(class_io, "TimeoutError", error_io);
    io_define_attributes();
    io_define_encoding();
    io_define_lines();
    io_define_memory();
    io_define_open();
    io_define_position();
    io_define_print();
    io_define_read();
    io_define_reopen();
    io_define_select();
    io_define_write();
}
