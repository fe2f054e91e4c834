/* Per-thread timings, and the place where all the figures are kept. */
#include <stdio.h>

#include "vm/base/clock.h"
#include "vm/data/string.h"
#include "vm/thread/internal.h"

void timings_describe(struct thread *thread)
{
    struct thread_statistics *row = thread->gvl.timings;
    bool is_named = is_string(thread->name);
    row->native_id = thread->native_id;
    row->priority = thread->gvl.claim.priority;
    snprintf(row->name, sizeof row->name, "%.*s", is_named ? (int)string_length(thread->name) : 4,
             is_named                ? string_bytes(thread->name)
             : thread == main_thread ? "main"
                                     : "");
}

static struct thread_statistics *find_row(struct thread *thread)
{
    for (uint32_t i = 0; i < vm_statistics->thread_rows_used; i++) {
        if (vm_statistics->threads[i].state == THREAD_UNUSED)
            return &vm_statistics->threads[i];
    }
    if (vm_statistics->thread_rows_used == STATISTICS_THREAD_ROWS)
        return &thread->own_timings;
    return &vm_statistics->threads[vm_statistics->thread_rows_used++];
}

void timings_begin(struct thread *thread)
{
    static uint64_t last_id;
    thread->gvl.timings = find_row(thread);
    *thread->gvl.timings =
        (struct thread_statistics){.state = THREAD_WAITING, .id = ++last_id, .since_ns = clock_now()};
    timings_describe(thread);
}

void timings_end(struct thread *thread)
{
    struct thread_statistics *row = thread->gvl.timings;
    timeline_enter(row, THREAD_UNUSED, clock_now());
    memmove(&thread->own_timings, row, sizeof *row);
    thread->gvl.timings = &thread->own_timings;
}

void thread_note_gc_pause(uint64_t nanoseconds)
{
    if (running_thread)
        running_thread->gvl.timings->gc_ns += nanoseconds;
}

void timings_move(struct vm_statistics *place)
{
    if (place == vm_statistics)
        return;
    memcpy(place, vm_statistics,
           (size_t)((char *)&vm_statistics->threads[vm_statistics->thread_rows_used] - (char *)vm_statistics));
    gc_move_statistics(&place->gc);
    EACH_THREAD (thread) {
        if (thread->gvl.timings != &thread->own_timings)
            thread->gvl.timings = place->threads + (thread->gvl.timings - vm_statistics->threads);
    }
    vm_statistics = place;
}

void timings_make_private(void)
{
    timings_move(&vm_private_statistics);
}

const struct thread_statistics *timings_of_current_thread(void)
{
    return running_thread->gvl.timings;
}

void timings_each_thread(void (*visit)(value thread, const struct thread_statistics *row, void *data), void *data)
{
    EACH_THREAD (thread)
        visit((value)thread, thread->gvl.timings, data);
}
