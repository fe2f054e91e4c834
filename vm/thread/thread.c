/* The life of a thread: starting, ending, forking, and being a root. */
#include <pthread.h>
#include <unistd.h>

#include "vm/base/clock.h"
#include "vm/data/array.h"
#include "vm/data/core_classes.h"
#include "vm/data/message.h"
#include "vm/data/string.h"
#include "vm/interp/warning.h"
#include "vm/thread/internal.h"

enum {
    NATIVE_STACK_SIZE = 4 << 20 /* Of addresses. Ruby calling Ruby uses none; iterators in C use about 1 KiB a level. */
};

struct thread *running_thread;
struct thread *main_thread;
struct list_node living_threads = {&living_threads, &living_threads};
static struct thread_switches switches = {.report_on_exception = true};

static void trace_thread(void *native, struct gc_visitor *visitor)
{
    struct thread *thread = native;
    gc_visit(visitor, &thread->fiber);
    gc_visit(visitor, &thread->root_fiber);
    gc_visit(visitor, &thread->name);
    gc_visit(visitor, &thread->result);
    gc_visit(visitor, &thread->failure);
    gc_visit(visitor, &thread->last_status);
    gc_visit(visitor, &thread->interrupts);
    gc_visit(visitor, &thread->masks);
}

const struct native_type thread_type = {.name = "Thread", .trace = trace_thread};

__attribute__((noinline)) static void trace_threads(struct gc_visitor *visitor)
{
    if (running_thread) {
        fiber_save(running_thread->fiber);
        running_thread->fiber->context.stack_pointer = __builtin_frame_address(0);
        fiber_trace_stacks(running_thread->fiber, visitor);
    }
    EACH_THREAD (thread) {
        struct thread *root = thread;
        gc_visit(visitor, &root);
    }
}

__attribute__((noinline)) void threads_trace_roots(struct gc_visitor *visitor)
{
    /* As in thread_leave_vm. */
    __builtin_unwind_init();
    trace_threads(visitor);
    __asm__ volatile("" ::: "memory");
}

value thread_allocate(value klass)
{
    struct thread *thread = native_new(klass, &thread_type, sizeof *thread);
    thread->name = VALUE_NIL;
    thread->result = VALUE_NIL;
    thread->failure = VALUE_NIL;
    thread->last_status = VALUE_NIL;
    thread->awaited_descriptor = -1;
    thread->report_on_exception = switches.report_on_exception;
    thread->gvl.timings = &thread->own_timings;
    list_initialize(&thread->held_mutexes);
    list_initialize(&thread->living);
    STORE(thread, thread->interrupts, array_new(0));
    STORE(thread, thread->masks, array_new(0));
    STORE(thread, thread->root_fiber, fiber_new_root(thread));
    STORE(thread, thread->fiber, thread->root_fiber);
    return (value)thread;
}

static void add_to_living(struct thread *thread)
{
    thread->fiber->stacks = fiber_stacks_acquire(true);
    thread->status = THREAD_RUNNABLE;
    list_append(&living_threads, &thread->living);
    timings_begin(thread);
}

/* Called on the thread itself. */
static void take_up_native_thread(struct thread *thread)
{
    pthread_attr_t attributes;
    void *bottom;
    size_t size;
    if (pthread_getattr_np(pthread_self(), &attributes) != 0 || pthread_attr_getstack(&attributes, &bottom, &size) != 0)
        vm_panic("cannot find the thread's stack");
    pthread_attr_destroy(&attributes);

    gvl_acquire(&thread->gvl);
    thread->native_id = gettid();
    timings_describe(thread);
    fiber_prepare(thread->fiber, bottom, (char *)bottom + size);
    thread->fiber->status = FIBER_CURRENT;
    thread_enter_vm(thread);
}

void threads_boot(void)
{
    blocking_initialize();
    main_thread = (struct thread *)thread_allocate(class_thread);
    add_to_living(main_thread);
    take_up_native_thread(main_thread);
}

/* A fork ends a fiber in the middle of its frames. Procs made in them need their own copies of the variables, since a
 * dead fiber's stack is not traced. */
static void abandon_fiber(struct fiber *fiber)
{
    bool has_frames = fiber->status == FIBER_CURRENT || fiber->status == FIBER_SUSPENDED;
    for (struct frame *frame = fiber->frame; has_frames && frame < fiber->frames_end; frame++) {
        if (frame_is_running_code(frame) && frame_has(frame, FRAME_ESCAPED))
            frame_close(frame);
    }
    fiber->status = FIBER_DEAD;
}

static void retire(struct thread *thread)
{
    thread->status = THREAD_DEAD;
    if (thread == running_thread)
        fiber_save(thread->fiber);
    abandon_fiber(thread->fiber);
    abandon_fiber(thread->root_fiber);
    mutexes_release_all(thread);
    wait_queue_wake_all(&thread->joiners);
    list_remove(&thread->living);
    timings_end(thread);
}

