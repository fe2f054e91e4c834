#include "vm/core/kernel/internal.h"

static bool is_lambda(value proc)
{
    return header_of(proc)->flags & PROC_LAMBDA;
}

static value make_lambda(value proc, bool lambda)
{
    if (lambda)
        header_of(proc)->flags |= PROC_LAMBDA;
    return proc;
}

static value kernel_proc(value self, int argc, const value *argv)
{
    if (!block_given())
        error_raise(error_argument, "tried to create Proc object without a block");
    return block_to_proc(current_block());
}

static value kernel_lambda(value self, int argc, const value *argv)
{
    bool literal = block_given() && block_is_literal(current_block());
    value proc = make_lambda(kernel_proc(self, 0, NULL), literal);
    if (!is_lambda(proc))
        error_raise(error_argument, "the lambda method requires a literal block");
    return proc;
}

static value proc_new(value klass, int argc, const value *argv)
{
    value proc = kernel_proc(klass, 0, NULL);
    if (class_of(proc) != klass)
        proc = proc_copy(proc, klass);
    call_method(proc, SYM("initialize"), forwarded_arguments(argc, argv));
    return proc;
}

static value proc_is_lambda(value self, int argc, const value *argv)
{
    return boolean(is_lambda(self));
}

static value proc_arity(value self, int argc, const value *argv)
{
    return fixnum(parameters_arity_of_proc(self, is_lambda(self)));
}

static value proc_parameters(value self, int argc, const value *argv)
{
    value lambda;
    keywords_extract(keywords_take(&argc, argv), 1, (value[]){SYM("lambda")}, &lambda);
    arguments_check_count(argc, 0, 0);
    return parameters_of_proc(self, is_undefined(lambda) || is_nil(lambda) ? is_lambda(self) : is_truthy(lambda));
}

value proc_source_location(value proc)
{
    struct method_object *origin = method_object_of_proc(proc);
    if (origin)
        return method_source_location(origin->method);
    const struct code *code = proc_of(proc)->code;
    return code && !code->builtin ? ARRAY(code->path, fixnum(code->first_line)) : VALUE_NIL;
}

static value proc_get_source_location(value self, int argc, const value *argv)
{
    return proc_source_location(self);
}

static value proc_binding(value self, int argc, const value *argv)
{
    struct proc *proc = proc_of(self);
    if (proc->code && !proc->code->builtin)
        return binding_new_at(proc->environment, proc->code->path, proc->code->first_line);
    struct method_object *origin = method_object_of_proc(self);
    value location = proc_source_location(self);
    if (!origin || is_nil(location))
        error_raise(error_argument, "Can't create Binding from C level Proc");
    struct environment *environment = environment_extend(eval_top_environment(), 0, VALUE_NIL);
    STORE(environment, environment->locals[0], origin->receiver);
    return binding_new_at(environment, array_at(location, 0), (int)fixnum_value(array_at(location, 1)));
}

static value proc_equal(value self, int argc, const value *argv)
{
    if (!is_proc(argv[0]) || class_of(self) != class_of(argv[0]) || is_lambda(self) != is_lambda(argv[0]))
        return VALUE_FALSE;
    const struct proc *left = proc_of(self);
    const struct proc *right = proc_of(argv[0]);
    return boolean(left->code == right->code && left->environment == right->environment && left->self == right->self);
}

static value proc_hash(value self, int argc, const value *argv)
{
    const struct proc *proc = proc_of(self);
    uint64_t body = keyed_hash_word(proc->code ? (uintptr_t)proc->code : (uintptr_t)proc->function);
    uint64_t context = object_identity_hash(proc->code ? (value)proc->environment : proc->self);
    return hash_code_to_integer(keyed_hash_combine(body, context));
}

static value proc_inspect(value self, int argc, const value *argv)
{
    const struct proc *proc = proc_of(self);
    value prefix = value_default_to_s(self);
    value text = string_new(string_bytes(prefix), string_length(prefix) - 1, ENCODING_UTF_8);
    if (proc->code)
        string_append(text, message_format(" %V:%d", proc->code->path, proc->code->first_line));
    else if (is_symbol(proc->self))
        string_append(text, message_format("(&%I)", proc->self));
    string_append_text(text, is_lambda(self) ? " (lambda)>" : ">");
    string_set_encoding(text, ENCODING_BINARY);
    return text;
}

static value proc_dup(value self, int argc, const value *argv)
{
    return copy_finish_dup(proc_copy(self, class_of(self)), self);
}

static value proc_clone(value self, int argc, const value *argv)
{
    return copy_finish_clone(proc_copy(self, class_of(self)), self, VALUE_NIL);
}

/* A frozen copy of a Proc with another self, made a lambda if asked. */
static value ractor_bind_proc(value self, int argc, const value *argv)
{
    struct proc *copy = proc_of(proc_copy(argv[0], class_proc));
    if (copy->code)
        copy->self = argv[1];
    return object_freeze(make_lambda((value)copy, is_truthy(argv[2])));
}

static value proc_ruby2_keywords(value self, int argc, const value *argv)
{
    object_check_frozen(self);
    const char *reason = NULL;
    if (method_object_of_proc(self))
        reason = "proc created from method";
    else if (!proc_of(self)->code)
        reason = "proc not defined in Ruby";
    else if (!parameters_mark_ruby2_keywords(proc_of(self)->code))
        reason = "proc accepts keywords or post arguments or proc does not accept argument splat";
    if (reason)
        warn_always("Skipping set of ruby2_keywords flag for proc (%s)", reason);
    return self;
}

