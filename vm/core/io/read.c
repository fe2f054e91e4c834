/* Reading bytes and characters. */
#include "vm/core/encoding/encoding.h"
#include "vm/core/io/internal.h"

enum {
    /* A request for more than this is met in growing steps, so that a huge length costs only what there is to read. */
    LARGEST_FIRST_STEP = 1 << 20,
    /* On AMD's Zen 3 the kernel copies a file four times as slowly to an address just past the start of a page, which
     * is where a large buffer's bytes begin. */
    READ_ALIGNMENT = 64,
};

void io_raise_end(void)
{
    error_raise(error_end_of_file, "end of file reached");
}

/* By at most `size` bytes, which is at most a chunk. */
static bool fill_by(struct io *io, long size)
{
    char chunk[IO_CHUNK_SIZE];
    long count = io_read_some(io, chunk, size);
    io_buffer_append(&io->input, chunk, count);
    return count > 0;
}

bool io_fill(struct io *io)
{
    return fill_by(io, IO_CHUNK_SIZE);
}

bool io_fill_to(struct io *io, long length)
{
    while (io->input.length < length) {
        if (!io_fill(io))
            return false;
    }
    return true;
}

void io_skip(struct io *io, long length)
{
    io->input_changes++;
    io_buffer_drop(&io->input, length);
}

struct choice {
    bool (*is_chosen)(int descriptor);
};

static void drop_input_if_chosen(void *cell, void *data)
{
    const struct choice *choice = data;
    struct io *io = cell;
    if (is_native((value)cell, &io_type) && io->input.length > 0 && choice->is_chosen(io->descriptor))
        io_skip(io, io->input.length);
}

void io_drop_input(bool (*is_chosen)(int descriptor))
{
    gc_each_cell(drop_input_if_chosen, &(struct choice){is_chosen});
}

value io_take(struct io *io, long length)
{
    length = length < io->input.length ? length : io->input.length;
    value string = string_new(length > 0 ? io_buffer_bytes(&io->input) : "", length, ENCODING_BINARY);
    io_skip(io, length);
    return string;
}

void io_unread(struct io *io)
{
    if (io->input.length > 0 && !(io->flags & IO_DUPLEX) && lseek(io->descriptor, -io->input.length, SEEK_CUR) >= 0)
        io_skip(io, io->input.length);
}

/* One more than the bytes left in a file, so that the end is seen without growing the string. */
static long first_step(struct io *io, long limit)
{
    struct stat status;
    if (limit <= LARGEST_FIRST_STEP)
        return limit;
    if (fstat(io->descriptor, &status) < 0 || !S_ISREG(status.st_mode) || status.st_size == 0)
        return IO_CHUNK_SIZE;
    long left = status.st_size - lseek(io->descriptor, 0, SEEK_CUR);
    return left > 0 ? left + 1 : 1;
}

static void reserve_for_read(value string, long room)
{
    bool is_aligned =
        (header_of(string)->flags & STRING_EXTERNAL) && (uintptr_t)string_bytes(string) % READ_ALIGNMENT == 0;
    bool aligns = string_length(string) == 0 && room > IO_CHUNK_SIZE && !is_aligned;
    string_reserve(string, aligns ? room + READ_ALIGNMENT : room);
    if (aligns) {
        string_of(string)->bytes += -(uintptr_t)string_bytes(string) % READ_ALIGNMENT;
        string_set_length(string, 0);
    }
}

/* One attempt to add at most `room` bytes to a string, which another thread may be able to reach. */
static long try_append(struct io *io, value string, long room)
{
    reserve_for_read(string, room);
    char *bytes = string_bytes(string);
    long length = string_length(string);
    long count = io_try_read(io, bytes + length, room);
    if (string_bytes(string) != bytes || string_length(string) != length)
        error_raise(error_runtime, "buffer string modified");
    if (count > 0)
        string_set_length(string, length + count);
    return count;
}

/* A long read goes straight into the caller's buffer, so that a loop of them allocates nothing. */
static value emptied(value target)
{
    if (is_nil(target))
        return string_new("", 0, ENCODING_BINARY);
    string_modify(target);
    string_set_length(target, 0);
    return target;
}

/* The result may be `target` itself. */
static value read_up_to(struct io *io, long limit, value target)
{
    if (limit <= IO_CHUNK_SIZE || limit <= io->input.length) {
        /* It reads nothing ahead: the rest may be meant for sysread, recv or another process. */
        while (io->input.length < limit && fill_by(io, limit - io->input.length))
            continue;
        return io_take(io, limit);
    }
    value string = io->input.length > 0 ? io_take(io, io->input.length) : emptied(target);
    for (long room = first_step(io, limit), left; (left = limit - string_length(string)) > 0; thread_poll()) {
        long count = try_append(io, string, room < left ? room : left);
        if (count == 0)
            break;
        if (count < 0)
            io_await(io, POLLIN);
        else
            room = count < room ? room - count : string_length(string) + IO_CHUNK_SIZE;
    }
    return string;
}

