/* The poll point, and what arrives there: preemption, signals, finalizers, Thread#raise and #kill. */
#include <errno.h>

#include "vm/base/clock.h"
#include "vm/data/array.h"
#include "vm/data/core_classes.h"
#include "vm/data/hash.h"
#include "vm/interp/call.h"
#include "vm/interp/convert.h"
#include "vm/interp/method_table.h"
#include "vm/thread/finalizer.h"
#include "vm/thread/internal.h"

static atomic_bool signal_is_pending;
static bool is_running_signal_handlers;

void thread_post_signal(void)
{
    int saved_errno = errno;
    signal_is_pending = true;
    atomic_fetch_or(&thread_poll_word, POLL_SIGNAL);
    thread_alert_from_handler(main_thread);
    errno = saved_errno;
}

static void (*_Atomic posted_job)(void);

void thread_post_job(void (*job)(void))
{
    posted_job = job;
    atomic_fetch_or(&thread_poll_word, POLL_INTERRUPT);
}

static void run_posted_job(void)
{
    void (*job)(void) = posted_job ? atomic_exchange(&posted_job, NULL) : NULL;
    if (job)
        job();
}

void thread_request_gc_poll(void)
{
    if (!(atomic_load_explicit(&thread_poll_word, memory_order_relaxed) & POLL_COLLECTOR))
        atomic_fetch_or(&thread_poll_word, POLL_COLLECTOR);
}

bool thread_has_pending_signal(void)
{
    return signal_is_pending;
}

void thread_refuse_trap(void)
{
    if (UNLIKELY(is_running_signal_handlers) && running_thread == main_thread)
        error_raise(error_thread, "can't be called from trap context");
}

void interrupts_arm(struct thread *thread)
{
    if (array_length(thread->interrupts) > 0 || (signal_is_pending && thread == main_thread))
        atomic_fetch_or(&thread_poll_word, POLL_INTERRUPT);
}

void thread_interrupt(struct thread *thread, value interrupt)
{
    array_push(thread->interrupts, interrupt);
    if (thread->status == THREAD_SLEEPING || thread->status == THREAD_STUCK)
        thread->status = THREAD_RUNNABLE;
    thread_alert(thread);
    if (thread == running_thread)
        interrupts_arm(thread);
}

/* :immediate, :on_blocking or :never, by the innermost mask that mentions an ancestor of the interrupt's class. */
static value timing_of(const struct thread *thread, value interrupt)
{
    for (long i = array_length(thread->masks) - 1; i >= 0; i--) {
        const struct ancestor *ancestor = dispatch_class_of(interrupt)->ancestors;
        for (; ancestor; ancestor = ancestor_next(ancestor)) {
            value timing = hash_find(array_at(thread->masks, i), (value)ancestor->module);
            if (!is_undefined(timing))
                return timing;
        }
    }
    return SYM("immediate");
}

static _Noreturn _Noreturn void thread_exit_now(void)
{
    if (running_thread == main_thread)
        error_raise_exception(object_new(error_system_exit, 0, NULL));
    running_thread->is_being_killed = true;
    array_clear(running_thread->interrupts);
    error_rethrow(jump_new(JUMP_KILL, running_thread, VALUE_NIL));
}

void thread_deliver_interrupts(bool blocking)
{
    struct thread *thread = running_thread;
    for (long i = 0; i < array_length(thread->interrupts) && !thread->interrupts_deferred; i++) {
        value timing = timing_of(thread, array_at(thread->interrupts, i));
        if (timing == SYM("never") || (timing == SYM("on_blocking") && !blocking))
            continue;
        value interrupt = array_delete_at(thread->interrupts, i);
        interrupts_arm(thread);
        if (interrupt == INTERRUPT_KILL)
            thread_exit_now();
        error_raise_exception(interrupt);
    }
}

static value run_signal_handlers(void *data)
{
    while (atomic_exchange(&signal_is_pending, false))
        signal_run_pending();
    return VALUE_NIL;
}

static void handle_signals(void)
{
    if (!signal_is_pending || running_thread != main_thread || is_running_signal_handlers)
        return;
    value thrown;
    /* What a handler waits for neither ends the sleep that it interrupts nor takes away that sleep's wake-up. */
    bool was_woken = running_thread->woken;
    is_running_signal_handlers = true;
    error_protect(run_signal_handlers, NULL, &thrown);
    is_running_signal_handlers = false;
    running_thread->woken = was_woken;
    running_thread->trap_count++;
    if (thrown) {
        /* Others may have been waiting behind the one that raised. */
        thread_post_signal();
        error_rethrow(thrown);
    }
}

static void yield_gvl(struct thread *thread, void *preempted)
{
    gvl_yield(&thread->gvl, *(bool *)preempted);
}

void thread_yield_gvl(void)
{
    if (gvl_is_contended())
        thread_leave_vm(yield_gvl, &(bool){false});
}

void thread_help_collector(void)
{
    static uint64_t served_pauses;
    gc_poll();
    /* One slice for each pause, and not for each poll, leaves the program its turn in between. */
    if (served_pauses != vm_statistics->gc.pause_count && leftovers_exist()) {
        served_pauses = vm_statistics->gc.pause_count;
        leftovers_free_slice();
        gc_note_stall();
    }
    if (fiber_stacks_trim())
        thread_request_gc_poll();
}

