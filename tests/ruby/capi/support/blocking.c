/* An extension that works without the GVL, as database drivers and ffi do. */
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

#include "abi.h"

void *rb_thread_call_without_gvl(void *(*function)(void *), void *data, void (*unblock)(void *), void *unblock_data);
void *rb_thread_call_with_gvl(void *(*function)(void *), void *data);
int ruby_thread_has_gvl_p(void);
int ruby_native_thread_p(void);
VALUE rb_thread_create(VALUE (*function)(void *), void *data);
VALUE rb_str_new_cstr(const char *text);
VALUE rb_ary_new_from_args(long count, ...);
unsigned rb_postponed_job_preregister(unsigned flags, void (*function)(void *), void *data);
void rb_postponed_job_trigger(unsigned handle);

static VALUE boolean(int condition)
{
    return condition ? ABI_TRUE : ABI_FALSE;
}

static VALUE call(VALUE callable, int argc, const VALUE *argv)
{
    return rb_funcallv(callable, rb_intern("call"), argc, argv);
}

/* A wait that no signal ends */

struct gate {
    pthread_mutex_t lock;
    pthread_cond_t opened;
    int is_open;
    int announcement; /* A descriptor that gets a byte once the wait has begun, or -1. */
};

#define GATE(descriptor) \
    { \
        PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, 0, descriptor \
    }

static void *await_gate(void *data)
{
    struct gate *gate = data;
    pthread_mutex_lock(&gate->lock);
    int is_announced = gate->announcement < 0 || write(gate->announcement, "w", 1) == 1;
    while (is_announced && !gate->is_open)
        pthread_cond_wait(&gate->opened, &gate->lock);
    pthread_mutex_unlock(&gate->lock);
    return NULL;
}

static void open_gate(void *data)
{
    struct gate *gate = data;
    pthread_mutex_lock(&gate->lock);
    gate->is_open = 1;
    pthread_cond_signal(&gate->opened);
    pthread_mutex_unlock(&gate->lock);
}

static VALUE wait_for_unblocker(VALUE self, VALUE announcement)
{
    struct gate gate = GATE((int)FIX2LONG(announcement));
    rb_thread_call_without_gvl(await_gate, &gate, open_gate, &gate);
    return boolean(gate.is_open);
}

/* A wait that a signal ends */

static void *announce_and_pause(void *announcement)
{
    return write((int)FIX2LONG(announcement), "w", 1) == 1 && pause() < 0 ? (void *)INT2FIX(errno) : NULL;
}

static VALUE wait_for_signal(VALUE self, VALUE announcement)
{
    return (VALUE)rb_thread_call_without_gvl(announce_and_pause, (void *)announcement, (void (*)(void *)) - 1, NULL);
}

static void *nap(void *microseconds)
{
    usleep((useconds_t)FIX2LONG(microseconds));
    return NULL;
}

static VALUE sleep_outside(VALUE self, VALUE microseconds)
{
    rb_thread_call_without_gvl(nap, (void *)microseconds, NULL, NULL);
    return ABI_NIL;
}

/* Taking the GVL back */

struct visit {
    VALUE callable;
    VALUE result;
    int had_gvl_outside;
    int had_gvl_inside;
};

static void *visit_ruby(void *data)
{
    struct visit *visit = data;
    visit->had_gvl_inside = ruby_thread_has_gvl_p();
    visit->result = call(visit->callable, 0, NULL);
    return NULL;
}

static void *visit_twice(void *data)
{
    struct visit *visit = data;
    for (int i = 0; i < 2; i++) {
        rb_thread_call_with_gvl(visit_ruby, visit);
        visit->had_gvl_outside |= ruby_thread_has_gvl_p();
        usleep(200);
    }
    return NULL;
}

/* Only this frame holds the string and the result meanwhile. */
static VALUE call_back(VALUE self, VALUE callable)
{
    VALUE held = rb_str_new_cstr("held by a C frame");
    struct visit visit = {.callable = callable};
    rb_thread_call_without_gvl(visit_twice, &visit, (void (*)(void *)) - 1, NULL);
    return rb_ary_new_from_args(4, visit.result, held, boolean(visit.had_gvl_outside), boolean(visit.had_gvl_inside));
}

/* A callback from a foreign thread, which hands it to a Ruby thread and waits for the answer */

struct relay {
    VALUE callable;
    struct gate asked;
    struct gate answered;
    VALUE was_ruby_thread;
    VALUE result;
};

static void *ask(void *data)
{
    struct relay *relay = data;
    relay->was_ruby_thread = boolean(ruby_native_thread_p() || ruby_thread_has_gvl_p());
    open_gate(&relay->asked);
    return await_gate(&relay->answered);
}

static VALUE answer(void *data)
{
    struct relay *relay = data;
    rb_thread_call_without_gvl(await_gate, &relay->asked, open_gate, &relay->asked);
    relay->result = call(relay->callable, 1, &relay->was_ruby_thread);
    open_gate(&relay->answered);
    return ABI_NIL;
}

static void *run_foreign_thread(void *relay)
{
    pthread_t id;
    if (pthread_create(&id, NULL, ask, relay) == 0)
        pthread_join(id, NULL);
    return NULL;
}

static VALUE call_from_foreign_thread(VALUE self, VALUE callable)
{
    struct relay relay = {callable, GATE(-1), GATE(-1), ABI_NIL, ABI_NIL};
    VALUE thread = rb_thread_create(answer, &relay);
    rb_thread_call_without_gvl(run_foreign_thread, &relay, NULL, NULL);
    rb_funcallv(thread, rb_intern("join"), 0, NULL);
    return relay.result;
}

/* A job that a signal handler postpones */

static unsigned job;

static void run_job(void *callable)
{
    call((VALUE)callable, 0, NULL);
}

static void trigger_job(int number)
{
    rb_postponed_job_trigger(job);
}

static VALUE postpone_from_handler(VALUE self, VALUE callable)
{
    job = rb_postponed_job_preregister(0, run_job, (void *)callable);
    void (*before)(int) = signal(SIGPROF, trigger_job);
    raise(SIGPROF);
    signal(SIGPROF, before);
    return ABI_NIL;
}

void Init_blocking(void)
{
    VALUE module = rb_define_module("Blocking");
    rb_define_module_function(module, "wait_for_unblocker", wait_for_unblocker, 1);
    rb_define_module_function(module, "wait_for_signal", wait_for_signal, 1);
    rb_define_module_function(module, "sleep_outside", sleep_outside, 1);
    rb_define_module_function(module, "call_back", call_back, 1);
    rb_define_module_function(module, "call_from_foreign_thread", call_from_foreign_thread, 1);
    rb_define_module_function(module, "postpone_from_handler", postpone_from_handler, 1);
}
