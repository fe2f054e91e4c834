/* A host's threads: starting and interrupting them, and giving up and taking the GVL. */
#include "vm/host/internal.h"
#include "vm/thread/lifetime.h"

_Static_assert(VM_NO_DEADLINE == NO_DEADLINE, "deadlines are passed on as they are");

value vm_current_thread(void)
{
    return thread_current();
}

value vm_start_thread(const char *name, void (*function)(void *data), void *data)
{
    return thread_start_for_host(name, function, data);
}

void vm_raise_in_thread(value thread, value klass, const char *message)
{
    thread_interrupt_for_host(thread, error_new(klass, string_from_text(message)));
}

void vm_kill_thread(value thread)
{
    thread_interrupt_for_host(thread, 0);
}

bool vm_defer_interrupts(bool deferred)
{
    return thread_defer_interrupts(deferred);
}

void vm_discard_interrupts(void)
{
    thread_discard_interrupts();
}

int vm_wait_descriptor(int descriptor, int events, uint64_t deadline)
{
    return thread_wait_descriptor(descriptor, events, deadline);
}

void vm_without_gvl(void (*function)(void *data), void *data)
{
    thread_without_gvl_uninterrupted(function, data);
}

void vm_await_job(void (*function)(void *data), void *data)
{
    thread_await_job(function, data);
}

void vm_set_before_blocking(void (*hook)(void))
{
    thread_set_before_blocking(hook);
}

void vm_with_gvl(void (*function)(void *data), void *data)
{
    thread_with_gvl(function, data);
}