void thread_handle_poll(void)
{
    frames_settle();
    unsigned reasons = atomic_exchange(&thread_poll_word, 0);
    if ((reasons & POLL_PREEMPT) || ((reasons & POLL_SIGNAL) && running_thread != main_thread))
        thread_leave_vm(yield_gvl, &(bool){true});
    if (reasons & POLL_COLLECTOR)
        thread_help_collector();
    if (reasons & POLL_FINALIZERS) {
        finalizers_run_until(clock_now() + gc_settings.pause_target_ns / 4);
        gc_note_stall();
    }
    run_posted_job();
    handle_signals();
    thread_deliver_interrupts(false);
}

bool thread_is_interrupted(bool even_masked)
{
    struct thread *thread = running_thread;
    for (long i = 0; i < array_length(thread->interrupts) && !thread->interrupts_deferred; i++) {
        if (even_masked || timing_of(thread, array_at(thread->interrupts, i)) != SYM("never"))
            return true;
    }
    return signal_is_pending && thread == main_thread && !is_running_signal_handlers;
}

bool thread_was_alerted(value thread)
{
    return ((struct thread *)thread)->alerted;
}

void thread_check_interrupts(void)
{
    running_thread->alerted = false;
    handle_signals();
    thread_deliver_interrupts(true);
}

bool thread_defer_interrupts(bool deferred)
{
    bool before = running_thread->interrupts_deferred;
    running_thread->interrupts_deferred = deferred;
    if (!deferred)
        interrupts_arm(running_thread);
    return before;
}

void thread_discard_interrupts(void)
{
    if (array_length(running_thread->interrupts) > 0)
        array_clear(running_thread->interrupts);
    running_thread->is_being_killed = false;
}

value interrupt_exception(int argc, const value *argv)
{
    value exception = argc == 0 ? error_new(error_runtime, string_from_text(""))
                                : exception_from_arguments(argc, argv, keywords_given());
    if (!is_frozen(exception) && is_undefined(field_find(exception, SYM("cause"))) && error_current() != exception)
        field_set(exception, SYM("cause"), error_current());
    return exception;
}

static value thread_raise(value self, int argc, const value *argv)
{
    struct thread *thread = native_get(self, &thread_type);
    if (thread->status == THREAD_DEAD)
        return VALUE_NIL;
    value exception = interrupt_exception(argc, argv);
    if (thread->status == THREAD_DEAD)
        return VALUE_NIL;
    thread_interrupt(thread, exception);
    if (thread != running_thread)
        thread_yield_gvl();
    thread_deliver_interrupts(false);
    return VALUE_NIL;
}

static value thread_kill(value self, int argc, const value *argv)
{
    struct thread *thread = native_get(self, &thread_type);
    if (thread->status == THREAD_DEAD || thread->is_being_killed)
        return self;
    if (thread == running_thread)
        thread_exit_now();
    thread_interrupt(thread, INTERRUPT_KILL);
    return self;
}

static value run_block(void *data)
{
    thread_deliver_interrupts(false);
    return yield_value(VALUE_NIL);
}

static value thread_handle_interrupt(value self, int argc, const value *argv)
{
    if (!block_given())
        error_raise(error_argument, "block is needed.");
    value given = convert_to_hash(argv[0]);
    value mask = hash_new_by_identity();
    value module, timing;
    for (long cursor = 0; hash_next(given, &cursor, &module, &timing);) {
        if (timing != SYM("immediate") && timing != SYM("on_blocking") && timing != SYM("never"))
            error_raise(error_argument, "unknown mask signature");
        hash_set(mask, module, timing);
    }
    array_push(running_thread->masks, mask);
    value thrown;
    value result = error_protect(run_block, NULL, &thrown);
    array_pop(running_thread->masks);
    thread_deliver_interrupts(false);
    if (thrown)
        error_rethrow(thrown);
    return result;
}

static value thread_has_pending_interrupt(value self, int argc, const value *argv)
{
    const struct thread *thread = native_get(self, &thread_type);
    if (argc > 0 && array_length(thread->interrupts) > 0 && !is_module(argv[0]))
        error_raise(error_type, "class or module required for rescue clause");
    for (long i = 0; i < array_length(thread->interrupts); i++) {
        if (argc == 0 || is_kind_of(array_at(thread->interrupts, i), argv[0]))
            return VALUE_TRUE;
    }
    return VALUE_FALSE;
}

static const struct builtin methods[] = {
    {"raise", thread_raise, 0, ANY_COUNT, 0},
    {"kill", thread_kill, 0, 0, 0},
    {"terminate", thread_kill, 0, 0, 0},
    {"exit", thread_kill, 0, 0, 0},
    {"pending_interrupt?", thread_has_pending_interrupt, 0, 1, 0},
    {0},
};

static const struct builtin singleton_methods[] = {
    {"handle_interrupt", thread_handle_interrupt, 1, 1, 0},
    {0},
};

void interrupt_methods_define(void)
{
    define_methods(class_thread, methods);
    define_singleton_methods(class_thread, singleton_methods);
}
