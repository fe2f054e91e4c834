/* Compiling a string and running it: eval, instance_eval and class_eval. */
#include "vm/compile/compile.h"
#include "vm/data/message.h"
#include "vm/data/string.h"
#include "vm/interp/call.h"

static struct code *compile(struct evaluation evaluation, const struct environment *outer)
{
    value path = evaluation.path;
    if (is_nil(path)) {
        value caller_path;
        int line;
        path = frame_caller_location(&caller_path, &line) ? message_format("(eval at %V:%d)", caller_path, line)
                                                          : string_from_text("(eval)");
    }
    value source = string_frozen(evaluation.source);
    return compile_source(&(struct compile_request){
        .source = string_bytes(source),
        .length = (size_t)string_length(source),
        .encoding = string_encoding(source),
        .path = string_frozen(path),
        .real_path = VALUE_NIL,
        .line = evaluation.line,
        .outer = outer,
    });
}

value eval_in_environment(struct evaluation evaluation, struct environment **environment)
{
    return eval_code_in_environment(compile(evaluation, *environment), environment);
}

static value eval_under(struct evaluation evaluation, value self, value module, bool singleton)
{
    struct frame *caller = frame_find_caller();
    struct environment *outer = caller ? frame_escape(caller) : eval_top_environment();
    jit_note_binding(outer);
    struct scope *scope = scope_new(module_of(module), outer->code->scope, outer->code->scope->refinements);
    scope->is_instance_eval = singleton && is_singleton_class(module);
    return eval_code_under(code_bind(compile(evaluation, outer), scope), outer, self, singleton);
}

value eval_in_instance(struct evaluation evaluation, value self)
{
    bool can_have_singleton = is_heap(self) && !is_frozen(self);
    return eval_under(evaluation, self, can_have_singleton ? singleton_class_of(self) : (value)dispatch_class_of(self),
                      true);
}

value eval_in_module(struct evaluation evaluation, value module)
{
    return eval_under(evaluation, module, module, false);
}
