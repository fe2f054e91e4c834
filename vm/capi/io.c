/* Streams: their state, reading and writing, and the standard ones. */
#include "vm/capi/io.h"

#include "vm/interp/foreign_support.h"

/* The global variables */

CAPI value rb_stdin;
CAPI value rb_stdout;
CAPI value rb_stderr;

void capi_io_prepare(void)
{
    global_mirror(SYM("$stdin"), &rb_stdin);
    global_mirror(SYM("$stdout"), &rb_stdout);
    global_mirror(SYM("$stderr"), &rb_stderr);
}

/* Finding a stream, and its `struct rb_io` */

static int mode_of(const struct io *io)
{
    int open_flags = io->descriptor < 0 ? 0 : fcntl(io->descriptor, F_GETFL);
    return capi_io_mode(io->flags, open_flags < 0 ? 0 : open_flags & O_APPEND);
}

/* Anything but an initialised stream is left as it is. */
static value with_fresh_view(value object)
{
    struct io *io = (struct io *)object;
    if (!is_native(object, &io_type) || !(io->flags & IO_INITIALIZED))
        return object;
    if (!*io_view_slot(io))
        *io_view_slot(io) = memory_allocate_zeroed(1, sizeof(struct io_view));
    struct io_view *view = *io_view_slot(io);
    view->stream = object;
    view->descriptor = io->descriptor;
    view->mode = mode_of(io);
    view->child = io->child;
    view->line_number = (int)io->line_number;
    view->path = io->path;
    gc_barrier(io);
    return object;
}

CAPI value rb_io_taint_check(value object)
{
    object_check_frozen(object);
    return with_fresh_view(object);
}

CAPI value rb_io_get_io(value object)
{
    return with_fresh_view(io_convert(object));
}

CAPI value rb_io_check_io(value object)
{
    return with_fresh_view(io_try_convert(object));
}

static struct io *writing_half(value object)
{
    struct io *io = io_initialized(object);
    return is_nil(io->writer) ? io : (struct io *)io->writer;
}

CAPI value rb_io_get_write_io(value object)
{
    return with_fresh_view((value)writing_half(object));
}

CAPI value rb_io_set_write_io(value object, value writer)
{
    struct io *io = io_initialized(object);
    value before = io->writer;
    STORE(io, io->writer, is_truthy(writer) ? (value)writing_half(writer) : VALUE_NIL);
    return before;
}

static value stream_of(const struct io_view *view)
{
    if (!view)
        error_raise(error_io, "uninitialized stream");
    return view->stream;
}

CAPI void rb_io_check_initialized(const struct io_view *view)
{
    stream_of(view);
}

CAPI void rb_io_check_closed(const struct io_view *view)
{
    io_opened(stream_of(view));
}

CAPI void rb_io_check_readable(const struct io_view *view)
{
    io_readable(stream_of(view));
}

CAPI void rb_io_check_char_readable(const struct io_view *view)
{
    io_readable(stream_of(view));
}

CAPI void rb_io_check_byte_readable(const struct io_view *view)
{
    io_readable(stream_of(view));
}

CAPI void rb_io_check_writable(const struct io_view *view)
{
    io_writable(stream_of(view));
}

CAPI int rb_io_read_pending(const struct io_view *view)
{
    return (int)io_initialized(stream_of(view))->input.length;
}

CAPI void rb_io_read_check(const struct io_view *view)
{
    if (!rb_io_read_pending(view))
        io_await(io_opened(view->stream), POLLIN);
}

CAPI void rb_io_set_nonblock(const struct io_view *view)
{
    const struct io *io = io_opened(stream_of(view));
    io_check(io, fcntl(io->descriptor, F_SETFL, fcntl(io->descriptor, F_GETFL) | O_NONBLOCK));
    io_forget_behaviours();
}

CAPI void rb_io_synchronized(const struct io_view *view)
{
    io_initialized(stream_of(view))->flags |= IO_SYNC;
    with_fresh_view(view->stream);
}

