/* The class Thread, and Kernel#sleep. The rest is in vm/lib/core/thread.rb. */
#include <sched.h>

#include "vm/base/clock.h"
#include "vm/data/array.h"
#include "vm/data/core_classes.h"
#include "vm/data/encoding.h"
#include "vm/data/hash.h"
#include "vm/data/message.h"
#include "vm/data/number.h"
#include "vm/interp/call.h"
#include "vm/interp/convert.h"
#include "vm/interp/method_table.h"
#include "vm/thread/internal.h"

enum {
    HIGHEST_PRIORITY = 3
};

static struct thread *thread_of(value self)
{
    return native_get(self, &thread_type);
}

static value start(value self, int argc, const value *argv)
{
    value proc = block_to_proc(current_block());
    if (proc_of(proc)->code) {
        const struct code *code = proc_of(proc)->code;
        field_set_unchecked(self, SYM("origin"), message_format(" %V:%d", code->path, code->first_line));
    }
    thread_start(thread_of(self), proc, forwarded_arguments(argc, argv));
    return self;
}

static value thread_initialize_method(value self, int argc, const value *argv)
{
    if (!block_given())
        error_raise(error_thread, "must be called with a block");
    if (thread_of(self)->status != THREAD_UNINITIALIZED)
        error_raise(error_thread, "already initialized thread");
    return start(self, argc, argv);
}

static value thread_class_new(value self, int argc, const value *argv)
{
    value thread = thread_allocate(self);
    call_method(thread, SYM("initialize"), forwarded_arguments(argc, argv));
    if (thread_of(thread)->status == THREAD_UNINITIALIZED)
        error_raise(error_thread, "uninitialized thread - check '%V#initialize'", self);
    return thread;
}

static value thread_class_start(value self, int argc, const value *argv)
{
    if (!block_given())
        error_raise(error_argument, "tried to create Proc object without a block");
    return start(thread_allocate(self), argc, argv);
}

static value thread_class_current(value self, int argc, const value *argv)
{
    return thread_current();
}

static value thread_class_main(value self, int argc, const value *argv)
{
    return thread_main();
}

static value thread_class_list(value self, int argc, const value *argv)
{
    value list = array_new(0);
    EACH_THREAD (thread)
        array_push(list, (value)thread);
    return list;
}

static value thread_class_pass(value self, int argc, const value *argv)
{
    /* With nobody waiting yet, the thread that the caller is waiting for may need this processor to get there. */
    if (!gvl_is_contended() && living_threads.next->next != &living_threads)
        sched_yield();
    thread_yield_gvl();
    thread_poll();
    return VALUE_NIL;
}

static value thread_class_stop(value self, int argc, const value *argv)
{
    if (living_threads.next->next == &living_threads)
        error_raise(error_thread, "stopping only thread\n\tnote: use sleep to stop forever");
    thread_sleep_as(NO_DEADLINE, THREAD_STUCK);
    return VALUE_NIL;
}

static value thread_join(value self, int argc, const value *argv)
{
    struct thread *thread = thread_of(self);
    value limit = argc > 0 ? argv[0] : VALUE_NIL;
    if (!is_nil(limit) && !is_kind_of(limit, class_numeric))
        error_raise(error_type, "timeout must be non-negative Float or Integer: %T", limit);
    if (thread == running_thread || thread == main_thread)
        error_raise(error_thread, "Target thread must not be %s thread", thread == running_thread ? "current" : "main");
    uint64_t deadline = !is_nil(limit) && convert_to_double(limit) < 0 ? 0 : deadline_from_interval(limit);
    while (thread->status != THREAD_DEAD) {
        if (!wait_queue_sleep(&thread->joiners, deadline)) {
            thread_yield_gvl();
            return VALUE_NIL;
        }
    }
    if (!is_nil(thread->failure))
        error_raise_exception(thread->failure);
    return self;
}

static value thread_value(value self, int argc, const value *argv)
{
    thread_join(self, 0, NULL);
    return thread_of(self)->result;
}

static bool is_asleep(const struct thread *thread)
{
    return thread->status == THREAD_SLEEPING || thread->status == THREAD_STUCK;
}

static value thread_status(value self, int argc, const value *argv)
{
    const struct thread *thread = thread_of(self);
    if (thread->status == THREAD_DEAD)
        return is_nil(thread->failure) ? VALUE_FALSE : VALUE_NIL;
    return string_from_text(is_asleep(thread) ? "sleep" : thread->is_being_killed ? "aborting" : "run");
}

static value thread_is_alive(value self, int argc, const value *argv)
{
    return boolean(thread_of(self)->status != THREAD_DEAD);
}

static value thread_is_stopped(value self, int argc, const value *argv)
{
    return boolean(thread_of(self)->status == THREAD_DEAD || is_asleep(thread_of(self)));
}

static value thread_wakeup(value self, int argc, const value *argv)
{
    if (thread_of(self)->status == THREAD_DEAD)
        error_raise(error_thread, "killed thread");
    thread_wake(thread_of(self));
    return self;
}

