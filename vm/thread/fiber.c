/* Fibers. A suspended one is an ordinary heap object, whose stacks are its edges. */
#include "vm/data/array.h"
#include "vm/data/core_classes.h"
#include "vm/data/hash.h"
#include "vm/data/message.h"
#include "vm/interp/call.h"
#include "vm/interp/convert.h"
#include "vm/interp/method_table.h"
#include "vm/thread/internal.h"

/* A fiber cannot free the stack that it is running on, so the next one does. */
static struct fiber *just_ended;

static void trace_fiber(void *native, struct gc_visitor *visitor)
{
    struct fiber *fiber = native;
    gc_visit(visitor, &fiber->thread);
    gc_visit(visitor, &fiber->proc);
    gc_visit(visitor, &fiber->locals);
    gc_visit(visitor, &fiber->storage);
    gc_visit(visitor, &fiber->resumer);
    gc_visit(visitor, &fiber->resumed);
    gc_visit(visitor, &fiber->message);
    if (fiber->status == FIBER_SUSPENDED || (fiber->status == FIBER_CURRENT && fiber->thread != running_thread))
        fiber_trace_stacks(fiber, visitor);
}

static void clean_up_fiber(void *native)
{
    fiber_stacks_release(&((struct fiber *)native)->stacks);
}

const struct native_type fiber_type = {.name = "Fiber", .trace = trace_fiber, .cleanup = clean_up_fiber};

value fiber_current(void)
{
    return running.fiber;
}

static struct fiber *running_fiber(void)
{
    return running_thread->fiber;
}

static value fiber_allocate(value klass)
{
    return (value)native_new(klass, &fiber_type, sizeof(struct fiber));
}

static void inherit_storage(struct fiber *fiber)
{
    if (running_thread && running_fiber()->storage)
        STORE(fiber, fiber->storage, hash_copy(running_fiber()->storage));
}

struct fiber *fiber_new_root(struct thread *thread)
{
    struct fiber *fiber = (struct fiber *)fiber_allocate(class_fiber);
    fiber->thread = thread;
    fiber->status = FIBER_CREATED;
    fiber->is_blocking = true;
    inherit_storage(fiber);
    return fiber;
}

void fiber_set_arguments(struct fiber *fiber, value proc, struct arguments arguments)
{
    STORE(fiber, fiber->proc, proc);
    STORE(fiber, fiber->message, array_from_values(arguments.count, arguments.values));
    fiber->message_has_keywords = arguments.keywords;
}

static value take_message(struct fiber *fiber)
{
    value message = fiber->message;
    fiber->message = VALUE_NIL;
    if (!fiber->message_is_thrown)
        return message;
    fiber->message_is_thrown = false;
    if (error_is_exception(message))
        error_raise_exception(message);
    error_rethrow(message);
}

value fiber_run_proc(void *data)
{
    struct fiber *fiber = data;
    value list = take_message(fiber);
    return block_call(fiber->proc, (struct arguments){(int)array_length(list), array_items(list),
                                                      fiber->message_has_keywords, NO_BLOCK});
}

static void release_ended_fiber(void)
{
    if (just_ended)
        fiber_stacks_release(&just_ended->stacks);
    just_ended = NULL;
}

/* Nothing may be allocated from here until `to` runs. */
static void switch_to(struct fiber *to, value message, bool thrown)
{
    struct fiber *from = running_fiber();
    STORE(to, to->message, message);
    to->message_is_thrown = thrown;
    to->is_yielding = false;
    to->status = FIBER_CURRENT;
    from->status = from == just_ended ? FIBER_DEAD : FIBER_SUSPENDED;
    fiber_leave(from);
    STORE(running_thread, running_thread->fiber, to);
    fiber_restore(to);
    context_switch(&from->context, &to->context);
    release_ended_fiber();
}

