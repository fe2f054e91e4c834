#include "server/process/loop.h"

#include "server/base/monotonic.h"
#include "server/log/log.h"

#include <errno.h>
#include <string.h>
#include <time.h>

enum {
    /* Short beside any timeout, and long enough not to spin. */
    MEMORY_RETRY_NS = 5000000
};

static void *require(void *made)
{
    if (made == NULL) {
        log_fatal("cannot set up the event loop: %s", strerror(errno));
    }
    return made;
}

struct event_base *loop_new(void)
{
    struct event_config *config = require(event_config_new());
    event_config_set_flag(config, EVENT_BASE_FLAG_NOLOCK | EVENT_BASE_FLAG_IGNORE_ENV);
    struct event_base *base = require(event_base_new_with_config(config));
    event_config_free(config);
    return base;
}

/* Memory runs short for a moment, as when a worker is being killed for it. */
static void wait_for_memory(void)
{
    if (errno != ENOMEM) {
        require(NULL);
    }
    log_sparingly("the event loop is waiting for memory");
    nanosleep(&(struct timespec){.tv_nsec = MEMORY_RETRY_NS}, NULL);
}

struct event *loop_try_watch(struct event_base *base, int descriptor, event_callback_fn callback, void *data)
{
    struct event *event = event_new(base, descriptor, EV_READ | EV_PERSIST, callback, data);
    if (event != NULL && event_add(event, NULL) != 0) {
        int error = errno;
        event_free(event);
        errno = error;
        return NULL;
    }
    return event;
}

struct event *loop_watch(struct event_base *base, int descriptor, event_callback_fn callback, void *data)
{
    struct event *event;
    while ((event = loop_try_watch(base, descriptor, callback, data)) == NULL) {
        wait_for_memory();
    }
    return event;
}

struct event *loop_timer(struct event_base *base, event_callback_fn callback, void *data)
{
    struct event *timer;
    while ((timer = evtimer_new(base, callback, data)) == NULL) {
        wait_for_memory();
    }
    return timer;
}

void loop_arm(struct event *timer, uint64_t nanoseconds)
{
    struct timeval delay = monotonic_timeval(nanoseconds);
    while (event_add(timer, &delay) != 0) {
        wait_for_memory();
    }
}
