/* Finalizers are kept by object id. The collector only notes a death; they run at the next poll point. */
#include "vm/thread/finalizer.h"

#include <errno.h>
#include <unistd.h>

#include "vm/base/clock.h"
#include "vm/base/pile.h"
#include "vm/data/annex.h"
#include "vm/data/array.h"
#include "vm/data/hash.h"
#include "vm/interp/call.h"
#include "vm/interp/convert.h"
#include "vm/interp/warning.h"
#include "vm/thread/internal.h"

/* Hashes from an id to an Array of callables. The second has those defined before the heap was last sealed. */
static value finalizers;
static value inherited_finalizers;
static pid_t sealing_process;

enum {
    /* An extension's loop that makes objects may leave this many structs waiting to be freed. */
    MOST_WAITING_CALLS = 4096
};

struct queued_call {
    void (*function)(void *data);
    void *data;
};

static struct pile dead_ids;
/* They run in order, and those before `next_call` are done. */
static struct pile calls;
static size_t next_call;
static bool is_in_call;
static bool is_running;

void finalizers_initialize(void)
{
    gc_add_root(&finalizers);
    gc_add_root(&inherited_finalizers);
    finalizers = hash_new(0);
    inherited_finalizers = hash_new(0);
}

static value find(value id)
{
    value list = hash_find(finalizers, id);
    return is_undefined(list) ? hash_find(inherited_finalizers, id) : list;
}

static value take(value id)
{
    value list = hash_delete(finalizers, id);
    return is_undefined(list) ? hash_delete(inherited_finalizers, id) : list;
}

void object_add_finalizer(value object, value finalizer)
{
    value id = annex_watch_death(object);
    value list = find(id);
    if (is_undefined(list))
        hash_set(finalizers, id, ARRAY(finalizer));
    else if (!array_includes(list, finalizer))
        array_push(list, finalizer);
}

void object_remove_finalizers(value object)
{
    if (is_heap(object) && annex_existing_id(object))
        take(annex_existing_id(object));
}

void object_copy_finalizers(value target, value source)
{
    value id = is_heap(source) ? annex_existing_id(source) : 0;
    value list = id ? find(id) : VALUE_UNDEFINED;
    if (!is_undefined(list))
        hash_set(finalizers, annex_watch_death(target), array_copy(list));
}

void finalizer_note_death(value id)
{
    value *place = pile_add(&dead_ids, sizeof id);
    if (!place)
        vm_panic("out of memory for finalizers");
    *place = id;
    atomic_fetch_or(&thread_poll_word, POLL_FINALIZERS);
}

void finalizer_queue_call(void (*function)(void *data), void *data)
{
    struct queued_call *place = pile_add(&calls, sizeof *place);
    if (!place)
        vm_panic("out of memory for finalizers");
    *place = (struct queued_call){function, data};
    if (calls.count == 1)
        atomic_fetch_or(&thread_poll_word, POLL_FINALIZERS);
}

static value make_calls(void *data)
{
    /* Most free a few bytes, which takes less time than reading the clock. */
    const size_t between_clock_reads = 8;
    uint64_t deadline = *(uint64_t *)data;
    while (next_call < calls.count) {
        struct queued_call call = ((struct queued_call *)calls.items)[next_call++];
        call.function(call.data);
        if (deadline != NO_DEADLINE && next_call % between_clock_reads == 0 && clock_now() >= deadline)
            break;
    }
    return VALUE_NIL;
}

static void run_calls_until(uint64_t deadline)
{
    if (is_in_call || calls.count == 0)
        return;
    value ignored;
    int error = errno;
    is_in_call = true;
    error_protect(make_calls, &deadline, &ignored);
    is_in_call = false;
    errno = error;
    if (next_call == calls.count)
        next_call = calls.count = 0;
    else
        atomic_fetch_or(&thread_poll_word, POLL_FINALIZERS);
}

void finalizers_keep_up(void)
{
    if (UNLIKELY(calls.count - next_call > MOST_WAITING_CALLS))
        run_calls_until(clock_now() + gc_settings.pause_target_ns / 4);
}

bool finalizer_is_in_queued_call(void)
{
    return is_in_call;
}

bool finalizers_are_inherited(void)
{
    return getpid() != sealing_process;
}

struct finalization {
    value callable;
    value id;
    value thrown;
};

static value call_finalizer(void *data)
{
    const struct finalization *finalization = data;
    return CALL(finalization->callable, "call", finalization->id);
}

static value report_failure(void *data)
{
    const struct finalization *finalization = data;
    warn_always("Exception in finalizer %I", finalization->callable);
    io_write_error(exception_report(finalization->thrown));
    return VALUE_NIL;
}

static void finalize(value id)
{
    value list = take(id);
    for (long i = 0; !is_undefined(list) && i < array_length(list); i++) {
        struct finalization finalization = {array_at(list, i), id, 0};
        value ignored;
        error_protect(call_finalizer, &finalization, &finalization.thrown);
        if (error_is_exception(finalization.thrown) && !is_nil(warning_switches()->verbose))
            error_protect(report_failure, &finalization, &ignored);
    }
}

void finalizers_run_until(uint64_t deadline)
{
    run_calls_until(deadline);
    if (is_running)
        return;
    is_running = true;
    /* A finalizer interrupts whatever was running, and must not swallow an exception meant for that. */
    bool deferred = thread_defer_interrupts(true);
    while (dead_ids.count > 0 && (deadline == NO_DEADLINE || clock_now() < deadline))
        finalize(*(value *)pile_take(&dead_ids, sizeof(value)));
    thread_defer_interrupts(deferred);
    is_running = false;
    if (dead_ids.count > 0)
        atomic_fetch_or(&thread_poll_word, POLL_FINALIZERS);
}

void object_run_finalizers(void)
{
    finalizers_run_until(NO_DEADLINE);
}

void finalizers_mark_inherited(void)
{
    hash_update(inherited_finalizers, finalizers);
    hash_clear(finalizers);
    sealing_process = getpid();
}

void finalizers_bequeath(void)
{
    finalizers_mark_inherited();
    sealing_process = 0;
}

void finalizers_run_at_exit(void)
{
    is_running = false;
    object_run_finalizers();
    if (!finalizers_are_inherited())
        hash_update(finalizers, inherited_finalizers);
    while (hash_size(finalizers) > 0) {
        value ids = hash_keys(finalizers);
        for (long i = 0; i < array_length(ids); i++)
            finalize(array_at(ids, i));
    }
}