static long checked_length(value argument)
{
    long length = convert_to_long(argument);
    if (length < 0)
        error_raise(error_argument, "negative length %ld given", length);
    return length;
}

static value checked_target(value argument)
{
    if (is_nil(argument))
        return argument;
    value target = convert_to_string(argument);
    object_check_frozen(target);
    return target;
}

/* The caller's buffer, if there is one, keeps its encoding. */
static value deliver(value string, value target)
{
    if (is_nil(target) || string == target)
        return string;
    int encoding = string_encoding(target);
    string_replace(target, string);
    string_set_encoding(target, encoding);
    return target;
}

value io_read_method(value self, int argc, const value *argv)
{
    bool reads_all = is_nil(io_argument(argc, argv, 0));
    long length = reads_all ? LONG_MAX : checked_length(argv[0]);
    value target = checked_target(io_argument(argc, argv, 1));
    struct io *io = io_readable(self);
    value string = read_up_to(io, length, reads_all ? VALUE_NIL : target);
    if (!reads_all) {
        string = deliver(string, target);
        return length > 0 && string_length(string) == 0 ? VALUE_NIL : string;
    }
    string = io_decode(io, string);
    if (is_nil(target))
        return string;
    string_replace(target, string);
    return target;
}

/* What is buffered, or else what one system call gives: nil if that would have to wait. */
static value read_available(struct io *io, long length, value target)
{
    if (length == 0 || io->input.length > 0)
        return io_take(io, length);
    char chunk[IO_CHUNK_SIZE];
    if (length <= IO_CHUNK_SIZE) {
        long count = io_try_read(io, chunk, length);
        return count < 0 ? VALUE_NIL : string_new(chunk, count, ENCODING_BINARY);
    }
    long room = first_step(io, length);
    value string = emptied(target);
    long count = try_append(io, string, room < length ? room : length);
    if (count < 0)
        return VALUE_NIL;
    return is_nil(target) && count < room / 2 ? string_new(string_bytes(string), count, ENCODING_BINARY) : string;
}

static value io_read_partial(value self, int argc, const value *argv)
{
    long length = checked_length(argv[0]);
    value target = checked_target(io_argument(argc, argv, 1));
    struct io *io = io_readable(self);
    value string;
    while (is_nil(string = read_available(io, length, target)))
        io_await(io, POLLIN);
    string = deliver(string, target);
    if (length > 0 && string_length(string) == 0)
        io_raise_end();
    return string;
}

static value io_system_read(value self, int argc, const value *argv)
{
    long length = convert_to_long(argv[0]);
    if (length < 0)
        error_raise(error_argument, "negative length");
    value target = checked_target(io_argument(argc, argv, 1));
    if (length == 0)
        return is_nil(target) ? string_new("", 0, ENCODING_BINARY) : target;
    if (io_readable(self)->input.length > 0)
        error_raise(error_io, "sysread for buffered IO");
    return io_read_partial(self, 2, (value[]){integer_from_long(length), target});
}

static value io_read_nonblock(value self, int argc, const value *argv)
{
    bool raises = io_wants_exception(keywords_take(&argc, argv));
    arguments_check_count(argc, 1, 2);
    long length = checked_length(argv[0]);
    value target = checked_target(io_argument(argc, argv, 1));
    struct io *io = io_readable(self);
    io_set_nonblocking(io);
    value string = read_available(io, length, target);
    if (is_nil(string) && raises)
        io_raise_would_block(SYM("EAGAINWaitReadable"), "read");
    if (is_nil(string))
        return SYM("wait_readable");
    string = deliver(string, target);
    if (length == 0 || string_length(string) > 0)
        return string;
    if (raises)
        io_raise_end();
    return VALUE_NIL;
}

static value io_positioned_read(value self, int argc, const value *argv)
{
    long length = convert_to_long(argv[0]);
    long offset = convert_to_long(argv[1]);
    if (length < 0)
        error_raise(error_argument, "negative string size (or size too big)");
    value target = checked_target(io_argument(argc, argv, 2));
    if (length == 0)
        return is_nil(target) ? string_new("", 0, ENCODING_BINARY) : target;
    struct io *io = io_readable(self);
    value string = string_new(NULL, length, ENCODING_BINARY);
    long count = io_check(io, pread(io->descriptor, string_bytes(string), length, offset));
    if (count == 0)
        io_raise_end();
    string_set_length(string, count);
    return deliver(string, target);
}