/* Where control goes when this fiber yields or ends. */
static struct fiber *leave_resumer(struct fiber *fiber)
{
    struct fiber *next = fiber->resumer ? fiber->resumer : running_thread->root_fiber;
    while (!fiber->resumer && next->resumed)
        next = next->resumed;
    next->resumed = NULL;
    fiber->resumer = NULL;
    return next;
}

static void run_fiber(void)
{
    context_arrive();
    release_ended_fiber();
    struct fiber *fiber = running_fiber();
    value thrown;
    value result = error_protect(fiber_run_proc, fiber, &thrown);
    if (thrown && !error_is_exception(thrown) && ((struct jump *)thrown)->target == fiber)
        thrown = 0;
    just_ended = fiber;
    switch_to(leave_resumer(fiber), thrown ? thrown : result, thrown);
}

static value pack(int argc, const value *argv)
{
    return argc == 0 ? VALUE_NIL : argc == 1 ? argv[0] : array_from_values(argc, argv);
}

static struct fiber *fiber_of(value self)
{
    struct fiber *fiber = native_get(self, &fiber_type);
    if (fiber->status == FIBER_UNINITIALIZED)
        error_raise(error_fiber, "uninitialized Fiber");
    return fiber;
}

static struct fiber *switchable(value self)
{
    struct fiber *fiber = fiber_of(self);
    if (fiber->thread != running_thread)
        error_raise(error_fiber, "fiber called across threads");
    return fiber;
}

static value enter(struct fiber *fiber, value message, bool thrown, bool resuming)
{
    struct fiber *self = running_fiber();
    if (fiber->status == FIBER_CREATED) {
        fiber->stacks = fiber_stacks_acquire(false);
        fiber_prepare(fiber, NULL, NULL);
        context_create(&fiber->context, run_fiber);
    }
    if (resuming) {
        STORE(fiber, fiber->resumer, self);
        STORE(self, self->resumed, fiber);
    }
    switch_to(fiber, message, thrown);
    return take_message(self);
}

static value enter_with_arguments(struct fiber *fiber, int argc, const value *argv, bool resuming)
{
    if (fiber->status != FIBER_CREATED)
        return enter(fiber, pack(argc, argv), false, resuming);
    fiber->message_has_keywords = keywords_given();
    return enter(fiber, array_from_values(argc, argv), false, resuming);
}

static value fiber_resume(value self, int argc, const value *argv)
{
    struct fiber *fiber = switchable(self);
    if (fiber->status == FIBER_DEAD)
        error_raise(error_fiber, "attempt to resume a terminated fiber");
    if (fiber == running_fiber())
        error_raise(error_fiber, "attempt to resume the current fiber");
    if (fiber->resumer)
        error_raise(error_fiber, "attempt to resume a resumed fiber (double resume)");
    if (fiber->resumed)
        error_raise(error_fiber, "attempt to resume a resuming fiber");
    if (fiber->status != FIBER_CREATED && !fiber->is_yielding)
        error_raise(error_fiber, "attempt to resume a transferring fiber");
    return enter_with_arguments(fiber, argc, argv, true);
}

static value fiber_transfer(value self, int argc, const value *argv)
{
    struct fiber *fiber = switchable(self);
    if (fiber->status == FIBER_DEAD)
        error_raise(error_fiber, "dead fiber called");
    if (fiber->resumed)
        error_raise(error_fiber, "attempt to transfer to a resuming fiber");
    if (fiber->is_yielding)
        error_raise(error_fiber, "attempt to transfer to a yielding fiber");
    return fiber == running_fiber() ? pack(argc, argv) : enter_with_arguments(fiber, argc, argv, false);
}

static value fiber_yield(value self, int argc, const value *argv)
{
    struct fiber *fiber = running_fiber();
    if (!fiber->resumer)
        error_raise(error_fiber, "can't yield from root fiber");
    value message = pack(argc, argv);
    fiber->is_yielding = true;
    switch_to(leave_resumer(fiber), message, false);
    return take_message(fiber);
}

