/* File::Stat, and File's methods that report a figure from it. */
#include <sys/sysmacros.h>

#include "vm/core/file/file.h"
#include "vm/core/file/internal.h"
#include "vm/core/io/io.h"
#include "vm/core/time/time.h"

struct status {
    struct native native;
    struct stat figures;
    bool is_initialized;
    bool has_birth_time;
    struct timespec birth_time;
};

static const struct native_type status_type = {.name = "File::Stat"};
static value class_stat;

static value resolve_subject(value subject)
{
    value stream = is_string(subject) ? VALUE_NIL : io_try_convert(subject);
    return is_nil(stream) ? convert_to_path(subject) : stream;
}

bool file_status(value subject, struct stat *status)
{
    subject = resolve_subject(subject);
    if (is_string(subject))
        return stat(string_to_text(subject), status) == 0;
    return fstat(io_opened(subject)->descriptor, status) == 0;
}

struct stat file_require_status(value subject, const char *operation)
{
    struct stat status;
    subject = resolve_subject(subject);
    if (file_status(subject, &status))
        return status;
    if (!is_string(subject))
        io_check(io_opened(subject), -1);
    file_raise(operation, subject);
}

static value allocate(value klass)
{
    return (value)native_new(klass, &status_type, sizeof(struct status));
}

value file_status_new(const struct stat *figures)
{
    struct status *status = (struct status *)allocate(constant_get(class_file, SYM("Stat"), CONSTANT_OWN));
    status->is_initialized = figures != NULL;
    if (figures)
        status->figures = *figures;
    return (value)status;
}

const struct stat *file_status_of(value object)
{
    struct status *status = native_get(object, &status_type);
    if (!status->is_initialized)
        error_raise(error_type, "uninitialized File::Stat");
    return &status->figures;
}

static struct timespec plain_time(struct statx_timestamp time)
{
    return (struct timespec){time.tv_sec, time.tv_nsec};
}

/* statx, because only it knows when a file was made. */
static value load(value object, value subject, int flags, const char *operation)
{
    struct statx found;
    unsigned wanted = STATX_BASIC_STATS | STATX_BTIME;
    if (!is_string(subject))
        io_check(io_opened(subject), statx(io_opened(subject)->descriptor, "", AT_EMPTY_PATH, wanted, &found));
    else if (statx(AT_FDCWD, string_to_text(subject), flags, wanted, &found) < 0)
        file_raise(operation, subject);
    struct status *status = native_get(object, &status_type);
    status->figures = (struct stat){
        .st_dev = makedev(found.stx_dev_major, found.stx_dev_minor),
        .st_rdev = makedev(found.stx_rdev_major, found.stx_rdev_minor),
        .st_ino = found.stx_ino,
        .st_mode = found.stx_mode,
        .st_nlink = found.stx_nlink,
        .st_uid = found.stx_uid,
        .st_gid = found.stx_gid,
        .st_size = (off_t)found.stx_size,
        .st_blksize = found.stx_blksize,
        .st_blocks = (blkcnt_t)found.stx_blocks,
        .st_atim = plain_time(found.stx_atime),
        .st_mtim = plain_time(found.stx_mtime),
        .st_ctim = plain_time(found.stx_ctime),
    };
    status->has_birth_time = found.stx_mask & STATX_BTIME;
    status->birth_time = plain_time(found.stx_btime);
    status->is_initialized = true;
    return object;
}

static value type_name(mode_t mode)
{
    const char *name = S_ISREG(mode)    ? "file"
                       : S_ISDIR(mode)  ? "directory"
                       : S_ISCHR(mode)  ? "characterSpecial"
                       : S_ISBLK(mode)  ? "blockSpecial"
                       : S_ISFIFO(mode) ? "fifo"
                       : S_ISLNK(mode)  ? "link"
                       : S_ISSOCK(mode) ? "socket"
                                        : "unknown";
    return string_new(name, (long)strlen(name), ENCODING_US_ASCII);
}

static value status_initialize(value self, int argc, const value *argv)
{
    return load(self, convert_to_path(argv[0]), 0, "rb_stat_init");
}

static value status_initialize_copy(value self, int argc, const value *argv)
{
    struct status *copy = native_get(self, &status_type);
    struct native header = copy->native;
    *copy = *(struct status *)native_get(argv[0], &status_type);
    copy->native = header;
    return self;
}

#define STATUS_FIELDS(X) \
    X(dev, integer_from_unsigned(status->st_dev)) \
    X(dev_major, fixnum(major(status->st_dev))) \
    X(dev_minor, fixnum(minor(status->st_dev))) \
    X(ino, integer_from_unsigned(status->st_ino)) \
    X(mode, fixnum(status->st_mode)) \
    X(nlink, integer_from_unsigned(status->st_nlink)) \
    X(uid, fixnum(status->st_uid)) \
    X(gid, fixnum(status->st_gid)) \
    X(rdev, integer_from_unsigned(status->st_rdev)) \
    X(rdev_major, fixnum(major(status->st_rdev))) \
    X(rdev_minor, fixnum(minor(status->st_rdev))) \
    X(size, integer_from_long(status->st_size)) \
    X(blksize, fixnum(status->st_blksize)) \
    X(blocks, integer_from_long(status->st_blocks)) \
    X(atime, time_from_timespec(status->st_atim)) \
    X(mtime, time_from_timespec(status->st_mtim)) \
    X(ctime, time_from_timespec(status->st_ctim)) \
    X(ftype, type_name(status->st_mode))

