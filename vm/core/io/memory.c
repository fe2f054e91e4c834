/* The memory under IO::Buffer: a String, or a mapping of a file that lasts until it is collected or released. Every
 * access is checked against the memory's present size. */
#include <sys/mman.h>

#include "vm/core/io/internal.h"

struct mapping {
    struct native native;
    char *bytes;
    long length;
};

static void unmap(void *native)
{
    struct mapping *mapping = native;
    if (mapping->length > 0)
        munmap(mapping->bytes, mapping->length);
    mapping->length = 0;
}

static const struct native_type mapping_type = {.name = "IO::Buffer", .cleanup = unmap};

/* io_memory_map(stream, length, offset, is_writable, is_private) */
static value memory_map(value self, int argc, const value *argv)
{
    long length = convert_to_long(argv[1]);
    long offset = convert_to_long(argv[2]);
    struct mapping *mapping = native_new(class_object, &mapping_type, sizeof *mapping);
    struct io *io = io_opened(argv[0]);
    mapping->bytes = mmap(NULL, length, PROT_READ | (is_truthy(argv[3]) ? PROT_WRITE : 0),
                          is_truthy(argv[4]) ? MAP_PRIVATE : MAP_SHARED, io->descriptor, offset);
    io_check(io, mapping->bytes == MAP_FAILED ? -1 : 0);
    mapping->length = length;
    return (value)mapping;
}

static long length_of(value memory)
{
    return is_string(memory) ? string_length(memory) : ((struct mapping *)native_get(memory, &mapping_type))->length;
}

static char *span(value memory, long offset, long length)
{
    if (offset < 0 || length < 0 || length > length_of(memory) - offset)
        error_raise(error_argument, "Specified offset+length is bigger than the buffer size!");
    return (is_string(memory) ? string_bytes(memory) : ((struct mapping *)memory)->bytes) + offset;
}

static value memory_size(value self, int argc, const value *argv)
{
    return fixnum(length_of(argv[0]));
}

/* io_memory_read(memory, offset, length) */
static value memory_read(value self, int argc, const value *argv)
{
    long offset = convert_to_long(argv[1]);
    long length = convert_to_long(argv[2]);
    return string_new(span(argv[0], offset, length), length, ENCODING_BINARY);
}

/* io_memory_write(memory, offset, string) */
static value memory_write(value self, int argc, const value *argv)
{
    long offset = convert_to_long(argv[1]);
    value source = convert_to_string(argv[2]);
    if (is_string(argv[0]))
        string_modify(argv[0]);
    memmove(span(argv[0], offset, string_length(source)), string_bytes(source), string_length(source));
    return fixnum(string_length(source));
}

static value memory_release(value self, int argc, const value *argv)
{
    if (is_native(argv[0], &mapping_type))
        unmap((void *)argv[0]);
    return VALUE_NIL;
}

static value memory_page_size(value self, int argc, const value *argv)
{
    return fixnum(sysconf(_SC_PAGESIZE));
}

static const struct builtin primitives[] = {
    {"io_memory_map", memory_map, 5, 5, 0},
    {"io_memory_size", memory_size, 1, 1, 0},
    {"io_memory_read", memory_read, 3, 3, 0},
    {"io_memory_write", memory_write, 3, 3, 0},
    {"io_memory_release", memory_release, 1, 1, 0},
    {"io_memory_page_size", memory_page_size, 0, 0, 0},
    {0},
};

void io_define_memory(void)
{
    define_primitives(primitives);
}
