/* Big numbers and public keys. An OpenSSL::BN is Ruby, around an Integer, and crosses into C as hexadecimal text. */
#ifndef PRONG_VM_EXT_OPENSSL_KEY_H
#define PRONG_VM_EXT_OPENSSL_KEY_H

#include "vm/ext/openssl/handle.h"

extern struct openssl_kind openssl_key;

/* Of an Integer or a BN. It may raise, and openssl_number_parse never does. */
const char *openssl_number_text(value number);
BIGNUM *openssl_number_parse(const char *text);
/* An OpenSSL::BN. Frees the BIGNUM, and raises BNError for NULL. */
value openssl_number_take(BIGNUM *number);

/* An object of the key's own class, which takes it over. */
value openssl_key_wrap(EVP_PKEY *key);
/* A Hash or nil as a checked Array of names and texts by turns, which openssl_key_configure applies without raising. */
value openssl_key_options(value options);
bool openssl_key_configure(EVP_PKEY_CTX *context, value options);
/* NULL for nil, which asks for the key's own. */
const EVP_MD *openssl_key_digest(value digest);

void openssl_number_initialize(void);
void openssl_key_initialize(void);
void openssl_key_define_operations(void);
void openssl_curve_initialize(value key_class);

#endif
