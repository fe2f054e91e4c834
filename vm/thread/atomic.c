/* Core methods that run none of the program's code appear atomic to other threads, as on CRuby. A builtin in C gets
 * that by not polling. This file is for the poll points that are reached all the same: those of builtins written in
 * Ruby, and those of loops that an in-place method shares with one that works on a copy.
 *
 * Nothing is counted on the way in or out. When a poll has work to do, it looks at the frames instead. A request that
 * it refuses stays pending, so that the first poll after the builtin takes it. That slows the rest of the builtin, but
 * a request that came back later instead would nearly always land in the next call of a loop of them. */
#include "vm/thread/internal.h"
#include "vm/thread/long_loop.h"

/* A builtin's block does the work of the method that it is written in, so it leads to that method's own block. */
static bool leads_to_program(value block)
{
    while (block != NO_BLOCK) {
        struct environment *environment;
        if (is_fixnum(block))
            environment = &block_owner(block)->environment;
        else if (is_proc(block) && proc_of(block)->code)
            environment = proc_of(block)->environment;
        else
            return true;
        if (!environment->code->builtin)
            return true;
        block = environment_block(environment);
    }
    return false;
}

static bool changes_receiver(const struct method *method)
{
    return symbol_text(method->original_name)[symbol_length(method->original_name) - 1] == '!';
}

/* Enumerable is not marked atomic, as `each` decides that. Some of its methods walk an Array themselves, though. */
static bool works_on_shared_data(const struct frame *frame)
{
    const struct environment *environment = &frame->environment;
    if (frame_has(frame, FRAME_ATOMIC))
        return true;
    if (frame_is_running_code(frame))
        return environment->code->is_atomic || is_array(environment->locals[0]);
    return environment->method && changes_receiver(environment->method);
}

static bool is_inside_atomic_builtin(void)
{
    for (struct frame *frame = current_frame; frame < frames_end; frame++) {
        if (frame->environment.code && !frame->environment.code->builtin)
            return false;
        if (works_on_shared_data(frame) &&
            !leads_to_program(frame_is_running_code(frame) ? environment_block(&frame->environment)
                                                           : frame->environment.block))
            return true;
    }
    return false;
}

void thread_handle_poll_unless_atomic(void)
{
    frames_settle();
    if (!is_inside_atomic_builtin()) {
        thread_handle_poll();
    } else if (atomic_load_explicit(&thread_poll_word, memory_order_relaxed) & POLL_COLLECTOR) {
        atomic_fetch_and(&thread_poll_word, ~(unsigned)POLL_COLLECTOR);
        thread_help_collector();
    }
}

void long_loop_hold(void)
{
    frames_settle();
    current_frame->environment.header.extra |= FRAME_ATOMIC;
}

value long_loop_copy_items(value array)
{
    for (long i = 0; i < array_length(array); i++) {
        if (!is_frozen(array_items(array)[i])) {
            long_loop_hold();
            return array;
        }
    }
    return array_copy(array);
}
