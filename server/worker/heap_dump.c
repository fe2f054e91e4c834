#include "server/worker/heap_dump.h"

#include "server/log.h"
#include "server/process.h"
#include "vm/vm.h"

#include <errno.h>
#include <sys/wait.h>
#include <unistd.h>

/* What a pipe holds. */
enum {
    OUTPUT_BUFFER_SIZE = 64 * 1024
};

static bool write_dump(int pipe, bool with_values)
{
    static char buffer[OUTPUT_BUFFER_SIZE];
    FILE *output = fdopen(pipe, "w");
    return output != NULL && setvbuf(output, buffer, _IOFBF, sizeof buffer) == 0 && vm_dump_heap(output, with_values) &&
           fputc('\0', output) != EOF && fflush(output) == 0;
}

static void reap(void *pid)
{
    while (waitpid(*(pid_t *)pid, NULL, 0) < 0 && errno == EINTR) {
    }
}

void heap_dump_fork(int pipe, bool with_values)
{
    pid_t pid = fork();
    if (pid < 0) {
        log_line("cannot fork for a heap dump: %s", strerror(errno));
    } else if (pid > 0) {
        thread_without_gvl_uninterrupted(reap, &pid);
    } else {
        process_close_inherited(&pipe, 1);
        /* The supervisor adopts the second child, so the application's Process.wait never sees or waits for it. */
        _exit(fork() == 0 && !write_dump(pipe, with_values) ? EXIT_FAILURE : EXIT_SUCCESS);
    }
}
