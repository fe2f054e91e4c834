/* A stream's settings, and those of its descriptor. */
#include <sys/ioctl.h>

#include "vm/core/io/internal.h"

enum {
    /* What a request that does not state its size is assumed to need. CRuby's figure. */
    CONTROL_BUFFER_SIZE = 256,
};

static void set_flag(struct io *io, unsigned flag, bool wanted)
{
    io->flags = wanted ? io->flags | flag : io->flags & ~flag;
}

static struct io *writing_half(value self)
{
    struct io *io = io_opened(self);
    return is_nil(io->writer) ? io : io_opened(io->writer);
}

static value io_file_number(value self, int argc, const value *argv)
{
    return fixnum(io_opened(self)->descriptor);
}

static value io_to_io(value self, int argc, const value *argv)
{
    return self;
}

static value io_path(value self, int argc, const value *argv)
{
    value path = io_initialized(self)->path;
    return is_nil(path) ? path : string_copy(path);
}

static value io_inspect(value self, int argc, const value *argv)
{
    struct io *io = native_get(self, &io_type);
    if (!(io->flags & IO_INITIALIZED))
        return value_default_to_s(self);
    if (!is_nil(io->path))
        return message_format("#<%T:%V%s>", self, io->path, io->descriptor < 0 ? " (closed)" : "");
    if (io->descriptor < 0)
        return message_format("#<%T:(closed)>", self);
    return message_format("#<%T:fd %d>", self, io->descriptor);
}

static value io_sync(value self, int argc, const value *argv)
{
    return boolean(writing_half(self)->flags & IO_SYNC);
}

static value io_set_sync(value self, int argc, const value *argv)
{
    set_flag(writing_half(self), IO_SYNC, is_truthy(argv[0]));
    return argv[0];
}

static value io_is_terminal(value self, int argc, const value *argv)
{
    return boolean(isatty(io_opened(self)->descriptor));
}

static value io_pid(value self, int argc, const value *argv)
{
    int child = io_opened(self)->child;
    return child ? fixnum(child) : VALUE_NIL;
}

static value io_autocloses(value self, int argc, const value *argv)
{
    return boolean(!(io_opened(self)->flags & IO_BORROWED));
}

static value io_set_autoclose(value self, int argc, const value *argv)
{
    set_flag(io_opened(self), IO_BORROWED, !is_truthy(argv[0]));
    return argv[0];
}

static value io_closes_on_exec(value self, int argc, const value *argv)
{
    struct io *io = io_opened(self);
    return boolean(io_check(io, fcntl(io->descriptor, F_GETFD)) & FD_CLOEXEC);
}

static value io_set_close_on_exec(value self, int argc, const value *argv)
{
    struct io *io = io_opened(self);
    if (!is_nil(io->writer))
        io_set_close_on_exec(io->writer, argc, argv);
    io_check(io, fcntl(io->descriptor, F_SETFD, is_truthy(argv[0]) ? FD_CLOEXEC : 0));
    return VALUE_NIL;
}

static value io_timeout(value self, int argc, const value *argv)
{
    return io_initialized(self)->timeout;
}

static value io_set_timeout(value self, int argc, const value *argv)
{
    struct io *io = io_initialized(self);
    deadline_from_interval(argv[0]);
    STORE(io, io->timeout, argv[0]);
    return self;
}

struct control {
    bool is_ioctl;
    int descriptor;
    unsigned long request;
    long argument;
    int result;
};

static void run_control(void *data)
{
    struct control *call = data;
    call->result = call->is_ioctl ? ioctl(call->descriptor, call->request, call->argument)
                                  : fcntl(call->descriptor, (int)call->request, call->argument);
}

/* A String is passed by address, and is first made long enough for the kernel to fill. */
static long control_argument(value argument, long size)
{
    if (!is_string(argument))
        return is_truthy(argument) ? (argument == VALUE_TRUE ? 1 : convert_to_long(argument)) : 0;
    long length = string_length(argument);
    long missing = length < size ? size - length : 0;
    string_reserve(argument, missing);
    memset(string_bytes(argument) + length, 0, missing);
    string_set_length(argument, length + missing);
    return (long)string_bytes(argument);
}

static value control(value self, int argc, const value *argv, bool is_ioctl)
{
    unsigned long request = convert_to_long(argv[0]);
    long size = is_ioctl ? CONTROL_BUFFER_SIZE : (long)sizeof(struct flock);
    if (is_ioctl && (long)_IOC_SIZE(request) > size)
        size = _IOC_SIZE(request);
    struct control call = {is_ioctl, -1, request, control_argument(io_argument(argc, argv, 1), size), 0};
    for (;; thread_check_interrupts()) {
        struct io *io = io_opened(self);
        call.descriptor = io->descriptor;
        if (is_ioctl || request == F_SETLKW || request == F_OFD_SETLKW)
            thread_without_gvl(run_control, &call);
        else
            run_control(&call);
        if (is_ioctl || request == F_SETFL)
            io_forget_behaviours();
        if (call.result >= 0 || errno != EINTR)
            return fixnum(io_check(io, call.result));
    }
}

static value io_fcntl(value self, int argc, const value *argv)
{
    return control(self, argc, argv, false);
}

static value io_ioctl(value self, int argc, const value *argv)
{
    return control(self, argc, argv, true);
}

static const struct builtin methods[] = {
    {"fileno", io_file_number, 0, 0, 0},
    {"to_i", io_file_number, 0, 0, 0},
    {"to_io", io_to_io, 0, 0, BUILTIN_LEAF},
    {"path", io_path, 0, 0, 0},
    {"to_path", io_path, 0, 0, 0},
    {"inspect", io_inspect, 0, 0, 0},
    {"sync", io_sync, 0, 0, 0},
    {"sync=", io_set_sync, 1, 1, 0},
    {"tty?", io_is_terminal, 0, 0, 0},
    {"isatty", io_is_terminal, 0, 0, 0},
    {"pid", io_pid, 0, 0, 0},
    {"autoclose?", io_autocloses, 0, 0, 0},
    {"autoclose=", io_set_autoclose, 1, 1, 0},
    {"close_on_exec?", io_closes_on_exec, 0, 0, 0},
    {"close_on_exec=", io_set_close_on_exec, 1, 1, 0},
    {"timeout", io_timeout, 0, 0, 0},
    {"timeout=", io_set_timeout, 1, 1, 0},
    {"fcntl", io_fcntl, 1, 2, 0},
    {"ioctl", io_ioctl, 1, 2, 0},
    {0},
};

void io_define_attributes(void)
{
    define_methods(class_io, methods);
}
