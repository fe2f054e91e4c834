/* Paths, files and directories. */
#include "vm/core/file/file.h"

#include "vm/capi/encoding.h"
#include "vm/core/io/io.h"
#include "vm/core/load/load.h"

CAPI value rb_get_path(value object)
{
    return string_frozen(convert_to_path(object));
}

CAPI value rb_get_path_no_checksafe(value object)
{
    return rb_get_path(object);
}

/* Linux takes a path's bytes as they are. */
CAPI value rb_str_encode_ospath(value path)
{
    return path;
}

CAPI int rb_is_absolute_path(const char *path)
{
    return *path == '/';
}

CAPI value rb_file_s_expand_path(int argc, const value *argv)
{
    return capi_call_builtin(class_file, SYM("expand_path"), (struct arguments){.count = argc, .values = argv});
}

CAPI value rb_file_expand_path(value path, value directory)
{
    return BUILTIN(class_file, "expand_path", path, directory);
}

CAPI value rb_file_s_absolute_path(int argc, const value *argv)
{
    return capi_call_builtin(class_file, SYM("absolute_path"), (struct arguments){.count = argc, .values = argv});
}

CAPI value rb_file_absolute_path(value path, value directory)
{
    return BUILTIN(class_file, "absolute_path", path, directory);
}

CAPI value rb_file_dirname(value path)
{
    return BUILTIN(class_file, "dirname", path);
}

CAPI value rb_file_directory_p(value unused, value path)
{
    return BUILTIN(class_file, "directory?", path);
}

CAPI off_t rb_file_size(value file)
{
    if (is_native(file, &io_type) && io_opened(file)->flags & IO_WRITABLE)
        io_flush(io_opened(file));
    return convert_to_long(is_native(file, &io_type) ? BUILTIN(class_file, "size", file) : CALL(file, "size"));
}

CAPI value rb_stat_new(const struct stat *figures)
{
    return file_status_new(figures);
}

CAPI value rb_dir_getwd(void)
{
    return BUILTIN(capi_find_constant("Dir"), "pwd");
}

/* The parts of a path. No encoding that a path may have uses the byte of "/" inside another character. */

CAPI const char *rb_enc_path_next(const char *path, const char *end, rb_encoding *encoding)
{
    while (path < end && *path != '/')
        path++;
    return path;
}

/* Only Windows has prefixes. */
CAPI const char *rb_enc_path_skip_prefix(const char *path, const char *end, rb_encoding *encoding)
{
    return path;
}

/* Where the separators at its end begin. A path that starts with one keeps that. */
CAPI const char *rb_enc_path_end(const char *path, const char *end, rb_encoding *encoding)
{
    while (end > path + 1 && end[-1] == '/')
        end--;
    return end;
}

/* The start of the last run of separators that has a name after it, or NULL. */
CAPI const char *rb_enc_path_last_separator(const char *path, const char *end, rb_encoding *encoding)
{
    while (end > path && end[-1] == '/')
        end--;
    const char *separator = memrchr(path, '/', (size_t)(end - path));
    while (separator && separator > path && separator[-1] == '/')
        separator--;
    return separator;
}

/* Searching the load path */

CAPI value rb_find_file(value name)
{
    value path = load_path_find(convert_to_path(name));
    return is_nil(path) ? VALUE_FALSE : path;
}

/* Returns the position of the first extension that makes a file's name, counted from 1, or 0. */
CAPI int rb_find_file_ext(value *name, const char *const *extensions)
{
    value stem = convert_to_path(*name);
    for (int i = 0; extensions[i]; i++) {
        value path = load_path_find(message_format("%V%s", stem, extensions[i]));
        if (!is_nil(path)) {
            *name = path;
            return i + 1;
        }
    }
    return 0;
}

/* Globbing */

static value matches_of(const char *pattern, int flags)
{
    return BUILTIN(capi_find_constant("Dir"), "glob", string_from_text(pattern), fixnum(flags));
}

CAPI void rb_glob(const char *pattern, void (*visit)(const char *path, value data, rb_encoding *encoding), value data)
{
    value paths = matches_of(pattern, 0);
    for (long i = 0; i < array_length(paths); i++)
        visit(string_to_text(array_at(paths, i)), data, capi_encoding(ENCODING_BINARY));
}

/* A result other than 0 stops the search, and is returned. */
CAPI int ruby_brace_glob(const char *pattern, int flags,
                         int (*visit)(const char *path, value data, rb_encoding *encoding), value data)
{
    value paths = matches_of(pattern, flags);
    int status = 0;
    for (long i = 0; i < array_length(paths) && status == 0; i++)
        status = visit(string_to_text(array_at(paths, i)), data, capi_encoding(ENCODING_BINARY));
    return status;
}
