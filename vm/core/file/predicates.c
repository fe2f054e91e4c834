/* FileTest, and the same questions asked of File and of a File::Stat. */
#include <fcntl.h>
#include <unistd.h>

#include "vm/core/file/internal.h"
#include "vm/core/io/io.h"

static bool is_in_group(gid_t group)
{
    return group == getegid() || group_member(group);
}

static value permissions_if(const struct stat *status, mode_t bit)
{
    return status->st_mode & bit ? fixnum(status->st_mode & ACCESSPERMS) : VALUE_NIL;
}

/* Name, the answer for a missing file, and the answer from `status`. */
#define STATUS_PREDICATES(X) \
    X(file, VALUE_FALSE, boolean(S_ISREG(status->st_mode))) \
    X(directory, VALUE_FALSE, boolean(S_ISDIR(status->st_mode))) \
    X(pipe, VALUE_FALSE, boolean(S_ISFIFO(status->st_mode))) \
    X(socket, VALUE_FALSE, boolean(S_ISSOCK(status->st_mode))) \
    X(blockdev, VALUE_FALSE, boolean(S_ISBLK(status->st_mode))) \
    X(chardev, VALUE_FALSE, boolean(S_ISCHR(status->st_mode))) \
    X(setuid, VALUE_FALSE, boolean(status->st_mode &S_ISUID)) \
    X(setgid, VALUE_FALSE, boolean(status->st_mode &S_ISGID)) \
    X(sticky, VALUE_FALSE, boolean(status->st_mode &S_ISVTX)) \
    X(owned, VALUE_FALSE, boolean(status->st_uid == geteuid())) \
    X(grpowned, VALUE_FALSE, boolean(is_in_group(status->st_gid))) \
    X(zero, VALUE_FALSE, boolean(status->st_size == 0)) \
    X(size, VALUE_NIL, status->st_size ? integer_from_long(status->st_size) : VALUE_NIL) \
    X(world_readable, VALUE_NIL, permissions_if(status, S_IROTH)) \
    X(world_writable, VALUE_NIL, permissions_if(status, S_IWOTH))

#define DEFINE_STATUS_PREDICATE(name, if_missing, answer) \
    static value answer_##name(const struct stat *status) \
    { \
        return answer; \
    } \
\
    static value path_is_##name(value self, int argc, const value *argv) \
    { \
        struct stat status; \
        return file_status(argv[0], &status) ? answer_##name(&status) : if_missing; \
    } \
\
    static value status_is_##name(value self, int argc, const value *argv) \
    { \
        return answer_##name(file_status_of(self)); \
    }
STATUS_PREDICATES(DEFINE_STATUS_PREDICATE)

/* R_OK, W_OK and X_OK have the values of the permission bits for others. */
static bool permits(const struct stat *status, int access, bool is_effective)
{
    uid_t user = is_effective ? geteuid() : getuid();
    if (user == 0)
        return access != X_OK || status->st_mode & (S_IXUSR | S_IXGRP | S_IXOTH);
    int shift = status->st_uid == user ? 6 : is_in_group(status->st_gid) ? 3 : 0;
    return status->st_mode & (access << shift);
}

#define ACCESS_PREDICATES(X) \
    X(readable, R_OK, AT_EACCESS) \
    X(writable, W_OK, AT_EACCESS) \
    X(executable, X_OK, AT_EACCESS) \
    X(readable_real, R_OK, 0) \
    X(writable_real, W_OK, 0) \
    X(executable_real, X_OK, 0)

#define DEFINE_ACCESS_PREDICATE(name, access, flags) \
    static value path_is_##name(value self, int argc, const value *argv) \
    { \
        return boolean(faccessat(AT_FDCWD, string_to_text(convert_to_path(argv[0])), access, flags) == 0); \
    } \
\
    static value status_is_##name(value self, int argc, const value *argv) \
    { \
        return boolean(permits(file_status_of(self), access, flags)); \
    }
ACCESS_PREDICATES(DEFINE_ACCESS_PREDICATE)

static value path_exists(value self, int argc, const value *argv)
{
    struct stat status;
    return boolean(file_status(argv[0], &status));
}

static value path_is_symlink(value self, int argc, const value *argv)
{
    struct stat status;
    return boolean(lstat(string_to_text(convert_to_path(argv[0])), &status) == 0 && S_ISLNK(status.st_mode));
}

static value status_is_symlink(value self, int argc, const value *argv)
{
    return boolean(S_ISLNK(file_status_of(self)->st_mode));
}

static value path_size(value self, int argc, const value *argv)
{
    return integer_from_long(file_require_status(argv[0], "rb_file_s_size").st_size);
}

static value paths_are_identical(value self, int argc, const value *argv)
{
    struct stat left;
    struct stat right;
    return boolean(file_status(argv[0], &left) && file_status(argv[1], &right) && left.st_dev == right.st_dev &&
                   left.st_ino == right.st_ino);
}

#define PATH_ROW(name, ...) {#name "?", path_is_##name, 1, 1, 0},
#define STATUS_ROW(name, ...) {#name "?", status_is_##name, 0, 0, 0},

static const struct builtin path_functions[] = {
    {"exist?", path_exists, 1, 1, 0},
    {"empty?", path_is_zero, 1, 1, 0},
    {"symlink?", path_is_symlink, 1, 1, 0},
    {"size", path_size, 1, 1, 0},
    {"identical?", paths_are_identical, 2, 2, 0},
    STATUS_PREDICATES(PATH_ROW) ACCESS_PREDICATES(PATH_ROW){0},
};

static const struct builtin status_methods[] = {
    {"symlink?", status_is_symlink, 0, 0, 0},
    STATUS_PREDICATES(STATUS_ROW) ACCESS_PREDICATES(STATUS_ROW){0},
};

void file_define_predicates(value class_stat)
{
    define_module_functions(module_define(class_object, "FileTest"), path_functions);
    define_singleton_methods(class_file, path_functions);
    define_methods(class_stat, status_methods);
}
