#include "server/base/service_thread.h"

#include <pthread.h>
#include <signal.h>

bool service_thread_start(const char *name, void *(*function)(void *data), void *data)
{
    sigset_t all;
    sigset_t earlier;
    pthread_t thread;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &earlier);
    bool started = pthread_create(&thread, NULL, function, data) == 0;
    pthread_sigmask(SIG_SETMASK, &earlier, NULL);
    if (started) {
        pthread_setname_np(thread, name);
        pthread_detach(thread);
    }
    return started;
}
