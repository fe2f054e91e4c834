/* puts, print and their kin, the standard streams, and the globals that steer them. */
#include "vm/core/io/internal.h"
#include "vm/core/numeric/numeric.h"
#include "vm/core/string/string.h"

static value standard_input;
static value standard_output;
static value standard_error;
static value output_separator = VALUE_NIL;
static value newline;

static void write_line(value output, value line)
{
    long length = string_length(line);
    if (string_ascii_before(line, length, '\n')) {
        CALL(output, "write", line);
        return;
    }
    if (length == 0) {
        CALL(output, "write", newline);
        return;
    }
    struct method *write = method_find(dispatch_class_of(output), SYM("write"));
    if (write && write->kind == METHOD_NATIVE && write->body.function == io_write_method) {
        io_write_method(output, 2, (value[]){line, newline});
    } else if (write && write->kind == METHOD_BYTECODE && code_arity(write->body.code, true) == 1) {
        CALL(output, "write", line);
        CALL(output, "write", newline);
    } else {
        CALL(output, "write", line, newline);
    }
}

static void put_object(value output, value object);

static value put_items(value array, value unused, void *data, bool recursive)
{
    value output = (value)data;
    if (recursive)
        write_line(output, string_from_text("[...]"));
    for (long i = 0; !recursive && i < array_length(array); i++)
        put_object(output, array_at(array, i));
    return VALUE_NIL;
}

static void put_object(value output, value object)
{
    value array = is_string(object) || is_fixnum(object) ? VALUE_NIL : try_convert_to_array(object);
    stack_check();
    if (is_nil(array))
        write_line(output, value_to_s(object));
    else
        recursion_guard(SYM("puts"), array, VALUE_UNDEFINED, put_items, (void *)output);
}

void io_puts(value output, int argc, const value *argv)
{
    if (argc == 0)
        CALL(output, "write", newline);
    for (int i = 0; i < argc; i++)
        put_object(output, argv[i]);
}

void io_write_error(value string)
{
    CALL(standard_error, "write", string);
}

static value io_puts_method(value self, int argc, const value *argv)
{
    io_puts(self, argc, argv);
    return VALUE_NIL;
}

value io_print(value self, int argc, const value *argv)
{
    if (argc == 0)
        CALL(self, "write", frame_last_line());
    if (argc > 1 && !is_nil(separators_current()->field))
        warn_deprecated("$, is set to non-nil value");
    for (int i = 0; i < argc; i++) {
        if (i > 0 && !is_nil(separators_current()->field))
            CALL(self, "write", separators_current()->field);
        CALL(self, "write", argv[i]);
    }
    if (!is_nil(output_separator))
        CALL(self, "write", output_separator);
    return VALUE_NIL;
}

value io_printf(value self, int argc, const value *argv)
{
    if (argc > 0)
        CALL(self, "write", string_sprintf(convert_to_string(argv[0]), argc - 1, argv + 1));
    return VALUE_NIL;
}

static value io_putc(value self, int argc, const value *argv)
{
    if (is_string(argv[0])) {
        CALL(self, "write", string_byte_slice(argv[0], 0, string_offset_of_character(argv[0], 1)));
    } else {
        char byte = (char)convert_to_int(argv[0]);
        CALL(self, "write", string_new(&byte, 1, ENCODING_BINARY));
    }
    return argv[0];
}

static value kernel_puts(value self, int argc, const value *argv)
{
    if (self == standard_output)
        return io_puts_method(self, argc, argv);
    return call_method(standard_output, SYM("puts"), (struct arguments){.count = argc, .values = argv});
}

static value kernel_putc(value self, int argc, const value *argv)
{
    return self == standard_output ? io_putc(self, argc, argv) : CALL(standard_output, "putc", argv[0]);
}

static value kernel_print(value self, int argc, const value *argv)
{
    return io_print(standard_output, argc, argv);
}

static value kernel_printf(value self, int argc, const value *argv)
{
    if (argc == 0 || is_string(argv[0]))
        return io_printf(standard_output, argc, argv);
    return io_printf(argv[0], argc - 1, argv + 1);
}

static value kernel_p(value self, int argc, const value *argv)
{
    for (int i = 0; i < argc; i++) {
        value text = value_inspect(argv[i]);
        if (is_native(standard_output, &io_type) && method_is_builtin(standard_output, SYM("write"))) {
            io_write_method(standard_output, 2, (value[]){text, newline});
        } else {
            CALL(standard_output, "write", text);
            CALL(standard_output, "write", newline);
        }
    }
    if (argc == 0)
        return VALUE_NIL;
    if (is_native(standard_output, &io_type))
        io_flush(io_opened(standard_output));
    return argc == 1 ? argv[0] : array_from_values(argc, argv);
}

