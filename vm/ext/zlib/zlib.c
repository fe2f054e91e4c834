/* The Zlib module's checksums and constants. The gzip format is in vm/lib/std/zlib. */
#include "vm/ext/zlib/stream.h"
#include "vm/thread/long_loop.h"

static uint32_t checksum_from(value number)
{
    return (uint32_t)convert_to_long(number);
}

static value checksum(uLong (*function)(uLong, const Bytef *, z_size_t), int argc, const value *argv)
{
    const long piece_size = 65536;
    uLong sum = argc > 1 && !is_nil(argv[1]) ? checksum_from(argv[1]) : function(0, NULL, 0);
    if (argc == 0 || is_nil(argv[0]))
        return fixnum((long)function(0, NULL, 0));
    bool from_io = !is_string(argv[0]) && is_kind_of(argv[0], class_io);
    do {
        value piece = from_io ? CALL(argv[0], "read", fixnum(piece_size)) : argv[0];
        if (is_nil(piece))
            break;
        piece = long_loop_snapshot(convert_to_string(piece));
        for (long done = 0; done < string_length(piece); done += LONG_LOOP_PIECE)
            sum = function(sum, (Bytef *)string_bytes(piece) + done, long_loop_piece(done, string_length(piece)));
    } while (from_io);
    return fixnum((long)sum);
}

static value zlib_crc32(value self, int argc, const value *argv)
{
    return checksum(crc32_z, argc, argv);
}

static value zlib_adler32(value self, int argc, const value *argv)
{
    return checksum(adler32_z, argc, argv);
}

static value combine(uLong (*function)(uLong, uLong, z_off_t), const value *argv)
{
    long length = convert_to_long(argv[2]);
    if (length < 0)
        error_raise(error_argument, "negative length %ld", length);
    return fixnum((long)function(checksum_from(argv[0]), checksum_from(argv[1]), length));
}

static value zlib_crc32_combine(value self, int argc, const value *argv)
{
    return combine(crc32_combine, argv);
}

static value zlib_adler32_combine(value self, int argc, const value *argv)
{
    return combine(adler32_combine, argv);
}

static value zlib_crc_table(value self, int argc, const value *argv)
{
    value table = array_new(UCHAR_MAX + 1);
    for (int byte = 0; byte <= UCHAR_MAX; byte++)
        array_push(table, fixnum(get_crc_table()[byte]));
    return table;
}

static value zlib_library_version(value self, int argc, const value *argv)
{
    return string_new(zlibVersion(), (long)strlen(zlibVersion()), ENCODING_BINARY);
}

static const struct builtin functions[] = {
    {"crc32", zlib_crc32, 0, 2, 0},
    {"adler32", zlib_adler32, 0, 2, 0},
    {"crc32_combine", zlib_crc32_combine, 3, 3, 0},
    {"adler32_combine", zlib_adler32_combine, 3, 3, 0},
    {"crc_table", zlib_crc_table, 0, 0, 0},
    {"zlib_version", zlib_library_version, 0, 0, 0},
    {0},
};

#define CONSTANT(name) \
    { \
#name, Z_##name \
    }

static const struct {
    const char *name;
    int number;
} constants[] = {
    CONSTANT(BINARY),
    CONSTANT(ASCII),
    CONSTANT(TEXT),
    CONSTANT(UNKNOWN),
    CONSTANT(NO_COMPRESSION),
    CONSTANT(BEST_SPEED),
    CONSTANT(BEST_COMPRESSION),
    CONSTANT(DEFAULT_COMPRESSION),
    CONSTANT(FILTERED),
    CONSTANT(HUFFMAN_ONLY),
    CONSTANT(RLE),
    CONSTANT(FIXED),
    CONSTANT(DEFAULT_STRATEGY),
    CONSTANT(NO_FLUSH),
    CONSTANT(SYNC_FLUSH),
    CONSTANT(FULL_FLUSH),
    CONSTANT(FINISH),
    {"MAX_WBITS", MAX_WBITS},
    {"MAX_MEM_LEVEL", MAX_MEM_LEVEL},
    {"DEF_MEM_LEVEL", ZLIB_DEFAULT_MEMORY_LEVEL},
};

void zlib_initialize(void)
{
    value zlib = module_define(class_object, "Zlib");
    value stream_class = class_define(zlib, "ZStream", class_object);
    zlib_stream_initialize(zlib, stream_class);
    zlib_codec_initialize(zlib, stream_class);
    define_module_functions(zlib, functions);
    for (size_t index = 0; index < COUNT_OF(constants); index++)
        constant_define(zlib, constants[index].name, fixnum(constants[index].number));
    constant_define(zlib, "ZLIB_VERSION", string_intern(ZLIB_VERSION, strlen(ZLIB_VERSION), ENCODING_BINARY));
}
