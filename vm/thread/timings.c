/* Per-thread timings, and the place where all the figures are kept. */
#include <stdio.h>

#include "vm/thread/internal.h"

enum {
    /* A writer that was stopped in the middle of a change must not hold a reader up. */
    READ_ATTEMPTS = 100
};

static struct vm_statistics private_statistics;
struct vm_statistics *vm_statistics = &private_statistics;

static void step_sequence(struct thread_statistics *row)
{
    atomic_thread_fence(memory_order_release);
    atomic_store_explicit(&row->sequence, atomic_load_explicit(&row->sequence, memory_order_relaxed) + 1,
                          memory_order_relaxed);
    atomic_thread_fence(memory_order_release);
}

void timings_enter(struct thread *thread, enum thread_state state, uint64_t now)
{
    struct thread_statistics *row = thread->timings;
    now = now > row->since_ns ? now : row->since_ns;
    step_sequence(row);
    row->spent_ns[row->state] += now - row->since_ns;
    row->since_ns = now;
    row->state = state;
    step_sequence(row);
}

void timings_describe(struct thread *thread)
{
    struct thread_statistics *row = thread->timings;
    bool is_named = is_string(thread->name);
    row->native_id = thread->native_id;
    row->priority = thread->priority;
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
    thread->timings = find_row(thread);
    *thread->timings = (struct thread_statistics){.state = THREAD_WAITING, .id = ++last_id, .since_ns = clock_now()};
    timings_describe(thread);
}

void timings_end(struct thread *thread)
{
    struct thread_statistics *row = thread->timings;
    timings_enter(thread, THREAD_UNUSED, clock_now());
    memmove(&thread->own_timings, row, sizeof *row);
    thread->timings = &thread->own_timings;
}

void thread_note_gc_pause(uint64_t nanoseconds)
{
    if (running_thread)
        running_thread->timings->gc_ns += nanoseconds;
}

bool thread_statistics_read(const struct thread_statistics *row, struct thread_statistics *copy)
{
    for (int attempt = 0; attempt < READ_ATTEMPTS; attempt++) {
        unsigned before = atomic_load_explicit(&row->sequence, memory_order_acquire);
        memcpy(copy, row, sizeof *copy);
        atomic_thread_fence(memory_order_acquire);
        if (before % 2 == 0 && atomic_load_explicit(&row->sequence, memory_order_relaxed) == before)
            break;
    }
    if (copy->state == THREAD_UNUSED || copy->state >= THREAD_STATES)
        return false;
    uint64_t now = clock_now();
    copy->spent_ns[copy->state] += now > copy->since_ns ? now - copy->since_ns : 0;
    copy->name[THREAD_NAME_SIZE - 1] = '\0';
    return true;
}

void vm_move_statistics(struct vm_statistics *place)
{
    if (place == vm_statistics)
        return;
    memcpy(place, vm_statistics,
           (size_t)((char *)&vm_statistics->threads[vm_statistics->thread_rows_used] - (char *)vm_statistics));
    gc_move_statistics(&place->gc);
    EACH_THREAD (thread) {
        if (thread->timings != &thread->own_timings)
            thread->timings = place->threads + (thread->timings - vm_statistics->threads);
    }
    vm_statistics = place;
}

void timings_make_private(void)
{
    vm_move_statistics(&private_statistics);
}
