/* What Kernel#raise, Thread#raise and Fiber#raise make of their arguments. */
#include "vm/data/array.h"
#include "vm/data/core_classes.h"
#include "vm/data/hash.h"
#include "vm/interp/call.h"
#include "vm/interp/convert.h"
#include "vm/interp/error.h"

static bool is_exception(value object)
{
    return is_kind_of(object, class_exception);
}

static value make_exception(int argc, const value *argv, bool keywords)
{
    arguments_check_count(argc, 0, 3);
    if (argc == 0) {
        value current = error_current();
        return is_nil(current) ? error_new(error_runtime, string_from_text("")) : current;
    }
    value message = argc == 1 && !is_class(argv[0]) ? try_convert_to_string(argv[0]) : VALUE_NIL;
    if (!is_nil(message))
        return object_new(error_runtime, 1, &message);
    struct arguments arguments = {argc > 1, argv + 1, argc == 2 && keywords, NO_BLOCK};
    value exception = call_if_responds(argv[0], SYM("exception"), arguments);
    if (is_undefined(exception))
        error_raise(error_type, "exception class/object expected");
    if (!is_exception(exception))
        error_raise(error_type, "exception object expected");
    if (argc == 3)
        CALL(exception, "set_backtrace", argv[2]);
    return exception;
}

static void set_cause(value exception, value cause)
{
    if (!is_nil(cause) && !is_exception(cause))
        error_raise(error_type, "exception object expected");
    if (cause == exception || (is_nil(cause) && !is_undefined(field_find(exception, SYM("cause")))))
        return;
    for (value link = cause; !is_nil(link); link = field_get(link, SYM("cause"))) {
        if (link == exception)
            error_raise(error_argument, "circular causes");
    }
    if (!is_frozen(exception))
        field_set(exception, SYM("cause"), cause);
}

value exception_from_arguments(int argc, const value *argv, bool keywords)
{
    value cause = keywords && argc > 0 ? hash_find(argv[argc - 1], SYM("cause")) : VALUE_UNDEFINED;
    if (is_undefined(cause))
        return make_exception(argc, argv, keywords);
    value others = hash_copy(argv[argc - 1]);
    hash_delete(others, SYM("cause"));
    value arguments = array_from_values(argc - 1, argv);
    if (hash_size(others) > 0)
        array_push(arguments, others);
    if (array_length(arguments) == 0)
        error_raise(error_argument, "only cause is given with no arguments");
    value exception = make_exception((int)array_length(arguments), array_items(arguments), hash_size(others) > 0);
    set_cause(exception, cause);
    return exception;
}
