/* The functions that edit `$_`, which exist only under -n and -p. */
#include "vm/core/kernel/internal.h"

/* Calls String's method of the same name. */
static value edit_last_line(value self, int argc, const value *argv)
{
    value line = frame_last_line();
    if (!is_string(line))
        error_raise(error_type, "$_ value need to be String (%K given)", line);
    line = call_method(line, current_frame->environment.method->original_name, forwarded_arguments(argc, argv));
    frame_set_last_line(line);
    return line;
}

static const struct builtin kernel_functions[] = {
    {"chomp", edit_last_line, 0, 1, 0},
    {"chop", edit_last_line, 0, 0, 0},
    {"sub", edit_last_line, 1, 2, 0},
    {"gsub", edit_last_line, 1, 2, 0},
    {0},
};

void line_loop_define_functions(void)
{
    define_module_functions(module_kernel, kernel_functions);
}
