/* Recording each change of a thread's state where another process can read it. */
#include "vm/base/statistics.h"

#include <string.h>

#include "vm/base/clock.h"

enum {
    /* A writer that was stopped in the middle of a change must not hold a reader up. */
    READ_ATTEMPTS = 100
};

struct vm_statistics vm_private_statistics;
struct vm_statistics *vm_statistics = &vm_private_statistics;

static void step_sequence(struct thread_statistics *row)
{
    atomic_thread_fence(memory_order_release);
    atomic_store_explicit(&row->sequence, atomic_load_explicit(&row->sequence, memory_order_relaxed) + 1,
                          memory_order_relaxed);
    atomic_thread_fence(memory_order_release);
}

static void record_event(const struct thread_statistics *row)
{
    struct timeline *timeline = &vm_statistics->timeline;
    if (row->since_ns >= atomic_load_explicit(&timeline->record_until_ns, memory_order_relaxed))
        return;
    uint64_t count = atomic_load_explicit(&timeline->event_count, memory_order_relaxed);
    timeline->events[count % TIMELINE_EVENTS] = (struct timeline_event){row->since_ns, (uint32_t)row->id, row->state};
    atomic_store_explicit(&timeline->event_count, count + 1, memory_order_release);
}

void timeline_enter(struct thread_statistics *row, enum thread_state state, uint64_t now)
{
    bool has_ended = row->state == THREAD_UNUSED;
    state = has_ended ? THREAD_UNUSED : state;
    now = now > row->since_ns ? now : row->since_ns;
    step_sequence(row);
    row->spent_ns[row->state] += now - row->since_ns;
    row->since_ns = now;
    row->state = state;
    step_sequence(row);
    /* A thread's end is not under the GVL's mutex, which is what orders the events. Its last release records it. */
    if (state != THREAD_UNUSED || has_ended)
        record_event(row);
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
