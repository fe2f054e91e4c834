/* `$~` and `$_`. */
#include "vm/interp/execution.h"
#include "vm/interp/internal.h"

/* `$~` and `$_` belong to the method, and its blocks share them, also after it has ended. A fiber that was started
 * with one of those blocks has its own. So far this is CRuby's rule. Beyond it, a block whose method is not running in
 * this fiber keeps a copy of what it sets, so that another thread in the same Proc cannot change that under it. */
struct holders {
    struct environment *own;
    struct environment *method; /* NULL if `own` is all that there is. */
};

static struct environment *outermost(struct environment *environment)
{
    while (environment->outer)
        environment = environment->outer;
    return environment;
}

/* The frame of the block that this fiber was started with, or NULL. */
static struct environment *root_of_fiber(void)
{
    for (struct frame *frame = frames_end - 1; running.root_code && frame >= current_frame; frame--) {
        if (frame->environment.code)
            return frame->environment.code == running.root_code ? &frame->environment : NULL;
    }
    return NULL;
}

static struct holders find_holders(struct environment *environment)
{
    struct environment *method = outermost(environment);
    if (LIKELY(environment_frame(method)))
        return (struct holders){method, NULL};
    struct environment *root = root_of_fiber();
    if (root && outermost(root) == method)
        return (struct holders){root, NULL};
    struct environment *own = environment;
    for (environment = environment->outer; environment; environment = environment->outer) {
        /* An eval shares those of its binding. */
        if (environment_frame(environment) || own->code->kind == CODE_EVAL)
            own = environment;
    }
    return (struct holders){own, own == method ? NULL : method};
}

static value *special_variable(struct implicit_variables *implicit, bool last_line)
{
    return last_line ? &implicit->special.last_line : &implicit->special.last_match;
}

static value get_special_variable(bool last_line)
{
    struct frame *frame = frame_find_caller();
    if (!frame)
        return VALUE_NIL;
    struct holders holders = find_holders(&frame->environment);
    struct implicit_variables *shared = holders.method ? environment_find_implicit(holders.method) : NULL;
    if (shared && shared->special.writers[last_line] == running.fiber)
        return *special_variable(shared, last_line);
    for (struct environment *holder = holders.own; holder; holder = holders.method ? holder->outer : NULL) {
        struct implicit_variables *implicit = environment_find_implicit(holder);
        if (implicit && !is_undefined(*special_variable(implicit, last_line)))
            return *special_variable(implicit, last_line);
    }
    return VALUE_NIL;
}

static void set_special_variable(struct environment *environment, bool last_line, value content)
{
    struct holders holders = find_holders(environment);
    if (is_nil(content) && !holders.method && !environment_find_implicit(holders.own))
        return;
    struct implicit_variables *implicit = environment_implicit(holders.own);
    STORE(implicit, *special_variable(implicit, last_line), content);
    if (holders.method && !((struct heap_environment *)holders.method)->frame) {
        implicit = environment_implicit(holders.method);
        STORE(implicit, *special_variable(implicit, last_line), content);
        implicit->special.writers[last_line] = running.fiber;
    }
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
