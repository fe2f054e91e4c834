/* The Enumerator that a builtin returns when it has no block. */
#include "vm/core/runtime.h"

value enumerator_new(value receiver, value name, struct arguments arguments, value size)
{
    value enumerator = object_allocate_plain(class_enumerator);
    value keywords = arguments.keywords ? arguments.values[--arguments.count] : VALUE_NIL;
    field_set(enumerator, SYM("@receiver"), receiver);
    field_set(enumerator, SYM("@method"), name);
    field_set(enumerator, SYM("@arguments"), array_from_values(arguments.count, arguments.values));
    field_set(enumerator, SYM("@keywords"), keywords);
    field_set(enumerator, SYM("@size"), size);
    return enumerator;
}

static value call_size_function(value data, struct arguments arguments)
{
    native_function size = (native_function)(uintptr_t)fixnum_value(array_at(data, 1));
    return size(array_at(data, 0), arguments.count, arguments.values);
}

value enumerator_for_current_method(value self, int argc, const value *argv, native_function size)
{
    value name = environment_method(&current_frame->environment)->original_name;
    value sizer = size ? proc_new_native(call_size_function, ARRAY(self, fixnum((long)(uintptr_t)size)), 0, ANY_COUNT)
                       : VALUE_NIL;
    return enumerator_new(self, name, forwarded_arguments(argc, argv), sizer);
}
