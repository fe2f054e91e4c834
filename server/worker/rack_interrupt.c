/*
 * Interrupts requests that have run out of time. The GVL guards the list, and an interrupt is sent in the same hold of
 * it that finds the request in the list. Each later step of rack.c starts by dropping what is still undelivered, so an
 * interrupt reaches neither the clean-up nor the thread's next request.
 */
#include "server/worker/exchange.h"

static LIST_HEAD(, exchange) interruptible;
static value expired_class;

void rack_define_errors(void)
{
    expired_class = class_define(module_define(class_object, "Prong"), "RequestExpired", error_runtime);
}

void rack_forget_requests(void)
{
    LIST_INIT(&interruptible);
}

void rack_allow_interrupt(struct exchange *exchange)
{
    exchange->ruby_thread = thread_current();
    LIST_INSERT_HEAD(&interruptible, exchange, link);
}

void rack_forbid_interrupt(struct exchange *exchange)
{
    LIST_REMOVE(exchange, link);
}

/* Only once, because a second exception would cut the `ensure` that the first has started. */
static void raise_in(struct exchange *exchange, const char *message)
{
    if (!exchange->was_interrupted && !exchange->may_be_closing) {
        vm_interrupt_thread(exchange->ruby_thread, error_new(expired_class, string_from_text(message)));
        exchange->was_interrupted = true;
    }
}

static value interrupt_each(void *data)
{
    enum rack_interrupt kind = *(enum rack_interrupt *)data;
    struct exchange *exchange;
    LIST_FOREACH(exchange, &interruptible, link)
    {
        if (kind == RACK_KILL_ALL) {
            vm_interrupt_thread(exchange->ruby_thread, 0);
            exchange->was_interrupted = true;
        } else if (kind == RACK_RAISE_IN_ALL) {
            raise_in(exchange, "the worker is stopping, and timeout.drain has passed");
        } else if (pool_has_expired(exchange->thread)) {
            raise_in(exchange, "the request ran past timeout.request");
        }
    }
    return VALUE_NIL;
}

void rack_interrupt(enum rack_interrupt kind)
{
    value out_of_memory;
    error_protect(interrupt_each, &kind, &out_of_memory);
}
