/*
 * This process's open descriptors, and the marks that tell a forked child whose each one is.
 *
 * The kernel keeps a mark with the open file, so it follows dup, fork and SCM_RIGHTS, and goes with the last close. A
 * table of numbers could not be trusted in a child: other threads open and close descriptors while a fork copies them.
 * Nothing here allocates or takes a lock.
 */
#ifndef SERVER_DESCRIPTORS_H
#define SERVER_DESCRIPTORS_H

#include <signal.h>
#include <stdbool.h>

/* A mark is stored as the signal of F_SETSIG, which is sent only for a file in O_ASYNC mode. */
enum descriptor_mark {
    DESCRIPTOR_SERVERS = SIGSTKFLT, /* A child of the application's closes it. */
    DESCRIPTOR_HIJACKED = SIGWINCH, /* A client's socket that has become the application's. */
    DESCRIPTOR_SHARED = SIGIO,      /* By Prong.share. */
};

/* Returns false, with errno set, if it fails. */
bool descriptor_set_mark(int descriptor, enum descriptor_mark mark);
bool descriptor_has_mark(int descriptor, enum descriptor_mark mark);

/* Whether it is marked as shared, or is a copy of a standard stream, as loggers make. */
bool descriptor_is_meant_to_be_shared(int descriptor);

/* Moves `replacement` to the descriptor's number, with its O_NONBLOCK and FD_CLOEXEC. Fails if `replacement` is -1. */
bool descriptor_replace(int descriptor, int replacement);

/* Calls `open`, in which a library opens a few pipes and event descriptors, and marks those as the server's. */
void descriptors_claim(void (*open)(void *data), void *data);

/* Calls back with each descriptor above the standard streams. The callback may close or replace it. */
void descriptors_each(void (*visit)(int descriptor, void *data), void *data);

#endif
