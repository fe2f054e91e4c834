/* OpenSSL::X509::CRL, and its Revoked entries. */
#include <openssl/pem.h>

#include "vm/ext/openssl/x509.h"

struct openssl_kind openssl_crl = OPENSSL_KIND("X509::CRL", X509_CRL_free, 4096);
static struct openssl_kind openssl_revoked = OPENSSL_KIND("X509::Revoked", X509_REVOKED_free, 256);

value openssl_crl_get(X509_CRL *crl)
{
    return crl && X509_CRL_up_ref(crl) ? openssl_wrap(&openssl_crl, crl) : VALUE_NIL;
}

static value algorithm_name(const X509_CRL *crl)
{
    const X509_ALGOR *algorithm;
    X509_CRL_get0_signature(crl, NULL, &algorithm);
    return openssl_object_name(algorithm->algorithm, true);
}

static value verify(X509_CRL *crl, EVP_PKEY *key)
{
    int status = X509_CRL_verify(crl, key);
    openssl_check(status >= 0, openssl_crl.error, NULL);
    ERR_clear_error();
    return boolean(status);
}

static value entries(X509_CRL *crl)
{
    value result = array_new(0);
    STACK_OF(X509_REVOKED) *stack = X509_CRL_get_REVOKED(crl);
    for (int index = 0; index < sk_X509_REVOKED_num(stack); index++)
        array_push(result, openssl_wrap(&openssl_revoked, X509_REVOKED_dup(sk_X509_REVOKED_value(stack, index))));
    return result;
}

static int add_entries(X509_CRL *crl, value list, bool replacing)
{
    for (long index = 0; index < array_length(list); index++)
        openssl_pointer(array_at(list, index), &openssl_revoked);
    while (replacing && sk_X509_REVOKED_num(X509_CRL_get_REVOKED(crl)) > 0)
        X509_REVOKED_free(sk_X509_REVOKED_pop(X509_CRL_get_REVOKED(crl)));
    for (long index = 0; index < array_length(list); index++) {
        X509_REVOKED *copy = X509_REVOKED_dup(openssl_pointer(array_at(list, index), &openssl_revoked));
        if (!copy || !X509_CRL_add0_revoked(crl, copy)) {
            X509_REVOKED_free(copy);
            return false;
        }
    }
    return X509_CRL_sort(crl);
}

static int clear_extensions(X509_CRL *crl)
{
    while (X509_CRL_get_ext_count(crl) > 0)
        X509_EXTENSION_free(X509_CRL_delete_ext(crl, 0));
    return true;
}

#define READER(name, result) OPENSSL_READER(crl_##name, openssl_crl, result)
#define WRITER(name, status) OPENSSL_WRITER(crl_##name, openssl_crl, status)
READER(to_text, openssl_item_print(OPENSSL_PRINTER(X509_CRL_print), it, openssl_crl.error))
READER(version, fixnum(X509_CRL_get_version(it)))
WRITER(set_version, convert_to_long(argv[0]) >= 0 && X509_CRL_set_version(it, convert_to_long(argv[0])))
READER(algorithm, algorithm_name(it))
READER(issuer, openssl_name_get(X509_CRL_get_issuer(it)))
WRITER(set_issuer, X509_CRL_set_issuer_name(it, openssl_pointer(argv[0], &openssl_name)))
READER(last, openssl_time_get(X509_CRL_get0_lastUpdate(it)))
WRITER(set_last, openssl_time_set(OPENSSL_SETTER(X509_CRL_set1_lastUpdate), it, argv[0]))
READER(next, openssl_time_get(X509_CRL_get0_nextUpdate(it)))
WRITER(set_next, openssl_time_set(OPENSSL_SETTER(X509_CRL_set1_nextUpdate), it, argv[0]))
READER(revoked, entries(it))
WRITER(set_revoked, add_entries(it, convert_to_array(argv[0]), true))
WRITER(add_revoked, add_entries(it, ARRAY(argv[0]), false))
WRITER(sign, X509_CRL_sign(it, openssl_pointer(argv[0], &openssl_key), openssl_key_digest(argv[1])))
READER(verify, verify(it, openssl_pointer(argv[0], &openssl_key)))
READER(extensions, openssl_extensions_get(X509_CRL_get0_extensions(it)))
WRITER(add_extension, X509_CRL_add_ext(it, openssl_pointer(argv[0], &openssl_extension), -1))
WRITER(clear_extensions, clear_extensions(it))
#undef READER
#undef WRITER

