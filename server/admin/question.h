/* Asking a worker one of the questions that it answers. */
#ifndef SERVER_ADMIN_QUESTION_H
#define SERVER_ADMIN_QUESTION_H

#include "server/worker/question.h"

struct worker;

struct question_pending {
    enum question question;
    unsigned index;
    int pipe;
};

/* Returns NULL, or else why the worker cannot be asked, with a status to match. */
const char *question_ask(struct question_pending *pending, const struct worker *worker, enum question question,
                         const char *text, int *status);
void question_close(const struct question_pending *pending);

#endif
