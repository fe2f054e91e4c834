/*
 * Preloaded into a server, makes calls fail on demand. $PRONG_TEST_FAULTS names a file of `struct plan`, which the test
 * rewrites while the server runs, and which all its processes share.
 */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

/* In the order of Faults::KINDS. */
enum kind {
    KIND_ALLOCATE,
    KIND_FORK,
    KIND_THREAD,
    KIND_ACCEPT,
    KIND_SEND,
    KIND_SHORT_SEND,
    KIND_WRITE,
    KIND_SPOOL,
    KIND_COUNT
};

struct plan {
    struct {
        _Atomic uint32_t period; /* One call in this many fails. 0 means none. */
        _Atomic uint32_t error;
        _Atomic uint32_t calls;
        _Atomic uint32_t failures;
        _Atomic uint32_t parent; /* Unless it is 0, only this process's children are affected. */
    } faults[KIND_COUNT];
};

#define NEXT(name) ((__typeof__(&(name)))dlsym(RTLD_NEXT, #name))

/* dlsym allocates, so the allocator cannot be found through it. */
void *next_malloc(size_t size) __asm__("__libc_malloc");
void *next_calloc(size_t count, size_t size) __asm__("__libc_calloc");
void *next_realloc(void *memory, size_t size) __asm__("__libc_realloc");

static struct plan *plan;

__attribute__((constructor)) static void map_plan(void)
{
    const char *path = getenv("PRONG_TEST_FAULTS");
    int file = path != NULL ? open(path, O_RDWR | O_CLOEXEC) : -1;
    plan = mmap(NULL, sizeof *plan, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (plan == MAP_FAILED) {
        abort();
    }
    close(file);
}

static bool fails(enum kind kind)
{
    uint32_t period = plan != NULL ? plan->faults[kind].period : 0;
    if (period == 0 || (plan->faults[kind].parent != 0 && plan->faults[kind].parent != (uint32_t)getppid()) ||
        ++plan->faults[kind].calls % period != 0) {
        return false;
    }
    plan->faults[kind].failures++;
    errno = (int)plan->faults[kind].error;
    return true;
}

/* The sanitizers have an allocator of their own. */
#ifndef __SANITIZE_ADDRESS__
void *malloc(size_t size)
{
    return fails(KIND_ALLOCATE) ? NULL : next_malloc(size);
}

void *calloc(size_t count, size_t size)
{
    return fails(KIND_ALLOCATE) ? NULL : next_calloc(count, size);
}

void *realloc(void *memory, size_t size)
{
    return fails(KIND_ALLOCATE) ? NULL : next_realloc(memory, size);
}
#endif

pid_t fork(void)
{
    return fails(KIND_FORK) ? -1 : NEXT(fork)();
}

int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*function)(void *), void *data)
{
    return fails(KIND_THREAD) ? errno : NEXT(pthread_create)(thread, attributes, function, data);
}

int accept4(int listener, __SOCKADDR_ARG peer, socklen_t *length, int flags)
{
    return fails(KIND_ACCEPT) ? -1 : NEXT(accept4)(listener, peer, length, flags);
}

ssize_t send(int socket, const void *bytes, size_t length, int flags)
{
    return fails(KIND_SEND) ? -1 : NEXT(send)(socket, bytes, fails(KIND_SHORT_SEND) ? length / 3 + 1 : length, flags);
}

ssize_t write(int descriptor, const void *bytes, size_t length)
{
    return fails(KIND_WRITE) ? -1 : NEXT(write)(descriptor, bytes, length);
}

ssize_t pwrite(int file, const void *bytes, size_t length, off_t offset)
{
    return fails(KIND_SPOOL) ? -1 : NEXT(pwrite)(file, bytes, length, offset);
}
