/* Buffered and unbuffered output. The parts of one write are never mixed with another thread's. */
#include "vm/core/io/internal.h"

enum {
    /* Large enough to make system calls rare, and small enough that little is lost when a process is killed. */
    OUTPUT_CAPACITY = 8192,
};

static struct list_node unflushed_streams = {&unflushed_streams, &unflushed_streams};

/* Bytes to write after the buffer's. */
struct output {
    struct io *io;
    const char *bytes;
    long length;
    bool locked;
};

/* False if the descriptor stopped taking bytes. */
static bool send_available(struct output *output)
{
    struct io *io = output->io;
    while (io->output.length > 0) {
        long count = io_try_write(io, io_buffer_bytes(&io->output), io->output.length);
        if (count < 0)
            return false;
        io_buffer_drop(&io->output, count);
    }
    list_remove(&io->unflushed);
    while (output->length > 0) {
        long count = io_try_write(io, output->bytes, output->length);
        if (count < 0)
            return false;
        output->bytes += count;
        output->length -= count;
    }
    return true;
}

static value send_in_turn(void *data)
{
    struct output *output = data;
    /* A signal handler may write while the code that it interrupted holds the lock. */
    if (!mutex_is_owned(output->io->write_lock)) {
        mutex_lock(output->io->write_lock);
        output->locked = true;
    }
    while (!send_available(output))
        io_await(output->io, POLLOUT);
    return VALUE_NIL;
}

static value end_turn(void *data)
{
    struct output *output = data;
    output->io->writers--;
    if (output->locked)
        mutex_unlock(output->io->write_lock);
    return VALUE_NIL;
}

/* Whether an attempt to send this much is sure to keep the GVL. */
static bool is_quick(struct io *io, long length)
{
    enum io_behaviour behaviour = io_behaviour(io);
    long limit = behaviour == IO_BEHAVIOUR_FILE ? 2 * OUTPUT_CAPACITY : PIPE_BUF;
    return behaviour == IO_BEHAVIOUR_FAILS || (length <= limit && io->output.length <= limit);
}

static void send_all(struct io *io, const char *bytes, long length)
{
    struct output output = {io, bytes, length, false};
    if (io->writers == 0 && is_quick(io, length) && send_available(&output))
        return;
    if (is_nil(io->write_lock))
        STORE(io, io->write_lock, mutex_new());
    io->writers++;
    error_ensure(send_in_turn, end_turn, &output);
}

void io_flush(struct io *io)
{
    if (io->output.length > 0)
        send_all(io, NULL, 0);
}

void io_flush_finally(struct io *io)
{
    while (io->descriptor >= 0 && io->output.length > 0) {
        long count = write(io->descriptor, io_buffer_bytes(&io->output), io->output.length);
        if (count < 0 && errno != EINTR)
            break;
        io_buffer_drop(&io->output, count < 0 ? 0 : count);
    }
    io->output.length = 0;
    list_remove(&io->unflushed);
}

static value flush_protected(void *io)
{
    io_flush(io);
    return VALUE_NIL;
}

void io_flush_all(void)
{
    while (!list_is_empty(&unflushed_streams)) {
        struct io *io = LIST_OWNER(unflushed_streams.next, struct io, unflushed);
        list_remove(&io->unflushed);
        value thrown;
        if (!gc_is_live(io))
            io_flush_finally(io);
        else if (io->writers == 0)
            error_protect(flush_protected, io, &thrown);
    }
}

static bool is_unbuffered(struct io *io)
{
    if (io->flags & IO_SYNC)
        return true;
    io_behaviour(io);
    return io->is_terminal;
}

static void write_string(struct io *io, value string)
{
    long length = string_length(string);
    if (io->writers > 0 || length >= OUTPUT_CAPACITY || is_unbuffered(io)) {
        send_all(io, string_bytes(string), length);
        return;
    }
    if (list_is_empty(&io->unflushed))
        list_append(&unflushed_streams, &io->unflushed);
    io_buffer_append(&io->output, string_bytes(string), length);
    if (io->output.length >= OUTPUT_CAPACITY)
        io_flush(io);
}

