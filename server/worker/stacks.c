#include "server/worker/stacks.h"

#include "server/base/monotonic.h"
#include "server/figures/text.h"
#include "server/worker/application.h"
#include "server/worker/pool.h"

#include <ctype.h>
#include <stdlib.h>
#include <sys/param.h>

/* 99 a second, so that the samples do not fall in step with the application's timers. */
static const uint64_t SAMPLE_INTERVAL_NS = SECOND_NS / 99;

/* The innermost frames that are read. A runaway recursion must not make each reading a long pause. */
enum {
    MOST_FRAMES = 500
};

/* The query is left out, because it often holds secrets. */
static void describe_request(const struct http_request *request, uint64_t started, void *thread)
{
    json_object_set_new(thread, "request",
                        json_pack("{s:o, s:o, s:I}", "method",
                                  text_to_json(http_request_text(request, request->method)), "path",
                                  text_to_json(http_request_text(request, request->path)), "elapsed_ns",
                                  (json_int_t)(monotonic_now() - started)));
}

struct reading {
    uint64_t holder; /* The thread that had the GVL before the reader took it, or 0. */
    json_t *result;
    uint64_t asked_at; /* For a profile: when it asked for the GVL. */
};

static uint64_t find_holder(void)
{
    for (size_t i = 0; i < vm_statistics->thread_rows_used; i++) {
        if (vm_statistics->threads[i].state == THREAD_RUNNING) {
            return vm_statistics->threads[i].id;
        }
    }
    return 0;
}

static json_t *add_thread(json_t *threads, const struct thread_statistics *row, uint32_t state)
{
    json_t *entry = json_pack("{s:I, s:o, s:s, s:n}", "id", (json_int_t)row->id, "name", text_thread_name(row), "state",
                              text_thread_state(state), "request");
    pool_visit_request(row, describe_request, entry);
    return json_array_append_new(threads, entry) == 0 ? entry : NULL;
}

static void describe_thread(value thread, const struct thread_statistics *row, void *data)
{
    struct reading *reading = data;
    value captured;
    long depth = vm_capture_stack(thread, &captured);
    json_t *lines = json_array();
    for (long i = 0; i < MIN(depth, MOST_FRAMES); i++) {
        json_array_append_new(lines, text_to_json(application_bytes(vm_stack_line(captured, i))));
    }
    json_t *entry = add_thread(reading->result, row, row->id == reading->holder ? THREAD_RUNNING : row->state);
    json_object_set_new(entry, "depth", json_integer(depth));
    json_object_set_new(entry, "backtrace", lines);
}

static void describe_threads(void *reading)
{
    vm_each_thread(describe_thread, reading);
}

static bool write_threads(FILE *output, json_t *threads)
{
    json_t *answer = json_pack("{s:o}", "threads", threads);
    bool is_written =
        json_dumpf(answer, output, JSON_COMPACT) == 0 && fputc('\n', output) != EOF && fflush(output) == 0;
    json_decref(answer);
    return is_written;
}

static json_t *list_threads_without_gvl(void)
{
    json_t *threads = json_array();
    for (size_t i = 0; i < vm_statistics->thread_rows_used; i++) {
        if (vm_statistics->threads[i].state != THREAD_UNUSED) {
            add_thread(threads, &vm_statistics->threads[i], vm_statistics->threads[i].state);
        }
    }
    return threads;
}

bool stacks_write_backtraces(FILE *output)
{
    if (!write_threads(output, list_threads_without_gvl())) {
        return false;
    }
    struct reading reading = {.holder = find_holder(), .result = json_array()};
    vm_with_gvl(describe_threads, &reading);
    return write_threads(output, reading.result);
}

/* The folded format has no escapes, so what would end a frame or a line is replaced. */
static void append_name(struct buffer *stack, struct slice name)
{
    for (size_t i = 0; i < name.length; i++) {
        bool is_special = name.bytes[i] == ';' || iscntrl((unsigned char)name.bytes[i]);
        buffer_append(stack, (struct slice){is_special ? "?" : &name.bytes[i], 1});
    }
}

static void append_frame(struct buffer *stack, struct vm_frame frame)
{
    buffer_append_text(stack, ";");
    append_name(stack, application_bytes(frame.label));
    buffer_append_text(stack, " (");
    append_name(stack, application_bytes(frame.path));
    buffer_append_text(stack, frame.line < 0 ? ":-" : ":");
    buffer_append_number(stack, (uint64_t)labs(frame.line), 10);
    buffer_append_text(stack, ")");
}

static void count_stack(value thread, const struct thread_statistics *row, void *data)
{
    struct reading *reading = data;
    if (row->id != reading->holder) {
        return;
    }
    struct buffer stack = {0};
    append_name(&stack, slice_of(row->name[0] != '\0' ? row->name : "unnamed thread"));
    value captured;
    long depth = vm_capture_stack(thread, &captured);
    for (long i = MIN(depth, MOST_FRAMES) - 1; i >= 0; i--) {
        append_frame(&stack, vm_stack_frame(captured, i));
    }
    json_t *text = text_to_json(buffer_contents(&stack));
    const char *key = json_string_value(text);
    json_int_t count = json_integer_value(json_object_get(reading->result, key));
    /* C code that never polls has kept the GVL through the samples that were due meanwhile. */
    uint64_t missed = (monotonic_now() - reading->asked_at) / SAMPLE_INTERVAL_NS;
    json_object_set_new(reading->result, key, json_integer(count + 1 + (json_int_t)missed));
    json_decref(text);
    buffer_free(&stack);
}

static void take_sample(void *reading)
{
    vm_each_thread(count_stack, reading);
}

bool stacks_write_profile(FILE *output, uint64_t duration_ns)
{
    struct reading reading = {.result = json_object()};
    uint64_t due = monotonic_now();
    for (uint64_t end = due + duration_ns; due < end; due = MAX(due + SAMPLE_INTERVAL_NS, monotonic_now())) {
        struct timespec wake = monotonic_timespec(due);
        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &wake, NULL);
        reading.holder = find_holder();
        reading.asked_at = monotonic_now();
        if (reading.holder != 0) {
            vm_with_gvl(take_sample, &reading);
        }
    }
    const char *stack;
    json_t *count;
    json_object_foreach(reading.result, stack, count)
    {
        fprintf(output, "%s %" JSON_INTEGER_FORMAT "\n", stack, json_integer_value(count));
    }
    json_decref(reading.result);
    return ferror(output) == 0;
}
