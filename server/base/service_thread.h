/* A native thread that runs no Ruby, takes no signal and lasts as long as its process. */
#ifndef SERVER_SERVICE_THREAD_H
#define SERVER_SERVICE_THREAD_H

#include <stdbool.h>

bool service_thread_start(const char *name, void *(*function)(void *data), void *data);

#endif
