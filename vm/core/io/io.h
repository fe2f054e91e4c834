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

/* io.c */

value io_new(value klass, int descriptor, unsigned flags);
value io_convert(value object);
value io_try_convert(value object);
/* These raise IOError unless the stream is initialised, is open, and so on. */
struct io *io_initialized(value object);
struct io *io_opened(value object);
struct io *io_readable(value object);
struct io *io_writable(value object); /* May be the stream's `writer`. */
void io_close(struct io *io);
/* For the result of a system call on the stream: raises if it is negative. */
long io_check(const struct io *io, long result);
/* Whether a call that makes a descriptor failed for want of one, and a collection may have freed some. */
bool io_reclaim_descriptors(int *attempts);

/* transfer.c */

/* Call after anything that may have changed whether a descriptor blocks. */
void io_forget_behaviours(void);
enum io_behaviour io_behaviour(struct io *io);
void io_set_nonblocking(struct io *io);
/* Waits for poll events, or raises IO::TimeoutError. */
void io_await(struct io *io, int events);
/* One attempt, without waiting: -1 if the descriptor is not ready. A read gives 0 at the end. */
long io_try_read(struct io *io, char *target, long size);
long io_try_write(struct io *io, const char *bytes, long length);
long io_read_some(struct io *io, char *target, long size);
_Noreturn void io_raise_would_block(value class_name, const char *operation);
/* False for `exception: false`. */
bool io_wants_exception(value options);

/* buffer.c */

static inline char *io_buffer_bytes(const struct io_buffer *buffer)
{
    return buffer->bytes + buffer->start;
}

void io_buffer_append(struct io_buffer *buffer, const char *bytes, long length);
void io_buffer_prepend(struct io_buffer *buffer, const char *bytes, long length);
void io_buffer_drop(struct io_buffer *buffer, long length);
void io_buffer_free(struct io_buffer *buffer);

/* read.c */

/* Adds to the input buffer. False at the end. */
bool io_fill(struct io *io);
/* Fills until the buffer holds `length` bytes. False if the stream ends first. */
bool io_fill_to(struct io *io, long length);
void io_skip(struct io *io, long length);
value io_take(struct io *io, long length);
/* Moves the file's position back over what was read ahead, if it can be moved. */
void io_unread(struct io *io);
value io_read_method(value self, int argc, const value *argv);
_Noreturn void io_raise_end(void);

/* print.c */

/* Sets `$.`. */
void io_set_last_line_number(long number);

/* write.c */

void io_flush(struct io *io);
/* Writes what it can of the output buffer and drops the rest. It touches no value and does not raise. */
void io_flush_finally(struct io *io);
value io_write_method(value self, int argc, const value *argv);

/* encoding.c */

int io_external_encoding(const struct io *io);
/* Labels bytes that were read, and converts them as the stream asks. */
value io_decode(const struct io *io, value string);
value io_encode(const struct io *io, value string);
/* From Encodings, names or nil; or from "external:internal" alone. Returns IO_DETECT_BOM or 0. */
unsigned io_parse_encodings(struct io_encodings *encodings, value external, value internal);
/* Takes String#encode's options from `options`, and returns `flags` with what they imply. */
unsigned io_parse_conversion(struct io_encodings *encodings, unsigned flags, value options);
/* Skips a byte order mark, and adopts its encoding. False if there is none. */
bool io_detect_bom(struct io *io);

/* mode.c */

struct io_mode io_parse_mode(value mode, value permissions, value options);
unsigned io_flags_for_access(int open_flags);

/* open.c */

int io_open_path(value path, int open_flags, mode_t permissions);
void io_attach(struct io *io, int descriptor, const struct io_mode *mode);

void io_define_attributes(void);
void io_define_encoding(void);
void io_define_lines(void);
void io_define_memory(void);
void io_define_open(void);
void io_define_position(void);
void io_define_print(void);
void io_define_read(void);
void io_define_reopen(void);
void io_define_select(void);
void io_define_write(void);

/* path.c */
void path_check_encoding(value path);
bool path_has_null(value path);

/* child.c */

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

/* Raises for errno. `operation` is CRuby's name for the call, because people search for the message. */
_Noreturn void file_raise(const char *operation, value path);
/* By to_path or to_str; no NUL inside. */
value convert_to_path(value object);

/* waitpid(2), which also sets `$?`. Returns -1 with errno set, or 0 if WNOHANG found nothing. */
int process_wait(int pid, int flags);

/* Flushes every IO that has buffered output: before a fork or an exec, and at exit. It does not raise. */
void io_flush_all(void);

/* Kernel#puts, #print and #printf on anything with `write`. */
void io_puts(value output, int argc, const value *argv);
value io_print(value output, int argc, const value *argv);
value io_printf(value output, int argc, const value *argv);

void io_drop_input(bool (*is_chosen)(int descriptor));

void io_initialize(void);

#endif
