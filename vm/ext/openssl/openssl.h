/* The native half of the openssl gem. Every failure empties OpenSSL's queue of errors, so none is left for a later
 * call on the same thread, such as the server's TLS. */
#ifndef PRONG_VM_EXT_OPENSSL_OPENSSL_H
#define PRONG_VM_EXT_OPENSSL_OPENSSL_H

#include <openssl/evp.h>

#include "vm/core/runtime.h"

extern value openssl_module;
extern value openssl_error;

/* Raises `klass` with the message, which may be NULL, and OpenSSL's reason. */
_Noreturn void openssl_raise(value klass, const char *message);
/* The String's length, which OpenSSL often takes as an int. */
int openssl_length(value string);
/* A new binary String of the length that an argument asks for. */
value openssl_buffer(value length);
/* An Array of the names of one OBJ_NAME_TYPE. */
value openssl_algorithm_names(int type);
/* A binary String, or nil for NULL. */
value openssl_text(const char *text);
/* Of an OpenSSL::Digest, or by name. It is never freed. */
const EVP_MD *openssl_digest_algorithm(value digest);

static inline unsigned char *openssl_bytes(value string)
{
    return (unsigned char *)string_bytes(string);
}

static inline void openssl_check(int status, value klass, const char *message)
{
    if (status <= 0)
        openssl_raise(klass, message);
}

void openssl_cipher_initialize(void);
void openssl_digest_initialize(void);
void openssl_hmac_initialize(void);
void openssl_kdf_initialize(void);

#endif
