#include "server/supervisor/systemd.h"

#include "server/base/monotonic.h"
#include "server/process/loop.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <systemd/sd-daemon.h>

static struct event *watchdog_timer;
static uint64_t watchdog_interval;

bool systemd_adopt_sockets(struct listeners *listeners, const struct address_list *bind, struct problem *problem)
{
    int count = sd_listen_fds(true);
    if (count < 0) {
        return problem_set(problem, "cannot take systemd's sockets: %s", strerror(-count));
    }
    if (count > ADDRESS_LIST_SIZE) {
        return problem_set(problem, "systemd has passed %d sockets, and at most %d are taken", count,
                           ADDRESS_LIST_SIZE);
    }
    for (int socket = SD_LISTEN_FDS_START; socket < SD_LISTEN_FDS_START + count; socket++) {
        if (sd_is_socket(socket, AF_UNSPEC, SOCK_STREAM, true) <= 0) {
            return problem_set(problem, "systemd's socket %d is not listening; use ListenStream= and Accept=no",
                               socket);
        }
        if (!listeners_adopt(listeners, socket, bind, problem)) {
            return false;
        }
    }
    return true;
}

static void on_watchdog(evutil_socket_t unused, short what, void *data)
{
    sd_notify(false, "WATCHDOG=1");
    loop_arm(watchdog_timer, watchdog_interval);
}

void systemd_start_watchdog(struct event_base *base)
{
    uint64_t microseconds;
    if (sd_watchdog_enabled(false, &microseconds) > 0) {
        watchdog_interval = microseconds * MICROSECOND_NS / 2;
        watchdog_timer = loop_timer(base, on_watchdog, NULL);
        loop_arm(watchdog_timer, watchdog_interval);
    }
}

void systemd_notify_ready(unsigned generation)
{
    sd_notifyf(false, "READY=1\nSTATUS=Serving generation %u", generation);
}

void systemd_notify_reloading(void)
{
    sd_notifyf(false, "RELOADING=1\nMONOTONIC_USEC=%" PRIu64, monotonic_now() / MICROSECOND_NS);
}

void systemd_notify_stopping(void)
{
    sd_notify(false, "STOPPING=1\nSTATUS=Draining");
}

void systemd_forget(void)
{
    unsetenv("NOTIFY_SOCKET");
    unsetenv("WATCHDOG_USEC");
    unsetenv("WATCHDOG_PID");
}
