/* Making paths absolute, and following links. */
#include <pwd.h>
#include <unistd.h>

#include "vm/core/file/internal.h"
#include "vm/core/io/io.h"

enum {
    /* The kernel's limit on the links in one path. */
    MOST_LINKS = 40,
};

value file_working_directory(void)
{
    char path[PATH_MAX];
    if (!getcwd(path, sizeof path))
        error_raise_errno(errno, "getcwd");
    value string = string_new(path, (long)strlen(path), encoding_default_external());
    if (string_encoding(string) == ENCODING_US_ASCII)
        string_set_encoding(string, ENCODING_BINARY);
    return string;
}

value file_home_directory(const char *user)
{
    const char *home = user ? NULL : getenv("HOME");
    if (!home) {
        struct passwd *entry = user ? getpwnam(user) : getpwuid(getuid());
        if (!entry && user)
            error_raise(error_argument, "user %s doesn't exist", user);
        if (!entry)
            error_raise(error_argument, "couldn't find HOME for uid '%u'", getuid());
        home = entry->pw_dir;
    }
    return string_new(home, (long)strlen(home), encoding_default_external());
}

static bool starts_with(value string, char first)
{
    return string_length(string) > 0 && *string_bytes(string) == first;
}

/* Applies the steps of a relative path to an absolute one. */
static void walk(value path, const char *steps, const char *end)
{
    string_reserve(path, end - steps + 1);
    char *bytes = string_bytes(path);
    long used = string_length(path);
    for (; steps < end; steps++) {
        long name = used + (bytes[used - 1] != '/');
        long length = 0;
        for (; steps < end && *steps != '/'; steps++)
            bytes[name + length++] = *steps;
        if (length == 2 && bytes[name] == '.' && bytes[name + 1] == '.') {
            long parent = (const char *)memrchr(bytes, '/', used) - bytes;
            used = parent == 0 || bytes[parent - 1] == '/' ? parent + 1 : parent;
        } else if (length > 1 || (length == 1 && bytes[name] != '.')) {
            bytes[name - 1] = '/';
            used = name + length;
        }
    }
    string_set_length(path, used);
}

static value home_for(const char *name, long length)
{
    value home = file_home_directory(length > 0 ? string_to_text(string_new(name, length, ENCODING_UTF_8)) : NULL);
    if (!starts_with(home, '/'))
        error_raise(error_argument, "non-absolute home");
    return home;
}

static value expand(value path, value base, bool expands_home)
{
    path = string_copy(convert_to_path(path));
    base = is_nil(base) ? base : convert_to_path(base);
    const char *steps = string_bytes(path);
    const char *end = steps + string_length(path);
    value start;
    if (starts_with(path, '/')) {
        const char *first_name = steps;
        while (first_name < end && *first_name == '/')
            first_name++;
        start = string_with_capacity(string_length(path) + 1, string_encoding(path));
        string_append_bytes(start, steps, first_name - steps);
        steps = first_name;
    } else if (expands_home && starts_with(path, '~')) {
        const char *slash = memchr(steps, '/', end - steps);
        const char *name = steps + 1;
        steps = slash ? slash : end;
        start = expand(home_for(name, steps - name), VALUE_NIL, false);
    } else {
        start = is_nil(base) ? file_working_directory() : expand(base, VALUE_NIL, expands_home);
    }
    int encoding = is_nil(base) ? file_joined_encoding(path, start) : file_joined_encoding(start, path);
    walk(start, steps, end);
    string_set_encoding(start, encoding);
    return start;
}

static value file_expand_path_method(value self, int argc, const value *argv)
{
    return expand(argv[0], argc > 1 ? argv[1] : VALUE_NIL, true);
}

static value file_absolute_path(value self, int argc, const value *argv)
{
    return expand(argv[0], argc > 1 ? argv[1] : VALUE_NIL, false);
}

static value read_link(value path)
{
    char target[PATH_MAX + 1];
    long length = readlink(string_to_text(path), target, PATH_MAX);
    return length < 0 ? VALUE_NIL : string_new(target, length, encoding_default_external());
}

static value file_read_link(value self, int argc, const value *argv)
{
    value path = convert_to_path(argv[0]);
    value target = read_link(path);
    if (is_nil(target))
        file_raise("rb_readlink", path);
    return target;
}

static value relative_to(value path, value base)
{
    return is_nil(base) || starts_with(path, '/') ? path : CALL(class_file, "join", base, path);
}

/* In the encoding of the argument, where the bytes are valid in it. */
static value real_path(value path, int encoding)
{
    char resolved[PATH_MAX];
    if (!realpath(string_to_text(path), resolved))
        return VALUE_NIL;
    value result = string_new(resolved, (long)strlen(resolved), encoding);
    if (string_code_range(result) == CODE_RANGE_BROKEN)
        string_set_encoding(result, encoding_default_external());
    if (string_code_range(result) == CODE_RANGE_BROKEN)
        string_set_encoding(result, ENCODING_BINARY);
    return result;
}

/* Ruby lets ".." follow a file, as in File.realpath("../other", __FILE__), which the system refuses. */
static value real_path_past_files(value path, int encoding)
{
    stack_check();
    value resolved = real_path(path, encoding);
    const char *text = string_to_text(path);
    if (!is_nil(resolved) || errno != ENOTDIR)
        return resolved;
    const char *dots = text;
    while ((dots = strstr(dots + 1, "/..")) && dots[3] != '/' && dots[3] != '\0')
        continue;
    value head = dots ? real_path(string_new(text, dots - text, encoding), encoding) : VALUE_NIL;
    if (is_nil(head))
        return head;
    value rest = CALL(class_file, "dirname", head);
    string_append_text(rest, dots + strlen("/.."));
    return real_path_past_files(rest, encoding);
}

static value file_real_path(value self, int argc, const value *argv)
{
    value given = convert_to_path(argv[0]);
    value path = relative_to(given, argc > 1 ? argv[1] : VALUE_NIL);
    value resolved = real_path_past_files(path, string_encoding(given));
    if (is_nil(resolved))
        file_raise("rb_realpath_internal", path);
    return resolved;
}

/* As realpath, but the last name, or what it links to, need not exist. */
static value file_real_directory_path(value self, int argc, const value *argv)
{
    value path = relative_to(convert_to_path(argv[0]), argc > 1 ? argv[1] : VALUE_NIL);
    int encoding = string_encoding(path);
    for (int links = 0; links < MOST_LINKS; links++) {
        value resolved = real_path(path, encoding);
        if (!is_nil(resolved))
            return resolved;
        if (errno != ENOENT)
            break;
        value directory = real_path(CALL(class_file, "dirname", path), encoding);
        if (is_nil(directory))
            break;
        value target = read_link(path);
        if (is_nil(target))
            return relative_to(CALL(class_file, "basename", path), directory);
        path = relative_to(target, directory);
        errno = ELOOP;
    }
    file_raise("realpath_rec", path);
}

static const struct builtin class_methods[] = {
    {"expand_path", file_expand_path_method, 1, 2, 0},
    {"absolute_path", file_absolute_path, 1, 2, 0},
    {"readlink", file_read_link, 1, 1, 0},
    {"realpath", file_real_path, 1, 2, 0},
    {"realdirpath", file_real_directory_path, 1, 2, 0},
    {0},
};

void file_define_resolve(void)
{
    define_singleton_methods(class_file, class_methods);
}
