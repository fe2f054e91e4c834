/* Binding, eval, and the functions that look at their caller's frame. */
#include "vm/core/kernel/internal.h"
#include "vm/core/load/load.h"

struct binding {
    struct native native;
    struct environment *environment;
    value path;
    int line;
};

static void trace_binding(void *native, struct gc_visitor *visitor)
{
    struct binding *binding = native;
    gc_visit(visitor, &binding->environment);
    gc_visit(visitor, &binding->path);
}

static const struct native_type binding_type = {.name = "binding", .trace = trace_binding};

static struct binding *unwrap(value self)
{
    return native_get(self, &binding_type);
}

value binding_new_at(struct environment *environment, value path, int line)
{
    struct binding *binding = native_new(class_binding, &binding_type, sizeof *binding);
    jit_note_binding(environment);
    binding->environment = environment;
    binding->path = path;
    binding->line = line;
    return (value)binding;
}

static value binding_new(struct environment *environment)
{
    value path;
    int line;
    if (!frame_caller_location(&path, &line))
        return binding_new_at(environment, string_from_text("main"), 0);
    return binding_new_at(environment, path, line);
}

struct environment **binding_environment(value binding)
{
    return &unwrap(binding)->environment;
}

static struct environment *caller_environment(void)
{
    struct frame *frame = frame_find_caller();
    return frame ? frame_escape(frame) : eval_top_environment();
}

static bool is_numbered_parameter(value name)
{
    const char *text = symbol_text(name);
    return symbol_length(name) == 2 && text[0] == '_' && text[1] >= '1' && text[1] <= '9';
}

/* The names of the local variables that code in the environment sees. */
static value binding_local_names(const struct environment *environment)
{
    value names = hash_new(0);
    for (; environment; environment = environment->outer) {
        for (unsigned i = 1; environment->code && i < environment->code->local_count; i++) {
            value name = environment->code->local_names[i];
            if (name && name_classify(name) == NAME_LOCAL && !is_numbered_parameter(name))
                hash_set(names, name, VALUE_TRUE);
        }
    }
    return hash_keys(names);
}

/* The variable's register, with `*environment` moved out to the one that has it; or 0. */
static unsigned find_local(struct environment **environment, value name)
{
    for (; *environment; *environment = (*environment)->outer) {
        const struct code *code = (*environment)->code;
        for (unsigned i = 1; code && i < code->local_count; i++) {
            if (code->local_names[i] == name)
                return i;
        }
    }
    return 0;
}

static value require_local_name(value binding, value argument)
{
    value name = name_require(binding, argument, NAME_LOCAL);
    if (is_numbered_parameter(name))
        error_raise_name(error_name, binding, name, "numbered parameter '%V' is not a local variable", name);
    return name;
}

static value binding_local_get(value self, int argc, const value *argv)
{
    value name = require_local_name(self, argv[0]);
    struct environment *environment = unwrap(self)->environment;
    unsigned index = find_local(&environment, name);
    if (!index)
        error_raise_name(error_name, self, name, "local variable '%V' is not defined for %I", name, self);
    /* A parameter is undefined while an earlier default is worked out. */
    return is_undefined(environment->locals[index]) ? VALUE_NIL : environment->locals[index];
}

static value binding_local_set(value self, int argc, const value *argv)
{
    struct binding *binding = unwrap(self);
    value name = require_local_name(self, argv[0]);
    object_check_frozen(self);
    struct environment *environment = binding->environment;
    unsigned index = find_local(&environment, name);
    if (index) {
        gc_barrier(environment);
        environment->locals[index] = argv[1];
    } else {
        STORE(binding, binding->environment, environment_extend(binding->environment, name, argv[1]));
    }
    return argv[1];
}

static value binding_local_defined(value self, int argc, const value *argv)
{
    value name = require_local_name(self, argv[0]);
    struct environment *environment = unwrap(self)->environment;
    return boolean(find_local(&environment, name));
}

static value binding_locals(value self, int argc, const value *argv)
{
    return binding_local_names(unwrap(self)->environment);
}

/* The block that the binding was made in, without the evals inside it. */
static const struct environment *own_block(value binding)
{
    const struct environment *environment = unwrap(binding)->environment;
    while (environment->code->kind == CODE_EVAL)
        environment = environment->outer;
    return environment;
}

/* In the order of their registers. */
static value binding_implicit_parameters(value self, int argc, const value *argv)
{
    const struct code *code = own_block(self)->code;
    value names = array_new(0);
    for (unsigned i = 1; i <= code->parameters.required; i++) {
        value name = code->local_names[i];
        if (name == SYM("<it>") || (name && is_numbered_parameter(name)))
            array_push(names, name == SYM("<it>") ? SYM("it") : name);
    }
    return names;
}

/* Its register, or 0. */
static long find_implicit_parameter(value self, value argument)
{
    value name = convert_to_symbol(argument);
    if (name != SYM("it") && !is_numbered_parameter(name))
        error_raise_name(error_name, self, name, "'%V' is not an implicit parameter", name);
    value names = binding_implicit_parameters(self, 0, NULL);
    for (long i = 0; i < array_length(names); i++) {
        if (array_at(names, i) == name)
            return i + 1;
    }
    return 0;
}

static value binding_implicit_defined(value self, int argc, const value *argv)
{
    return boolean(find_implicit_parameter(self, argv[0]));
}

