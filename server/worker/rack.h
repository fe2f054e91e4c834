/* Rack: turns a request into a call of the application, and its result into a response. All of it needs the GVL. */
#ifndef SERVER_WORKER_RACK_H
#define SERVER_WORKER_RACK_H

#include "server/http/access_log.h"
#include "server/worker/pool.h"
#include "vm/vm.h"

struct rack_outcome {
    enum http_ending ending;
    struct access_result result;
    bool failed;
    value kill; /* If the application killed its own thread, what must be thrown on once the request has ended. */
};

/* While the application loads. These may raise. */
void rack_define_handles(void);
void rack_prepare_environment(const struct settings *settings);

/* In a new worker, whose parent may have had some. */
void rack_forget_requests(void);

enum rack_interrupt {
    RACK_RAISE_IN_EXPIRED,
    RACK_RAISE_IN_ALL,
    RACK_KILL_ALL,
};

/* Raises Prong::RequestExpired in running requests, or kills their threads. It spares those that are cleaning up. */
void rack_interrupt(enum rack_interrupt kind);

/* Nothing that the application does escapes from this. Output that is left in the connection is the loop's to send. */
struct rack_outcome rack_serve(struct http_connection *connection, struct pool_thread *thread);

#endif