static value call_callable(value callable, struct arguments arguments)
{
    return is_proc(callable) ? block_call(callable, arguments) : call_method(callable, SYM("call"), arguments);
}

static value run_composition(value pair, struct arguments arguments)
{
    value intermediate = call_callable(array_at(pair, 0), arguments);
    return call_callable(array_at(pair, 1), ARGUMENTS(intermediate));
}

static value compose(value first, value second, value operand)
{
    if (!is_proc(operand) && !responds_to(operand, SYM("call"), true))
        error_raise(error_type, "callable object is expected");
    value proc = proc_new_native(run_composition, ARRAY(first, second), 0, ANY_COUNT);
    return make_lambda(proc, !is_proc(first) || is_lambda(first));
}

static value callable_then(value self, int argc, const value *argv)
{
    return compose(self, argv[0], argv[0]);
}

static value callable_after(value self, int argc, const value *argv)
{
    return compose(argv[0], self, argv[0]);
}

static value run_curried(value state, struct arguments arguments);

static value make_curried(value proc, value arity, value passed)
{
    return make_lambda(proc_new_native(run_curried, ARRAY(proc, arity, passed), 0, ANY_COUNT), is_lambda(proc));
}

/* The state is [proc, arity, arguments so far]. */
static value run_curried(value state, struct arguments arguments)
{
    value passed = array_copy(array_at(state, 2));
    array_append_values(passed, arguments.count, arguments.values);
    if (array_length(passed) < fixnum_value(array_at(state, 1)))
        return make_curried(array_at(state, 0), array_at(state, 1), passed);
    return block_call(array_at(state, 0),
                      (struct arguments){(int)array_length(passed), array_items(passed), false, arguments.block});
}

static int maximum_arguments(value proc)
{
    value parameters = parameters_of_proc(proc, true);
    int positional = 0;
    bool keywords = false;
    for (long i = 0; i < array_length(parameters); i++) {
        value kind = array_at(array_at(parameters, i), 0);
        if (kind == SYM("rest"))
            return ANY_COUNT;
        positional += kind == SYM("req") || kind == SYM("opt");
        keywords |= kind == SYM("key") || kind == SYM("keyreq") || kind == SYM("keyrest");
    }
    return positional + keywords;
}

static value callable_curry(value self, int argc, const value *argv)
{
    value proc = is_proc(self) ? self : CALL(self, "to_proc");
    int arity = parameters_arity_of_proc(proc, is_lambda(proc));
    int minimum = arity < 0 ? -arity - 1 : arity;
    int wanted = argc > 0 && !is_nil(argv[0]) ? convert_to_int(argv[0]) : minimum;
    if (is_lambda(proc))
        arguments_check_count(wanted, minimum, maximum_arguments(proc));
    return make_curried(proc, fixnum(wanted), array_new(0));
}

static const struct builtin proc_methods[] = {
    {"to_proc", kernel_itself, 0, 0, BUILTIN_LEAF},
    {"lambda?", proc_is_lambda, 0, 0, BUILTIN_LEAF},
    {"arity", proc_arity, 0, 0, BUILTIN_LEAF},
    {"parameters", proc_parameters, 0, 1, 0},
    {"source_location", proc_get_source_location, 0, 0, 0},
    {"binding", proc_binding, 0, 0, 0},
    {"==", proc_equal, 1, 1, BUILTIN_LEAF},
    {"eql?", proc_equal, 1, 1, BUILTIN_LEAF},
    {"hash", proc_hash, 0, 0, 0},
    {"inspect", proc_inspect, 0, 0, 0},
    {"to_s", proc_inspect, 0, 0, 0},
    {"dup", proc_dup, 0, 0, 0},
    {"clone", proc_clone, 0, 0, 0},
    {"ruby2_keywords", proc_ruby2_keywords, 0, 0, 0},
    {0},
};

static const struct builtin callable_methods[] = {
    {">>", callable_then, 1, 1, 0},
    {"<<", callable_after, 1, 1, 0},
    {"curry", callable_curry, 0, 1, 0},
    {0},
};

static const struct builtin kernel_functions[] = {
    {"proc", kernel_proc, 0, 0, 0},
    {"lambda", kernel_lambda, 0, 0, 0},
    {0},
};

void kernel_define_proc_methods(void)
{
    static const char *const call_names[] = {"call", "yield", "===", "[]"};
    for (size_t i = 0; i < COUNT_OF(call_names); i++)
        kernel_define_special(class_proc, call_names[i], METHOD_PROC_CALL);
    define_methods(class_proc, proc_methods);
    define_methods(class_proc, callable_methods);
    define_methods(class_define(class_object, "Method", class_object), callable_methods);
    define_singleton_methods(class_proc, (const struct builtin[]){{"new", proc_new, 0, ANY_COUNT, 0}, {0}});
    define_module_functions(module_kernel, kernel_functions);
    define_primitives((const struct builtin[]){{"ractor_bind_proc", ractor_bind_proc, 3, 3, 0}, {0}});
}
