/* The worker's side of the admin port's questions; see server/admin/question.h. The message's pipe stays the caller's.
 */
#ifndef SERVER_WORKER_INSPECTION_H
#define SERVER_WORKER_INSPECTION_H

#include "server/process/channel.h"

/* On the loop. Returns false, and does nothing, for a question that is for the main thread. */
bool inspection_answer_at_once(const struct channel_message *message);

/* On the main thread, with the GVL. */
void inspection_answer(const struct channel_message *message);

#endif
