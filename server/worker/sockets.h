/*
 * Keeps two processes from talking over one connection of the application's, where each would read the other's answers.
 *
 * It works on descriptors, so it covers the sockets of C libraries too. A connection is a stream socket that is
 * connected or connecting, and is not a standard stream, one of a socket pair, or marked as shared.
 */
#ifndef SERVER_WORKER_SOCKETS_H
#define SERVER_WORKER_SOCKETS_H

#include <stdbool.h>
#include <stddef.h>

/* Remembers where the server listens. */
void sockets_note_listeners(const int *listeners, size_t count);

/* Whether it is one of those listeners, or was accepted from one. It neither allocates nor takes a lock. */
bool sockets_is_on_our_port(int descriptor);

/* Before a fork: logs the peer of each connection, unless this process or an ancestor has logged it. */
void sockets_log_peers(void);

/*
 * In the child: puts a socket whose peer has closed in the place of each connection. The parent's are not touched.
 * Returns how many there were, and ends the process if it cannot replace one.
 */
size_t sockets_sever(void);

/* Whether the latest sockets_sever replaced this descriptor. */
bool sockets_was_severed(int descriptor);

#endif
