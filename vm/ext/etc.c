/* The system's databases of users and groups, and its configuration, for vm/lib/std/etc.rb. */
#include <grp.h>
#include <pwd.h>
#include <sched.h>
#include <sys/utsname.h>

#include "vm/core/file/file.h"
#include "vm/core/io/io.h"
#include "vm/core/process/process.h"

static value module_etc;

static value text(const char *bytes)
{
    return file_system_string(bytes ? bytes : "", encoding_default_external());
}

static value binary(const char *bytes)
{
    return string_new(bytes ? bytes : "", bytes ? (long)strlen(bytes) : 0, ENCODING_BINARY);
}

static value user_new(const struct passwd *entry)
{
    if (!entry)
        return VALUE_NIL;
    return CALL(constant_get(module_etc, SYM("Passwd"), CONSTANT_OWN), "new", text(entry->pw_name),
                binary(entry->pw_passwd), fixnum(entry->pw_uid), fixnum(entry->pw_gid), text(entry->pw_gecos),
                text(entry->pw_dir), text(entry->pw_shell));
}

static value group_new(const struct group *entry)
{
    if (!entry)
        return VALUE_NIL;
    value members = array_new(0);
    for (char **member = entry->gr_mem; *member; member++)
        array_push(members, text(*member));
    return CALL(constant_get(module_etc, SYM("Group"), CONSTANT_OWN), "new", text(entry->gr_name),
                binary(entry->gr_passwd), fixnum(entry->gr_gid), members);
}

static value found(value entry, const char *kind, value key)
{
    if (is_nil(entry))
        error_raise(error_argument, "can't find %s for %V", kind, key);
    return entry;
}

static value etc_getpwnam(value self, int argc, const value *argv)
{
    return found(user_new(getpwnam(string_to_text(argv[0]))), "user", argv[0]);
}

static value etc_getpwuid(value self, int argc, const value *argv)
{
    uid_t id = argc > 0 ? convert_to_long(argv[0]) : getuid();
    return found(user_new(getpwuid(id)), "user", fixnum((int)id));
}

static value etc_getgrnam(value self, int argc, const value *argv)
{
    return found(group_new(getgrnam(string_to_text(argv[0]))), "group", argv[0]);
}

static value etc_getgrgid(value self, int argc, const value *argv)
{
    gid_t id = argc > 0 ? convert_to_long(argv[0]) : getgid();
    return found(group_new(getgrgid(id)), "group", fixnum((int)id));
}

static value etc_getpwent(value self, int argc, const value *argv)
{
    return user_new(getpwent());
}

static value etc_getgrent(value self, int argc, const value *argv)
{
    return group_new(getgrent());
}

#define DEFINE_CURSOR_FUNCTION(name) \
    static value etc_##name(value self, int argc, const value *argv) \
    { \
        name(); \
        return VALUE_NIL; \
    }
DEFINE_CURSOR_FUNCTION(setpwent)
DEFINE_CURSOR_FUNCTION(endpwent)
DEFINE_CURSOR_FUNCTION(setgrent)
DEFINE_CURSOR_FUNCTION(endgrent)

static value etc_getlogin(value self, int argc, const value *argv)
{
    const char *name = getlogin();
    name = name ? name : getenv("USER");
    return name ? text(name) : VALUE_NIL;
}

static value etc_nprocessors(value self, int argc, const value *argv)
{
    cpu_set_t allowed;
    process_check(sched_getaffinity(0, sizeof allowed, &allowed));
    return fixnum(CPU_COUNT(&allowed));
}

static value etc_uname(value self, int argc, const value *argv)
{
    struct utsname names;
    process_check(uname(&names));
    value pairs[] = {SYM("sysname"), binary(names.sysname), SYM("nodename"), binary(names.nodename),
                     SYM("release"), binary(names.release), SYM("version"),  binary(names.version),
                     SYM("machine"), binary(names.machine)};
    return hash_from_pairs(COUNT_OF(pairs), pairs);
}

