/* Describing the parameters of methods and Procs. */
#include "vm/core/array/array.h"
#include "vm/core/kernel/internal.h"

struct description {
    const struct code *code;
    unsigned next_register;
    value list;
};

static void describe(struct description *description, unsigned count, value kind)
{
    for (unsigned i = 0; i < count; i++) {
        value name = description->code->local_names[description->next_register++];
        array_push(description->list, name && name != SYM("<it>") ? ARRAY(kind, name) : ARRAY(kind));
    }
}

static value parameters_of_code(const struct code *code, bool strict)
{
    const struct parameters *parameters = &code->parameters;
    struct description description = {code, 1, array_new(0)};
    value required = strict ? SYM("req") : SYM("opt");
    describe(&description, parameters->required, required);
    describe(&description, parameters->optional, SYM("opt"));
    describe(&description, parameters->has_rest, SYM("rest"));
    describe(&description, parameters->post, required);
    describe(&description, parameters->required_keywords, SYM("keyreq"));
    describe(&description, parameters->optional_keywords, SYM("key"));
    describe(&description, parameters->has_keyword_rest, SYM("keyrest"));
    if (parameters->rejects_keywords)
        array_push(description.list, ARRAY(SYM("nokey")));
    if (parameters->ruby2_keywords)
        array_push(description.list, ARRAY(SYM("keyrest"), SYM("**")));
    describe(&description, parameters->has_block, SYM("block"));
    return description.list;
}

static value parameters_of_counts(int minimum, int maximum)
{
    value list = array_new(0);
    for (int i = 0; i < minimum; i++)
        array_push(list, ARRAY(SYM("req")));
    if (minimum != maximum)
        array_push(list, ARRAY(SYM("rest")));
    return list;
}

value parameters_of_proc(value proc, bool strict)
{
    struct method_object *origin = method_object_of_proc(proc);
    if (origin)
        return parameters_of_method(origin->method);
    if (proc_of(proc)->code)
        return parameters_of_code(proc_of(proc)->code, strict);
    return parameters_of_counts(proc_of(proc)->minimum_arguments, proc_of(proc)->maximum_arguments);
}

value parameters_of_method(const struct method *method)
{
    if (method->kind == METHOD_BYTECODE)
        return parameters_of_code(method->body.code, true);
    if (method->kind == METHOD_PROC)
        return parameters_of_proc(method->body.proc, true);
    int arity = parameters_arity_of_method(method);
    return arity < 0 ? parameters_of_counts(0, ANY_COUNT) : parameters_of_counts(arity, arity);
}

int parameters_arity_of_proc(value proc, bool strict)
{
    struct method_object *origin = method_object_of_proc(proc);
    if (origin)
        return parameters_arity_of_method(origin->method);
    if (proc_of(proc)->code)
        return code_arity(proc_of(proc)->code, strict);
    int minimum = proc_of(proc)->minimum_arguments;
    return minimum == proc_of(proc)->maximum_arguments ? minimum : -minimum - 1;
}

int parameters_arity_of_method(const struct method *method)
{
    switch (method->kind) {
    case METHOD_BYTECODE:
        return code_arity(method->body.code, true);
    case METHOD_PROC:
        return parameters_arity_of_proc(method->body.proc, true);
    case METHOD_NATIVE:
        return method->minimum_arguments == method->maximum_arguments ? method->minimum_arguments : -1;
    case METHOD_FIELD_READER:
    case METHOD_MEMBER_READER:
        return 0;
    case METHOD_FIELD_WRITER:
    case METHOD_MEMBER_WRITER:
        return 1;
    default:
        return -1;
    }
}

static value signature_of_one(value kind, value name)
{
    bool anonymous = is_nil(name) || name_classify(name) == NAME_OTHER;
    const char *text = anonymous ? "" : symbol_text(name);
    if (kind == SYM("req"))
        return string_from_text(anonymous ? "_" : text);
    if (kind == SYM("opt"))
        return message_format("%s=...", anonymous ? "_" : text);
    if (kind == SYM("keyreq"))
        return message_format("%s:", text);
    if (kind == SYM("key"))
        return message_format("%s: ...", text);
    if (kind == SYM("rest"))
        return message_format("*%s", text);
    if (kind == SYM("keyrest"))
        return message_format("**%s", text);
    if (kind == SYM("block"))
        return message_format("&%s", text);
    return string_from_text("**nil");
}

static bool ends_in_forwarding(value parameters)
{
    long count = array_length(parameters);
    return count >= 3 && array_at(array_at(parameters, count - 3), 1) == SYM("*") &&
           array_at(array_at(parameters, count - 2), 1) == SYM("**") &&
           array_at(array_at(parameters, count - 1), 1) == SYM("&");
}

value parameters_signature(value parameters)
{
    bool forwards = ends_in_forwarding(parameters);
    value parts = array_new(0);
    for (long i = 0; i < array_length(parameters) - (forwards ? 3 : 0); i++) {
        value parameter = array_at(parameters, i);
        array_push(parts, signature_of_one(array_at(parameter, 0), array_at(parameter, 1)));
    }
    if (forwards)
        array_push(parts, string_from_text("..."));
    return message_format("(%V)", array_join(parts, string_from_text(", ")));
}

bool parameters_mark_ruby2_keywords(struct code *code)
{
    struct parameters *parameters = &code->parameters;
    if (!parameters->has_rest || parameters->post || parameters->required_keywords || parameters->optional_keywords ||
        parameters->has_keyword_rest)
        return false;
    parameters->ruby2_keywords = true;
    return true;
}