static value binding_implicit_get(value self, int argc, const value *argv)
{
    long index = find_implicit_parameter(self, argv[0]);
    if (!index)
        error_raise_name(error_name, self, argv[0], "implicit parameter '%V' is not defined for %I", argv[0], self);
    return own_block(self)->locals[index];
}

static value binding_receiver(value self, int argc, const value *argv)
{
    return unwrap(self)->environment->locals[0];
}

static value binding_source_location(value self, int argc, const value *argv)
{
    return ARRAY(unwrap(self)->path, fixnum(unwrap(self)->line));
}

static value copy_binding(value self)
{
    struct binding *binding = unwrap(self);
    return binding_new_at(binding->environment, binding->path, binding->line);
}

static value binding_dup(value self, int argc, const value *argv)
{
    return copy_finish_dup(copy_binding(self), self);
}

static value binding_clone(value self, int argc, const value *argv)
{
    return copy_finish_clone(copy_binding(self), self, VALUE_NIL);
}

struct evaluation binding_evaluation(value source, int argc, const value *path_and_line)
{
    struct evaluation evaluation = {convert_to_string(source), VALUE_NIL, 1};
    if (argc > 0 && !is_nil(path_and_line[0]))
        evaluation.path = string_frozen(convert_to_string(path_and_line[0]));
    if (argc > 1 && !is_nil(path_and_line[1]))
        evaluation.line = convert_to_int(path_and_line[1]);
    return evaluation;
}

static value evaluate_in(value self, struct evaluation evaluation)
{
    return eval_in_environment(evaluation, &unwrap(self)->environment);
}

static value binding_eval(value self, int argc, const value *argv)
{
    return evaluate_in(self, binding_evaluation(argv[0], argc - 1, argv + 1));
}

static const struct builtin binding_methods[] = {
    {"local_variable_get", binding_local_get, 1, 1, 0},
    {"local_variable_set", binding_local_set, 2, 2, 0},
    {"local_variable_defined?", binding_local_defined, 1, 1, 0},
    {"local_variables", binding_locals, 0, 0, 0},
    {"implicit_parameters", binding_implicit_parameters, 0, 0, 0},
    {"implicit_parameter_defined?", binding_implicit_defined, 1, 1, 0},
    {"implicit_parameter_get", binding_implicit_get, 1, 1, 0},
    {"receiver", binding_receiver, 0, 0, 0},
    {"source_location", binding_source_location, 0, 0, 0},
    {"dup", binding_dup, 0, 0, 0},
    {"clone", binding_clone, 0, 0, 0},
    {"eval", binding_eval, 1, 3, 0},
    {0},
};

static value kernel_binding(value self, int argc, const value *argv)
{
    frames_settle();
    const struct environment *caller = current_frame + 1 < frames_end ? &current_frame[1].environment : NULL;
    if (caller && !caller->code && caller->method && caller->method->foreign)
        error_raise(error_runtime, "Cannot create Binding object for non-Ruby caller");
    return binding_new(caller_environment());
}

static value kernel_eval(value self, int argc, const value *argv)
{
    struct evaluation evaluation = binding_evaluation(argv[0], argc - 2, argv + 2);
    if (argc > 1 && !is_nil(argv[1]))
        return evaluate_in(argv[1], evaluation);
    struct environment *environment = caller_environment();
    if (environment->locals[0] != self) {
        environment = environment_extend(environment, 0, VALUE_NIL);
        STORE(environment, environment->locals[0], self);
    }
    return eval_in_environment(evaluation, &environment);
}

static value kernel_local_variables(value self, int argc, const value *argv)
{
    struct frame *frame = frame_find_caller();
    return binding_local_names(frame ? &frame->environment : NULL);
}

static value kernel_block_given(value self, int argc, const value *argv)
{
    /* Builtins written in Ruby ask too, so they are not skipped. */
    for (struct frame *frame = current_frame; frame != frames_end; frame++) {
        if (frame->environment.code)
            return boolean(environment_block(&frame->environment) != NO_BLOCK);
    }
    return VALUE_FALSE;
}

static struct method *caller_method(void)
{
    struct frame *frame = frame_find_caller();
    return frame ? environment_method(&frame->environment) : NULL;
}

static value kernel_method_name(value self, int argc, const value *argv)
{
    struct method *method = caller_method();
    return method ? method->original_name : VALUE_NIL;
}

static value kernel_callee_name(value self, int argc, const value *argv)
{
    struct method *method = caller_method();
    return method ? method->name : VALUE_NIL;
}

static value kernel_directory(value self, int argc, const value *argv)
{
    struct frame *frame = frame_find_caller();
    value path = frame ? feature_path_of_code(frame->environment.code) : VALUE_NIL;
    return is_nil(path) ? path : CALL(class_file, "dirname", path);
}

static const struct builtin kernel_functions[] = {
    {"binding", kernel_binding, 0, 0, 0},
    {"eval", kernel_eval, 1, 4, 0},
    {"local_variables", kernel_local_variables, 0, 0, 0},
    {"block_given?", kernel_block_given, 0, 0, 0},
    {"__method__", kernel_method_name, 0, 0, 0},
    {"__callee__", kernel_callee_name, 0, 0, 0},
    {"__dir__", kernel_directory, 0, 0, 0},
    {0},
};

void kernel_define_binding_methods(void)
{
    define_methods(class_binding, binding_methods);
    method_undefine(singleton_class_of(class_binding), SYM("new"));
    define_module_functions(module_kernel, kernel_functions);
    constant_define(class_object, "TOPLEVEL_BINDING",
                    binding_new_at(eval_top_environment(), string_from_text("main"), 0));
}