static value throw_into(struct fiber *fiber, value thrown)
{
    while (fiber->resumed)
        fiber = fiber->resumed;
    if (fiber != running_fiber())
        return enter(fiber, thrown, true, fiber->is_yielding);
    STORE(fiber, fiber->message, thrown);
    fiber->message_is_thrown = true;
    return take_message(fiber);
}

static value fiber_raise(value self, int argc, const value *argv)
{
    value exception = interrupt_exception(argc, argv);
    struct fiber *fiber = switchable(self);
    if (fiber->status == FIBER_CREATED)
        error_raise(error_fiber, "cannot raise exception on unborn fiber");
    if (fiber->status == FIBER_DEAD)
        error_raise(error_fiber, "dead fiber called");
    return throw_into(fiber, exception);
}

static value fiber_kill(value self, int argc, const value *argv)
{
    struct fiber *fiber = fiber_of(self);
    if (fiber->thread != running_thread)
        error_raise(error_fiber, "Attempt to kill a fiber belonging to another thread");
    if (fiber->status == FIBER_CREATED)
        fiber->status = FIBER_DEAD;
    if (fiber->status != FIBER_DEAD)
        throw_into(fiber, jump_new(JUMP_KILL, fiber, VALUE_NIL));
    return self;
}

static value checked_storage(value storage)
{
    if (is_nil(storage))
        return VALUE_FALSE;
    if (!is_hash(storage))
        error_raise(error_type, "storage must be a hash");
    if (is_frozen(storage))
        error_raise(error_frozen, "storage must not be frozen");
    value key, content;
    for (long cursor = 0; hash_next(storage, &cursor, &key, &content);) {
        if (!is_symbol(key))
            error_raise(error_type, "wrong argument type %T (expected Symbol)", key);
    }
    return hash_copy(storage);
}

static value fiber_initialize(value self, int argc, const value *argv)
{
    struct fiber *fiber = native_get(self, &fiber_type);
    value options[2];
    keywords_extract(keywords_take(&argc, argv), 2, (value[]){SYM("blocking"), SYM("storage")}, options);
    if (keywords_given())
        arguments_check_count(argc, 0, 0);
    if (!block_given())
        error_raise(error_argument, "tried to create Proc object without a block");
    if (fiber->status != FIBER_UNINITIALIZED)
        error_raise(error_runtime, "cannot initialize twice");
    if (is_undefined(options[1]) || options[1] == VALUE_TRUE)
        inherit_storage(fiber);
    else
        STORE(fiber, fiber->storage, checked_storage(options[1]));
    STORE(fiber, fiber->proc, block_to_proc(current_block()));
    STORE(fiber, fiber->thread, running_thread);
    fiber->is_blocking = !is_undefined(options[0]) && is_truthy(options[0]);
    fiber->status = FIBER_CREATED;
    return self;
}

static value fiber_is_alive(value self, int argc, const value *argv)
{
    return boolean(fiber_of(self)->status != FIBER_DEAD);
}

static value fiber_is_blocking(value self, int argc, const value *argv)
{
    return boolean(fiber_of(self)->is_blocking);
}

static value fiber_set_blocking(value self, int argc, const value *argv)
{
    running_fiber()->is_blocking = is_truthy(argv[0]);
    return argv[0];
}

static value fiber_inspect(value self, int argc, const value *argv)
{
    static const char *const statuses[] = {"created", "created", "resumed", "suspended", "terminated"};
    const struct fiber *fiber = native_get(self, &fiber_type);
    const struct code *code =
        is_proc(fiber->proc) && fiber != fiber->thread->root_fiber ? proc_of(fiber->proc)->code : NULL;
    value origin = code ? message_format(" %V:%d", code->path, code->first_line) : VALUE_NIL;
    return message_format("#<%T:0x%016lx%V (%s)>", self, (unsigned long)self, origin, statuses[fiber->status]);
}

