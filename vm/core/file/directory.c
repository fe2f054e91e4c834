/* The system calls under Dir. The rest of it is in vm/lib/core/dir.rb. */
#include <dirent.h>

#include "vm/core/file/file.h"
#include "vm/core/file/internal.h"
#include "vm/core/io/io.h"

struct directory {
    struct native native;
    DIR *stream; /* NULL when closed. */
    value path;  /* Or nil; false until initialised. */
    int encoding;
};

static void trace(void *native, struct gc_visitor *visitor)
{
    gc_visit(visitor, &((struct directory *)native)->path);
}

static void cleanup(void *native)
{
    struct directory *directory = native;
    if (directory->stream)
        closedir(directory->stream);
}

static const struct native_type directory_type = {.name = "Dir", .trace = trace, .cleanup = cleanup};

static value allocate(value klass)
{
    return (value)native_new(klass, &directory_type, sizeof(struct directory));
}

static struct directory *initialized(value self)
{
    struct directory *directory = native_get(self, &directory_type);
    if (directory->path == VALUE_FALSE)
        error_raise(error_io, "uninitialized Dir");
    return directory;
}

static DIR *stream_of(value self)
{
    DIR *stream = initialized(self)->stream;
    if (!stream)
        error_raise(error_io, "closed directory");
    return stream;
}

static DIR *open_stream(value path)
{
    DIR *stream;
    for (int attempts = 0; !(stream = opendir(string_to_text(path))) && io_reclaim_descriptors(&attempts);)
        continue;
    return stream;
}

static value directory_initialize(value self, int argc, const value *argv)
{
    value encoding;
    keywords_extract(keywords_take(&argc, argv), 1, (value[]){SYM("encoding")}, &encoding);
    arguments_check_count(argc, 1, 1);
    struct directory *directory = native_get(self, &directory_type);
    bool is_default = is_undefined(encoding) || is_nil(encoding);
    directory->encoding = is_default ? encoding_default_external() : encoding_from_value(encoding);
    value path = string_copy(convert_to_path(argv[0]));
    DIR *stream = open_stream(path);
    if (!stream)
        file_raise("dir_initialize", path);
    cleanup(directory);
    directory->stream = stream;
    STORE(directory, directory->path, path);
    return self;
}

static value directory_for_descriptor(value self, int argc, const value *argv)
{
    struct directory *directory = (struct directory *)allocate(self);
    directory->stream = fdopendir(convert_to_int(argv[0]));
    if (!directory->stream)
        error_raise_errno(errno, "fdopendir");
    directory->path = VALUE_NIL;
    directory->encoding = encoding_default_external();
    return (value)directory;
}

static value directory_close(value self, int argc, const value *argv)
{
    struct directory *directory = initialized(self);
    DIR *stream = directory->stream;
    directory->stream = NULL;
    if (stream && closedir(stream) < 0)
        error_raise_errno(errno, "closedir");
    return VALUE_NIL;
}

static value directory_read(value self, int argc, const value *argv)
{
    DIR *stream = stream_of(self);
    errno = 0;
    struct dirent *entry = readdir(stream);
    if (!entry && errno)
        error_raise_errno(errno, "readdir");
    return entry ? file_system_string(entry->d_name, initialized(self)->encoding) : VALUE_NIL;
}

static value directory_path(value self, int argc, const value *argv)
{
    value path = initialized(self)->path;
    return is_nil(path) ? path : string_copy(path);
}

static value directory_file_number(value self, int argc, const value *argv)
{
    return fixnum(dirfd(stream_of(self)));
}

static value directory_tell(value self, int argc, const value *argv)
{
    return integer_from_long(telldir(stream_of(self)));
}

static value directory_seek(value self, int argc, const value *argv)
{
    long position = convert_to_long(argv[0]);
    seekdir(stream_of(self), position);
    return self;
}

static value directory_rewind(value self, int argc, const value *argv)
{
    rewinddir(stream_of(self));
    return self;
}

static value apply(int (*function)(const char *), value name, const char *operation)
{
    value path = convert_to_path(name);
    if (function(string_to_text(path)) < 0)
        file_raise(operation, path);
    return fixnum(0);
}

static value directory_remove(value self, int argc, const value *argv)
{
    return apply(rmdir, argv[0], "dir_s_rmdir");
}

