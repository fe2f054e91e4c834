/*
 * Makes a TLS session look like a plain socket, for a hijacker that wants a real descriptor to wait on. One thread,
 * started on first use, relays all of a process's tunnels, and holds at most one read in each direction of each.
 */
#ifndef SERVER_TLS_TUNNEL_H
#define SERVER_TLS_TUNNEL_H

#include "server/tls/session.h"

/*
 * Returns the plain end, which does not block, and sets `*session` to NULL. On failure it returns -1 and takes nothing.
 * Once the plain end has closed, the peer gets `patience_ns` at a time to follow. One thread at a time may call this.
 */
int tls_tunnel_open(struct tls_session **session, uint64_t patience_ns);

/* Before the process exits: waits briefly for the last bytes that were written to pass through. */
void tls_tunnel_settle(void);

#endif
