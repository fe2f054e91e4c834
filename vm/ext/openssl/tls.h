/* OpenSSL::SSL. A socket's descriptor never blocks: OpenSSL runs under the GVL, and the waits are the IO's own.
 *
 * - A connection belongs to the process that began its handshake. No other reads, writes or shuts it down.
 * - Freeing a connection sends nothing. */
#ifndef PRONG_VM_EXT_OPENSSL_TLS_H
#define PRONG_VM_EXT_OPENSSL_TLS_H

#include <openssl/ssl.h>

#include "vm/ext/openssl/x509.h"

extern struct openssl_kind openssl_context;
extern struct openssl_kind openssl_session;
extern struct openssl_kind openssl_socket;

static inline value openssl_tls_module(void)
{
    return module_define(openssl_module, "SSL");
}

/* [name, version, bits, algorithm's bits], or nil for NULL. */
value openssl_cipher_suite_get(const SSL_CIPHER *suite);
/* Shares it. */
value openssl_session_get(SSL_SESSION *session);
/* Has OpenSSL call the socket's private methods, for those callbacks that the SSLContext has been given. */
void openssl_callbacks_install(value context);
/* openssl_call_end, for a call that may drop sessions from a cache. */
void openssl_callbacks_end(struct openssl_call *call);

void openssl_context_initialize(void);
void openssl_session_initialize(void);
void openssl_socket_initialize(void);
void openssl_socket_define_state(void);
void openssl_constants_initialize(void);

#endif
