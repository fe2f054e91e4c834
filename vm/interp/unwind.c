/* Unwinding. Whatever is thrown jumps to the innermost jump point. A run of the interpreter then looks through its own
 * frames' handler tables, and passes on what none of them takes. */
#include "vm/data/core_classes.h"
#include "vm/data/message.h"
#include "vm/data/string.h"
#include "vm/interp/foreign_support.h"
#include "vm/interp/internal.h"
#include "vm/interp/interpreter.h"

enum {
    HANDLER_REGISTERS = 2, /* Of a handler in C: self and the exception. */
    /* Arrays that share their parts can take time exponential in their depth, so a walk this deep can be interrupted.
     */
    SHALLOWEST_POLL = 8,
};

value jump_new(enum jump_kind kind, const void *target, value result)
{
    struct jump *jump = cell_new(TYPE_JUMP, SHAPE_NONE, sizeof *jump);
    jump->kind = kind;
    jump->target = target;
    jump->result = result;
    return (value)jump;
}

bool error_is_exception(value thrown)
{
    return is_heap(thrown) && header_of(thrown)->type != TYPE_JUMP;
}

static void end_recursion(void)
{
    *running.recursions->link = NULL;
    running.recursions = running.recursions->previous;
}

/* Catches and recursions are on the C stack, which grows down, so those below the jump point are about to end. */
static void end_activations(const struct jump_point *point)
{
    while (running.catches && (uintptr_t)running.catches < (uintptr_t)point)
        running.catches = running.catches->previous;
    while (running.recursions && (uintptr_t)running.recursions < (uintptr_t)point)
        end_recursion();
}

/* A function cannot both set a jump point and jump to it. */
__attribute__((noinline)) _Noreturn void error_rethrow(value thrown)
{
    frames_settle();
    struct jump_point *point = running.jump_point;
    if (!point)
        vm_panic("nothing is there to catch this: %s",
                 error_is_exception(thrown) ? string_to_text(module_display_name(class_of(thrown))) : "a jump");
    end_activations(point);
    running.thrown = thrown;
    __builtin_longjmp(point->buffer, 1);
}

static value take_thrown(void)
{
    value thrown = running.thrown;
    running.thrown = 0;
    return thrown;
}

static bool covers(const struct handler *handler, uint32_t offset)
{
    return handler->start < offset && offset <= handler->end;
}

static bool enter_handler(struct frame *frame, value thrown)
{
    const struct code *code = frame->environment.code;
    uint32_t offset = frame_offset(frame);
    for (uint32_t i = 0; i < code->handler_count; i++) {
        const struct handler *handler = &code->handlers[i];
        bool takes = handler->kind == HANDLER_ENSURE || (handler->kind == HANDLER_RESCUE && error_is_exception(thrown));
        if (takes && covers(handler, offset)) {
            frame->environment.locals[handler->reg] = thrown;
            running.errinfo = handler->kind == HANDLER_RESCUE ? 0 : running.errinfo;
            frame->pc = code->instructions + handler->target;
            return true;
        }
    }
    return false;
}

static void deliver(struct frame *frame, value result)
{
    frame->environment.locals[frame->pc[-1]] = result;
}

/* Returns FRAME_IS_READY when the current frame can go on, or else the result of `entry`. */
static value unwind(struct frame *entry, const struct jump_point *point, value thrown)
{
    const struct jump *jump = error_is_exception(thrown) ? NULL : (struct jump *)thrown;
    for (struct frame *frame = current_frame; frame <= entry; current_frame = ++frame) {
        if (!frame_is_running_code(frame))
            continue;
        bool is_target = jump && jump->target == frame;
        if (is_target && jump->kind == JUMP_BREAK) {
            deliver(frame, jump->result);
            return FRAME_IS_READY;
        }
        if (enter_handler(frame, thrown))
            return FRAME_IS_READY;
        if (frame_has(frame, FRAME_ESCAPED))
            frame_close(frame);
        if (is_target) {
            value result = frame_has(frame, FRAME_CONSTRUCTOR) ? frame->environment.locals[0] : jump->result;
            current_frame = frame + 1;
            if (frame == entry)
                return result;
            deliver(current_frame, result);
            return FRAME_IS_READY;
        }
    }
    running.jump_point = point->previous;
    error_rethrow(thrown);
}

