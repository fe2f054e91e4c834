/* Running the code of a file or of an eval. An eval is a block of the environment that it is given. */
#include "vm/data/core_classes.h"
#include "vm/data/string.h"
#include "vm/interp/call.h"
#include "vm/interp/internal.h"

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

/* A bytecode body with no instructions, which only gives an environment its scope and its names. */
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

value eval_code_under(struct code *code, struct environment *outer, value self, bool singleton)
{
    struct frame *frame = frame_push_body(code, self, outer);
    frame_set_definee(frame, self, singleton);
    return run(frame);
}
