/* $LOAD_PATH, and finding files in it. */
#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "vm/base/library_path.h"
#include "vm/core/io/io.h"
#include "vm/core/load/internal.h"
#include "vm/core/load/load.h"

static value load_path;
/* The entries, as frozen Strings, from which the next two were made. */
static value snapshot;
static value directories;
static value directory_set;
/* The working directory at that time, if any entry depends on it; else nil. */
static value snapshot_directory;
/* The first of the standard folders. */
static const char *own_directory;

value load_path_array(void)
{
    return load_path;
}

static bool has_prefix(value path, const char *prefix)
{
    long length = (long)strlen(prefix);
    return string_length(path) >= length && memcmp(string_bytes(path), prefix, length) == 0;
}

bool load_path_is_own_file(value path)
{
    return has_prefix(path, own_directory) && string_bytes(path)[strlen(own_directory)] == '/';
}

bool load_path_has_suffix(value path, const char *suffix)
{
    long length = (long)strlen(suffix);
    return string_length(path) >= length &&
           memcmp(string_bytes(path) + string_length(path) - length, suffix, length) == 0;
}

bool load_path_is_explicit(value path)
{
    return has_prefix(path, "/") || has_prefix(path, "./") || has_prefix(path, "../") || has_prefix(path, "~");
}

static value working_directory(void)
{
    char buffer[PATH_MAX];
    if (!getcwd(buffer, sizeof buffer))
        error_raise_errno(errno, "getcwd");
    return string_from_text(buffer);
}

static void append_segments(value result, value path)
{
    const char *start = string_bytes(path);
    const char *end = start + string_length(path);
    while (start < end) {
        const char *slash = memchr(start, '/', end - start);
        long length = (slash ? slash : end) - start;
        if (length == 2 && memcmp(start, "..", 2) == 0) {
            const char *parent = memrchr(string_bytes(result), '/', string_length(result));
            string_set_length(result, parent ? parent - string_bytes(result) : 0);
        } else if (length > 1 || (length == 1 && *start != '.')) {
            string_append_text(result, "/");
            string_append_bytes(result, start, length);
        }
        start += length + 1;
    }
}

value load_path_expand(value path)
{
    if (has_prefix(path, "~"))
        path = convert_to_string(CALL(class_file, "expand_path", path));
    value result = string_with_capacity(string_length(path), ENCODING_UTF_8);
    if (!has_prefix(path, "/"))
        append_segments(result, working_directory());
    append_segments(result, path);
    return string_length(result) == 0 ? string_from_text("/") : result;
}

value load_path_real(value path)
{
    char buffer[PATH_MAX];
    return realpath(string_to_text(path), buffer) ? string_from_text(buffer) : VALUE_NIL;
}

static bool snapshot_is_current(void)
{
    if (array_length(snapshot) != array_length(load_path))
        return false;
    for (long i = 0; i < array_length(load_path); i++) {
        value entry = array_at(load_path, i);
        if (entry != array_at(snapshot, i) && !(is_string(entry) && string_equal(entry, array_at(snapshot, i))))
            return false;
    }
    return is_nil(snapshot_directory) || string_equal(snapshot_directory, working_directory());
}

/* Resolving links costs a system call for each segment, so an absolute entry keeps its earlier answer. */
static value resolve_entry(value entry, value earlier)
{
    value known = has_prefix(entry, "/") ? hash_find(earlier, entry) : VALUE_UNDEFINED;
    if (!is_undefined(known))
        return known;
    value expanded = load_path_expand(entry);
    value real = load_path_real(expanded);
    return object_freeze(is_nil(real) ? expanded : real);
}

static void refresh(void)
{
    if (snapshot_is_current())
        return;
    value earlier = hash_new(array_length(snapshot));
    for (long i = 0; i < array_length(snapshot); i++)
        hash_set(earlier, array_at(snapshot, i), array_at(directories, i));
    value entries = array_new(array_length(load_path));
    value resolved = array_new(array_length(load_path));
    value set = hash_new(array_length(load_path));
    bool relative = false;
    for (long i = 0; i < array_length(load_path); i++) {
        value entry = string_frozen(convert_to_path(array_at(load_path, i)));
        value directory = resolve_entry(entry, earlier);
        relative |= !has_prefix(entry, "/");
        array_push(entries, entry);
        array_push(resolved, directory);
        hash_set(set, directory, VALUE_TRUE);
    }
    snapshot_directory = relative ? working_directory() : VALUE_NIL;
    snapshot = entries;
    directories = resolved;
    directory_set = set;
}

/* Its entries as absolute paths. The caller may not change the Array. */
static value load_path_directories(void)
{
    refresh();
    return directories;
}

bool load_path_includes(const char *directory, long length)
{
    value key = string_new(directory, length, ENCODING_UTF_8);
    refresh();
    return !is_undefined(hash_find(directory_set, key));
}

static bool is_loadable(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && !S_ISDIR(status.st_mode) && eaccess(path, R_OK) == 0;
}

value load_path_find(value name)
{
    if (load_path_is_explicit(name)) {
        value path = load_path_expand(name);
        return is_loadable(string_to_text(path)) ? path : VALUE_NIL;
    }
    value searched = load_path_directories();
    for (long i = 0; i < array_length(searched); i++) {
        char path[PATH_MAX];
        value directory = array_at(searched, i);
        if (string_length(directory) + string_length(name) + 2 > (long)sizeof path)
            continue;
        char *end = mempcpy(path, string_bytes(directory), string_length(directory));
        *end++ = '/';
        *(char *)mempcpy(end, string_bytes(name), string_length(name)) = '\0';
        if (is_loadable(path))
            return load_path_expand(string_from_text(path));
    }
    return VALUE_NIL;
}

value load_path_split(value entries, const char *list)
{
    while (list && *list) {
        size_t length = strcspn(list, ":");
        if (length > 0)
            array_push(entries, string_new(list, (long)length, ENCODING_UTF_8));
        list += length + (list[length] == ':');
    }
    return entries;
}

static void add_standard_directory(const char *directory, void *unused)
{
    own_directory = own_directory ? own_directory : directory;
    value entry = string_from_text(directory);
    /* RubyGems puts a gem's folders before the first entry that has this mark. */
    field_set(entry, SYM("@gem_prelude_index"), entry);
    array_push(load_path, entry);
}

void load_path_define(void)
{
    global_define_stored("$:", &load_path, NULL);
    global_alias(SYM("$LOAD_PATH"), SYM("$:"));
    global_alias(SYM("$-I"), SYM("$:"));
    gc_add_root(&snapshot);
    gc_add_root(&directories);
    gc_add_root(&directory_set);
    gc_add_root(&snapshot_directory);
    load_path = load_path_split(array_new(0), getenv("RUBYLIB"));
    snapshot = array_new(0);
    directories = array_new(0);
    directory_set = hash_new(0);
    snapshot_directory = VALUE_NIL;
    library_path_each(add_standard_directory, NULL);
}
