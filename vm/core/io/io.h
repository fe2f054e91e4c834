/* Streams: a descriptor, and a buffer for each direction.
 *
 * - Any wait lets other threads use or close the stream, so nothing about it is assumed across one.
 * - The input buffer is only touched under the GVL, and holds bytes in the external encoding.
 * - While `writers` is not zero, the output buffer belongs to the holder of `write_lock`.
 * - A descriptor that is still open when its stream is collected is flushed and closed, unless it is borrowed. */
#ifndef PRONG_VM_CORE_IO_IO_H
#define PRONG_VM_CORE_IO_IO_H

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "vm/core/runtime.h"

enum {
    NO_ENCODING = -1,
    /* The most that one system call reads ahead. It passes through the C stack, which is small in a fiber. */
    IO_CHUNK_SIZE = 16384,
};

enum io_flags {
    IO_INITIALIZED = 1 << 0,
    IO_READABLE = 1 << 1,
    IO_WRITABLE = 1 << 2,
    IO_SYNC = 1 << 3,
    IO_BINARY = 1 << 4,
    IO_TEXT = 1 << 5,
    IO_DUPLEX = 1 << 6,   /* The two directions are independent, as in a socket. */
    IO_BORROWED = 1 << 7, /* autoclose is off. */
    IO_STANDARD = 1 << 8, /* STDIN, STDOUT or STDERR, whose descriptor stays reserved. */
    IO_DETECT_BOM = 1 << 9,
    IO_UNIVERSAL_NEWLINE = 1 << 10,
};

/* What a descriptor does when it is not ready. */
enum io_behaviour {
    IO_BEHAVIOUR_FILE, /* It always is. */
    IO_BEHAVIOUR_FAILS,
    IO_BEHAVIOUR_BLOCKS,
};

struct io_buffer {
    char *bytes;
    long start;
    long length;
    long capacity;
};

struct io_encodings {
    int external;  /* NO_ENCODING follows Encoding.default_external. */
    int internal;  /* NO_ENCODING unless what is read is transcoded. */
    value options; /* String#encode's, or nil. */
};

struct io {
    struct native native;
    int descriptor; /* -1 when closed. */
    unsigned flags;
    enum io_behaviour behaviour;
    bool is_terminal;
    unsigned examined; /* When `behaviour` was found: see io_forget_behaviours. */
    unsigned writers;
    int child; /* The process of IO.popen, or 0. */
    long line_number;
    uint64_t input_changes; /* Counts changes to the front of the input buffer. */
    struct io_buffer input;
    struct io_buffer output;
    struct list_node unflushed;
    struct io_encodings encodings;
    value path;
    value timeout;
    value writer; /* The stream that takes the output of a duplex IO.popen, or nil. */
    value write_lock;
};

/* What the mode, permission and keyword arguments of `open` ask for. */
struct io_mode {
    bool given;
    int open_flags;
    unsigned flags;
    mode_t permissions;
    struct io_encodings encodings;
};

extern const struct native_type io_type;

/* The argument, or nil if it is not given. */
static inline value io_argument(int argc, const value *argv, int index)
{
    return index < argc ? argv[index] : VALUE_NIL;
}

/* Of a Hash or nil. */
static inline value io_option(value options, value name)
{
    value found = is_nil(options) ? VALUE_UNDEFINED : hash_find(options, name);
    return is_undefined(found) ? VALUE_NIL : found;
}

/* Opening and closing */

void io_initialize(void);
value io_new(value klass, int descriptor, unsigned flags);
value io_convert(value object);
value io_try_convert(value object);
struct io_mode io_parse_mode(value mode, value permissions, value options);
unsigned io_flags_for_access(int open_flags);
/* Raises IOError unless the stream is initialised. */
struct io *io_initialized(value object);
/* These raise IOError unless the stream is open, is readable, and is writable. */
struct io *io_opened(value object);
struct io *io_readable(value object);
struct io *io_writable(value object); /* May be the stream's `writer`. */
void io_close(struct io *io);
void io_attach(struct io *io, int descriptor, const struct io_mode *mode);
/* For the result of a system call on the stream: raises if it is negative. */
long io_check(const struct io *io, long result);
/* Whether a call that makes a descriptor failed for want of one, and a collection may have freed some. */
bool io_reclaim_descriptors(int *attempts);

/* Waiting, reading and writing */

/* Call after anything that may have changed whether a descriptor blocks. */
void io_forget_behaviours(void);
void io_set_nonblocking(struct io *io);
/* Waits for poll events, or raises IO::TimeoutError. */
void io_await(struct io *io, int events);
/* False for `exception: false`. */
bool io_wants_exception(value options);
_Noreturn void io_raise_end(void);
void io_flush(struct io *io);
/* Flushes every IO that has buffered output: before a fork or an exec, and at exit. It does not raise. */
void io_flush_all(void);
/* Drops what streams have read ahead from the chosen descriptors. It walks the heap. */
void io_drop_input(bool (*is_chosen)(int descriptor));
/* Kernel#puts, #print and #printf on anything with `write`. */
void io_puts(value output, int argc, const value *argv);
value io_print(value output, int argc, const value *argv);
value io_printf(value output, int argc, const value *argv);

/* Paths */

/* By to_path or to_str; no NUL inside. */
value convert_to_path(value object);
void path_check_encoding(value path);
bool path_has_null(value path);
/* Raises for errno. `operation` is CRuby's name for the call, because people search for the message. */
_Noreturn void file_raise(const char *operation, value path);

/* Child processes */

struct child_wait {
    int pid;
    int flags;
    int status;
    int result;
};

/* waitpid(2), without the GVL if it has to wait. May raise. */
struct child_wait child_wait(int pid, int flags);
/* A Process::Status. */
value child_status_new(int pid, int status);
/* As child_wait, but it also sets `$?`. Returns -1 with errno set, or 0 if WNOHANG found nothing. */
int process_wait(int pid, int flags);

#endif
