#include "vm/core/kernel/internal.h"

value kernel_do_nothing(value self, int argc, const value *argv)
{
    return VALUE_NIL;
}

value kernel_itself(value self, int argc, const value *argv)
{
    return self;
}

value kernel_identical(value self, int argc, const value *argv)
{
    return boolean(self == argv[0]);
}

void kernel_define_special(value module, const char *name, enum method_kind kind)
{
    struct method *method = method_new(kind);
    method_add(module, symbol_intern(name), method, VISIBILITY_PUBLIC);
}

void kernel_define_reader(value module, const char *name)
{
    struct method *method = method_new(METHOD_FIELD_READER);
    method->body.field = symbol_intern(name);
    method_add(module, method->body.field, method, VISIBILITY_PUBLIC);
}

value kernel_require_module(value object)
{
    if (!is_module(object))
        error_raise(error_type, "class or module required");
    return object;
}

struct scope *kernel_caller_scope(void)
{
    struct frame *frame = frame_find_caller();
    return frame ? frame->environment.code->scope : NULL;
}

void kernel_initialize(void)
{
#define DEFINE_KERNEL_TOPIC(name) kernel_define_##name();
    KERNEL_TOPICS(DEFINE_KERNEL_TOPIC)
#undef DEFINE_KERNEL_TOPIC
    copy_define_methods();
}
