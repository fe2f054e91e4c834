/*
 * The application's life in the VM: loading, hooks, forking and exit. Everything here needs the GVL, and nothing
 * raises unless it says so: what the application throws is logged. The Ruby half is vm/lib/std/prong/server.rb.
 */
#ifndef SERVER_WORKER_APPLICATION_H
#define SERVER_WORKER_APPLICATION_H

#include "server/base/slice.h"
#include "server/process/listener.h"
#include "server/worker/release.h"
#include "vm/vm.h"

#include <sys/types.h>

/* Prong::Server, and what the rackup file runs. */
value application_module(void);
value application_object(void);

/* APPLICATION_CALL("name", arguments...) calls a method of Prong::Server, and may raise. */
#define APPLICATION_CALL(...) VM_CALL(application_module(), __VA_ARGS__)

static inline struct slice application_bytes(struct vm_bytes text)
{
    return (struct slice){text.bytes, text.length};
}

/* `bytes` is NULL if the object is not a String. */
static inline struct slice application_slice(value object)
{
    return application_bytes(vm_string_bytes(object));
}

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
bool application_notify(struct vm_name *method);
/* Prints what Prong makes of the bundle's extensions. False if the application needs one that cannot load. */
bool application_check_gems(void);

/* Waits, on the main thread, until a descriptor is readable. Returns false if an exception ended the wait. */
bool application_await(int descriptor);

/* Waits until the application has closed the sockets that it hijacked, or until the deadline. */
void application_await_hijacked(uint64_t deadline);

/* Logs what was thrown, with its backtrace. */
void application_report(const char *context, value thrown);

_Noreturn void application_exit(int status);

#endif
