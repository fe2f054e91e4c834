/* OpenSSL::X509. Certificates and CRLs are shared by reference count; the smaller items are copied in and out. */
#ifndef PRONG_VM_EXT_OPENSSL_X509_H
#define PRONG_VM_EXT_OPENSSL_X509_H

#include <openssl/x509v3.h>

#include "vm/ext/openssl/key.h"

extern struct openssl_kind openssl_certificate;
extern struct openssl_kind openssl_config;
extern struct openssl_kind openssl_crl;
extern struct openssl_kind openssl_extension;
extern struct openssl_kind openssl_name;
extern struct openssl_kind openssl_request;

/* Defines the class, with `initialize` from DER or PEM, `initialize_copy`, `to_der` and, given a label, `to_pem`. */
value openssl_item_define(struct openssl_kind *kind, const char *name, const ASN1_ITEM *item, const char *label);
value openssl_item_print(int (*print)(BIO *output, void *item), void *item, value error);
value openssl_x509_module(void);

value openssl_integer_get(const ASN1_INTEGER *integer);
value openssl_time_get(const ASN1_TIME *time); /* nil for NULL */
/* These convert the Ruby value, and give it to a setter that copies it. */
int openssl_integer_set(int (*set)(void *item, void *integer), void *item, value number);
int openssl_time_set(int (*set)(void *item, void *time), void *item, value time);
#define OPENSSL_SETTER(function) ((int (*)(void *, void *))(function))
#define OPENSSL_PRINTER(function) ((int (*)(BIO *, void *))(function))

/* The short or long name, or else the dotted numbers. */
value openssl_object_name(const ASN1_OBJECT *object, bool is_long);
value openssl_extensions_get(const STACK_OF(X509_EXTENSION) * extensions);
value openssl_name_get(const X509_NAME *name);
/* These share the pointers, and give nil for NULL. */
value openssl_certificate_get(X509 *certificate);
value openssl_certificates_get(const STACK_OF(X509) * certificates);
value openssl_crl_get(X509_CRL *crl);
/* A new stack that shares the certificates of an Array or nil. */
STACK_OF(X509) * openssl_certificates_new(value certificates);

/* The store, with the system's certificates read if it was told to trust them. Other threads may run. */
X509_STORE *openssl_store_prepare(value store);
int openssl_store_load_file(X509_STORE *store, value path); /* Likewise. */
/* Asks the call's subject: `__verify(passed, context)` gives true, false, or nil to leave OpenSSL's verdict. */
int openssl_store_on_verify(int passed, X509_STORE_CTX *context);

void openssl_config_initialize(void);
void openssl_name_initialize(void);
void openssl_extension_initialize(void);
void openssl_certificate_initialize(void);
void openssl_crl_initialize(void);
void openssl_pkcs12_initialize(void);
void openssl_store_initialize(void);

#endif
