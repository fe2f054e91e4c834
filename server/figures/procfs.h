/* What the kernel knows of a worker. A process that has gone reads as zeroes. */
#ifndef SERVER_ADMIN_PROCFS_H
#define SERVER_ADMIN_PROCFS_H

#include <stdint.h>
#include <sys/types.h>

/* In bytes. */
struct procfs_memory {
    uint64_t resident;
    uint64_t proportional;
    uint64_t shared;
    uint64_t unshared;
};

struct procfs_memory procfs_read_memory(pid_t pid);
uint64_t procfs_read_cpu_ns(pid_t pid, pid_t thread);

#endif
