/* `$~` and `$_`. */
#include "vm/interp/internal.h"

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
        struct extras *extras = environment_find_extras(holder);
        if (extras && !is_undefined(*special_variable(extras, last_line)))
            return *special_variable(extras, last_line);
    }
    return VALUE_NIL;
}

static void set_special_variable(struct environment *environment, bool last_line, value content)
{
    struct environment *holder = special_variable_holder(environment);
    if (is_nil(content) && !holder->outer && !environment_find_extras(holder))
        return;
    struct extras *extras = environment_extras(holder);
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
