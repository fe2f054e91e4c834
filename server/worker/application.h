/*
 * The application's life in the VM: loading, hooks, forking and exit. Everything here needs the GVL, and nothing
 * raises: what the application throws is logged. The Ruby half is vm/lib/std/prong/server.rb.
 */
#ifndef SERVER_WORKER_APPLICATION_H
#define SERVER_WORKER_APPLICATION_H

#include "server/process/listener.h"
#include "server/worker/release.h"
#include "vm/vm.h"

#include <sys/types.h>

extern value application_module; /* Prong::Server */
extern value application_object; /* What the rackup file runs. */

/* Where the server can be reached, for Prong.urls, .admin_url and .admin_token_file. Any of them may be NULL. */
struct application_addresses {
    const struct listeners *listeners;
    const struct address *admin;
    const char *token_file;
};

/* Boots the VM, and loads the rackup file. */
bool application_load(const struct release *release, const struct application_addresses *addresses,
                      struct problem *problem);

/* Requests each of the paths, which spaces separate. A request that fails is logged, and stops nothing. */
void application_warm_up(const char *paths);

bool application_seal(void);

/* Runs the before_fork hooks, and closes the databases that no child may inherit. Returns false if either raised. */
bool application_prepare_to_fork(void);

/* The child gives up the application's connections. Returns -1 on failure. */
pid_t application_fork(void);

/* Calls a method of Prong::Server. Returns false if it raised. */
bool application_notify(value method);

/* Waits, on the main thread, until a descriptor is readable. Returns false if an exception ended the wait. */
bool application_await(int descriptor);

/* Waits until the application has closed the sockets that it hijacked, or until the deadline. */
void application_await_hijacked(uint64_t deadline);

/* Logs what was thrown, with its backtrace. */
void application_report(const char *context, value thrown);

_Noreturn void application_exit(int status);

#endif
