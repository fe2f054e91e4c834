/* What a host does with threads and the GVL. */
#include "vm/thread/gvl.h"
#include "vm/vm.h"

bool vm_gvl_is_contended(void)
{
    return gvl_is_contended();
}

void vm_yield_gvl(void)
{
    thread_yield_gvl();
}

bool vm_defer_interrupts(bool deferred)
{
    return thread_defer_interrupts(deferred);
}

void vm_discard_interrupts(void)
{
    thread_discard_interrupts();
}

value vm_start_thread(const char *name, void (*function)(void *data), void *data)
{
    return thread_start_for_host(name, function, data);
}

void vm_interrupt_thread(value thread, value exception)
{
    thread_interrupt_for_host(thread, exception);
}

void vm_await_job(void (*function)(void *data), void *data)
{
    thread_await_job(function, data);
}

void vm_with_gvl(void (*function)(void *data), void *data)
{
    thread_with_gvl(function, data);
}

void vm_move_statistics(struct vm_statistics *place)
{
    timings_move(place);
}

const struct thread_statistics *vm_own_timings(void)
{
    return timings_of_current_thread();
}

void vm_each_thread(void (*visit)(value thread, const struct thread_statistics *row, void *data), void *data)
{
    timings_each_thread(visit, data);
}

void vm_set_before_blocking(void (*hook)(void))
{
    thread_set_before_blocking(hook);
}