/* errno was cleared before the call: -1 without an error means that there is no limit. */
static value limit(long result, const char *call)
{
    if (result == -1 && errno)
        error_raise_errno(errno, "%s", call);
    return result == -1 ? VALUE_NIL : integer_from_long(result);
}

static value etc_sysconf(value self, int argc, const value *argv)
{
    int name = convert_to_int(argv[0]);
    errno = 0;
    return limit(sysconf(name), "sysconf");
}

static value io_pathconf(value self, int argc, const value *argv)
{
    int name = convert_to_int(argv[0]);
    int descriptor = io_opened(self)->descriptor;
    errno = 0;
    return limit(fpathconf(descriptor, name), "fpathconf");
}

static value etc_confstr(value self, int argc, const value *argv)
{
    int name = convert_to_int(argv[0]);
    char content[PATH_MAX];
    errno = 0;
    return confstr(name, content, sizeof content) > 0 ? binary(content) : limit(-1, "confstr");
}

#define ROW(name) \
    { \
#name, _##name \
    }

static const struct named_number constants[] = {
    /* clang-format off */
    ROW(SC_ARG_MAX), ROW(SC_ATEXIT_MAX), ROW(SC_AVPHYS_PAGES), ROW(SC_CHILD_MAX), ROW(SC_CLK_TCK), ROW(SC_HOST_NAME_MAX),
    ROW(SC_IOV_MAX), ROW(SC_LEVEL1_DCACHE_LINESIZE), ROW(SC_LINE_MAX), ROW(SC_LOGIN_NAME_MAX), ROW(SC_NGROUPS_MAX),
    ROW(SC_NPROCESSORS_CONF), ROW(SC_NPROCESSORS_ONLN), ROW(SC_OPEN_MAX), ROW(SC_PAGESIZE), ROW(SC_PAGE_SIZE),
    ROW(SC_PHYS_PAGES), ROW(SC_RE_DUP_MAX), ROW(SC_STREAM_MAX), ROW(SC_SYMLOOP_MAX), ROW(SC_THREAD_STACK_MIN),
    ROW(SC_TTY_NAME_MAX), ROW(SC_TZNAME_MAX), ROW(SC_VERSION), ROW(CS_PATH), ROW(CS_GNU_LIBC_VERSION),
    ROW(CS_GNU_LIBPTHREAD_VERSION), ROW(PC_CHOWN_RESTRICTED), ROW(PC_FILESIZEBITS), ROW(PC_LINK_MAX), ROW(PC_MAX_CANON),
    ROW(PC_MAX_INPUT), ROW(PC_NAME_MAX), ROW(PC_NO_TRUNC), ROW(PC_PATH_MAX), ROW(PC_PIPE_BUF), ROW(PC_SYMLINK_MAX),
    ROW(PC_VDISABLE), {0},
    /* clang-format on */
};

static const struct builtin functions[] = {
    {"getpwnam", etc_getpwnam, 1, 1, 0}, {"getpwuid", etc_getpwuid, 0, 1, 0},
    {"getgrnam", etc_getgrnam, 1, 1, 0}, {"getgrgid", etc_getgrgid, 0, 1, 0},
    {"getpwent", etc_getpwent, 0, 0, 0}, {"getgrent", etc_getgrent, 0, 0, 0},
    {"setpwent", etc_setpwent, 0, 0, 0}, {"endpwent", etc_endpwent, 0, 0, 0},
    {"setgrent", etc_setgrent, 0, 0, 0}, {"endgrent", etc_endgrent, 0, 0, 0},
    {"getlogin", etc_getlogin, 0, 0, 0}, {"nprocessors", etc_nprocessors, 0, 0, 0},
    {"uname", etc_uname, 0, 0, 0},       {"sysconf", etc_sysconf, 1, 1, 0},
    {"confstr", etc_confstr, 1, 1, 0},   {0},
};

static const struct builtin stream_methods[] = {
    {"pathconf", io_pathconf, 1, 1, 0},
    {0},
};

void etc_initialize(void)
{
    module_etc = module_define(class_object, "Etc");
    define_module_functions(module_etc, functions);
    process_define_constants(module_etc, constants);
    define_methods(class_io, stream_methods);
}
