/* Thread::Queue and Thread::SizedQueue. */
#include "vm/base/clock.h"
#include "vm/data/array.h"
#include "vm/data/core_classes.h"
#include "vm/data/number.h"
#include "vm/interp/call.h"
#include "vm/interp/convert.h"
#include "vm/interp/method_table.h"
#include "vm/thread/internal.h"

struct queue {
    struct native native;
    value items;
    long limit; /* LONG_MAX in a plain Queue. */
    bool closed;
    struct wait_queue takers;
    struct wait_queue givers;
};

static value error_closed_queue;

static void trace_queue(void *native, struct gc_visitor *visitor)
{
    gc_visit(visitor, &((struct queue *)native)->items);
}

static const struct native_type queue_type = {.name = "queue", .trace = trace_queue};

static value queue_allocate(value klass)
{
    struct queue *queue = native_new(klass, &queue_type, sizeof *queue);
    queue->limit = LONG_MAX;
    STORE(queue, queue->items, array_new(0));
    return (value)queue;
}

static struct queue *queue_of(value self)
{
    return native_get(self, &queue_type);
}

static value queue_initialize(value self, int argc, const value *argv)
{
    if (argc > 0) {
        value items = convert_to_class(argv[0], class_array, SYM("to_a"));
        array_append_values(queue_of(self)->items, array_length(items), array_items(items));
    }
    return self;
}

struct patience {
    bool blocks;
    uint64_t deadline;
};

/* Reads `non_block = false, timeout: nil`. */
static struct patience read_patience(int argc, const value *argv, int skipped)
{
    value timeout = VALUE_UNDEFINED;
    if (argc > skipped)
        keywords_extract(keywords_take(&argc, argv), 1, (value[]){SYM("timeout")}, &timeout);
    arguments_check_count(argc, skipped, skipped + 1);
    bool blocks = argc == skipped || !is_truthy(argv[skipped]);
    if (is_undefined(timeout) || is_nil(timeout))
        return (struct patience){blocks, NO_DEADLINE};
    if (!blocks)
        error_raise(error_argument, "can't set a timeout if non_block is enabled");
    if (!is_kind_of(timeout, class_numeric))
        error_raise(error_type,
                    is_string(timeout) ? "no implicit conversion to float from string"
                                       : "no implicit conversion to float from %K",
                    timeout);
    return (struct patience){true, convert_to_double(timeout) <= 0 ? 0 : deadline_from_interval(timeout)};
}

static value give(value self, value item, struct patience patience)
{
    struct queue *queue = queue_of(self);
    while (!queue->closed && array_length(queue->items) >= queue->limit) {
        if (!patience.blocks)
            error_raise(error_thread, "queue full");
        if (!wait_queue_sleep(&queue->givers, patience.deadline))
            return VALUE_NIL;
    }
    if (queue->closed)
        error_raise(error_closed_queue, "queue closed");
    array_push(queue->items, item);
    wait_queue_wake_one(&queue->takers);
    return self;
}

static value queue_push(value self, int argc, const value *argv)
{
    return give(self, argv[0], (struct patience){true, NO_DEADLINE});
}

static value sized_queue_push(value self, int argc, const value *argv)
{
    return give(self, argv[0], read_patience(argc, argv, 1));
}

static value queue_pop(value self, int argc, const value *argv)
{
    struct queue *queue = queue_of(self);
    struct patience patience = read_patience(argc, argv, 0);
    while (array_length(queue->items) == 0) {
        if (!patience.blocks)
            error_raise(error_thread, "queue empty");
        if (queue->closed || !wait_queue_sleep(&queue->takers, patience.deadline))
            return VALUE_NIL;
    }
    wait_queue_wake_one(&queue->givers);
    return array_shift(queue->items);
}

static value queue_close(value self, int argc, const value *argv)
{
    queue_of(self)->closed = true;
    wait_queue_wake_all(&queue_of(self)->takers);
    wait_queue_wake_all(&queue_of(self)->givers);
    return self;
}

static value queue_is_closed(value self, int argc, const value *argv)
{
    return boolean(queue_of(self)->closed);
}

static value queue_length(value self, int argc, const value *argv)
{
    return fixnum(array_length(queue_of(self)->items));
}

static value queue_is_empty(value self, int argc, const value *argv)
{
    return boolean(array_length(queue_of(self)->items) == 0);
}

static value queue_clear(value self, int argc, const value *argv)
{
    array_clear(queue_of(self)->items);
    wait_queue_wake_all(&queue_of(self)->givers);
    return self;
}

static value queue_waiting_count(value self, int argc, const value *argv)
{
    return fixnum((long)(wait_queue_length(&queue_of(self)->takers) + wait_queue_length(&queue_of(self)->givers)));
}

static value queue_freeze(value self, int argc, const value *argv)
{
    error_raise(error_type, "cannot freeze %I", self);
}

static value sized_queue_limit(value self, int argc, const value *argv)
{
    return integer_from_long(queue_of(self)->limit);
}

static value sized_queue_set_limit(value self, int argc, const value *argv)
{
    long limit = convert_to_long(argv[0]);
    if (limit <= 0)
        error_raise(error_argument, "queue size must be positive");
    queue_of(self)->limit = limit;
    wait_queue_wake_all(&queue_of(self)->givers);
    return argv[0];
}

static const struct builtin queue_methods[] = {
    {"initialize", queue_initialize, 0, 1, 0},
    {"push", queue_push, 1, 1, 0},
    {"<<", queue_push, 1, 1, 0},
    {"enq", queue_push, 1, 1, 0},
    {"pop", queue_pop, 0, 2, 0},
    {"shift", queue_pop, 0, 2, 0},
    {"deq", queue_pop, 0, 2, 0},
    {"close", queue_close, 0, 0, 0},
    {"closed?", queue_is_closed, 0, 0, BUILTIN_LEAF},
    {"length", queue_length, 0, 0, BUILTIN_LEAF},
    {"size", queue_length, 0, 0, BUILTIN_LEAF},
    {"empty?", queue_is_empty, 0, 0, BUILTIN_LEAF},
    {"clear", queue_clear, 0, 0, 0},
    {"num_waiting", queue_waiting_count, 0, 0, BUILTIN_LEAF},
    {"freeze", queue_freeze, 0, 0, 0},
    {0},
};

static const struct builtin sized_queue_methods[] = {
    {"initialize", sized_queue_set_limit, 1, 1, 0},
    {"push", sized_queue_push, 1, 3, 0},
    {"<<", sized_queue_push, 1, 3, 0},
    {"enq", sized_queue_push, 1, 3, 0},
    {"max", sized_queue_limit, 0, 0, BUILTIN_LEAF},
    {"max=", sized_queue_set_limit, 1, 1, 0},
    {0},
};

void queue_methods_define(void)
{
    error_closed_queue = class_define(class_object, "ClosedQueueError", error_stop_iteration);
    value queue = class_define(class_thread, "Queue", class_object);
    constant_define(class_object, "Queue", queue);
    class_set_allocator(queue, queue_allocate);
    define_methods(queue, queue_methods);
    value sized_queue = class_define(class_thread, "SizedQueue", queue);
    constant_define(class_object, "SizedQueue", sized_queue);
    define_methods(sized_queue, sized_queue_methods);
}