static value printable(const struct io *io, value object)
{
    return io_encode(io, is_string(object) ? object : value_to_s(object));
}

value io_write_method(value self, int argc, const value *argv)
{
    struct io *io = io_initialized(self);
    value string = argc == 1 ? printable(io, argv[0]) : string_new("", 0, ENCODING_BINARY);
    for (int i = 0; argc > 1 && i < argc; i++) {
        value part = printable(io, argv[i]);
        string_append_bytes(string, string_bytes(part), string_length(part));
    }
    long length = string_length(string);
    if (length > 0)
        write_string(io_writable(self), string);
    return fixnum(length);
}

/* io_write_raw(stream, string): at once, and with no conversion. */
static value io_write_raw(value self, int argc, const value *argv)
{
    value string = convert_to_string(argv[1]);
    send_all(io_writable(argv[0]), string_bytes(string), string_length(string));
    return VALUE_NIL;
}

static value io_append(value self, int argc, const value *argv)
{
    CALL(self, "write", argv[0]);
    return self;
}

static value io_system_write(value self, int argc, const value *argv)
{
    value string = value_to_s(argv[0]);
    struct io *io = io_writable(self);
    if (io->output.length > 0)
        warn_always("syswrite for buffered IO");
    long count;
    while ((count = io_try_write(io, string_bytes(string), string_length(string))) < 0)
        io_await(io, POLLOUT);
    return fixnum(count);
}

static value io_write_nonblock(value self, int argc, const value *argv)
{
    bool raises = io_wants_exception(keywords_take(&argc, argv));
    arguments_check_count(argc, 1, 1);
    value string = value_to_s(argv[0]);
    struct io *io = io_writable(self);
    io_flush(io);
    io_set_nonblocking(io);
    long count = io_try_write(io, string_bytes(string), string_length(string));
    if (count >= 0)
        return fixnum(count);
    if (raises)
        io_raise_would_block(SYM("EAGAINWaitWritable"), "write");
    return SYM("wait_writable");
}

static value io_positioned_write(value self, int argc, const value *argv)
{
    value string = value_to_s(argv[0]);
    long offset = convert_to_long(argv[1]);
    struct io *io = io_writable(self);
    io_flush(io);
    return fixnum(io_check(io, pwrite(io->descriptor, string_bytes(string), string_length(string), offset)));
}

static struct io *flushed(value self)
{
    struct io *io = io_opened(self);
    if (!is_nil(io->writer))
        io = io_opened(io->writer);
    io_flush(io);
    io_unread(io);
    return io;
}

static value io_flush_method(value self, int argc, const value *argv)
{
    flushed(self);
    return self;
}

struct synchronization {
    int (*function)(int descriptor);
    int descriptor;
    int result;
};

static void run_synchronization(void *data)
{
    struct synchronization *call = data;
    call->result = call->function(call->descriptor);
}

static value synchronize(value self, int (*function)(int descriptor))
{
    struct io *io = flushed(self);
    struct synchronization call = {function, io->descriptor, 0};
    thread_without_gvl_uninterrupted(run_synchronization, &call);
    return fixnum(io_check(io, call.result));
}

static value io_fsync(value self, int argc, const value *argv)
{
    return synchronize(self, fsync);
}

static value io_fdatasync(value self, int argc, const value *argv)
{
    return synchronize(self, fdatasync);
}

static const struct builtin methods[] = {
    {"write", io_write_method, 0, ANY_COUNT, 0},
    {"<<", io_append, 1, 1, 0},
    {"syswrite", io_system_write, 1, 1, 0},
    {"write_nonblock", io_write_nonblock, 1, 2, 0},
    {"pwrite", io_positioned_write, 2, 2, 0},
    {"flush", io_flush_method, 0, 0, 0},
    {"fsync", io_fsync, 0, 0, 0},
    {"fdatasync", io_fdatasync, 0, 0, 0},
    {0},
};

static const struct builtin primitives[] = {
    {"io_write_raw", io_write_raw, 2, 2, 0},
    {0},
};

void io_define_write(void)
{
    define_primitives(primitives);
    define_methods(class_io, methods);
}
