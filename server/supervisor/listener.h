/* The listening sockets. The supervisor opens them once, and every generation of workers shares them. */
#ifndef SERVER_SUPERVISOR_LISTENER_H
#define SERVER_SUPERVISOR_LISTENER_H

#include "conf/address.h"

#include <stddef.h>

struct listeners {
    size_t count;
    bool are_adopted; /* Someone else opened them, and owns their files. */
    int sockets[ADDRESS_LIST_SIZE];
    struct address addresses[ADDRESS_LIST_SIZE]; /* With the port that was picked, where 0 was asked for. */
};

bool listeners_add(struct listeners *listeners, const struct address *address, struct problem *problem);

/* Takes over a listening socket. An entry of `bind` with the same port says how it is served. */
bool listeners_adopt(struct listeners *listeners, int socket, const struct address_list *bind, struct problem *problem);

/* Closes this process's copies. */
void listeners_close(struct listeners *listeners);

/* Removes the files of Unix sockets. */
void listeners_unlink(const struct listeners *listeners);

/* A blocking socket connected to the address, or -1. */
int listener_connect(const struct address *address, struct problem *problem);

#endif