value interpreter_run(struct frame *entry)
{
    struct jump_point point;
    point.previous = running.jump_point;
    running.jump_point = &point;
    value result;
    if (__builtin_setjmp(point.buffer)) {
        result = unwind(entry, &point, take_thrown());
        if (result == FRAME_IS_READY)
            result = interpret(entry, NULL);
    } else {
        result = interpreter_begin(entry);
    }
    running.jump_point = point.previous;
    return result;
}

_Noreturn void unwind_break(struct frame *frame, value result)
{
    if (frame_has(frame, FRAME_LAMBDA))
        error_rethrow(jump_new(JUMP_RETURN, frame, result));
    const struct frame *owner = environment_frame(frame->environment.outer);
    if (!owner || frame_offset(owner) != frame->environment.code->resume_offset)
        error_raise_local_jump("break from proc-closure", SYM("break"), result);
    error_rethrow(jump_new(JUMP_BREAK, owner, result));
}

_Noreturn void unwind_break_from_caller(value result)
{
    frames_settle();
    struct frame *block = current_frame + 1;
    const struct code *code = block < frames_end ? block->environment.code : NULL;
    if (!code || code->kind != CODE_BLOCK)
        error_raise_local_jump("break from proc-closure", SYM("break"), result);
    unwind_break(block, result);
}

_Noreturn void unwind_return(struct frame *frame, value result)
{
    struct environment *environment = &frame->environment;
    bool from_block = false;
    while (!(environment->header.extra & FRAME_LAMBDA)) {
        enum code_kind kind = environment->code->kind;
        from_block |= kind == CODE_BLOCK;
        /* A singleton class body returns from whatever it is written in, which is its caller. */
        if (kind == CODE_CLASS && environment_frame(environment) && is_singleton_class(environment->locals[0]))
            environment = &(environment_frame(environment) + 1)->environment;
        else if (environment->outer)
            environment = environment->outer;
        else
            break;
    }
    const struct frame *target = environment_frame(environment);
    enum code_kind kind = environment->code->kind;
    if (!target || kind == CODE_CLASS || (kind == CODE_TOP && !from_block))
        error_raise_local_jump("unexpected return", SYM("return"), result);
    error_rethrow(jump_new(JUMP_RETURN, target, result));
}

value error_protect(protected_function body, void *data, value *thrown)
{
    frames_settle();
    struct frame *const frame = current_frame;
    struct jump_point point;
    point.previous = running.jump_point;
    running.jump_point = &point;
    if (__builtin_setjmp(point.buffer)) {
        running.jump_point = point.previous;
        current_frame = frame;
        *thrown = take_thrown();
        return VALUE_NIL;
    }
    value result = body(data);
    running.jump_point = point.previous;
    *thrown = 0;
    return result;
}

value error_rescue(protected_function body, void *data, value klass, value *exception)
{
    value thrown;
    value result = error_protect(body, data, &thrown);
    if (thrown && !(error_is_exception(thrown) && is_kind_of(thrown, klass)))
        error_rethrow(thrown);
    *exception = thrown ? thrown : VALUE_NIL;
    return result;
}

value error_ensure(protected_function body, protected_function cleanup, void *data)
{
    value thrown;
    value result = error_protect(body, data, &thrown);
    /* On a full stack the cleanup must still run, even if it cannot see `$!`. */
    if (error_is_exception(thrown) && frame_fits(current_frame - 1, frame_top(current_frame), HANDLER_REGISTERS))
        error_with_current(thrown, cleanup, data);
    else
        cleanup(data);
    if (thrown)
        error_rethrow(thrown);
    return result;
}