static const struct builtin crl_methods[] = {
    {"to_text", crl_to_text, 0, 0, 0},
    {"version", crl_version, 0, 0, 0},
    {"version=", crl_set_version, 1, 1, 0},
    {"signature_algorithm", crl_algorithm, 0, 0, 0},
    {"issuer", crl_issuer, 0, 0, 0},
    {"issuer=", crl_set_issuer, 1, 1, 0},
    {"last_update", crl_last, 0, 0, 0},
    {"last_update=", crl_set_last, 1, 1, 0},
    {"next_update", crl_next, 0, 0, 0},
    {"next_update=", crl_set_next, 1, 1, 0},
    {"revoked", crl_revoked, 0, 0, 0},
    {"revoked=", crl_set_revoked, 1, 1, 0},
    {"add_revoked", crl_add_revoked, 1, 1, 0},
    {"__sign", crl_sign, 2, 2, BUILTIN_PRIVATE},
    {"verify", crl_verify, 1, 1, 0},
    {"extensions", crl_extensions, 0, 0, 0},
    {"add_extension", crl_add_extension, 1, 1, 0},
    {"__clear_extensions", crl_clear_extensions, 1, 1, BUILTIN_PRIVATE},
    {0},
};

static value revocation_time(const X509_REVOKED *entry)
{
    const ASN1_TIME *time = X509_REVOKED_get0_revocationDate(entry);
    return time && ASN1_STRING_length(time) > 0 ? openssl_time_get(time) : VALUE_NIL;
}

static int clear_entry_extensions(X509_REVOKED *entry)
{
    while (X509_REVOKED_get_ext_count(entry) > 0)
        X509_EXTENSION_free(X509_REVOKED_delete_ext(entry, 0));
    return true;
}

#define READER(name, result) OPENSSL_READER(entry_##name, openssl_revoked, result)
#define WRITER(name, status) OPENSSL_WRITER(entry_##name, openssl_revoked, status)
READER(serial, openssl_integer_get(X509_REVOKED_get0_serialNumber(it)))
WRITER(set_serial, openssl_integer_set(OPENSSL_SETTER(X509_REVOKED_set_serialNumber), it, argv[0]))
READER(time, revocation_time(it))
WRITER(set_time, openssl_time_set(OPENSSL_SETTER(X509_REVOKED_set_revocationDate), it, argv[0]))
READER(extensions, openssl_extensions_get(X509_REVOKED_get0_extensions(it)))
WRITER(add_extension, X509_REVOKED_add_ext(it, openssl_pointer(argv[0], &openssl_extension), -1))
WRITER(clear_extensions, clear_entry_extensions(it))

static const struct builtin entry_methods[] = {
    {"serial", entry_serial, 0, 0, 0},
    {"serial=", entry_set_serial, 1, 1, 0},
    {"time", entry_time, 0, 0, 0},
    {"time=", entry_set_time, 1, 1, 0},
    {"extensions", entry_extensions, 0, 0, 0},
    {"add_extension", entry_add_extension, 1, 1, 0},
    {"__clear_extensions", entry_clear_extensions, 1, 1, BUILTIN_PRIVATE},
    {0},
};

void openssl_crl_initialize(void)
{
    define_methods(openssl_item_define(&openssl_crl, "CRL", ASN1_ITEM_rptr(X509_CRL), PEM_STRING_X509_CRL),
                   crl_methods);
    define_methods(openssl_item_define(&openssl_revoked, "Revoked", ASN1_ITEM_rptr(X509_REVOKED), NULL), entry_methods);
}
