/* File's constants, and the methods of an open file. */
#include "vm/core/file/file.h"

#include <sys/file.h>

#include "vm/core/encoding/encoding.h"
#include "vm/core/file/internal.h"
#include "vm/core/io/io.h"

static value transcode_to_internal(void *string)
{
    return string_transcode((value)string, encoding_default_internal());
}

value file_system_string(const char *text, int encoding)
{
    value string = string_new(text, (long)strlen(text), encoding);
    if (string_encoding(string) == ENCODING_US_ASCII && string_code_range(string) != CODE_RANGE_ASCII)
        string_set_encoding(string, ENCODING_BINARY);
    if (encoding_default_internal() < 0)
        return string;
    value exception;
    value converted = error_rescue(transcode_to_internal, (void *)string, error_encoding, &exception);
    return is_nil(exception) ? converted : string;
}

static value file_change_mode(value self, int argc, const value *argv)
{
    mode_t mode = convert_to_int(argv[0]);
    struct io *io = io_opened(self);
    return fixnum(io_check(io, fchmod(io->descriptor, mode)));
}

static value file_change_owner(value self, int argc, const value *argv)
{
    uid_t user = is_nil(argv[0]) ? -1 : convert_to_long(argv[0]);
    gid_t group = is_nil(argv[1]) ? -1 : convert_to_long(argv[1]);
    struct io *io = io_opened(self);
    return fixnum(io_check(io, fchown(io->descriptor, user, group)));
}

static value file_truncate(value self, int argc, const value *argv)
{
    long length = convert_to_long(argv[0]);
    struct io *io = io_writable(self);
    io_flush(io);
    return fixnum(io_check(io, ftruncate(io->descriptor, length)));
}

static value file_size(value self, int argc, const value *argv)
{
    io_flush(io_opened(self));
    return integer_from_long(file_require_status(self, "rb_file_size").st_size);
}

struct locking {
    int descriptor;
    int operation;
    int result;
};

static void run_lock(void *data)
{
    struct locking *call = data;
    call->result = flock(call->descriptor, call->operation);
}

static value file_lock(value self, int argc, const value *argv)
{
    int operation = convert_to_int(argv[0]);
    io_flush(io_opened(self));
    for (;; thread_check_interrupts()) {
        struct io *io = io_opened(self);
        struct locking call = {io->descriptor, operation, flock(io->descriptor, operation | LOCK_NB)};
        if (call.result < 0 && errno == EWOULDBLOCK) {
            if (operation & LOCK_NB)
                return VALUE_FALSE;
            thread_without_gvl(run_lock, &call);
        }
        if (call.result == 0 || errno != EINTR)
            return fixnum(io_check(io, call.result));
    }
}

static void define_constants(void)
{
    static const struct {
        const char *name;
        int number;
    } constants[] = {
        {"RDONLY", O_RDONLY},
        {"WRONLY", O_WRONLY},
        {"RDWR", O_RDWR},
        {"APPEND", O_APPEND},
        {"CREAT", O_CREAT},
        {"EXCL", O_EXCL},
        {"NONBLOCK", O_NONBLOCK},
        {"TRUNC", O_TRUNC},
        {"NOCTTY", O_NOCTTY},
        {"BINARY", 0},
        {"SHARE_DELETE", 0},
        {"SYNC", O_SYNC},
        {"DSYNC", O_DSYNC},
        {"RSYNC", O_RSYNC},
        {"NOFOLLOW", O_NOFOLLOW},
        {"DIRECT", O_DIRECT},
        {"TMPFILE", O_TMPFILE},
        {"NOATIME", O_NOATIME},
        {"LOCK_SH", LOCK_SH},
        {"LOCK_EX", LOCK_EX},
        {"LOCK_UN", LOCK_UN},
        {"LOCK_NB", LOCK_NB},
        {"FNM_NOESCAPE", MATCH_NO_ESCAPE},
        {"FNM_PATHNAME", MATCH_PATHNAME},
        {"FNM_DOTMATCH", MATCH_DOT},
        {"FNM_CASEFOLD", MATCH_CASE_FOLD},
        {"FNM_EXTGLOB", MATCH_BRACES},
        {"FNM_SYSCASE", 0},
        {"FNM_SHORTNAME", 0},
    };
    value module = module_define(class_file, "Constants");
    for (size_t i = 0; i < COUNT_OF(constants); i++)
        constant_define(module, constants[i].name, fixnum(constants[i].number));
    constant_define(module, "NULL", object_freeze(string_from_text("/dev/null")));
    module_include(class_io, module);
    value separator = string_intern("/", 1, ENCODING_US_ASCII);
    constant_define(class_file, "SEPARATOR", separator);
    constant_define(class_file, "Separator", separator);
    constant_define(class_file, "ALT_SEPARATOR", VALUE_NIL);
    constant_define(class_file, "PATH_SEPARATOR", string_intern(":", 1, ENCODING_US_ASCII));
}

static const struct builtin methods[] = {
    {"chmod", file_change_mode, 1, 1, 0}, {"chown", file_change_owner, 2, 2, 0}, {"truncate", file_truncate, 1, 1, 0},
    {"size", file_size, 0, 0, 0},         {"flock", file_lock, 1, 1, 0},         {0},
};

void file_initialize(void)
{
    define_constants();
    define_methods(class_file, methods);
    file_define_directory();
    file_define_match();
    file_define_operations();
    file_define_path();
    file_define_resolve();
    file_define_status();
}