static value io_is_at_end(value self, int argc, const value *argv)
{
    return boolean(!io_fill_to(io_readable(self), 1));
}

static value io_get_byte(value self, int argc, const value *argv)
{
    struct io *io = io_readable(self);
    if (!io_fill_to(io, 1))
        return VALUE_NIL;
    unsigned char byte = *io_buffer_bytes(&io->input);
    io_skip(io, 1);
    return fixnum(byte);
}

static long next_character_length(struct io *io)
{
    for (bool is_at_end = false; io->input.length > 0; is_at_end = !io_fill(io)) {
        const char *bytes = io_buffer_bytes(&io->input);
        const char *end = bytes + io->input.length;
        if (encoding_measure(io_external_encoding(io), bytes, end) != CHARACTER_INCOMPLETE)
            return encoding_step(io_external_encoding(io), bytes, end);
        if (is_at_end)
            return end - bytes;
    }
    return 0;
}

static value io_get_character(value self, int argc, const value *argv)
{
    struct io *io = io_readable(self);
    if (!io_fill_to(io, 1))
        return VALUE_NIL;
    bool may_be_pair = io->flags & IO_UNIVERSAL_NEWLINE && *io_buffer_bytes(&io->input) == '\r';
    if (may_be_pair && io_fill_to(io, 2) && io_buffer_bytes(&io->input)[1] == '\n')
        io_skip(io, 1);
    return io_decode(io, io_take(io, next_character_length(io)));
}

static value required(value result)
{
    if (is_nil(result))
        io_raise_end();
    return result;
}

static value io_read_byte(value self, int argc, const value *argv)
{
    return required(io_get_byte(self, 0, NULL));
}

static value io_read_character(value self, int argc, const value *argv)
{
    return required(io_get_character(self, 0, NULL));
}

static value io_each_byte(value self, int argc, const value *argv)
{
    if (!block_given())
        return enumerator_for_current_method(self, argc, argv, NULL);
    for (value byte; !is_nil(byte = io_get_byte(self, 0, NULL));)
        yield_value(byte);
    return self;
}

static value io_each_character(value self, int argc, const value *argv)
{
    if (!block_given())
        return enumerator_for_current_method(self, argc, argv, NULL);
    for (value character; !is_nil(character = io_get_character(self, 0, NULL));)
        yield_value(character);
    return self;
}

static value io_each_codepoint(value self, int argc, const value *argv)
{
    if (!block_given())
        return enumerator_for_current_method(self, argc, argv, NULL);
    for (value character; !is_nil(character = io_get_character(self, 0, NULL));)
        yield_value(CALL(character, "ord"));
    return self;
}

static value push_back(struct io *io, value string)
{
    io->input_changes++;
    io_buffer_prepend(&io->input, string_bytes(string), string_length(string));
    return VALUE_NIL;
}

static value io_unget_byte(value self, int argc, const value *argv)
{
    struct io *io = io_readable(self);
    if (is_nil(argv[0]))
        return VALUE_NIL;
    if (!is_integer(argv[0]))
        return push_back(io, convert_to_string(argv[0]));
    char byte = (char)integer_low_bits(argv[0]);
    return push_back(io, string_new(&byte, 1, ENCODING_BINARY));
}

static value io_unget_character(value self, int argc, const value *argv)
{
    struct io *io = io_readable(self);
    bool converts = io->encodings.internal != NO_ENCODING;
    value encoding = encoding_object(converts ? io->encodings.internal : io_external_encoding(io));
    value string = is_integer(argv[0]) ? CALL(argv[0], "chr", encoding) : convert_to_string(argv[0]);
    return push_back(io, converts ? string_transcode(string, io->encodings.external) : string);
}

static const struct builtin methods[] = {
    {"read", io_read_method, 0, 2, 0},
    {"readpartial", io_read_partial, 1, 2, 0},
    {"sysread", io_system_read, 1, 2, 0},
    {"read_nonblock", io_read_nonblock, 1, 3, 0},
    {"pread", io_positioned_read, 2, 3, 0},
    {"eof?", io_is_at_end, 0, 0, 0},
    {"eof", io_is_at_end, 0, 0, 0},
    {"getbyte", io_get_byte, 0, 0, 0},
    {"getc", io_get_character, 0, 0, 0},
    {"readbyte", io_read_byte, 0, 0, 0},
    {"readchar", io_read_character, 0, 0, 0},
    {"each_byte", io_each_byte, 0, 0, 0},
    {"each_char", io_each_character, 0, 0, 0},
    {"each_codepoint", io_each_codepoint, 0, 0, 0},
    {"ungetbyte", io_unget_byte, 1, 1, 0},
    {"ungetc", io_unget_character, 1, 1, 0},
    {0},
};

void io_define_read(void)
{
    define_methods(class_io, methods);
}
