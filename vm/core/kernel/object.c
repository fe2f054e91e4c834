/* BasicObject, and Kernel's methods on any object. */
#include "vm/core/kernel/internal.h"
#include "vm/interp/foreign_support.h"

static value object_not(value self, int argc, const value *argv)
{
    return boolean(!is_truthy(self));
}

static value object_not_equal(value self, int argc, const value *argv)
{
    return boolean(!is_truthy(CALL(self, "==", argv[0])));
}

static value object_get_id(value self, int argc, const value *argv)
{
    return object_id(self);
}

static value object_instance_eval(value self, int argc, const value *argv)
{
    if (block_given()) {
        arguments_check_count(argc, 0, 0);
        return block_instance_exec(current_block(), self, ARGUMENTS(self));
    }
    arguments_check_count(argc, 1, 3);
    return eval_in_instance(binding_evaluation(argv[0], argc - 1, argv + 1), self);
}

static value object_instance_exec(value self, int argc, const value *argv)
{
    struct arguments arguments = forwarded_arguments(argc, argv);
    arguments.block = NO_BLOCK;
    if (!block_given())
        return block_call(NO_BLOCK, arguments);
    return block_instance_exec(current_block(), self, arguments);
}

static value object_method_missing(value self, int argc, const value *argv)
{
    if (argc == 0 || !is_symbol(argv[0]))
        error_raise(error_argument, "no method name given");
    call_raise_missing(self, argc, argv);
}

static const struct builtin basic_object_methods[] = {
    {"!", object_not, 0, 0, BUILTIN_LEAF},
    {"==", kernel_identical, 1, 1, BUILTIN_LEAF},
    {"equal?", kernel_identical, 1, 1, BUILTIN_LEAF},
    {"!=", object_not_equal, 1, 1, 0},
    {"__id__", object_get_id, 0, 0, 0},
    {"instance_eval", object_instance_eval, 0, ANY_COUNT, 0},
    {"instance_exec", object_instance_exec, 0, ANY_COUNT, 0},
    {"initialize", kernel_do_nothing, 0, 0, BUILTIN_PRIVATE | BUILTIN_LEAF},
    {"method_missing", object_method_missing, 0, ANY_COUNT, BUILTIN_PRIVATE},
    {"singleton_method_added", kernel_do_nothing, 1, 1, BUILTIN_PRIVATE},
    {"singleton_method_removed", kernel_do_nothing, 1, 1, BUILTIN_PRIVATE},
    {"singleton_method_undefined", kernel_do_nothing, 1, 1, BUILTIN_PRIVATE},
    {0},
};

static value object_class(value self, int argc, const value *argv)
{
    return class_of(self);
}

static value object_singleton_class(value self, int argc, const value *argv)
{
    return singleton_class_expose(self);
}

static value object_false(value self, int argc, const value *argv)
{
    return VALUE_FALSE;
}

static value object_case_equal(value self, int argc, const value *argv)
{
    return boolean(values_equal(self, argv[0]));
}

static value object_compare(value self, int argc, const value *argv)
{
    return values_equal(self, argv[0]) ? fixnum(0) : VALUE_NIL;
}

static value object_not_match(value self, int argc, const value *argv)
{
    return boolean(!is_truthy(CALL(self, "=~", argv[0])));
}

static value object_hash(value self, int argc, const value *argv)
{
    return hash_code_to_integer(object_identity_hash(self));
}

static value object_freeze_method(value self, int argc, const value *argv)
{
    object_freeze(self);
    return self;
}

static value object_is_frozen(value self, int argc, const value *argv)
{
    return boolean(is_frozen(self));
}

static value object_is_a(value self, int argc, const value *argv)
{
    return boolean(is_kind_of(self, kernel_require_module(argv[0])));
}

static value object_is_instance_of(value self, int argc, const value *argv)
{
    return boolean(class_of(self) == kernel_require_module(argv[0]));
}

static value object_to_s(value self, int argc, const value *argv)
{
    return value_default_to_s(self);
}

static value inspect_fields(value object, value other, void *names, bool recursive)
{
    value text = string_copy(value_default_to_s(object));
    string_modify(text);
    string_set_length(text, string_length(text) - 1);
    if (recursive)
        string_append_text(text, " ...");
    for (long i = 0; !recursive && i < array_length((value)names); i++) {
        value name = array_at((value)names, i);
        string_append(text, message_format("%s%V=%I", i == 0 ? " " : ", ", name, field_get(object, name)));
    }
    string_append_text(text, ">");
    return text;
}

static value fields_to_inspect(value object)
{
    value names = field_names(object, false);
    value wanted = call_if_responds(object, SYM("instance_variables_to_inspect"), ARGUMENTS());
    if (is_undefined(wanted) || is_nil(wanted))
        return names;
    if (!is_array(wanted))
        error_raise(error_type, "Expected #instance_variables_to_inspect to return an Array or nil, but it returned %T",
                    wanted);
    value selected = array_new(0);
    for (long i = 0; i < array_length(names); i++) {
        if (array_includes(wanted, array_at(names, i)))
            array_push(selected, array_at(names, i));
    }
    return selected;
}