CAPI FILE *rb_io_stdio_file(struct io_view *view)
{
    struct io *io = io_opened(stream_of(view));
    if (io->flags & IO_STANDARD)
        return io->descriptor == STDIN_FILENO ? stdin : io->descriptor == STDOUT_FILENO ? stdout : stderr;
    if (view->stdio)
        return view->stdio;
    int duplicate = (int)io_check(io, fcntl(io->descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
    view->stdio = fdopen(duplicate, !(io->flags & IO_WRITABLE) ? "r" : io->flags & IO_READABLE ? "r+" : "w");
    if (!view->stdio) {
        int error = errno;
        close(duplicate);
        error_raise_errno(error, NULL);
    }
    return view->stdio;
}

/* State */

CAPI int rb_io_descriptor(value object)
{
    if (is_native(object, &io_type))
        return io_opened(object)->descriptor;
    value number = call_if_responds(object, SYM("fileno"), ARGUMENTS());
    if (is_undefined(number))
        error_raise(error_type, "expected IO or #fileno, %T given", object);
    return convert_to_int(number);
}

CAPI int rb_io_mode(value stream)
{
    return mode_of(io_opened(stream));
}

CAPI value rb_io_path(value stream)
{
    value path = ((struct io *)native_get(stream, &io_type))->path;
    return is_nil(path) ? path : string_copy(path);
}

CAPI value rb_io_closed_p(value stream)
{
    return boolean(io_initialized(stream)->descriptor < 0);
}

CAPI value rb_io_timeout(value stream)
{
    return io_initialized(stream)->timeout;
}

CAPI value rb_io_set_timeout(value stream, value timeout)
{
    return BUILTIN(stream, "timeout=", timeout);
}

CAPI value rb_io_binmode(value stream)
{
    struct io *io = io_opened(stream);
    io->flags = (io->flags | IO_BINARY) & ~(IO_TEXT | IO_UNIVERSAL_NEWLINE);
    return stream;
}

CAPI value rb_io_ascii8bit_binmode(value stream)
{
    return BUILTIN(stream, "binmode");
}

CAPI value rb_io_close(value stream)
{
    io_close(io_initialized(stream));
    return VALUE_NIL;
}

/* Reading */

CAPI value rb_io_gets(value stream)
{
    value last_line = frame_last_line();
    value line = BUILTIN(stream, "gets", string_intern("\n", 1, ENCODING_US_ASCII));
    frame_set_last_line(last_line);
    return line;
}

CAPI value rb_gets(void)
{
    return BUILTIN(module_kernel, "gets");
}

CAPI value rb_io_getbyte(value stream)
{
    return BUILTIN(stream, "getbyte");
}

CAPI value rb_io_ungetc(value stream, value character)
{
    return BUILTIN(stream, "ungetc", character);
}

CAPI value rb_io_ungetbyte(value stream, value byte)
{
    return BUILTIN(stream, "ungetbyte", byte);
}

CAPI value rb_io_eof(value stream)
{
    return BUILTIN(stream, "eof?");
}

CAPI _Noreturn void rb_eof_error(void)
{
    io_raise_end();
}

/* Writing. Most of these take anything that has `write`. */

CAPI value rb_io_write(value output, value text)
{
    return CALL(output, "write", text);
}

CAPI value rb_io_addstr(value output, value text)
{
    rb_io_write(output, text);
    return output;
}

CAPI ssize_t rb_io_bufwrite(value stream, const void *bytes, size_t length)
{
    return fixnum_value(BUILTIN(stream, "write", string_new(bytes, (long)length, ENCODING_BINARY)));
}

CAPI value rb_io_flush(value output)
{
    return is_native(output, &io_type) ? BUILTIN(output, "flush") : CALL(output, "flush");
}

CAPI value rb_io_puts(int argc, const value *argv, value output)
{
    io_puts(output, argc, argv);
    return VALUE_NIL;
}

CAPI value rb_io_print(int argc, const value *argv, value output)
{
    return io_print(output, argc, argv);
}

CAPI value rb_io_printf(int argc, const value *argv, value output)
{
    return io_printf(output, argc, argv);
}

CAPI void rb_write_error2(const char *bytes, long length)
{
    io_write_error(string_new(bytes, length, ENCODING_BINARY));
}

CAPI void rb_write_error(const char *text)
{
    rb_write_error2(text, (long)strlen(text));
}
