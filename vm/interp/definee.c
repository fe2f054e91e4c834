/* Where `def` defines, and with what visibility. */
#include "vm/interp/execution.h"
#include "vm/interp/internal.h"

void frame_set_definee(struct frame *frame, value definee, bool singleton)
{
    struct implicit_variables *implicit = environment_implicit(&frame->environment);
    STORE(implicit, implicit->definition.definee, definee);
    implicit->definition.defines_singleton_methods = singleton;
}

/* The nearest instance_eval or class_eval, else the body that the code is lexically in. */
static struct environment *definition_holder(struct environment *environment)
{
    for (; environment->outer; environment = environment->outer) {
        const struct implicit_variables *implicit = environment_find_implicit(environment);
        if (implicit && !is_undefined(implicit->definition.definee))
            break;
    }
    return environment;
}

value environment_definee(struct environment *environment)
{
    struct environment *holder = definition_holder(environment);
    const struct implicit_variables *implicit = environment_find_implicit(holder);
    if (implicit && !is_undefined(implicit->definition.definee))
        return implicit->definition.defines_singleton_methods ? singleton_class_of(implicit->definition.definee)
                                                              : implicit->definition.definee;
    if (holder->method && holder->method->definee)
        return (value)holder->method->definee;
    return (value)holder->code->scope->module;
}

enum visibility environment_visibility(struct environment *environment)
{
    struct environment *holder = definition_holder(environment);
    const struct implicit_variables *implicit = environment_find_implicit(holder);
    return implicit ? implicit->definition.visibility : environment_initial_visibility(holder);
}

/* Unlike `$~`, visibility is something that a builtin written in Ruby sets for itself. */
static struct environment *defining_environment(void)
{
    for (struct frame *frame = current_frame; frame < frames_end; frame++) {
        const struct code *code = frame->environment.code;
        if (frame_is_running_code(frame) && !(code->builtin && environment_method(&frame->environment)))
            return &frame->environment;
    }
    return NULL;
}

enum visibility frame_default_visibility(value module)
{
    struct environment *environment = defining_environment();
    if (!environment || environment->locals[0] != module)
        return VISIBILITY_PUBLIC;
    enum visibility visibility = environment_visibility(environment);
    return visibility != VISIBILITY_PUBLIC && environment_definee(environment) == module ? visibility
                                                                                         : VISIBILITY_PUBLIC;
}

void frame_set_default_visibility(enum visibility visibility)
{
    struct environment *environment = defining_environment();
    if (!environment)
        return;
    struct environment *holder = definition_holder(environment);
    /* What an eval sets ends with it. */
    if (holder != environment && environment->code->kind == CODE_EVAL) {
        frame_set_definee((struct frame *)environment, environment_definee(environment), false);
        holder = environment;
    }
    environment_implicit(holder)->definition.visibility = visibility;
}
