/* Waiting for descriptors. CRuby's numbers for events are poll's. */
#include <sys/select.h>

#include "vm/capi/io.h"
#include "vm/capi/thread.h"

/* A hang-up or an error counts as ready, so that the read or write that follows reports it. */
static int events_that_happened(int reported)
{
    int events = reported & (POLLIN | POLLOUT | POLLPRI);
    if (reported & (POLLHUP | POLLERR))
        events |= POLLIN;
    return reported & POLLERR ? events | POLLOUT : events;
}

/* The events, 0 at the deadline, or -1 with errno set. */
static int wait_until(int descriptor, int events, uint64_t deadline)
{
    int reported = thread_wait_descriptor(descriptor, events, deadline);
    if (reported & POLLNVAL) {
        errno = EBADF;
        return -1;
    }
    return events_that_happened(reported);
}

/* One descriptor */

CAPI int rb_wait_for_single_fd(int descriptor, int events, const struct timeval *timeout)
{
    return wait_until(descriptor, events, capi_deadline(timeout));
}

CAPI int rb_thread_wait_fd(int descriptor)
{
    return wait_until(descriptor, POLLIN, NO_DEADLINE);
}

CAPI int rb_thread_fd_writable(int descriptor)
{
    return wait_until(descriptor, POLLOUT, NO_DEADLINE);
}

CAPI void rb_thread_fd_close(int descriptor)
{
    thread_descriptor_closing(descriptor);
}

/* After a call that failed: waits if errno says to, and returns whether the call should be made again. */
static bool wait_to_retry(int descriptor, int events)
{
    int error = errno;
    if (descriptor < 0)
        error_raise(error_io, "closed stream");
    if (error == EINTR)
        thread_check_interrupts();
    else if (error == EAGAIN)
        wait_until(descriptor, events, NO_DEADLINE);
    return error == EINTR || error == EAGAIN;
}

CAPI int rb_io_wait_readable(int descriptor)
{
    return wait_to_retry(descriptor, POLLIN);
}

CAPI int rb_io_wait_writable(int descriptor)
{
    return wait_to_retry(descriptor, POLLOUT);
}

/* One stream */

CAPI value rb_io_wait(value stream, value events, value timeout)
{
    timeout = is_nil(timeout) || is_undefined(timeout) ? io_opened(stream)->timeout : timeout;
    uint64_t deadline = deadline_from_interval(timeout);
    int wanted = convert_to_int(events);
    int happened = wait_until(io_opened(stream)->descriptor, wanted, deadline);
    if (happened < 0)
        error_raise_errno(errno, NULL);
    io_opened(stream);
    return happened ? fixnum(happened) : VALUE_FALSE;
}

CAPI value rb_io_maybe_wait(int error, value stream, value events, value timeout)
{
    io_opened(stream);
    if (error == EAGAIN)
        return rb_io_wait(stream, events, timeout);
    if (error != EINTR)
        return VALUE_NIL;
    thread_check_interrupts();
    return events;
}

static int maybe_wait_for(int error, value stream, int events, value timeout)
{
    value happened = rb_io_maybe_wait(error, stream, fixnum(events), timeout);
    if (happened == VALUE_FALSE)
        error_raise(capi_find_constant("IO::TimeoutError"), "Timed out waiting for IO to become %s!",
                    events == POLLIN ? "readable" : "writable");
    return is_nil(happened) ? 0 : (int)fixnum_value(happened);
}

CAPI int rb_io_maybe_wait_readable(int error, value stream, value timeout)
{
    return maybe_wait_for(error, stream, POLLIN, timeout);
}

CAPI int rb_io_maybe_wait_writable(int error, value stream, value timeout)
{
    return maybe_wait_for(error, stream, POLLOUT, timeout);
}

/* Sets of descriptors */

/* rb_fdset_t: an fd_set that grows past FD_SETSIZE, and is never smaller than an ordinary one. */
struct descriptor_set {
    int limit; /* Above every member. */
    unsigned long *words;
};

static size_t set_size(int limit)
{
    return limit <= FD_SETSIZE ? sizeof(fd_set) : ((size_t)limit + NFDBITS - 1) / NFDBITS * sizeof(long);
}

