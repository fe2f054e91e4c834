/* What few frames need: `$~` and `$_`, where `def` defines, and with what visibility. */
#include "vm/interp/internal.h"

static struct environment *authority(struct environment *environment)
{
    bool has_twin = environment_is_frame(environment) && (environment->header.extra & FRAME_ESCAPED);
    return has_twin ? &((struct frame *)environment)->twin->environment : environment;
}

static struct extras *existing_extras(struct environment *environment)
{
    environment = authority(environment);
    return environment->header.extra & FRAME_HAS_EXTRAS ? environment->extras : NULL;
}

static enum visibility initial_visibility(const struct environment *environment)
{
    const struct code *code = environment->code;
    return code->kind == CODE_TOP ? VISIBILITY_PRIVATE : VISIBILITY_PUBLIC;
}

static struct extras *extras_of(struct environment *environment)
{
    struct extras *extras = existing_extras(environment);
    if (extras)
        return extras;
    extras = cell_new(TYPE_EXTRAS, SHAPE_NONE, sizeof *extras);
    extras->last_match = VALUE_UNDEFINED;
    extras->last_line = VALUE_UNDEFINED;
    extras->definee = VALUE_UNDEFINED;
    extras->visibility = initial_visibility(environment);
    environment = authority(environment);
    STORE(environment, environment->extras, extras);
    environment->header.extra |= FRAME_HAS_EXTRAS;
    return extras;
}

/* `$~` and `$_` belong to the method. A block that runs after its method has ended, or in another fiber, keeps its
 * own, so that threads that call one Proc do not share them. */
static struct environment *special_variable_holder(struct environment *environment)
{
    struct environment *holder = environment;
    for (environment = environment->outer; environment; environment = environment->outer) {
        /* An eval shares those of its binding. */
        if (environment_frame(environment) || holder->code->kind == CODE_EVAL)
            holder = environment;
    }
    return holder;
}

static value *special_variable(struct extras *extras, bool last_line)
{
    return last_line ? &extras->last_line : &extras->last_match;
}

static value get_special_variable(bool last_line)
{
    struct frame *frame = frame_find_caller();
    struct environment *holder = frame ? special_variable_holder(&frame->environment) : NULL;
    for (; holder; holder = holder->code == running.root_code ? NULL : holder->outer) {
        struct extras *extras = existing_extras(holder);
        if (extras && !is_undefined(*special_variable(extras, last_line)))
            return *special_variable(extras, last_line);
    }
    return VALUE_NIL;
}

static void set_special_variable(struct environment *environment, bool last_line, value content)
{
    struct environment *holder = special_variable_holder(environment);
    if (is_nil(content) && !holder->outer && !existing_extras(holder))
        return;
    struct extras *extras = extras_of(holder);
    STORE(extras, *special_variable(extras, last_line), content);
}

value frame_last_match(void)
{
    return get_special_variable(false);
}

value frame_last_line(void)
{
    return get_special_variable(true);
}

void frame_set_last_match(value match)
{
    struct frame *frame = frame_find_caller();
    if (frame)
        set_special_variable(&frame->environment, false, match);
}

void frame_set_last_line(value line)
{
    struct frame *frame = frame_find_caller();
    if (frame)
        set_special_variable(&frame->environment, true, line);
}

void block_set_last_match(value block, value match)
{
    if (is_fixnum(block))
        set_special_variable(&block_owner(block)->environment, false, match);
    else if (is_proc(block) && proc_of(block)->code)
        set_special_variable(proc_of(block)->environment, false, match);
}

void frame_set_definee(struct frame *frame, value definee, bool singleton)
{
    struct extras *extras = extras_of(&frame->environment);
    STORE(extras, extras->definee, definee);
    extras->defines_singleton_methods = singleton;
}

/* The nearest instance_eval or class_eval, else the body that the code is lexically in. */
static struct environment *definition_holder(struct environment *environment)
{
    for (; environment->outer; environment = environment->outer) {
        const struct extras *extras = existing_extras(environment);
        if (extras && !is_undefined(extras->definee))
            break;
    }
    return environment;
}

value environment_definee(struct environment *environment)
{
    struct environment *holder = definition_holder(environment);
    const struct extras *extras = existing_extras(holder);
    if (extras && !is_undefined(extras->definee))
        return extras->defines_singleton_methods ? singleton_class_of(extras->definee) : extras->definee;
    if (holder->method && holder->method->definee)
        return (value)holder->method->definee;
    return (value)holder->code->scope->module;
}

enum visibility environment_visibility(struct environment *environment)
{
    struct environment *holder = definition_holder(environment);
    const struct extras *extras = existing_extras(holder);
    return extras ? extras->visibility : initial_visibility(holder);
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
    extras_of(holder)->visibility = visibility;
}
