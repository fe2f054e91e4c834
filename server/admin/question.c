#include "server/admin/question.h"

#include "server/fleet/fleet.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

/* NULL for the questions that may overlap. */
static bool *busy_flag(enum question question, unsigned index)
{
    static bool is_forked[SETTINGS_MAX_WORKERS];
    static bool is_profiled[SETTINGS_MAX_WORKERS];
    if (question_needs_fork(question)) {
        return &is_forked[index];
    }
    return question == QUESTION_PROFILE ? &is_profiled[index] : NULL;
}

const char *question_ask(struct question_pending *pending, const struct worker *worker, enum question question,
                         const char *text, int *status)
{
    bool *is_busy = busy_flag(question, worker->index);
    if (is_busy != NULL && *is_busy) {
        *status = 409;
        return question == QUESTION_PROFILE ? "the worker is being profiled already"
                                            : "the worker's heap is being read already; try again when that ends";
    }
    *status = 503;
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) {
        return "the supervisor has no descriptors left";
    }
    struct channel_message message = {
        .type = CHANNEL_QUESTION, .number = question, .descriptor_count = 1, .descriptors = {ends[1]}};
    snprintf(message.text, sizeof message.text, "%s", text);
    bool is_sent = channel_send(worker->channel, &message);
    channel_close_descriptors(&message);
    if (!is_sent) {
        close(ends[0]);
        return "the worker takes no messages";
    }
    *pending = (struct question_pending){question, worker->index, ends[0]};
    if (is_busy != NULL) {
        *is_busy = true;
    }
    return NULL;
}

void question_close(const struct question_pending *pending)
{
    bool *is_busy = busy_flag(pending->question, pending->index);
    if (is_busy != NULL) {
        *is_busy = false;
    }
    close(pending->pipe);
}