#define DEFINE_READER(name, result) \
    static value status_##name(value self, int argc, const value *argv) \
    { \
        const struct stat *status = file_status_of(self); \
        return result; \
    }
STATUS_FIELDS(DEFINE_READER)

static value status_birthtime(value self, int argc, const value *argv)
{
    struct status *status = native_get(self, &status_type);
    if (!status->has_birth_time)
        error_raise(error_not_implemented, "birthtime is unimplemented on this filesystem");
    return time_from_timespec(status->birth_time);
}

static value status_compare(value self, int argc, const value *argv)
{
    if (!is_native(argv[0], &status_type))
        return VALUE_NIL;
    struct timespec left = file_status_of(self)->st_mtim;
    struct timespec right = file_status_of(argv[0])->st_mtim;
    if (left.tv_sec != right.tv_sec)
        return fixnum(left.tv_sec < right.tv_sec ? -1 : 1);
    return fixnum((left.tv_nsec > right.tv_nsec) - (left.tv_nsec < right.tv_nsec));
}

static value status_inspect(value self, int argc, const value *argv)
{
    if (!((struct status *)native_get(self, &status_type))->is_initialized)
        return message_format("#<%T: uninitialized>", self);
    const struct stat *status = file_status_of(self);
    return message_format("#<%T dev=0x%lx, ino=%lu, mode=0%o, nlink=%lu, uid=%u, gid=%u, rdev=0x%lx, size=%ld, "
                          "blksize=%ld, blocks=%ld, atime=%I, mtime=%I, ctime=%I>",
                          self, status->st_dev, status->st_ino, status->st_mode, (unsigned long)status->st_nlink,
                          status->st_uid, status->st_gid, status->st_rdev, status->st_size, (long)status->st_blksize,
                          status->st_blocks, time_from_timespec(status->st_atim), time_from_timespec(status->st_mtim),
                          time_from_timespec(status->st_ctim));
}

static value file_stat(value self, int argc, const value *argv)
{
    return load(allocate(class_stat), convert_to_path(argv[0]), 0, "rb_file_s_stat");
}

static value file_lstat(value self, int argc, const value *argv)
{
    return load(allocate(class_stat), convert_to_path(argv[0]), AT_SYMLINK_NOFOLLOW, "rb_file_s_lstat");
}

static value file_ftype(value self, int argc, const value *argv)
{
    return status_ftype(file_lstat(self, argc, argv), 0, NULL);
}

static value stream_stat(value self, int argc, const value *argv)
{
    return load(allocate(class_stat), self, 0, NULL);
}

static value stream_lstat(value self, int argc, const value *argv)
{
    value path = io_opened(self)->path;
    return is_nil(path) ? path : file_lstat(self, 1, &path);
}

#define FILE_TIMES(X) X(atime) X(mtime) X(ctime) X(birthtime)

#define DEFINE_TIME_READERS(name) \
    static value file_##name(value self, int argc, const value *argv) \
    { \
        return status_##name(load(allocate(class_stat), resolve_subject(argv[0]), 0, "rb_file_s_" #name), 0, NULL); \
    } \
\
    static value stream_##name(value self, int argc, const value *argv) \
    { \
        return file_##name(self, 1, &self); \
    }
FILE_TIMES(DEFINE_TIME_READERS)

#define READER_ROW(name, result) {#name, status_##name, 0, 0, 0},
#define FILE_TIME_ROW(name) {#name, file_##name, 1, 1, 0},
#define STREAM_TIME_ROW(name) {#name, stream_##name, 0, 0, 0},

static const struct builtin methods[] = {
    {"initialize", status_initialize, 1, 1, BUILTIN_PRIVATE},
    {"initialize_copy", status_initialize_copy, 1, 1, BUILTIN_PRIVATE},
    {"birthtime", status_birthtime, 0, 0, 0},
    {"<=>", status_compare, 1, 1, 0},
    {"inspect", status_inspect, 0, 0, 0},
    STATUS_FIELDS(READER_ROW){0},
};

static const struct builtin file_class_methods[] = {
    {"stat", file_stat, 1, 1, 0},
    {"lstat", file_lstat, 1, 1, 0},
    {"ftype", file_ftype, 1, 1, 0},
    FILE_TIMES(FILE_TIME_ROW){0},
};

static const struct builtin file_methods[] = {
    {"lstat", stream_lstat, 0, 0, 0},
    FILE_TIMES(STREAM_TIME_ROW){0},
};

static const struct builtin stream_methods[] = {
    {"stat", stream_stat, 0, 0, 0},
    {0},
};

void file_define_status(void)
{
    class_stat = class_define(class_file, "Stat", class_object);
    class_set_allocator(class_stat, allocate);
    module_include(class_stat, module_comparable);
    define_methods(class_stat, methods);
    define_singleton_methods(class_file, file_class_methods);
    define_methods(class_file, file_methods);
    define_methods(class_io, stream_methods);
    file_define_predicates(class_stat);
}
