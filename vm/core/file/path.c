/* Taking paths apart and joining them, as text. */
#include "vm/core/file/internal.h"
#include "vm/core/io/io.h"

static value part(value path, long start, long end)
{
    return string_new(string_bytes(path) + start, end - start, string_encoding(path));
}

static long before_separators(const char *bytes, long end)
{
    while (end > 0 && bytes[end - 1] == '/')
        end--;
    return end;
}

static long before_name(const char *bytes, long end)
{
    while (end > 0 && bytes[end - 1] != '/')
        end--;
    return end;
}

/* The last dot of the name in start ... end, other than those that lead it; `end` if there is none. */
static long extension_start(const char *bytes, long start, long end)
{
    while (start < end && bytes[start] == '.')
        start++;
    const char *dot = memrchr(bytes + start, '.', end - start);
    return dot ? dot - bytes : end;
}

static long before_suffix(const char *bytes, long start, long end, value suffix)
{
    const char *text = string_bytes(suffix);
    long length = string_length(suffix);
    if (length == 2 && text[0] == '.' && text[1] == '*')
        return extension_start(bytes, start, end);
    return length < end - start && memcmp(bytes + end - length, text, length) == 0 ? end - length : end;
}

static value file_basename(value self, int argc, const value *argv)
{
    value suffix = argc > 1 ? convert_to_string(argv[1]) : VALUE_NIL;
    if (argc > 1)
        path_check_encoding(suffix);
    if (argc > 1 && path_has_null(suffix))
        error_raise(error_argument, "string contains null byte");
    value path = convert_to_path(argv[0]);
    const char *bytes = string_bytes(path);
    long end = before_separators(bytes, string_length(path));
    if (end == 0)
        return part(path, 0, string_length(path) > 0);
    long start = before_name(bytes, end);
    return part(path, start, is_nil(suffix) ? end : before_suffix(bytes, start, end, suffix));
}

static value file_dirname(value self, int argc, const value *argv)
{
    long levels = argc > 1 ? convert_to_int(argv[1]) : 1;
    if (levels < 0)
        error_raise(error_argument, "negative level: %ld", levels);
    value path = convert_to_path(argv[0]);
    const char *bytes = string_bytes(path);
    long end = string_length(path);
    bool is_absolute = end > 0 && bytes[0] == '/';
    for (; levels > 0 && end > 0; levels--)
        end = before_separators(bytes, before_name(bytes, before_separators(bytes, end)));
    if (end == 0)
        return string_new(is_absolute ? "/" : ".", 1, string_encoding(path));
    long start = 0;
    while (start + 1 < end && bytes[start] == '/' && bytes[start + 1] == '/')
        start++;
    return part(path, start, end);
}

static value file_extname(value self, int argc, const value *argv)
{
    value path = convert_to_path(argv[0]);
    const char *bytes = string_bytes(path);
    long end = before_separators(bytes, string_length(path));
    long start = extension_start(bytes, before_name(bytes, end), end);
    return start == end ? string_new("", 0, ENCODING_BINARY) : part(path, start, end);
}

static value file_split(value self, int argc, const value *argv)
{
    value path = convert_to_path(argv[0]);
    return ARRAY(file_dirname(self, 1, &path), file_basename(self, 1, &path));
}

int file_joined_encoding(value first, value second)
{
    if (string_encoding(first) == string_encoding(second))
        return string_encoding(first);
    int encoding = encoding_require_compatible(first, second);
    if (encoding != ENCODING_US_ASCII)
        return encoding;
    return string_encoding(string_encoding(first) == ENCODING_US_ASCII ? second : first);
}

static value file_join(value self, int argc, const value *argv);

static value join_array(value array, value unused, void *data, bool recursive)
{
    if (recursive)
        error_raise(error_argument, "recursive array");
    stack_check();
    value parts = array_copy(array);
    return file_join(VALUE_NIL, (int)array_length(parts), array_items(parts));
}

static value joinable(value object)
{
    if (is_array(object))
        return recursion_guard(SYM("join"), object, VALUE_UNDEFINED, join_array, NULL);
    if (!is_string(object))
        return convert_to_path(object);
    path_check_encoding(object);
    if (path_has_null(object))
        error_raise(error_argument, "string contains null byte");
    return object;
}

static value file_join(value self, int argc, const value *argv)
{
    if (argc == 0)
        return string_new("", 0, ENCODING_BINARY);
    value first = joinable(argv[0]);
    long capacity = argc;
    for (int i = 0; i < argc; i++)
        capacity += is_string(argv[i]) ? string_length(argv[i]) : 0;
    value path = string_with_capacity(capacity, string_encoding(first));
    string_append_bytes(path, string_bytes(first), string_length(first));
    for (int i = 1; i < argc; i++) {
        value next = joinable(argv[i]);
        long end = before_separators(string_bytes(path), string_length(path));
        if (string_length(next) > 0 && *string_bytes(next) == '/')
            string_set_length(path, end);
        else if (end == string_length(path))
            string_append_bytes(path, "/", 1);
        int encoding = file_joined_encoding(path, next);
        string_append_bytes(path, string_bytes(next), string_length(next));
        string_set_encoding(path, encoding);
    }
    return path;
}

static value file_path(value self, int argc, const value *argv)
{
    return string_copy(convert_to_path(argv[0]));
}

static value file_is_absolute(value self, int argc, const value *argv)
{
    value path = convert_to_path(argv[0]);
    return boolean(string_length(path) > 0 && *string_bytes(path) == '/');
}

static const struct builtin class_methods[] = {
    {"basename", file_basename, 1, 2, 0},
    {"dirname", file_dirname, 1, 2, 0},
    {"extname", file_extname, 1, 1, 0},
    {"split", file_split, 1, 1, 0},
    {"join", file_join, 0, ANY_COUNT, 0},
    {"path", file_path, 1, 1, 0},
    {"absolute_path?", file_is_absolute, 1, 1, 0},
    {0},
};

void file_define_path(void)
{
    define_singleton_methods(class_file, class_methods);
}
