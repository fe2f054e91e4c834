/* A stream's position in its file. */
#include "vm/core/io/internal.h"

static int whence_from_value(int argc, const value *argv)
{
    const struct {
        value name;
        int whence;
    } names[] = {{SYM("SET"), SEEK_SET},
                 {SYM("CUR"), SEEK_CUR},
                 {SYM("END"), SEEK_END},
                 {SYM("DATA"), SEEK_DATA},
                 {SYM("HOLE"), SEEK_HOLE}};
    if (argc < 2)
        return SEEK_SET;
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (names[i].name == argv[1])
            return names[i].whence;
    }
    return convert_to_int(argv[1]);
}

static long seek(value self, long offset, int whence)
{
    struct io *io = io_opened(self);
    io_flush(io);
    if (whence == SEEK_CUR && __builtin_sub_overflow(offset, io->input.length, &offset))
        error_raise_errno(EINVAL, NULL);
    long position = io_check(io, lseek(io->descriptor, offset, whence));
    io_skip(io, io->input.length);
    return position;
}

static value io_seek(value self, int argc, const value *argv)
{
    long offset = convert_to_long(argv[0]);
    seek(self, offset, whence_from_value(argc, argv));
    return fixnum(0);
}

static value io_system_seek(value self, int argc, const value *argv)
{
    long offset = convert_to_long(argv[0]);
    int whence = whence_from_value(argc, argv);
    struct io *io = io_opened(self);
    if (io->input.length > 0)
        error_raise(error_io, "sysseek for buffered IO");
    if (io->output.length > 0)
        warn_always("sysseek for buffered IO");
    return integer_from_long(io_check(io, lseek(io->descriptor, offset, whence)));
}

static value io_position(value self, int argc, const value *argv)
{
    struct io *io = io_opened(self);
    io_flush(io);
    return integer_from_long(io_check(io, lseek(io->descriptor, 0, SEEK_CUR)) - io->input.length);
}

static value io_set_position(value self, int argc, const value *argv)
{
    return integer_from_long(seek(self, convert_to_long(argv[0]), SEEK_SET));
}

static value io_rewind(value self, int argc, const value *argv)
{
    seek(self, 0, SEEK_SET);
    io_opened(self)->line_number = 0;
    return fixnum(0);
}

static int advice_from_value(value name)
{
    const struct {
        value name;
        int advice;
    } names[] = {{SYM("normal"), POSIX_FADV_NORMAL},     {SYM("sequential"), POSIX_FADV_SEQUENTIAL},
                 {SYM("random"), POSIX_FADV_RANDOM},     {SYM("willneed"), POSIX_FADV_WILLNEED},
                 {SYM("dontneed"), POSIX_FADV_DONTNEED}, {SYM("noreuse"), POSIX_FADV_NOREUSE}};
    if (!is_symbol(name))
        error_raise(error_type, "wrong argument type %K (expected Symbol)", name);
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (names[i].name == name)
            return names[i].advice;
    }
    error_raise(error_not_implemented, "Unsupported advice: %I", name);
}

static value io_advise(value self, int argc, const value *argv)
{
    int advice = advice_from_value(argv[0]);
    long offset = is_nil(io_argument(argc, argv, 1)) ? 0 : convert_to_long(argv[1]);
    long length = is_nil(io_argument(argc, argv, 2)) ? 0 : convert_to_long(argv[2]);
    struct io *io = io_opened(self);
    errno = posix_fadvise(io->descriptor, offset, length, advice);
    io_check(io, errno ? -1 : 0);
    return VALUE_NIL;
}

static const struct builtin methods[] = {
    {"seek", io_seek, 1, 2, 0},         {"sysseek", io_system_seek, 1, 2, 0},
    {"pos", io_position, 0, 0, 0},      {"tell", io_position, 0, 0, 0},
    {"pos=", io_set_position, 1, 1, 0}, {"rewind", io_rewind, 0, 0, 0},
    {"advise", io_advise, 1, 3, 0},     {0},
};

void io_define_position(void)
{
    define_methods(class_io, methods);
    constant_define(class_io, "SEEK_SET", fixnum(SEEK_SET));
    constant_define(class_io, "SEEK_CUR", fixnum(SEEK_CUR));
    constant_define(class_io, "SEEK_END", fixnum(SEEK_END));
    constant_define(class_io, "SEEK_DATA", fixnum(SEEK_DATA));
    constant_define(class_io, "SEEK_HOLE", fixnum(SEEK_HOLE));
}