static value thread_inspect(value self, int argc, const value *argv)
{
    const struct thread *thread = thread_of(self);
    value status = thread->status == THREAD_DEAD    ? string_from_text("dead")
                   : thread->status == THREAD_STUCK ? string_from_text("sleep_forever")
                                                    : thread_status(self, 0, NULL);
    return message_format("#<%T:0x%016lx%s%V%V %V>", self, (unsigned long)self, is_nil(thread->name) ? "" : "@",
                          thread->name, field_get(self, SYM("origin")), status);
}

static value thread_name(value self, int argc, const value *argv)
{
    return thread_of(self)->name;
}

static value thread_set_name(value self, int argc, const value *argv)
{
    struct thread *thread = thread_of(self);
    value name = is_nil(argv[0]) ? VALUE_NIL : string_frozen(convert_to_string(argv[0]));
    if (!is_nil(name) && !encoding_is_ascii_compatible(string_encoding(name)))
        error_raise(error_argument, "ASCII incompatible encoding (%s)", encoding_name(string_encoding(name)));
    if (!is_nil(name))
        string_to_text(name);
    STORE(thread, thread->name, name);
    timings_describe(thread);
    return argv[0];
}

static value thread_priority(value self, int argc, const value *argv)
{
    return fixnum(thread_of(self)->gvl.claim.priority);
}

static value thread_set_priority(value self, int argc, const value *argv)
{
    int priority = convert_to_int(argv[0]);
    priority = priority > HIGHEST_PRIORITY ? HIGHEST_PRIORITY : priority;
    gvl_set_priority(&thread_of(self)->gvl, priority < -HIGHEST_PRIORITY ? -HIGHEST_PRIORITY : priority);
    timings_describe(thread_of(self));
    return fixnum(thread_of(self)->gvl.claim.priority);
}

static value thread_native_id(value self, int argc, const value *argv)
{
    const struct thread *thread = thread_of(self);
    return thread->status == THREAD_DEAD || !thread->native_id ? VALUE_NIL : fixnum(thread->native_id);
}

static value thread_timings(value self, int argc, const value *argv)
{
    struct thread_statistics row;
    thread_statistics_read(thread_of(self)->gvl.timings, &row);
    const value pairs[] = {
        SYM("running_ns"),  integer_from_unsigned(row.spent_ns[THREAD_RUNNING]),
        SYM("gvl_wait_ns"), integer_from_unsigned(row.spent_ns[THREAD_WAITING]),
        SYM("blocked_ns"),  integer_from_unsigned(row.spent_ns[THREAD_BLOCKED]),
        SYM("gc_ns"),       integer_from_unsigned(row.gc_ns),
        SYM("preemptions"), integer_from_unsigned(row.preemptions),
    };
    return hash_from_pairs(COUNT_OF(pairs), pairs);
}

#define DEFINE_SWITCH(name, place) \
    static value get_##name(value self, int argc, const value *argv) \
    { \
        return boolean(place); \
    } \
    static value set_##name(value self, int argc, const value *argv) \
    { \
        (place) = is_truthy(argv[0]); \
        return argv[0]; \
    }

DEFINE_SWITCH(abort_on_exception, thread_of(self)->abort_on_exception)
DEFINE_SWITCH(report_on_exception, thread_of(self)->report_on_exception)
DEFINE_SWITCH(all_abort_on_exception, thread_switches()->abort_on_exception)
DEFINE_SWITCH(all_report_on_exception, thread_switches()->report_on_exception)
DEFINE_SWITCH(ignore_deadlock, thread_switches()->ignore_deadlock)

value backtrace_capture_thread(value thread)
{
    return thread_of(thread)->status == THREAD_DEAD ? VALUE_NIL
                                                    : backtrace_capture_fiber((value)thread_of(thread)->fiber);
}

static value thread_backtrace(value self, int argc, const value *argv)
{
    value captured = backtrace_capture_thread(self);
    return is_nil(captured) ? captured : backtrace_select(captured, 0, argc, argv, false);
}

static value thread_backtrace_locations(value self, int argc, const value *argv)
{
    value captured = backtrace_capture_thread(self);
    return is_nil(captured) ? captured : backtrace_select(captured, 0, argc, argv, true);
}

static value thread_get_local(value self, int argc, const value *argv)
{
    value name = convert_to_symbol(argv[0]);
    value locals = thread_of(self)->fiber->locals;
    return locals ? hash_get(locals, name) : VALUE_NIL;
}

static value locals_of(value self, int argc, const value *argv)
{
    struct fiber *fiber = thread_of(self)->fiber;
    if (!fiber->locals)
        STORE(fiber, fiber->locals, hash_new(0));
    return fiber->locals;
}

static value store_variable(value self, value table, const value *argv)
{
    value name = convert_to_symbol(argv[0]);
    if (is_frozen(self))
        error_raise(error_frozen, "can't modify frozen thread locals");
    if (is_nil(argv[1]))
        hash_delete(table, name);
    else
        hash_set(table, name, argv[1]);
    return argv[1];
}

static value thread_set_local(value self, int argc, const value *argv)
{
    return store_variable(self, locals_of(self, 0, NULL), argv);
}