static void grow(struct descriptor_set *set, int limit)
{
    if (!set || limit <= set->limit)
        return;
    size_t before = set_size(set->limit);
    if (set_size(limit) > before) {
        set->words = memory_resize(set->words, set_size(limit));
        memset((char *)set->words + before, 0, set_size(limit) - before);
    }
    set->limit = limit;
}

CAPI void rb_fd_init(struct descriptor_set *set)
{
    *set = (struct descriptor_set){0, memory_allocate_zeroed(1, set_size(0))};
}

CAPI void rb_fd_term(struct descriptor_set *set)
{
    free(set->words);
    *set = (struct descriptor_set){0};
}

CAPI void rb_fd_zero(struct descriptor_set *set)
{
    if (set && set->words)
        memset(set->words, 0, set_size(set->limit));
}

CAPI void rb_fd_set(int descriptor, struct descriptor_set *set)
{
    grow(set, descriptor + 1);
    set->words[descriptor / NFDBITS] |= 1UL << descriptor % NFDBITS;
}

CAPI void rb_fd_clr(int descriptor, struct descriptor_set *set)
{
    if (descriptor < set->limit)
        set->words[descriptor / NFDBITS] &= ~(1UL << descriptor % NFDBITS);
}

CAPI int rb_fd_isset(int descriptor, const struct descriptor_set *set)
{
    return set && descriptor < set->limit && set->words[descriptor / NFDBITS] >> descriptor % NFDBITS & 1;
}

CAPI void rb_fd_copy(struct descriptor_set *target, const void *source, int limit)
{
    target->words = memory_resize(target->words, set_size(limit));
    target->limit = limit;
    memcpy(target->words, source, set_size(limit));
}

CAPI void rb_fd_dup(struct descriptor_set *target, const struct descriptor_set *source)
{
    rb_fd_copy(target, source->words, source->limit);
}

static fd_set *for_select(struct descriptor_set *set, int limit)
{
    grow(set, limit);
    return set ? (fd_set *)set->words : NULL;
}

CAPI int rb_fd_select(int limit, struct descriptor_set *reading, struct descriptor_set *writing,
                      struct descriptor_set *urgent, struct timeval *timeout)
{
    return select(limit, for_select(reading, limit), for_select(writing, limit), for_select(urgent, limit), timeout);
}

enum {
    SET_COUNT = 3
};

static const short set_events[SET_COUNT] = {POLLIN, POLLOUT, POLLPRI};

/* Leaves only the ready descriptors in the sets. Returns their number, or -1 if one is not open. */
static int keep_ready(struct descriptor_set *sets[SET_COUNT], struct pollfd *descriptors, size_t count)
{
    int ready = 0;
    for (size_t i = 0; i < count; i++) {
        if (descriptors[i].revents & POLLNVAL) {
            errno = EBADF;
            return -1;
        }
        for (int set = 0; set < SET_COUNT; set++) {
            if (descriptors[i].events & events_that_happened(descriptors[i].revents) & set_events[set]) {
                rb_fd_set(descriptors[i].fd, sets[set]);
                ready++;
            }
        }
        /* It hung up, which poll would go on saying though no set asks for it. */
        if (descriptors[i].revents)
            descriptors[i].fd = -1;
    }
    return ready;
}

CAPI int rb_thread_fd_select(int limit, struct descriptor_set *reading, struct descriptor_set *writing,
                             struct descriptor_set *urgent, const struct timeval *timeout)
{
    struct descriptor_set *sets[SET_COUNT] = {reading, writing, urgent};
    uint64_t deadline = capi_deadline(timeout);
    if (!reading && !writing && !urgent) {
        thread_sleep(deadline);
        return 0;
    }
    struct pollfd *descriptors = scratch_bytes(((size_t)(limit > 0 ? limit : 0) + 1) * sizeof *descriptors);
    size_t count = 0;
    for (int descriptor = 0; descriptor < limit; descriptor++) {
        int events = 0;
        for (int set = 0; set < SET_COUNT; set++)
            events |= rb_fd_isset(descriptor, sets[set]) ? set_events[set] : 0;
        if (events)
            descriptors[count++] = (struct pollfd){descriptor, (short)events, 0};
    }
    for (int set = 0; set < SET_COUNT; set++)
        rb_fd_zero(sets[set]);
    int ready = 0;
    while (ready == 0 && thread_poll_descriptors(descriptors, count, deadline) > 0)
        ready = keep_ready(sets, descriptors, count);
    return ready;
}
