/* Reading a Ruby file and running it. */
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "vm/compile/compile.h"
#include "vm/core/load/internal.h"
#include "vm/core/load/load.h"

/* For a pipe, whose size is not known. */
#define READ_SIZE 4096

void source_raise_load_error(value path, value message)
{
    value exception = error_new(error_load, message);
    field_set(exception, SYM("path"), path);
    error_raise_exception(exception);
}

struct reading {
    int descriptor;
    char *buffer;
    long room;
    long count;
    value path;
};

static void read_some(void *data)
{
    struct reading *reading = data;
    reading->count = read(reading->descriptor, reading->buffer, reading->room);
}

value source_read_descriptor(int descriptor, value path)
{
    struct stat status;
    bool regular = fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode);
    value text = string_with_capacity(regular ? status.st_size + READ_SIZE : 0, ENCODING_UTF_8);
    for (;;) {
        long length = string_length(text);
        struct reading reading = {.descriptor = descriptor, .room = READ_SIZE};
        if (regular && status.st_size > length)
            reading.room = status.st_size - length;
        string_reserve(text, reading.room);
        reading.buffer = string_bytes(text) + length;
        if (regular)
            read_some(&reading);
        else
            thread_without_gvl(read_some, &reading);
        if (reading.count == 0)
            return text;
        if (reading.count > 0)
            string_set_length(text, length + reading.count);
        else if (errno == EINTR)
            thread_check_interrupts();
        else
            source_raise_load_error(path, message_format("%s -- %V", strerror(errno), path));
    }
}

static value read_opened(void *data)
{
    struct reading *reading = data;
    return source_read_descriptor(reading->descriptor, reading->path);
}

static value close_opened(void *data)
{
    close(((struct reading *)data)->descriptor);
    return VALUE_NIL;
}

value source_read(value path)
{
    struct reading reading = {.descriptor = open(string_to_text(path), O_RDONLY | O_CLOEXEC), .path = path};
    if (reading.descriptor < 0)
        source_raise_load_error(path, message_format("%s -- %V", strerror(errno), path));
    return error_ensure(read_opened, close_opened, &reading);
}

void source_run_file(value path, value wrapper)
{
    value text = source_read(path);
    value real_path = load_path_real(path);
    struct compile_request request = {
        .path = string_frozen(path),
        .real_path = string_frozen(is_nil(real_path) ? path : real_path),
        .source = string_bytes(text),
        .length = string_length(text),
        .encoding = ENCODING_UTF_8,
        .line = 1,
        .label = "<top (required)>",
    };
    eval_top_code(compile_source(&request), wrapper);
}
