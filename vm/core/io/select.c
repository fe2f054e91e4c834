/* Waiting for streams to be ready. IO::READABLE, PRIORITY and WRITABLE have the values of poll's events. */
#include "vm/core/io/internal.h"

static const short set_events[] = {POLLIN, POLLOUT, POLLPRI};

/* A hang-up or an error is reported by the read or write that follows. */
static int ready_events(int wanted, int happened)
{
    if (happened & (POLLHUP | POLLERR))
        happened |= POLLIN | POLLOUT;
    return wanted & happened;
}

static struct io *half_for(value stream, int events)
{
    struct io *io = io_opened(stream);
    return events == POLLOUT && !is_nil(io->writer) ? io_opened(io->writer) : io;
}

/* The members of IO.select's three sets, in parallel. */
struct selection {
    value objects;
    value streams;
    struct pollfd *descriptors;
};

static struct selection gather(int argc, const value *argv)
{
    struct selection selection = {array_new(0), array_new(0), NULL};
    long ends[COUNT_OF(set_events)];
    for (size_t set = 0; set < COUNT_OF(set_events); set++) {
        value members = io_argument(argc, argv, (int)set);
        if (!is_nil(members) && !is_array(members))
            error_raise(error_type, "wrong argument type %K (expected Array)", members);
        if (!is_nil(members))
            array_append_values(selection.objects, array_length(members), array_items(members));
        ends[set] = array_length(selection.objects);
    }
    selection.descriptors = scratch_bytes((array_length(selection.objects) + 1) * sizeof(struct pollfd));
    long i = 0;
    for (size_t set = 0; set < COUNT_OF(set_events); set++) {
        for (; i < ends[set]; i++) {
            struct io *io = half_for(io_convert(array_at(selection.objects, i)), set_events[set]);
            array_push(selection.streams, (value)io);
            selection.descriptors[i] = (struct pollfd){.fd = io->descriptor, .events = set_events[set]};
        }
    }
    return selection;
}

static bool has_buffered_input(const struct selection *selection, long index)
{
    return selection->descriptors[index].events == POLLIN &&
           ((struct io *)array_at(selection->streams, index))->input.length > 0;
}

static value ready_sets(struct selection *selection)
{
    value sets = VALUE_NIL;
    for (long i = 0; i < array_length(selection->streams); i++) {
        struct pollfd *descriptor = &selection->descriptors[i];
        io_opened(array_at(selection->streams, i));
        if (descriptor->revents & POLLNVAL)
            error_raise_errno(EBADF, NULL);
        if (ready_events(descriptor->events, descriptor->revents) || has_buffered_input(selection, i)) {
            sets = is_nil(sets) ? ARRAY(array_new(0), array_new(0), array_new(0)) : sets;
            long set = descriptor->events == POLLIN ? 0 : descriptor->events == POLLOUT ? 1 : 2;
            array_push(array_at(sets, set), array_at(selection->objects, i));
        } else if (descriptor->revents) {
            /* It hung up, so priority data will never come, and poll would go on saying so. */
            descriptor->fd = -1;
        }
    }
    return sets;
}

static value io_select(value self, int argc, const value *argv)
{
    value timeout = io_argument(argc, argv, 3);
    bool is_endless = is_float(timeout) && float_value(timeout) == __builtin_inf();
    uint64_t deadline = is_endless ? NO_DEADLINE : deadline_from_interval(timeout);
    struct selection selection = gather(argc, argv);
    long count = array_length(selection.streams);
    poll(selection.descriptors, count, 0);
    value sets;
    while (is_nil(sets = ready_sets(&selection))) {
        if (deadline <= clock_now() || thread_poll_descriptors(selection.descriptors, count, deadline) == 0)
            break;
    }
    return sets;
}

static int wait_for(struct io *io, int events, value timeout)
{
    uint64_t deadline = deadline_from_interval(is_nil(timeout) ? io->timeout : timeout);
    if (events & POLLIN && io->input.length > 0)
        return POLLIN;
    struct pollfd descriptor = {.fd = io->descriptor, .events = (short)events};
    if (poll(&descriptor, 1, 0) > 0)
        return ready_events(events, descriptor.revents);
    if (deadline <= clock_now())
        return 0;
    return ready_events(events, thread_wait_descriptor(io->descriptor, events, deadline));
}

static value io_wait_readable(value self, int argc, const value *argv)
{
    return wait_for(io_readable(self), POLLIN, io_argument(argc, argv, 0)) ? self : VALUE_NIL;
}

static value io_wait_writable(value self, int argc, const value *argv)
{
    return wait_for(io_writable(self), POLLOUT, io_argument(argc, argv, 0)) ? self : VALUE_NIL;
}

static value io_wait_priority(value self, int argc, const value *argv)
{
    return wait_for(io_readable(self), POLLPRI, io_argument(argc, argv, 0)) ? self : VALUE_NIL;
}

static int events_for_mode(value mode)
{
    if (mode == SYM("r") || mode == SYM("read") || mode == SYM("readable"))
        return POLLIN;
    if (mode == SYM("w") || mode == SYM("write") || mode == SYM("writable"))
        return POLLOUT;
    if (mode == SYM("rw") || mode == SYM("read_write") || mode == SYM("readable_writable"))
        return POLLIN | POLLOUT;
    error_raise(error_argument, "unsupported mode: %V", mode);
}

static value io_wait(value self, int argc, const value *argv)
{
    if (argc == 2 && !is_symbol(argv[0]) && !is_symbol(argv[1])) {
        int events = convert_to_int(argv[0]);
        if (events <= 0)
            error_raise(error_argument, "Events must be positive integer!");
        int ready = wait_for(io_opened(self), events, argv[1]);
        return ready ? fixnum(ready) : VALUE_NIL;
    }
    int events = 0;
    value timeout = VALUE_UNDEFINED;
    for (int i = 0; i < argc; i++) {
        if (is_symbol(argv[i]))
            events |= events_for_mode(argv[i]);
        else if (is_undefined(timeout))
            timeout = argv[i];
        else
            error_raise(error_argument, "timeout given more than once");
    }
    timeout = is_undefined(timeout) ? VALUE_NIL : timeout;
    return wait_for(io_opened(self), events ? events : POLLIN, timeout) ? self : VALUE_NIL;
}

static const struct builtin methods[] = {
    {"wait", io_wait, 0, ANY_COUNT, 0},
    {"wait_readable", io_wait_readable, 0, 1, 0},
    {"wait_writable", io_wait_writable, 0, 1, 0},
    {"wait_priority", io_wait_priority, 0, 1, 0},
    {0},
};

static const struct builtin functions[] = {
    {"select", io_select, 1, 4, 0},
    {0},
};

void io_define_select(void)
{
    define_methods(class_io, methods);
    define_singleton_methods(class_io, functions);
    define_module_functions(module_kernel, functions);
    constant_define(class_io, "READABLE", fixnum(POLLIN));
    constant_define(class_io, "PRIORITY", fixnum(POLLPRI));
    constant_define(class_io, "WRITABLE", fixnum(POLLOUT));
}