static value variables_of(value self, int argc, const value *argv)
{
    if (is_nil(field_get(self, SYM("variables"))))
        field_set_unchecked(self, SYM("variables"), hash_new(0));
    return field_get(self, SYM("variables"));
}

static value thread_get_variable(value self, int argc, const value *argv)
{
    value name = convert_to_symbol(argv[0]);
    return hash_get(variables_of(self, 0, NULL), name);
}

static value thread_set_variable(value self, int argc, const value *argv)
{
    return store_variable(self, variables_of(self, 0, NULL), argv);
}

static value variable_name(value self, int argc, const value *argv)
{
    return convert_to_symbol(argv[0]);
}

static value get_group(value self, int argc, const value *argv)
{
    return field_get(self, SYM("group"));
}

static value set_group(value self, int argc, const value *argv)
{
    field_set_unchecked((value)thread_of(argv[0]), SYM("group"), self);
    return self;
}

static value kernel_sleep(value self, int argc, const value *argv)
{
    uint64_t started = clock_now();
    thread_sleep(deadline_from_interval(argc > 0 ? argv[0] : VALUE_NIL));
    return fixnum((long)((clock_now() - started + NANOSECONDS_PER_SECOND / 2) / NANOSECONDS_PER_SECOND));
}

static const struct builtin methods[] = {
    {"initialize", thread_initialize_method, 0, ANY_COUNT, 0},
    {"join", thread_join, 0, 1, 0},
    {"value", thread_value, 0, 0, 0},
    {"status", thread_status, 0, 0, 0},
    {"alive?", thread_is_alive, 0, 0, BUILTIN_LEAF},
    {"stop?", thread_is_stopped, 0, 0, BUILTIN_LEAF},
    {"wakeup", thread_wakeup, 0, 0, 0},
    {"inspect", thread_inspect, 0, 0, 0},
    {"to_s", thread_inspect, 0, 0, 0},
    {"name", thread_name, 0, 0, BUILTIN_LEAF},
    {"name=", thread_set_name, 1, 1, 0},
    {"priority", thread_priority, 0, 0, BUILTIN_LEAF},
    {"priority=", thread_set_priority, 1, 1, 0},
    {"native_thread_id", thread_native_id, 0, 0, BUILTIN_LEAF},
    {"timings", thread_timings, 0, 0, 0},
    {"abort_on_exception", get_abort_on_exception, 0, 0, BUILTIN_LEAF},
    {"abort_on_exception=", set_abort_on_exception, 1, 1, 0},
    {"report_on_exception", get_report_on_exception, 0, 0, BUILTIN_LEAF},
    {"report_on_exception=", set_report_on_exception, 1, 1, 0},
    {"backtrace", thread_backtrace, 0, 2, 0},
    {"backtrace_locations", thread_backtrace_locations, 0, 2, 0},
    {"[]", thread_get_local, 1, 1, 0},
    {"[]=", thread_set_local, 2, 2, 0},
    {"thread_variable_get", thread_get_variable, 1, 1, 0},
    {"thread_variable_set", thread_set_variable, 2, 2, 0},
    {0},
};

static const struct builtin singleton_methods[] = {
    {"new", thread_class_new, 0, ANY_COUNT, 0},
    {"start", thread_class_start, 0, ANY_COUNT, 0},
    {"fork", thread_class_start, 0, ANY_COUNT, 0},
    {"current", thread_class_current, 0, 0, BUILTIN_LEAF},
    {"main", thread_class_main, 0, 0, BUILTIN_LEAF},
    {"list", thread_class_list, 0, 0, 0},
    {"pass", thread_class_pass, 0, 0, 0},
    {"stop", thread_class_stop, 0, 0, 0},
    {"abort_on_exception", get_all_abort_on_exception, 0, 0, BUILTIN_LEAF},
    {"abort_on_exception=", set_all_abort_on_exception, 1, 1, 0},
    {"report_on_exception", get_all_report_on_exception, 0, 0, BUILTIN_LEAF},
    {"report_on_exception=", set_all_report_on_exception, 1, 1, 0},
    {"ignore_deadlock", get_ignore_deadlock, 0, 0, BUILTIN_LEAF},
    {"ignore_deadlock=", set_ignore_deadlock, 1, 1, 0},
    {0},
};

static const struct builtin primitives[] = {
    {"thread_locals", locals_of, 0, 0, 0},    {"thread_variables", variables_of, 0, 0, 0},
    {"thread_key", variable_name, 1, 1, 0},   {"thread_group", get_group, 0, 0, 0},
    {"thread_group_add", set_group, 1, 1, 0}, {0},
};

static const struct builtin kernel_functions[] = {
    {"sleep", kernel_sleep, 0, 1, 0},
    {0},
};

void thread_initialize(void)
{
    class_set_allocator(class_thread, NULL);
    define_methods(class_thread, methods);
    define_singleton_methods(class_thread, singleton_methods);
    define_primitives(primitives);
    define_module_functions(module_kernel, kernel_functions);
    interrupt_methods_define();
    fiber_methods_define();
    mutex_methods_define();
    queue_methods_define();
}
