/* Moving bytes through a descriptor. The GVL is given up only when a call would block or is long. */
#include "vm/core/io/internal.h"

enum {
    /* Copying this much to or from the page cache takes about as long as handing the GVL over and back. */
    LARGEST_FILE_TRANSFER_UNDER_GVL = 256 * 1024,
};

/* A stream's `behaviour` holds only while its `examined` equals this. */
static unsigned generation = 1;

void io_forget_behaviours(void)
{
    generation++;
}

enum io_behaviour io_behaviour(struct io *io)
{
    if (LIKELY(io->examined == generation))
        return io->behaviour;
    struct stat status;
    io_check(io, fstat(io->descriptor, &status));
    io->is_terminal = S_ISCHR(status.st_mode) && isatty(io->descriptor);
    if (S_ISREG(status.st_mode) || S_ISDIR(status.st_mode))
        io->behaviour = IO_BEHAVIOUR_FILE;
    else
        io->behaviour = fcntl(io->descriptor, F_GETFL) & O_NONBLOCK ? IO_BEHAVIOUR_FAILS : IO_BEHAVIOUR_BLOCKS;
    io->examined = generation;
    return io->behaviour;
}

void io_set_nonblocking(struct io *io)
{
    if (io_behaviour(io) != IO_BEHAVIOUR_BLOCKS)
        return;
    io_check(io, fcntl(io->descriptor, F_SETFL, fcntl(io->descriptor, F_GETFL) | O_NONBLOCK));
    io->behaviour = IO_BEHAVIOUR_FAILS;
}

static void check_still_open(const struct io *io)
{
    if (io->descriptor < 0)
        error_raise(error_io, "stream closed in another thread");
}

void io_await(struct io *io, int events)
{
    check_still_open(io);
    if (!thread_wait_descriptor(io->descriptor, events, deadline_from_interval(io->timeout)))
        error_raise(constant_get(class_io, SYM("TimeoutError"), CONSTANT_OWN), "Blocking operation timed out!");
    check_still_open(io);
}

struct transfer {
    int descriptor;
    char *bytes;
    long length;
    long result;
};

static void run_read(void *data)
{
    struct transfer *transfer = data;
    transfer->result = read(transfer->descriptor, transfer->bytes, transfer->length);
}

static void run_write(void *data)
{
    struct transfer *transfer = data;
    transfer->result = write(transfer->descriptor, transfer->bytes, transfer->length);
}

static bool is_ready(const struct io *io, short events)
{
    return poll(&(struct pollfd){.fd = io->descriptor, .events = events}, 1, 0) > 0;
}

/* `certain` is how much a blocking descriptor that polls as ready is sure to take at once. */
static long attempt(struct io *io, void (*run)(void *), struct transfer *transfer, short events, long certain)
{
    check_still_open(io);
    enum io_behaviour behaviour = io_behaviour(io);
    if (behaviour == IO_BEHAVIOUR_BLOCKS && !is_ready(io, events))
        return -1;
    long limit = behaviour == IO_BEHAVIOUR_FILE ? LARGEST_FILE_TRANSFER_UNDER_GVL : certain;
    if (behaviour == IO_BEHAVIOUR_FAILS || transfer->length <= limit)
        run(transfer);
    else
        thread_without_gvl(run, transfer);
    if (transfer->result < 0 && (errno == EAGAIN || errno == EINTR))
        return -1;
    return io_check(io, transfer->result);
}

long io_try_read(struct io *io, char *target, long size)
{
    /* Another process may take the input between the poll and the read, so no read is certain. */
    return attempt(io, run_read, &(struct transfer){io->descriptor, target, size, 0}, POLLIN, 0);
}

long io_try_write(struct io *io, const char *bytes, long length)
{
    return attempt(io, run_write, &(struct transfer){io->descriptor, (char *)bytes, length, 0}, POLLOUT, PIPE_BUF);
}

long io_read_some(struct io *io, char *target, long size)
{
    long count;
    while ((count = io_try_read(io, target, size)) < 0)
        io_await(io, POLLIN);
    return count;
}

void io_raise_would_block(value class_name, const char *operation)
{
    value klass = constant_get(class_io, class_name, CONSTANT_OWN);
    error_raise_exception(CALL(klass, "new", message_format("%s would block", operation)));
}

bool io_wants_exception(value options)
{
    value wanted;
    keywords_extract(options, 1, (value[]){SYM("exception")}, &wanted);
    if (!is_undefined(wanted) && wanted != VALUE_TRUE && wanted != VALUE_FALSE)
        error_raise(error_argument, "expected true or false as exception: %I", wanted);
    return wanted != VALUE_FALSE;
}