static value directory_change_root(value self, int argc, const value *argv)
{
    return apply(chroot, argv[0], "dir_s_chroot");
}

/* directory_enter(path or descriptor) */
static value directory_enter(value self, int argc, const value *argv)
{
    if (!is_fixnum(argv[0]))
        return apply(chdir, argv[0], "dir_chdir0");
    if (fchdir(convert_to_int(argv[0])) < 0)
        error_raise_errno(errno, "fchdir");
    return fixnum(0);
}

static value directory_make(value self, int argc, const value *argv)
{
    value path = convert_to_path(argv[0]);
    mode_t mode = argc > 1 ? convert_to_int(argv[1]) : ACCESSPERMS;
    if (mkdir(string_to_text(path), mode) < 0)
        file_raise("dir_s_mkdir", path);
    return fixnum(0);
}

static value directory_working(value self, int argc, const value *argv)
{
    return file_working_directory();
}

static value directory_home(value self, int argc, const value *argv)
{
    const char *user = argc > 0 && !is_nil(argv[0]) ? string_to_text(argv[0]) : "";
    return file_home_directory(*user ? user : NULL);
}

static value directory_exists(value self, int argc, const value *argv)
{
    struct stat status;
    return boolean(file_status(argv[0], &status) && S_ISDIR(status.st_mode));
}

static bool is_subdirectory(DIR *stream, const struct dirent *entry)
{
    struct stat status;
    if (entry->d_type != DT_UNKNOWN)
        return entry->d_type == DT_DIR;
    return fstatat(dirfd(stream), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0 && S_ISDIR(status.st_mode);
}

/* directory_list(path, encoding): a Hash from each child's name to whether it is a directory, as opposed to a link to
 * one or anything else. nil if the path cannot be listed, as Dir.glob passes over those. */
static value directory_list(value self, int argc, const value *argv)
{
    int encoding = encoding_from_value(argv[1]);
    value children = hash_new(0);
    DIR *stream = open_stream(argv[0]);
    if (!stream && (errno == EMFILE || errno == ENFILE || errno == ENOMEM))
        file_raise("glob_opendir", argv[0]);
    if (!stream)
        return VALUE_NIL;
    for (struct dirent *entry; (entry = readdir(stream));) {
        if (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0)
            continue;
        value name = object_freeze(string_new(entry->d_name, (long)strlen(entry->d_name), encoding));
        hash_set(children, name, boolean(is_subdirectory(stream, entry)));
    }
    closedir(stream);
    return children;
}

static const struct builtin methods[] = {
    {"initialize", directory_initialize, 1, 2, BUILTIN_PRIVATE},
    {"close", directory_close, 0, 0, 0},
    {"read", directory_read, 0, 0, 0},
    {"path", directory_path, 0, 0, 0},
    {"to_path", directory_path, 0, 0, 0},
    {"fileno", directory_file_number, 0, 0, 0},
    {"tell", directory_tell, 0, 0, 0},
    {"pos", directory_tell, 0, 0, 0},
    {"seek", directory_seek, 1, 1, 0},
    {"rewind", directory_rewind, 0, 0, 0},
    {0},
};

static const struct builtin class_methods[] = {
    {"for_fd", directory_for_descriptor, 1, 1, 0},
    {"mkdir", directory_make, 1, 2, 0},
    {"rmdir", directory_remove, 1, 1, 0},
    {"delete", directory_remove, 1, 1, 0},
    {"unlink", directory_remove, 1, 1, 0},
    {"chroot", directory_change_root, 1, 1, 0},
    {"pwd", directory_working, 0, 0, 0},
    {"getwd", directory_working, 0, 0, 0},
    {"home", directory_home, 0, 1, 0},
    {"exist?", directory_exists, 1, 1, 0},
    {0},
};

static const struct builtin primitives[] = {
    {"directory_enter", directory_enter, 1, 1, 0},
    {"directory_list", directory_list, 2, 2, 0},
    {0},
};

void file_define_directory(void)
{
    value klass = class_define(class_object, "Dir", class_object);
    class_set_allocator(klass, allocate);
    module_include(klass, module_enumerable);
    define_methods(klass, methods);
    define_singleton_methods(klass, class_methods);
    define_primitives(primitives);
}