static struct fiber *own_fiber(value self)
{
    if (fiber_of(self) != running_fiber())
        error_raise(error_argument, "Fiber storage can only be accessed from the Fiber it belongs to");
    return running_fiber();
}

static value fiber_storage(value self, int argc, const value *argv)
{
    return own_fiber(self)->storage ? hash_copy(own_fiber(self)->storage) : hash_new(0);
}

static value fiber_set_storage(value self, int argc, const value *argv)
{
    STORE(self, own_fiber(self)->storage, checked_storage(argv[0]));
    return argv[0];
}

static value fiber_get_item(value self, int argc, const value *argv)
{
    value key = convert_to_symbol(argv[0]);
    return running_fiber()->storage ? hash_get(running_fiber()->storage, key) : VALUE_NIL;
}

static value fiber_set_item(value self, int argc, const value *argv)
{
    value key = convert_to_symbol(argv[0]);
    struct fiber *fiber = running_fiber();
    if (!fiber->storage)
        STORE(fiber, fiber->storage, hash_new(0));
    if (is_nil(argv[1]))
        hash_delete(fiber->storage, key);
    else
        hash_set(fiber->storage, key, argv[1]);
    return argv[1];
}

static value fiber_class_current(value self, int argc, const value *argv)
{
    return fiber_current();
}

value backtrace_capture_fiber(value self)
{
    const struct fiber *fiber = fiber_of(self);
    if (self == running.fiber)
        return backtrace_capture();
    if (fiber->status == FIBER_DEAD)
        return VALUE_NIL;
    return fiber->frame ? backtrace_capture_frames(fiber->frame, fiber->frames_end)
                        : backtrace_capture_frames(frames_end, frames_end);
}

static value fiber_backtrace(value self, int argc, const value *argv)
{
    value captured = backtrace_capture_fiber(self);
    return is_nil(captured) ? captured : backtrace_select(captured, 0, argc, argv, false);
}

static value fiber_backtrace_locations(value self, int argc, const value *argv)
{
    value captured = backtrace_capture_fiber(self);
    return is_nil(captured) ? captured : backtrace_select(captured, 0, argc, argv, true);
}

static const struct builtin methods[] = {
    {"initialize", fiber_initialize, 0, ANY_COUNT, 0},
    {"resume", fiber_resume, 0, ANY_COUNT, 0},
    {"transfer", fiber_transfer, 0, ANY_COUNT, 0},
    {"raise", fiber_raise, 0, ANY_COUNT, 0},
    {"kill", fiber_kill, 0, 0, 0},
    {"alive?", fiber_is_alive, 0, 0, BUILTIN_LEAF},
    {"blocking?", fiber_is_blocking, 0, 0, BUILTIN_LEAF},
    {"inspect", fiber_inspect, 0, 0, 0},
    {"to_s", fiber_inspect, 0, 0, 0},
    {"storage", fiber_storage, 0, 0, 0},
    {"storage=", fiber_set_storage, 1, 1, 0},
    {"backtrace", fiber_backtrace, 0, 2, 0},
    {"backtrace_locations", fiber_backtrace_locations, 0, 2, 0},
    {0},
};

static const struct builtin singleton_methods[] = {
    {"yield", fiber_yield, 0, ANY_COUNT, 0},
    {"current", fiber_class_current, 0, 0, BUILTIN_LEAF},
    {"[]", fiber_get_item, 1, 1, 0},
    {"[]=", fiber_set_item, 2, 2, 0},
    {0},
};

static const struct builtin primitives[] = {
    {"fiber_set_blocking", fiber_set_blocking, 1, 1, 0},
    {0},
};

void fiber_methods_define(void)
{
    class_set_allocator(class_fiber, fiber_allocate);
    define_methods(class_fiber, methods);
    define_singleton_methods(class_fiber, singleton_methods);
    define_primitives(primitives);
}
