/* Users, groups, process groups and sessions. */
#include <grp.h>
#include <pwd.h>

#include "vm/core/process/internal.h"
#include "vm/core/process/process.h"

#define UNCHANGED ((id_t)-1)

static long most_groups = NGROUPS_MAX;

static id_t user_from_value(value user)
{
    if (!is_string(user))
        return convert_to_long(user);
    struct passwd *entry = getpwnam(string_to_text(user));
    if (!entry)
        error_raise(error_argument, "can't find user for %V", user);
    return entry->pw_uid;
}

static id_t group_from_value(value group)
{
    if (!is_string(group))
        return convert_to_long(group);
    struct group *entry = getgrnam(string_to_text(group));
    if (!entry)
        error_raise(error_argument, "can't find group for %V", group);
    return entry->gr_gid;
}

#define GETTERS(X) X(getuid) X(geteuid) X(getgid) X(getegid) X(getppid) X(getpgrp) X(setsid) X(setpgrp)

#define DEFINE_GETTER(function) \
    static value process_##function(value self, int argc, const value *argv) \
    { \
        return fixnum(process_check(function())); \
    }
GETTERS(DEFINE_GETTER)

#define USER(index) user_from_value(argv[index])
#define GROUP(index) group_from_value(argv[index])

/* Name, number of arguments, call. */
#define SYSTEM_SETTERS(X) \
    X(setuid, 1, setuid(USER(0))) \
    X(setgid, 1, setgid(GROUP(0))) \
    X(setruid, 1, setresuid(USER(0), UNCHANGED, UNCHANGED)) \
    X(setrgid, 1, setresgid(GROUP(0), UNCHANGED, UNCHANGED)) \
    X(seteuid, 1, seteuid(USER(0))) \
    X(setegid, 1, setegid(GROUP(0))) \
    X(setreuid, 2, setreuid(USER(0), USER(1))) \
    X(setregid, 2, setregid(GROUP(0), GROUP(1))) \
    X(setresuid, 3, setresuid(USER(0), USER(1), USER(2))) \
    X(setresgid, 3, setresgid(GROUP(0), GROUP(1), GROUP(2)))

#define DEFINE_SETTER(name, count, call) \
    static value process_##name(value self, int argc, const value *argv) \
    { \
        process_check(call); \
        return VALUE_NIL; \
    }
SYSTEM_SETTERS(DEFINE_SETTER)

static value process_getpgid(value self, int argc, const value *argv)
{
    return fixnum(process_check(getpgid(convert_to_int(argv[0]))));
}

static value process_setpgid(value self, int argc, const value *argv)
{
    int pid = convert_to_int(argv[0]);
    return fixnum(process_check(setpgid(pid, convert_to_int(argv[1]))));
}

static value process_getsid(value self, int argc, const value *argv)
{
    return fixnum(process_check(getsid(argc > 0 && !is_nil(argv[0]) ? convert_to_int(argv[0]) : 0)));
}

static value process_groups(value self, int argc, const value *argv)
{
    int count = (int)process_check(getgroups(0, NULL));
    gid_t *groups = scratch_bytes((count + 1) * sizeof *groups);
    count = (int)process_check(getgroups(count, groups));
    value list = array_new(count);
    for (int i = 0; i < count; i++)
        array_push(list, fixnum(groups[i]));
    return list;
}

static value process_set_groups(value self, int argc, const value *argv)
{
    value list = convert_to_array(argv[0]);
    long count = array_length(list);
    if (count > most_groups)
        error_raise(error_argument, "too many groups, %ld max", most_groups);
    gid_t *groups = scratch_bytes((count + 1) * sizeof *groups);
    for (long i = 0; i < count; i++)
        groups[i] = group_from_value(array_at(list, i));
    process_check(setgroups(count, groups));
    return process_groups(self, 0, NULL);
}

static value process_initialize_groups(value self, int argc, const value *argv)
{
    process_check(initgroups(string_to_text(argv[0]), GROUP(1)));
    return process_groups(self, 0, NULL);
}

static value process_most_groups(value self, int argc, const value *argv)
{
    return fixnum(most_groups);
}

static value process_set_most_groups(value self, int argc, const value *argv)
{
    int count = convert_to_int(argv[0]);
    if (count <= 0)
        error_raise(error_argument, "maxgroups %d should be positive", count);
    most_groups = count < NGROUPS_MAX ? count : NGROUPS_MAX;
    return fixnum(most_groups);
}

static value process_user_id(value self, int argc, const value *argv)
{
    return fixnum(USER(0));
}

static value process_group_id(value self, int argc, const value *argv)
{
    return fixnum(GROUP(0));
}

static const struct builtin functions[] = {
    {"uid", process_getuid, 0, 0, 0},
    {"euid", process_geteuid, 0, 0, 0},
    {"gid", process_getgid, 0, 0, 0},
    {"egid", process_getegid, 0, 0, 0},
    {"uid=", process_setruid, 1, 1, 0},
    {"euid=", process_seteuid, 1, 1, 0},
    {"gid=", process_setrgid, 1, 1, 0},
    {"egid=", process_setegid, 1, 1, 0},
    {"ppid", process_getppid, 0, 0, 0},
    {"getpgrp", process_getpgrp, 0, 0, 0},
    {"setpgrp", process_setpgrp, 0, 0, 0},
    {"getpgid", process_getpgid, 1, 1, 0},
    {"setpgid", process_setpgid, 2, 2, 0},
    {"getsid", process_getsid, 0, 1, 0},
    {"setsid", process_setsid, 0, 0, 0},
    {"groups", process_groups, 0, 0, 0},
    {"groups=", process_set_groups, 1, 1, 0},
    {"initgroups", process_initialize_groups, 2, 2, 0},
    {"maxgroups", process_most_groups, 0, 0, 0},
    {"maxgroups=", process_set_most_groups, 1, 1, 0},
    {0},
};

#define SETTER_ROW(name, count, call) {#name, process_##name, count, count, 0},

static const struct builtin system_functions[] = {
    {"getuid", process_getuid, 0, 0, 0},   {"geteuid", process_geteuid, 0, 0, 0}, {"getgid", process_getgid, 0, 0, 0},
    {"getegid", process_getegid, 0, 0, 0}, SYSTEM_SETTERS(SETTER_ROW){0},
};

static const struct builtin primitives[] = {
    {"process_user_id", process_user_id, 1, 1, 0},
    {"process_group_id", process_group_id, 1, 1, 0},
    {0},
};

void process_define_identity(void)
{
    define_module_functions(module_process, functions);
    define_module_functions(module_define(module_process, "Sys"), system_functions);
    define_primitives(primitives);
}
