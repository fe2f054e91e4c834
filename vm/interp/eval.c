/* Running files and strings. An eval is a block of the environment that it is given. */
#include "vm/compile/compile.h"
#include "vm/interp/internal.h"
#include "vm/jit/jit.h"

static value run(struct frame *frame)
{
    stack_check();
    return interpreter_run(frame);
}

value eval_top_code(struct code *code, value wrapper)
{
    struct scope *scope = scope_top();
    value self = main_object;
    if (!is_nil(wrapper)) {
        scope = scope_new(module_of(wrapper), scope, VALUE_NIL);
        self = CALL(main_object, "clone");
        module_include(singleton_class_of(self), wrapper);
    }
    return run(frame_push_body(code_bind(code, scope), self, NULL));
}

/* A code with no instructions, which only gives an environment its scope and its names. */
static struct code *placeholder_code(enum code_kind kind, struct scope *scope, value name, value path, value local)
{
    struct code *code = code_new(kind);
    code->local_names = memory_allocate_zeroed(2, sizeof *code->local_names);
    code->local_names[1] = local;
    code->local_count = local ? 2 : 1;
    code->register_count = code->local_count;
    code->scope = scope;
    code->name = name;
    code->path = path;
    code->real_path = VALUE_NIL;
    code->source_encoding = ENCODING_UTF_8;
    return code;
}

struct environment *eval_top_environment(void)
{
    struct code *code = placeholder_code(CODE_TOP, scope_top(), SYM("<main>"), symbol_name(SYM("main")), 0);
    return environment_on_heap(code, NULL, main_object);
}

struct environment *environment_extend(struct environment *outer, value name, value content)
{
    const struct code *parent = outer->code;
    if (name)
        symbol_make_permanent(name);
    struct code *code = placeholder_code(CODE_EVAL, parent->scope, parent->name, parent->path, name);
    code->block_depth = parent->block_depth;
    code->first_line = parent->first_line;
    struct environment *environment = environment_on_heap(code, outer, outer->locals[0]);
    if (name)
        environment->locals[1] = content;
    return environment;
}

static bool declares_variables(const struct code *code)
{
    for (unsigned i = 1; i < code->local_count; i++) {
        if (code->local_names[i])
            return true;
    }
    return false;
}

value eval_code_in_environment(struct code *code, struct environment **environment)
{
    struct environment *outer = *environment;
    jit_note_binding(outer);
    struct frame *frame = frame_push_body(code_bind(code, outer->code->scope), outer->locals[0], outer);
    if (declares_variables(code)) {
        *environment = frame_escape(frame);
        jit_note_binding(*environment);
        gc_barrier_within(environment);
    }
    return run(frame);
}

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
    struct frame *frame = frame_push_body(code_bind(compile(evaluation, outer), scope), self, outer);
    frame_set_definee(frame, self, singleton);
    return run(frame);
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
