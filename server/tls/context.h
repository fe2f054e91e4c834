/*
 * The certificate and the rules that every ssl:// address is served with. The supervisor loads them and its children
 * inherit them, along with the keys of session tickets, so any worker can resume a session that another began.
 */
#ifndef SERVER_TLS_CONTEXT_H
#define SERVER_TLS_CONTEXT_H

#include "settings/settings.h"

#include <openssl/types.h>

/* Replaces this process's context, if any address is ssl://. On failure the earlier one stays. */
bool tls_context_load(const struct settings *settings, struct problem *problem);

SSL_CTX *tls_context(void);

/* The first cause of this thread's latest failure in OpenSSL. It empties the queue of errors. */
const char *tls_context_take_error(void);

#endif
