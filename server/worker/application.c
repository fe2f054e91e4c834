#include "server/worker/application.h"

#include "server/base/descriptors.h"
#include "server/base/monotonic.h"
#include "server/http/access_log.h"
#include "server/log/log.h"
#include "server/tls/tunnel.h"
#include "server/worker/forks.h"
#include "server/worker/rack.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

/* A runaway recursion has thousands of frames, and the first ones tell the story. */
enum {
    LONGEST_REPORT_LINES = 100
};

static value server_module;
static value rack_application;
static bool vm_is_up;

value application_module(void)
{
    return server_module;
}

value application_object(void)
{
    return rack_application;
}

static struct slice describe(value thrown)
{
    return vm_is_exception(thrown) ? application_bytes(vm_describe_exception(thrown))
                                   : slice_of("its thread was killed");
}

void application_report(const char *context, value thrown)
{
    struct slice report = describe(thrown);
    struct slice line = slice_split(&report, '\n');
    log_line("%s: %.*s", context, (int)line.length, line.bytes);
    for (int count = 0; report.length > 0 && count < LONGEST_REPORT_LINES; count++) {
        line = slice_trim(slice_split(&report, '\n'));
        log_line("    %.*s", (int)line.length, line.bytes);
    }
}

static bool attempt(const char *context, void (*body)(void *data), void *data)
{
    value thrown = vm_protect(body, data);
    forks_end_if_copy(thrown);
    if (thrown != 0) {
        application_report(context, thrown);
    }
    return thrown == 0;
}

static value server_log(value self, int argc, const value *argv)
{
    struct slice line = application_slice(vm_to_string(argv[0]));
    log_line("%.*s", (int)line.length, line.bytes);
    return vm_nil();
}

static value server_report(value self, int argc, const value *argv)
{
    forks_end_if_copy(argv[1]);
    application_report(vm_to_text(argv[0]), argv[1]);
    return vm_nil();
}

static value server_end_if_copy(value self, int argc, const value *argv)
{
    forks_end_if_copy(0);
    return vm_nil();
}

static value server_share(value self, int argc, const value *argv)
{
    if (!descriptor_set_mark(vm_to_int(argv[0]), DESCRIPTOR_SHARED)) {
        vm_raise_errno(errno, "Prong.share");
    }
    return vm_nil();
}

static const struct vm_method SERVER_METHODS[] = {
    {"log", server_log, 1},
    {"report", server_report, 2},
    {"end_if_copy", server_end_if_copy, 0},
    {"share", server_share, 1},
    {0},
};

struct loading {
    const struct release *release;
    const struct application_addresses *addresses;
};

static value url_of(const struct address *address)
{
    char text[ADDRESS_TEXT_SIZE];
    return address != NULL ? vm_text(address_format(address, text)) : vm_nil();
}

static void publish_addresses(const struct application_addresses *addresses)
{
    value urls = vm_array_new();
    for (size_t i = 0; addresses->listeners != NULL && i < addresses->listeners->count; i++) {
        vm_array_push(urls, url_of(&addresses->listeners->addresses[i]));
    }
    APPLICATION_CALL("publish_addresses", urls, url_of(addresses->admin),
                     addresses->token_file != NULL ? vm_text(addresses->token_file) : vm_nil());
}

static void load(void *data)
{
    const struct loading *loading = data;
    const struct release *release = loading->release;
    server_module = vm_define_module(vm_define_module(0, "Prong", NULL), "Server", SERVER_METHODS);
    rack_define_handles();
    vm_require("prong/server");
    publish_addresses(loading->addresses);
    vm_keep(&rack_application, 1);
    rack_application = APPLICATION_CALL("load_application", vm_text(release->rackup), vm_boolean(!release->is_single));
    rack_prepare_environment(&release->settings);
}

bool application_load(const struct release *release, const struct application_addresses *addresses,
                      struct problem *problem)
{
    const struct settings_runtime *runtime = &release->settings.runtime;
    vm_boot(&(struct vm_settings){.gc_pause_target_ns = runtime->gc_pause_target,
                                  .gvl_quantum_ns = runtime->gvl_quantum,
                                  .gvl_tick_ns = runtime->gvl_tick,
                                  .disable_jit = !runtime->jit,
                                  .writes_perf_map = runtime->jit_perf_map,
                                  .gvl_is_fifo = strcmp(runtime->gvl_policy, "fifo") == 0});
    vm_is_up = true;
    vm_set_program_name("prong");
    value thrown = vm_protect(load, &(struct loading){release, addresses});
    forks_end_if_copy(thrown);
    if (thrown == 0) {
        return true;
    }
    application_report("while loading", thrown);
    struct slice report = describe(thrown);
    return problem_set(problem, "%.*s", (int)slice_find(report, '\n'), report.bytes);
}

static void notify(void *method)
{
    vm_call(server_module, method, 0, NULL);
}

bool application_notify(struct vm_name *method)
{
    return attempt(method->text, notify, method);
}

bool application_check_gems(void)
{
    return vm_is_up && attempt("while checking the bundle", notify, VM_NAME("check_gems"));
}

static void seal(void *unused)
{
    vm_seal();
}

bool application_seal(void)
{
    return attempt("while sealing the heap", seal, NULL);
}

static void warm_up(void *paths)
{
    APPLICATION_CALL("warm_up", rack_application, vm_text(paths));
}

void application_warm_up(const char *paths)
{
    attempt("while warming up", warm_up, (void *)paths);
}

static void await_hijacked(void *deadline)
{
    int64_t left = (int64_t)(*(uint64_t *)deadline - monotonic_now());
    APPLICATION_CALL("await_hijacked", vm_integer(left / (int64_t)MILLISECOND_NS));
}

void application_await_hijacked(uint64_t deadline)
{
    attempt("while waiting for hijacked sockets", await_hijacked, &deadline);
}

static void call_fork(void *pid)
{
    *(pid_t *)pid = forks_fork();
}

bool application_prepare_to_fork(void)
{
    return application_notify(VM_NAME("before_fork")) && application_notify(VM_NAME("close_databases"));
}

pid_t application_fork(void)
{
    pid_t mold = getpid();
    pid_t pid = -1;
    attempt("while forking", call_fork, &pid);
    /* An override of _fork may fail in the child, which must not go on as a second mold. */
    if (pid != 0 && getpid() != mold) {
        _exit(EXIT_FAILURE);
    }
    if (pid == 0 && !application_notify(VM_NAME("reopen_databases"))) {
        log_flush();
        _exit(EXIT_FAILURE);
    }
    return pid;
}

static void await(void *descriptor)
{
    vm_wait_descriptor(*(int *)descriptor, POLLIN, VM_NO_DEADLINE);
}

bool application_await(int descriptor)
{
    return attempt("in the main thread", await, &descriptor);
}

void application_exit(int status)
{
    if (vm_is_up) {
        vm_finish(0);
    }
    tls_tunnel_settle();
    access_log_flush();
    log_flush();
    /* Threads that are stuck in a request may still be running, so the C library must not be torn down. */
    _exit(status);
}
