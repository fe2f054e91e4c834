/* Terminal modes and sizes, for vm/lib/std/io/console.rb. A mode is a String that holds a `struct termios`. */
#include <sys/ioctl.h>
#include <termios.h>

#include "vm/core/io/io.h"

static struct termios mode_from_string(value string)
{
    struct termios mode;
    if (!is_string(string) || string_length(string) != sizeof mode)
        error_raise(error_argument, "not a terminal mode");
    memcpy(&mode, string_bytes(string), sizeof mode);
    return mode;
}

static struct termios current_mode(const struct io *io)
{
    struct termios mode = {0};
    io_check(io, tcgetattr(io->descriptor, &mode));
    return mode;
}

static value apply(const struct io *io, struct termios mode)
{
    io_check(io, tcsetattr(io->descriptor, TCSANOW, &mode));
    return (value)io;
}

static value console_mode(value self, int argc, const value *argv)
{
    struct termios mode = current_mode(io_opened(self));
    return string_new((const char *)&mode, sizeof mode, ENCODING_BINARY);
}

static value console_set_mode(value self, int argc, const value *argv)
{
    return apply(io_opened(self), mode_from_string(argv[0]));
}

static value console_make_raw(value self, int argc, const value *argv)
{
    value options[3];
    keywords_extract(keywords_take(&argc, argv), 3, (value[]){SYM("min"), SYM("time"), SYM("intr")}, options);
    arguments_check_count(argc, 0, 0);
    for (size_t i = 0; i < COUNT_OF(options); i++)
        options[i] = is_undefined(options[i]) ? VALUE_NIL : options[i];
    struct termios mode = current_mode(io_opened(self));
    cfmakeraw(&mode);
    mode.c_cc[VMIN] = is_nil(options[0]) ? is_nil(options[1]) : convert_to_int(options[0]);
    /* In tenths of a second. */
    mode.c_cc[VTIME] = is_nil(options[1]) ? 0 : convert_to_int(CALL(options[1], "*", fixnum(10)));
    if (is_truthy(options[2])) {
        mode.c_iflag |= BRKINT;
        mode.c_lflag |= ISIG;
        mode.c_oflag |= OPOST;
    }
    return apply(io_opened(self), mode);
}

static value console_make_cooked(value self, int argc, const value *argv)
{
    struct termios mode = current_mode(io_opened(self));
    mode.c_iflag |= BRKINT | ISTRIP | ICRNL | IXON;
    mode.c_oflag |= OPOST;
    mode.c_lflag |= ECHO | ECHOE | ECHOK | ECHONL | ICANON | ISIG | IEXTEN;
    return apply(io_opened(self), mode);
}

static value console_echoes(value self, int argc, const value *argv)
{
    return boolean(current_mode(io_opened(self)).c_lflag & ECHO);
}

static value console_set_echo(value self, int argc, const value *argv)
{
    struct termios mode = current_mode(io_opened(self));
    mode.c_lflag = is_truthy(argv[0]) ? mode.c_lflag | ECHO : mode.c_lflag & ~(ECHO | ECHONL);
    return apply(io_opened(self), mode);
}

static value console_size(value self, int argc, const value *argv)
{
    struct io *io = io_opened(self);
    struct winsize size;
    io_check(io, ioctl(io->descriptor, TIOCGWINSZ, &size));
    return ARRAY(fixnum(size.ws_row), fixnum(size.ws_col));
}

static value console_set_size(value self, int argc, const value *argv)
{
    value pair = convert_to_array(argv[0]);
    struct winsize size = {.ws_row = convert_to_int(array_at(pair, 0)), .ws_col = convert_to_int(array_at(pair, 1))};
    struct io *io = io_opened(self);
    io_check(io, ioctl(io->descriptor, TIOCSWINSZ, &size));
    return self;
}

static value discard(value self, int queue)
{
    struct io *io = io_opened(self);
    io_check(io, tcflush(io->descriptor, queue));
    return self;
}

static value console_discard_input(value self, int argc, const value *argv)
{
    return discard(self, TCIFLUSH);
}

static value console_discard_output(value self, int argc, const value *argv)
{
    return discard(self, TCOFLUSH);
}

static const struct builtin methods[] = {
    {"terminal_mode", console_mode, 0, 0, BUILTIN_PRIVATE},
    {"terminal_mode=", console_set_mode, 1, 1, BUILTIN_PRIVATE},
    {"raw!", console_make_raw, 0, 1, 0},
    {"cooked!", console_make_cooked, 0, 0, 0},
    {"echo?", console_echoes, 0, 0, 0},
    {"echo=", console_set_echo, 1, 1, 0},
    {"winsize", console_size, 0, 0, 0},
    {"winsize=", console_set_size, 1, 1, 0},
    {"iflush", console_discard_input, 0, 0, 0},
    {"oflush", console_discard_output, 0, 0, 0},
    {0},
};

void console_initialize(void)
{
    define_methods(class_io, methods);
}
