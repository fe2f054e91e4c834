#include "server/loop.h"

#include "server/log.h"
#include "server/monotonic.h"

#include <errno.h>
#include <string.h>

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

struct event *loop_watch(struct event_base *base, int descriptor, event_callback_fn callback, void *data)
{
    struct event *event = require(event_new(base, descriptor, EV_READ | EV_PERSIST, callback, data));
    return require(event_add(event, NULL) == 0 ? event : NULL);
}

struct event *loop_timer(struct event_base *base, event_callback_fn callback, void *data)
{
    return require(evtimer_new(base, callback, data));
}

void loop_arm(struct event *timer, uint64_t nanoseconds)
{
    struct timeval delay = monotonic_timeval(nanoseconds);
    require(event_add(timer, &delay) == 0 ? timer : NULL);
}
