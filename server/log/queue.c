#include "server/log/queue.h"

#include "server/base/monotonic.h"
#include "server/base/service_thread.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    /* Some thousands of lines: seconds of a busy application's. Pages that are never reached cost no memory. */
    BATCH_SIZE = 1024 * 1024,
    /* A batch this large is worth its write, and leaves room for what comes meanwhile. */
    WORTHWHILE_SIZE = 32 * 1024,
};

struct queue {
    const struct queue_sink *sink;
    pthread_mutex_t lock;
    pthread_cond_t added;
    pthread_cond_t written;
    size_t filling; /* Which batch takes new lines. The other is the thread's. */
    size_t length;
    uint64_t added_count;
    uint64_t written_count;
    size_t waiters;
    bool has_thread;
    bool is_torn; /* The last write ended inside a line. */
};

static struct queue queues[QUEUE_COUNT];
static char batches[QUEUE_COUNT][2][BATCH_SIZE];

static void forget_everything(void)
{
    for (size_t i = 0; i < QUEUE_COUNT; i++) {
        queues[i] = (struct queue){
            .lock = PTHREAD_MUTEX_INITIALIZER, .added = PTHREAD_COND_INITIALIZER, .written = PTHREAD_COND_INITIALIZER};
    }
}

/* Before any other handler is registered, so that those can log in a child. */
__attribute__((constructor)) static void prepare(void)
{
    forget_everything();
    pthread_atfork(NULL, NULL, forget_everything);
}

/* Only files take a write of any size in one piece. */
static size_t next_write_size(struct slice lines, bool is_file)
{
    if (is_file || lines.length <= PIPE_BUF) {
        return lines.length;
    }
    return (size_t)((const char *)memrchr(lines.bytes, '\n', PIPE_BUF) - lines.bytes) + 1;
}

/* Leaves what it could not write. */
static bool write_lines(struct queue *queue, int descriptor, struct slice *lines)
{
    struct stat status;
    bool is_file = fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode);
    while (lines->length > 0) {
        ssize_t written = write(descriptor, lines->bytes, next_write_size(*lines, is_file));
        if (written > 0) {
            queue->is_torn = slice_take(lines, (size_t)written).bytes[written - 1] != '\n';
        } else if (written < 0 && errno == EAGAIN) {
            poll(&(struct pollfd){.fd = descriptor, .events = POLLOUT}, 1, -1);
        } else if (written == 0 || errno != EINTR) {
            return false;
        }
    }
    return true;
}

static void deliver(struct queue *queue, const struct queue_sink *sink, struct slice lines)
{
    int descriptor = sink->descriptor();
    struct slice mending = slice_of(queue->is_torn ? "\n" : "");
    if (descriptor < 0 || (queue->is_torn && !write_lines(queue, descriptor, &mending)) ||
        !write_lines(queue, descriptor, &lines)) {
        sink->on_loss(lines, errno);
    }
}

static bool wait_until(struct queue *queue, pthread_cond_t *condition, uint64_t deadline)
{
    struct timespec moment = monotonic_timespec(deadline);
    return pthread_cond_clockwait(condition, &queue->lock, CLOCK_MONOTONIC, &moment) != ETIMEDOUT;
}

static void gather(struct queue *queue)
{
    while (queue->length == 0) {
        pthread_cond_wait(&queue->added, &queue->lock);
    }
    uint64_t deadline = monotonic_now() + queue->sink->gathering_ns;
    while (queue->sink->gathering_ns > 0 && queue->length < WORTHWHILE_SIZE && queue->waiters == 0 &&
           wait_until(queue, &queue->added, deadline)) {
    }
}

static void *run_writer(void *data)
{
    struct queue *queue = data;
    pthread_mutex_lock(&queue->lock);
    for (;;) {
        gather(queue);
        struct slice lines = {batches[queue - queues][queue->filling], queue->length};
        uint64_t count = queue->added_count;
        queue->filling = 1 - queue->filling;
        queue->length = 0;
        pthread_mutex_unlock(&queue->lock);
        deliver(queue, queue->sink, lines);
        pthread_mutex_lock(&queue->lock);
        queue->written_count = count;
        pthread_cond_broadcast(&queue->written);
    }
    return NULL;
}

bool queue_add(enum queue_name name, const struct queue_sink *sink, struct slice line)
{
    struct queue *queue = &queues[name];
    pthread_mutex_lock(&queue->lock);
    if (!queue->has_thread) {
        queue->sink = sink;
        queue->has_thread = service_thread_start("prong log", run_writer, queue);
    }
    bool has_thread = queue->has_thread;
    bool fits = has_thread && queue->length + line.length <= BATCH_SIZE;
    bool wakes = queue->length == 0 || queue->length + line.length >= WORTHWHILE_SIZE;
    if (fits) {
        memcpy(batches[name][queue->filling] + queue->length, line.bytes, line.length);
        queue->length += line.length;
        queue->added_count++;
    }
    pthread_mutex_unlock(&queue->lock);
    if (wakes) {
        pthread_cond_signal(&queue->added);
    }
    /* A process that cannot start a thread is about to say why it is ending, and that is worth a wait. */
    if (!has_thread && name == QUEUE_ERRORS) {
        deliver(&(struct queue){0}, sink, line);
        return true;
    }
    return fits;
}

bool queue_await(enum queue_name name, uint64_t patience_ns)
{
    struct queue *queue = &queues[name];
    uint64_t deadline = monotonic_now() + patience_ns;
    pthread_mutex_lock(&queue->lock);
    uint64_t count = queue->added_count;
    queue->waiters++;
    pthread_cond_signal(&queue->added);
    while (queue->written_count < count && wait_until(queue, &queue->written, deadline)) {
    }
    queue->waiters--;
    bool is_done = queue->written_count >= count;
    pthread_mutex_unlock(&queue->lock);
    return is_done;
}
