/*
 * TLS on one socket, behind calls that act like recv and send and never wait. OpenSSL works on memory, so whatever was
 * read is decrypted at once, and the socket's readiness tells the whole story. One thread at a time uses a session,
 * except that tls_session_close may meet tls_session_send. The socket stays the caller's.
 */
#ifndef SERVER_TLS_SESSION_H
#define SERVER_TLS_SESSION_H

#include "server/base/buffer.h"

#include <openssl/types.h>
#include <sys/types.h>

enum {
    TLS_RECEIVE_SIZE = 64 * 1024
};

struct tls_session;

/* `peer` names the client in the log, and must outlive the session. Both return NULL when out of memory. */
struct tls_session *tls_session_accept(int socket, const char *peer);
/* Takes over a connection that has had its handshake, also when it fails. */
struct tls_session *tls_session_adopt(int socket, SSL *ssl);
void tls_session_free(struct tls_session *session);

/* Goes on with a copy of the socket, which is returned and is the caller's, and forgets the peer. -1 on failure. */
int tls_session_detach(struct tls_session *session);

/* Also drives the handshake. Returns 0 at the end or on any failure, and -1 with EAGAIN if there is nothing yet. */
ssize_t tls_session_receive(struct tls_session *session, char plaintext[TLS_RECEIVE_SIZE]);

/* Bytes leave `output` only once the socket has taken them. Returns false if the peer has gone. */
bool tls_session_send(struct tls_session *session, struct buffer *output);
bool tls_session_has_unsent(const struct tls_session *session);

/* Sends what the socket takes of some last bytes, and of the alert that tells an end from a cut. */
void tls_session_close(struct tls_session *session, struct slice last);

#endif
