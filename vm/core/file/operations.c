/* File's class methods that change the file system. */
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "vm/core/file/internal.h"
#include "vm/core/io/io.h"
#include "vm/core/time/time.h"

struct change {
    mode_t mode;
    uid_t user;
    gid_t group;
    struct timespec times[2];
    int flags;
    long length;
    const char *new_name;
    int (*pair_function)(const char *, const char *);
};

/* A change may wait for the journal, or for the blocks of a large file to be freed, so it gives up the GVL. */
struct call {
    int (*function)(const char *, const struct change *);
    const char *path;
    const struct change *change;
    int result;
};

static void run_call(void *data)
{
    struct call *call = data;
    call->result = call->function(call->path, call->change);
}

static int change_path(int (*function)(const char *, const struct change *), value path, const struct change *change)
{
    struct call call = {.function = function, .path = string_to_text(path), .change = change};
    thread_without_gvl_uninterrupted(run_call, &call);
    return call.result;
}

/* Every path is checked before any is changed. */
static value apply(int (*function)(const char *, const struct change *), struct change change, int count,
                   const value *names)
{
    value paths = array_new(count);
    for (int i = 0; i < count; i++)
        array_push(paths, convert_to_path(names[i]));
    for (int i = 0; i < count; i++) {
        if (change_path(function, array_at(paths, i), &change) < 0)
            file_raise("apply2files", array_at(paths, i));
    }
    return fixnum(count);
}

static int remove_name(const char *path, const struct change *change)
{
    return unlink(path);
}

static int change_mode(const char *path, const struct change *change)
{
    return fchmodat(AT_FDCWD, path, change->mode, change->flags);
}

static int change_owner(const char *path, const struct change *change)
{
    return fchownat(AT_FDCWD, path, change->user, change->group, change->flags);
}

static int change_times(const char *path, const struct change *change)
{
    return utimensat(AT_FDCWD, path, change->times, change->flags);
}

static value file_unlink(value self, int argc, const value *argv)
{
    return apply(remove_name, (struct change){0}, argc, argv);
}

static value file_chmod(value self, int argc, const value *argv)
{
    return apply(change_mode, (struct change){.mode = convert_to_int(argv[0])}, argc - 1, argv + 1);
}

static value file_lchmod(value self, int argc, const value *argv)
{
    struct change change = {.mode = convert_to_int(argv[0]), .flags = AT_SYMLINK_NOFOLLOW};
    return apply(change_mode, change, argc - 1, argv + 1);
}

static struct change owners(const value *argv, int flags)
{
    return (struct change){.user = is_nil(argv[0]) ? -1 : convert_to_long(argv[0]),
                           .group = is_nil(argv[1]) ? -1 : convert_to_long(argv[1]),
                           .flags = flags};
}

static value file_chown(value self, int argc, const value *argv)
{
    return apply(change_owner, owners(argv, 0), argc - 2, argv + 2);
}

static value file_lchown(value self, int argc, const value *argv)
{
    return apply(change_owner, owners(argv, AT_SYMLINK_NOFOLLOW), argc - 2, argv + 2);
}

static struct timespec moment(value time)
{
    return is_nil(time) ? (struct timespec){.tv_nsec = UTIME_NOW} : time_to_timespec(time);
}

static value file_utime(value self, int argc, const value *argv)
{
    return apply(change_times, (struct change){.times = {moment(argv[0]), moment(argv[1])}}, argc - 2, argv + 2);
}

static value file_lutime(value self, int argc, const value *argv)
{
    struct change change = {.times = {moment(argv[0]), moment(argv[1])}, .flags = AT_SYMLINK_NOFOLLOW};
    return apply(change_times, change, argc - 2, argv + 2);
}

static int change_pair(const char *path, const struct change *change)
{
    return change->pair_function(path, change->new_name);
}

static int change_length(const char *path, const struct change *change)
{
    return truncate(path, change->length);
}

static value apply_to_pair(int (*function)(const char *, const char *), const value *argv, const char *operation)
{
    value from = convert_to_path(argv[0]);
    value to = convert_to_path(argv[1]);
    value both = message_format("(%V, %V)", from, to);
    if (change_path(change_pair, from, &(struct change){.new_name = string_to_text(to), .pair_function = function}) < 0)
        file_raise(operation, both);
    return fixnum(0);
}

static value file_rename(value self, int argc, const value *argv)
{
    return apply_to_pair(rename, argv, "rb_file_s_rename");
}

static value file_link(value self, int argc, const value *argv)
{
    return apply_to_pair(link, argv, "rb_file_s_link");
}

static value file_symlink(value self, int argc, const value *argv)
{
    return apply_to_pair(symlink, argv, "rb_file_s_symlink");
}

static value file_truncate(value self, int argc, const value *argv)
{
    long length = convert_to_long(argv[1]);
    value path = convert_to_path(argv[0]);
    if (change_path(change_length, path, &(struct change){.length = length}) < 0)
        file_raise("rb_file_s_truncate", path);
    return fixnum(0);
}

static value file_mkfifo(value self, int argc, const value *argv)
{
    value path = convert_to_path(argv[0]);
    mode_t mode = argc > 1 ? convert_to_int(argv[1]) : DEFFILEMODE;
    if (mkfifo(string_to_text(path), mode) < 0)
        file_raise("rb_file_s_mkfifo", path);
    return fixnum(0);
}

static value file_umask(value self, int argc, const value *argv)
{
    if (argc > 0)
        return fixnum(umask(convert_to_int(argv[0])));
    /* It can only be read by setting it, so for that moment it is the strictest. */
    mode_t mask = umask(ACCESSPERMS);
    umask(mask);
    return fixnum(mask);
}

static const struct builtin class_methods[] = {
    {"unlink", file_unlink, 0, ANY_COUNT, 0},
    {"delete", file_unlink, 0, ANY_COUNT, 0},
    {"chmod", file_chmod, 1, ANY_COUNT, 0},
    {"lchmod", file_lchmod, 1, ANY_COUNT, 0},
    {"chown", file_chown, 2, ANY_COUNT, 0},
    {"lchown", file_lchown, 2, ANY_COUNT, 0},
    {"utime", file_utime, 2, ANY_COUNT, 0},
    {"lutime", file_lutime, 2, ANY_COUNT, 0},
    {"rename", file_rename, 2, 2, 0},
    {"link", file_link, 2, 2, 0},
    {"symlink", file_symlink, 2, 2, 0},
    {"truncate", file_truncate, 2, 2, 0},
    {"mkfifo", file_mkfifo, 1, 2, 0},
    {"umask", file_umask, 0, 1, 0},
    {0},
};

void file_define_operations(void)
{
    define_singleton_methods(class_file, class_methods);
}