static value report_failure(void *data)
{
    struct thread *thread = data;
    value report = message_format("%I terminated with exception (report_on_exception is true):\n%V", thread,
                                  exception_report(thread->failure));
    io_write_error(report);
    return VALUE_NIL;
}

static void record_failure(struct thread *thread, value exception)
{
    bool is_exit = is_kind_of(exception, error_system_exit);
    value ignored;
    STORE(thread, thread->failure, exception);
    if (thread->report_on_exception && !is_exit)
        error_protect(report_failure, thread, &ignored);
    if (is_exit || thread->abort_on_exception || switches.abort_on_exception || is_truthy(warning_switches()->debug))
        thread_interrupt(main_thread, exception);
}

static value run_body(void *data)
{
    struct thread *thread = data;
    if (!thread->host_function)
        return fiber_run_proc(thread->fiber);
    thread->host_function(thread->host_data);
    return VALUE_NIL;
}

static void *run_native_thread(void *data)
{
    struct thread *thread = data;
    take_up_native_thread(thread);
    value thrown;
    STORE(thread, thread->result, error_protect(run_body, thread, &thrown));
    /* It became the main thread by forking. */
    if (thread == main_thread)
        exit(program_finish(thrown));
    thread->interrupts_deferred = true;
    if (error_is_exception(thrown))
        record_failure(thread, thrown);

    retire(thread);
    fiber_stacks_release(&thread->fiber->stacks);
    running_thread = NULL;
    /* Nothing is a root on this stack any more. */
    bool was_disabled = gc_settings.disabled;
    gc_settings.disabled = true;
    threads_check_deadlock();
    gc_settings.disabled = was_disabled;
    gvl_release(&thread->gvl);
    return NULL;
}

static void launch(struct thread *thread)
{
    thread->gvl.claim.priority = running_thread->gvl.claim.priority;
    STORE(thread, thread->masks, array_copy(running_thread->masks));
    field_set_unchecked((value)thread, SYM("group"), field_get((value)running_thread, SYM("group")));
    add_to_living(thread);

    pthread_attr_t attributes;
    pthread_t handle;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, NATIVE_STACK_SIZE);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    int error = pthread_create(&handle, &attributes, run_native_thread, thread);
    pthread_attr_destroy(&attributes);
    if (error) {
        retire(thread);
        error_raise(error_thread, "can't create Thread: %s", strerror(error));
    }
}

void thread_start(struct thread *thread, value proc, struct arguments arguments)
{
    fiber_set_arguments(thread->fiber, proc, arguments);
    launch(thread);
}

value thread_start_for_host(const char *name, void (*function)(void *data), void *data)
{
    struct thread *thread = (struct thread *)thread_allocate(class_thread);
    STORE(thread, thread->name, object_freeze(string_from_text(name)));
    thread->host_function = function;
    thread->host_data = data;
    launch(thread);
    return (value)thread;
}

void thread_interrupt_for_host(value thread, value exception)
{
    thread_interrupt((struct thread *)thread, exception ? exception : INTERRUPT_KILL);
}

static struct thread *find_other_thread(void)
{
    EACH_THREAD (thread) {
        if (thread != running_thread && !thread->host_function)
            return thread;
    }
    return NULL;
}

void threads_kill_others(void)
{
    switches.ignore_deadlock = true;
    for (struct thread *other; (other = find_other_thread());) {
        EACH_THREAD (thread) {
            if (thread != running_thread && !thread->host_function && !thread->is_being_killed &&
                array_length(thread->interrupts) == 0)
                thread_interrupt(thread, INTERRUPT_KILL);
        }
        wait_queue_sleep(&other->joiners, NO_DEADLINE);
    }
}

/* The caller blocks signals: no handler may run in the child until it knows which thread is its main one. */
int thread_fork(void)
{
    /* The collector and the JIT steer by these. They may be in shared memory, which the parent goes on changing. */
    static struct gc_statistics collector_figures;
    collector_figures = vm_statistics->gc;
    struct vm_counters counters = vm_statistics->counters;
    pid_t pid = fork();
    if (pid == 0) {
        timings_make_private();
        vm_statistics->gc = collector_figures;
        vm_statistics->counters = counters;
        wait_queues_reset_after_fork();
        main_thread = running_thread;
        main_thread->native_id = gettid();
        main_thread->host_function = NULL;
        while (living_threads.next->next != &living_threads) {
            struct list_node *node =
                living_threads.next == &main_thread->living ? living_threads.previous : living_threads.next;
            retire(LIST_OWNER(node, struct thread, living));
        }
        timings_end(main_thread);
        timings_begin(main_thread);
        gvl_reset_after_fork(&main_thread->gvl);
        jit_note_fork();
    }
    return pid;
}

value thread_current(void)
{
    return (value)running_thread;
}

struct thread_switches *thread_switches(void)
{
    return &switches;
}

value thread_main(void)
{
    return (value)main_thread;
}

value thread_last_status(void)
{
    return running_thread->last_status;
}

void thread_set_last_status(value status)
{
    STORE(running_thread, running_thread->last_status, status);
}