/* `$!` is not stored anywhere: it is the exception that the innermost handler is dealing with. A handler in C shows
 * that with a frame of its own, which looks like its caller's but has the exception as a second register. */
static bool is_native_handler(const struct frame *frame)
{
    return !frame->environment.code && frame_has(frame, FRAME_HAS_IMPLICIT);
}

value error_with_current(value exception, protected_function body, void *data)
{
    const struct frame *caller = current_frame;
    struct frame *frame = frame_push(frame_top(caller), HANDLER_REGISTERS, caller->environment.block);
    frame->environment.locals[0] = caller->environment.locals[0];
    frame->environment.locals[1] = exception;
    frame->environment.header.extra = FRAME_HAS_IMPLICIT;
    value result = body(data);
    current_frame = frame + 1;
    return result;
}

value error_current(void)
{
    frames_settle();
    for (const struct frame *frame = current_frame; frame < frames_end; frame++) {
        const struct environment *environment = &frame->environment;
        if (is_native_handler(frame))
            return environment->locals[1];
        for (uint32_t i = 0; frame_is_running_code(frame) && i < environment->code->handler_count; i++) {
            const struct handler *handler = &environment->code->handlers[i];
            if (handler->kind == HANDLER_ACTIVE && covers(handler, frame_offset(frame)) &&
                error_is_exception(environment->locals[handler->reg]))
                return environment->locals[handler->reg];
        }
    }
    return error_is_exception(running.errinfo) ? running.errinfo : VALUE_NIL;
}

value error_catch(value tag, protected_function body, void *data)
{
    struct activation activation = {.previous = running.catches, .tag = tag};
    running.catches = &activation;
    value thrown;
    value result = error_protect(body, data, &thrown);
    running.catches = activation.previous;
    if (!thrown)
        return result;
    if (error_is_exception(thrown) || ((struct jump *)thrown)->target != &activation)
        error_rethrow(thrown);
    return ((struct jump *)thrown)->result;
}

static const struct activation *find_catch(value tag)
{
    const struct activation *activation = running.catches;
    while (activation && activation->tag != tag)
        activation = activation->previous;
    return activation;
}

bool error_is_caught(value tag)
{
    return find_catch(tag) != NULL;
}

_Noreturn void error_throw(value tag, value result)
{
    const struct activation *activation = find_catch(tag);
    if (activation)
        error_rethrow(jump_new(JUMP_THROW, activation, result));
    value exception = error_new(error_uncaught_throw, message_format("uncaught throw %I", tag));
    field_set(exception, SYM("tag"), tag);
    field_set(exception, SYM("value"), result);
    error_raise_exception(exception);
}

/* CRuby calls a method, and so lets other threads run, at each level of every walk but a join. */
static __attribute__((noinline)) void poll_if_deep(value name)
{
    int depth = 0;
    for (struct recursion *outer = running.recursions; outer && depth < SHALLOWEST_POLL; outer = outer->previous)
        depth++;
    if (depth == SHALLOWEST_POLL && name != SYM("join"))
        thread_poll();
}

value recursion_guard(value name, value object, value other, recursive_function body, void *data)
{
    stack_check();
    if (UNLIKELY(atomic_load_explicit(&thread_poll_word, memory_order_relaxed)))
        poll_if_deep(name);
    const uint64_t multiplier = 0x9e3779b97f4a7c15;
    struct recursion **link = &running.recursion_tree;
    for (uint64_t code = ((name * multiplier + other) * multiplier + object) * multiplier; *link; code <<= 1) {
        struct recursion *outer = *link;
        if (outer->object == object && outer->other == other && outer->name == name)
            return body(object, other, data, true);
        link = &outer->branches[code >> 63];
    }
    struct recursion recursion = {running.recursions, link, {NULL, NULL}, name, object, other};
    running.recursions = *link = &recursion;
    value result = body(object, other, data, false);
    end_recursion();
    return result;
}