static value kernel_display(value self, int argc, const value *argv)
{
    CALL(argc > 0 ? argv[0] : standard_output, "write", self);
    return VALUE_NIL;
}

static value checked_output(value name, value output)
{
    if (!responds_to(output, SYM("write"), false))
        error_raise(error_type, "%V must have write method, %T given", name, output);
    return output;
}

static void set_standard_input(value name, value content)
{
    standard_input = content;
}

static void set_standard_output(value name, value content)
{
    standard_output = checked_output(name, content);
}

static void set_standard_error(value name, value content)
{
    standard_error = checked_output(name, content);
}

static value checked_separator(value name, value content)
{
    if (is_nil(content))
        return content;
    if (!is_string(content))
        error_raise(error_type, "value of %V must be String", name);
    warn_deprecated("non-nil '%V' is deprecated", name);
    return content;
}

static void set_field_separator(value name, value content)
{
    separators_current()->field = checked_separator(name, content);
}

static void set_output_separator(value name, value content)
{
    output_separator = checked_separator(name, content);
}

static void set_input_separator(value name, value content)
{
    checked_separator(name, content);
    bool is_usable = is_nil(content) || (is_frozen(content) && shape_of(content) == SHAPE_STRING);
    separators_current()->input = is_usable ? content : object_freeze(string_copy(content));
}

static value get_last_line(value name)
{
    return frame_last_line();
}

static void set_last_line(value name, value content)
{
    frame_set_last_line(content);
}

static long last_line_number;

void io_set_last_line_number(long number)
{
    last_line_number = number;
}

static value get_line_number(value name)
{
    return fixnum(last_line_number);
}

static void set_line_number(value name, value content)
{
    last_line_number = convert_to_int(content);
}

static value argument_files(void)
{
    return constant_get(class_object, SYM("ARGF"), CONSTANT_OWN);
}

static value get_argument_files(value name)
{
    return argument_files();
}

static value get_file_name(value name)
{
    return CALL(argument_files(), "filename");
}

static value standard_stream(const char *name, int descriptor, unsigned flags)
{
    struct io *io = (struct io *)io_new(class_io, descriptor, flags | IO_STANDARD);
    STORE(io, io->path, message_format("<%s>", name));
    constant_define(class_object, name, (value)io);
    return (value)io;
}

static void define_globals(void)
{
    global_define_stored("$stdin", &standard_input, set_standard_input);
    global_define_stored("$stdout", &standard_output, set_standard_output);
    global_define_stored("$stderr", &standard_error, set_standard_error);
    global_define_stored("$,", &separators_current()->field, set_field_separator);
    global_define_stored("$\\", &output_separator, set_output_separator);
    global_define_stored("$/", &separators_current()->input, set_input_separator);
    global_define("$_", get_last_line, set_last_line);
    global_define("$.", get_line_number, set_line_number);
    global_define("$<", get_argument_files, NULL);
    global_define("$FILENAME", get_file_name, NULL);
    global_alias(SYM("$>"), SYM("$stdout"));
    global_alias(SYM("$-0"), SYM("$/"));
}

static const struct builtin methods[] = {
    {"puts", io_puts_method, 0, ANY_COUNT, 0},
    {"print", io_print, 0, ANY_COUNT, 0},
    {"printf", io_printf, 0, ANY_COUNT, 0},
    {"putc", io_putc, 1, 1, 0},
    {0},
};

static const struct builtin kernel_functions[] = {
    {"puts", kernel_puts, 0, ANY_COUNT, 0},     {"print", kernel_print, 0, ANY_COUNT, 0},
    {"printf", kernel_printf, 0, ANY_COUNT, 0}, {"putc", kernel_putc, 1, 1, 0},
    {"p", kernel_p, 0, ANY_COUNT, 0},           {0},
};

static const struct builtin kernel_methods[] = {
    {"display", kernel_display, 0, 1, 0},
    {0},
};

void io_define_print(void)
{
    define_methods(class_io, methods);
    define_methods(module_kernel, kernel_methods);
    define_module_functions(module_kernel, kernel_functions);
    define_globals();
    gc_add_root(&newline);
    newline = string_intern("\n", 1, ENCODING_US_ASCII);
    separators_current()->input = newline;
    standard_input = standard_stream("STDIN", STDIN_FILENO, IO_READABLE);
    standard_output = standard_stream("STDOUT", STDOUT_FILENO, IO_WRITABLE);
    standard_error = standard_stream("STDERR", STDERR_FILENO, IO_WRITABLE | IO_SYNC);
}
