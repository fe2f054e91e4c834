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
    expired_class = vm_define_error(vm_define_module(0, "Prong", NULL), "RequestExpired");
}

void rack_forget_requests(void)
{
    LIST_INIT(&interruptible);
}

void rack_allow_interrupt(struct exchange *exchange)
{
    exchange->ruby_thread = vm_current_thread();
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
        vm_raise_in_thread(exchange->ruby_thread, expired_class, message);
        exchange->was_interrupted = true;
    }
}

static void interrupt_each(void *data)
{
    enum rack_interrupt kind = *(enum rack_interrupt *)data;
    struct exchange *exchange;
    LIST_FOREACH(exchange, &interruptible, link)
    {
        if (kind == RACK_KILL_ALL) {
            vm_kill_thread(exchange->ruby_thread);
            exchange->was_interrupted = true;
        } else if (kind == RACK_RAISE_IN_ALL) {
            raise_in(exchange, "the worker is stopping, and timeout.drain has passed");
        } else if (pool_has_expired(exchange->thread)) {
            raise_in(exchange, "the request ran past timeout.request");
        }
    }
}

void rack_interrupt(enum rack_interrupt kind)
{
    /* All that it can throw is a lack of memory. */
    vm_protect(interrupt_each, &kind);
}