static value object_inspect(value self, int argc, const value *argv)
{
    value names = fields_to_inspect(self);
    if (array_length(names) == 0)
        return value_default_to_s(self);
    return recursion_guard(SYM("inspect"), self, VALUE_UNDEFINED, inspect_fields, (void *)names);
}

static value object_respond_to(value self, int argc, const value *argv)
{
    value name = is_symbol(argv[0]) ? argv[0] : convert_to_symbol(argv[0]);
    bool include_all = argc > 1 && is_truthy(argv[1]);
    struct method *method = method_find_in_scope(kernel_caller_scope(), dispatch_class_of(self), name);
    if (method && (include_all || method->visibility == VISIBILITY_PUBLIC))
        return boolean(method_is_implemented(method));
    struct method *fallback = method_find(dispatch_class_of(self), SYM("respond_to_missing?"));
    if (!fallback || fallback->body.function == object_false)
        return VALUE_FALSE;
    return boolean(is_truthy(call_resolved(fallback, self, ARGUMENTS(name, boolean(include_all)))));
}

static value object_public_send(value self, int argc, const value *argv)
{
    if (argc == 0)
        error_raise(error_argument, "no method name given");
    return call_public(self, convert_to_symbol(argv[0]), forwarded_arguments(argc - 1, argv + 1));
}

static value convert_by_to_s(value self, int argc, const value *argv)
{
    value string = try_convert_to_string(argv[0]);
    if (!is_nil(string))
        return string;
    string = call_if_responds(argv[0], SYM("to_s"), ARGUMENTS());
    if (is_undefined(string))
        error_raise(error_type, "can't convert %K into String", argv[0]);
    if (!is_string(string))
        error_raise(error_type, "can't convert %T to String (%T#to_s gives %T)", argv[0], argv[0], string);
    return string;
}

static value convert_by_to_a(value self, int argc, const value *argv)
{
    value array = is_array(argv[0]) ? argv[0] : try_convert_to_array(argv[0]);
    if (is_nil(array))
        array = try_convert_to_class(argv[0], class_array, SYM("to_a"));
    return is_nil(array) ? ARRAY(argv[0]) : array;
}

static value convert_by_to_hash(value self, int argc, const value *argv)
{
    if (is_nil(argv[0]))
        return hash_new(0);
    value hash = try_convert_to_hash(argv[0]);
    if (!is_nil(hash))
        return hash;
    if (!is_array(argv[0]) || array_length(argv[0]) > 0)
        error_raise(error_type, "can't convert %T into Hash", argv[0]);
    return hash_new(0);
}

static const struct builtin kernel_methods[] = {
    {"class", object_class, 0, 0, BUILTIN_LEAF},
    {"singleton_class", object_singleton_class, 0, 0, 0},
    {"nil?", object_false, 0, 0, BUILTIN_LEAF},
    {"===", object_case_equal, 1, 1, 0},
    {"<=>", object_compare, 1, 1, 0},
    {"!~", object_not_match, 1, 1, 0},
    {"eql?", kernel_identical, 1, 1, BUILTIN_LEAF},
    {"hash", object_hash, 0, 0, 0},
    {"object_id", object_get_id, 0, 0, 0},
    {"itself", kernel_itself, 0, 0, BUILTIN_LEAF},
    {"freeze", object_freeze_method, 0, 0, 0},
    {"frozen?", object_is_frozen, 0, 0, BUILTIN_LEAF},
    {"is_a?", object_is_a, 1, 1, BUILTIN_LEAF},
    {"kind_of?", object_is_a, 1, 1, BUILTIN_LEAF},
    {"instance_of?", object_is_instance_of, 1, 1, BUILTIN_LEAF},
    {"to_s", object_to_s, 0, 0, 0},
    {"inspect", object_inspect, 0, 0, 0},
    {"instance_variables_to_inspect", kernel_do_nothing, 0, 0, BUILTIN_PRIVATE},
    {"respond_to?", object_respond_to, 1, 2, 0},
    {"respond_to_missing?", object_false, 2, 2, BUILTIN_PRIVATE},
    {"public_send", object_public_send, 0, ANY_COUNT, 0},
    {0},
};

static const struct builtin conversion_functions[] = {
    {"String", convert_by_to_s, 1, 1, 0},
    {"Array", convert_by_to_a, 1, 1, BUILTIN_LEAF},
    {"Hash", convert_by_to_hash, 1, 1, 0},
    {0},
};

void kernel_define_object_methods(void)
{
    define_methods(class_basic_object, basic_object_methods);
    define_methods(module_kernel, kernel_methods);
    define_module_functions(module_kernel, conversion_functions);
    kernel_define_special(class_basic_object, "__send__", METHOD_SEND);
    kernel_define_special(module_kernel, "send", METHOD_SEND);
}
