/* The listening sockets. The supervisor opens them once, and every generation of workers shares them. */
#ifndef SERVER_PROCESS_LISTENER_H
#define SERVER_PROCESS_LISTENER_H

#include "settings/address.h"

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

/* The three steps of a stop. They leave adopted sockets listening, for the next server. */

/* New connections are refused. Those that wait can still be accepted. */
void listeners_refuse(const struct listeners *listeners);
bool listeners_have_waiting(const struct listeners *listeners);
/* Frees the ports, whichever processes still have copies of the sockets. */
void listeners_release(struct listeners *listeners);

/* Closes this process's copies. */
void listeners_close(struct listeners *listeners);

/* Removes the files of Unix sockets. */
void listeners_unlink(const struct listeners *listeners);

/* A blocking socket connected to the address, or -1. */
int listener_connect(const struct address *address, struct problem *problem);

#endif
