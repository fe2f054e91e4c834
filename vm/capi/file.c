/* Paths, files and directories. */
#include "vm/core/file/file.h"

#include "vm/capi/internal.h"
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

/* Searching the load path */

CAPI value rb_find_file(value name)
{
    value path = load_path_find(convert_to_path(name));
    return is_nil(path) ? VALUE_FALSE : path;
}
