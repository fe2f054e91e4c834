/* The subclasses of Exception that carry more than a message. */
#include <signal.h>

#include "vm/core/kernel/internal.h"
#include "vm/core/numeric/numeric.h"
#include "vm/core/process/process.h"

static void initialize_super(int argc, const value *argv)
{
    call_super((struct arguments){.count = argc, .values = argv});
}

/* Stores the keywords that were given as hidden fields, and returns the number of other arguments. */
static int store_keywords(value self, int argc, const value *argv, int count, const value *names)
{
    value contents[2];
    keywords_extract(keywords_take(&argc, argv), count, names, contents);
    for (int i = 0; i < count; i++) {
        if (!is_undefined(contents[i]))
            field_set(self, names[i], contents[i]);
    }
    return argc;
}

static value required_field(value self, value name)
{
    value content = field_find(self, name);
    if (is_undefined(content))
        error_raise(error_argument, "no %V is available", name);
    return content;
}

static value get_receiver(value self, int argc, const value *argv)
{
    return required_field(self, SYM("receiver"));
}

static value get_key(value self, int argc, const value *argv)
{
    return required_field(self, SYM("key"));
}

static value get_matchee(value self, int argc, const value *argv)
{
    return required_field(self, SYM("matchee"));
}

static value frozen_error_initialize(value self, int argc, const value *argv)
{
    initialize_super(store_keywords(self, argc, argv, 1, (value[]){SYM("receiver")}), argv);
    return self;
}

static value key_error_initialize(value self, int argc, const value *argv)
{
    initialize_super(store_keywords(self, argc, argv, 2, (value[]){SYM("receiver"), SYM("key")}), argv);
    return self;
}

static value pattern_key_error_initialize(value self, int argc, const value *argv)
{
    initialize_super(store_keywords(self, argc, argv, 2, (value[]){SYM("matchee"), SYM("key")}), argv);
    return self;
}

static value name_error_initialize(value self, int argc, const value *argv)
{
    argc = store_keywords(self, argc, argv, 1, (value[]){SYM("receiver")});
    field_set(self, SYM("name"), argc > 1 ? argv[--argc] : VALUE_NIL);
    initialize_super(argc, argv);
    return self;
}

static value no_method_error_initialize(value self, int argc, const value *argv)
{
    argc = store_keywords(self, argc, argv, 1, (value[]){SYM("receiver")});
    field_set(self, SYM("private_call"), argc > 3 ? argv[--argc] : VALUE_FALSE);
    field_set(self, SYM("args"), argc > 2 ? argv[--argc] : VALUE_NIL);
    initialize_super(argc, argv);
    return self;
}

static value no_method_error_is_private_call(value self, int argc, const value *argv)
{
    return boolean(is_truthy(field_get(self, SYM("private_call"))));
}

static value syntax_error_initialize(value self, int argc, const value *argv)
{
    initialize_super(1, argc > 0 ? argv : (value[]){string_from_text("compile error")});
    return self;
}

static value system_exit_initialize(value self, int argc, const value *argv)
{
    value first = argc > 0 ? argv[0] : VALUE_NIL;
    bool is_boolean = first == VALUE_TRUE || first == VALUE_FALSE;
    value status = is_boolean ? fixnum(first == VALUE_FALSE) : try_convert_to_integer(first);
    int taken = !is_nil(status);
    field_set(self, SYM("status"), taken ? status : fixnum(EXIT_SUCCESS));
    initialize_super(argc - taken, argv + taken);
    return self;
}

static value system_exit_is_success(value self, int argc, const value *argv)
{
    value status = field_get(self, SYM("status"));
    return boolean(is_nil(status) || status == fixnum(EXIT_SUCCESS));
}

static void initialize_from_signal_number(value self, value number, value message)
{
    int index = convert_to_int(number);
    if (index < 0 || index > NSIG)
        error_raise(error_argument, "invalid signal number (%d)", index);
    if (is_undefined(message))
        message = signal_name(index) ? message_format("SIG%s", signal_name(index)) : message_format("SIG%d", index);
    field_set(self, SYM("signo"), number);
    initialize_super(1, &message);
}

