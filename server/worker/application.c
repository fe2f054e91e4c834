#include "server/worker/application.h"
#include "vm/core/load/load.h"

#include "server/base/descriptors.h"
#include "server/base/monotonic.h"
#include "server/http/access_log.h"
#include "server/log/log.h"
#include "server/tls/tunnel.h"
#include "server/worker/forks.h"
#include "server/worker/rack.h"

#include <errno.h>
#include <unistd.h>

/* A runaway recursion has thousands of frames, and the first ones tell the story. */
enum {
    LONGEST_REPORT_LINES = 100
};

value application_module;
value application_object;
static bool vm_is_up;

static struct slice slice_of_string(value string)
{
    return (struct slice){string_bytes(string), (size_t)string_length(string)};
}

static struct slice describe(value thrown)
{
    return error_is_exception(thrown) ? slice_of_string(exception_report(thrown)) : slice_of("its thread was killed");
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

static bool attempt(const char *context, protected_function body, void *data)
{
    value thrown;
    error_protect(body, data, &thrown);
    forks_end_if_copy(thrown);
    if (thrown != 0) {
        application_report(context, thrown);
    }
    return thrown == 0;
}

static value server_log(value self, int argc, const value *argv)
{
    struct slice line = slice_of_string(convert_to_string(argv[0]));
    log_line("%.*s", (int)line.length, line.bytes);
    return VALUE_NIL;
}

static value server_report(value self, int argc, const value *argv)
{
    forks_end_if_copy(argv[1]);
    application_report(string_to_text(argv[0]), argv[1]);
    return VALUE_NIL;
}

static value server_end_if_copy(value self, int argc, const value *argv)
{
    forks_end_if_copy(0);
    return VALUE_NIL;
}

static value server_share(value self, int argc, const value *argv)
{
    if (!descriptor_set_mark(convert_to_int(argv[0]), DESCRIPTOR_SHARED)) {
        error_raise_errno(errno, "Prong.share");
    }
    return VALUE_NIL;
}

static const struct builtin SERVER_METHODS[] = {
    {"log", server_log, 1, 1, 0},
    {"report", server_report, 2, 2, 0},
    {"end_if_copy", server_end_if_copy, 0, 0, 0},
    {"share", server_share, 1, 1, 0},
    {0},
};

struct loading {
    const struct release *release;
    const struct application_addresses *addresses;
};

static value url_of(const struct address *address)
{
    char text[ADDRESS_TEXT_SIZE];
    return address != NULL ? string_from_text(address_format(address, text)) : VALUE_NIL;
}

static void publish_addresses(const struct application_addresses *addresses)
{
    value urls = array_new(0);
    for (size_t i = 0; addresses->listeners != NULL && i < addresses->listeners->count; i++) {
        array_push(urls, url_of(&addresses->listeners->addresses[i]));
    }
    CALL(application_module, "publish_addresses", urls, url_of(addresses->admin),
         addresses->token_file != NULL ? string_from_text(addresses->token_file) : VALUE_NIL);
}

static value load(void *data)
{
    const struct loading *loading = data;
    const struct release *release = loading->release;
    application_module = module_define(module_define(class_object, "Prong"), "Server");
    define_singleton_methods(application_module, SERVER_METHODS);
    rack_define_handles();
    feature_require(string_from_text("prong/server"));
    publish_addresses(loading->addresses);
    gc_add_root(&application_object);
    application_object =
        CALL(application_module, "load_application", string_from_text(release->rackup), boolean(!release->is_single));
    rack_prepare_environment(&release->settings);
    return VALUE_NIL;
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
    value thrown;
    error_protect(load, &(struct loading){release, addresses}, &thrown);
    forks_end_if_copy(thrown);
    if (thrown == 0) {
        return true;
    }
    application_report("while loading", thrown);
    struct slice report = describe(thrown);
    return problem_set(problem, "%.*s", (int)slice_find(report, '\n'), report.bytes);
}

static value notify(void *method)
{
    return call_method(application_module, *(value *)method, ARGUMENTS());
}

bool application_notify(value method)
{
    return attempt(symbol_text(method), notify, &method);
}

static value seal(void *unused)
{
    vm_seal();
    return VALUE_NIL;
}

bool application_seal(void)
{
    return attempt("while sealing the heap", seal, NULL);
}

static value warm_up(void *paths)
{
    return CALL(application_module, "warm_up", application_object, string_from_text(paths));
}

void application_warm_up(const char *paths)
{
    attempt("while warming up", warm_up, (void *)paths);
}

static value await_hijacked(void *deadline)
{
    int64_t left = (int64_t)(*(uint64_t *)deadline - monotonic_now());
    return CALL(application_module, "await_hijacked", fixnum(left / (int64_t)MILLISECOND_NS));
}

void application_await_hijacked(uint64_t deadline)
{
    attempt("while waiting for hijacked sockets", await_hijacked, &deadline);
}

static value call_fork(void *pid)
{
    value result = forks_fork();
    *(pid_t *)pid = is_fixnum(result) ? (pid_t)fixnum_value(result) : -1;
    return VALUE_NIL;
}

bool application_prepare_to_fork(void)
{
    return application_notify(SYM("before_fork")) && application_notify(SYM("close_databases"));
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
    if (pid == 0 && !application_notify(SYM("reopen_databases"))) {
        log_flush();
        _exit(EXIT_FAILURE);
    }
    return pid;
}

static value await(void *descriptor)
{
    thread_wait_descriptor(*(int *)descriptor, POLLIN, NO_DEADLINE);
    return VALUE_NIL;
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