static value signal_exception_initialize(value self, int argc, const value *argv)
{
    value number = try_convert_to_integer(argv[0]);
    if (!is_nil(number)) {
        initialize_from_signal_number(self, number, argc > 1 ? argv[1] : VALUE_UNDEFINED);
        return self;
    }
    arguments_check_count(argc, 1, 1);
    value text = is_symbol(argv[0]) ? symbol_name(argv[0]) : try_convert_to_string(argv[0]);
    if (is_nil(text))
        error_raise(error_argument, "bad signal type: '%T'", argv[0]);
    const char *name = string_to_text(text);
    name += strncmp(name, "SIG", 3) == 0 ? 3 : 0;
    number = fixnum(signal_number(name));
    if (fixnum_value(number) < 0)
        error_raise(error_argument, "unsupported signal 'SIG%s'", name);
    initialize_from_signal_number(self, number, message_format("SIG%s", name));
    return self;
}

static value signal_exception_name(value self, int argc, const value *argv)
{
    return CALL(self, "message");
}

static value interrupt_initialize(value self, int argc, const value *argv)
{
    call_super(ARGUMENTS(fixnum(SIGINT), argc > 0 ? argv[0] : string_from_text("Interrupt")));
    return self;
}

static value uncaught_throw_initialize(value self, int argc, const value *argv)
{
    field_set(self, SYM("tag"), argv[0]);
    field_set(self, SYM("value"), argv[1]);
    value message = argc > 2 ? string_sprintf(convert_to_string(argv[2]), 1, argv) : VALUE_NIL;
    initialize_super(1, &message);
    return self;
}

#define METHODS(...) ((const struct builtin[]){__VA_ARGS__, {0}})
#define INITIALIZER(function, minimum, maximum) \
    { \
        "initialize", function, minimum, maximum, BUILTIN_PRIVATE \
    }

static void define_initializers(void)
{
    const struct builtin receiver = {"receiver", get_receiver, 0, 0, 0};
    const struct builtin key = {"key", get_key, 0, 0, 0};
    define_methods(error_frozen, METHODS(INITIALIZER(frozen_error_initialize, 0, ANY_COUNT), receiver));
    define_methods(error_key, METHODS(INITIALIZER(key_error_initialize, 0, ANY_COUNT), receiver, key));
    define_methods(error_no_matching_pattern_key, METHODS(INITIALIZER(pattern_key_error_initialize, 0, ANY_COUNT), key,
                                                          {"matchee", get_matchee, 0, 0, 0}));
    define_methods(error_name, METHODS(INITIALIZER(name_error_initialize, 0, ANY_COUNT), receiver));
    define_methods(error_no_method, METHODS(INITIALIZER(no_method_error_initialize, 0, ANY_COUNT),
                                            {"private_call?", no_method_error_is_private_call, 0, 0, 0}));
    define_methods(error_syntax, METHODS(INITIALIZER(syntax_error_initialize, 0, ANY_COUNT)));
    define_methods(error_system_exit, METHODS(INITIALIZER(system_exit_initialize, 0, ANY_COUNT),
                                              {"success?", system_exit_is_success, 0, 0, 0}));
    define_methods(error_signal,
                   METHODS(INITIALIZER(signal_exception_initialize, 1, 2), {"signm", signal_exception_name, 0, 0, 0}));
    define_methods(error_interrupt, METHODS(INITIALIZER(interrupt_initialize, 0, 1)));
    define_methods(error_uncaught_throw, METHODS(INITIALIZER(uncaught_throw_initialize, 2, 3)));
}

void kernel_define_exception_classes(void)
{
    define_initializers();
    kernel_define_reader(error_name, "name");
    kernel_define_reader(error_no_method, "args");
    kernel_define_reader(error_load, "path");
    kernel_define_reader(error_syntax, "path");
    kernel_define_reader(error_system_exit, "status");
    kernel_define_reader(error_signal, "signo");
    kernel_define_reader(error_stop_iteration, "result");
    kernel_define_reader(error_local_jump, "reason");
    kernel_define_reader(error_local_jump, "exit_value");
    kernel_define_reader(error_uncaught_throw, "tag");
    kernel_define_reader(error_uncaught_throw, "value");
}
