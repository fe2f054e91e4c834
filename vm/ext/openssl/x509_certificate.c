/* OpenSSL::X509::Certificate, and the Request for one. */
#include <openssl/pem.h>

#include "vm/ext/openssl/x509.h"

struct openssl_kind openssl_certificate = OPENSSL_KIND("X509::Certificate", X509_free, 6144);
struct openssl_kind openssl_request = OPENSSL_KIND("X509::Request", X509_REQ_free, 4096);

value openssl_certificate_get(X509 *certificate)
{
    return certificate && X509_up_ref(certificate) ? openssl_wrap(&openssl_certificate, certificate) : VALUE_NIL;
}

value openssl_certificates_get(const STACK_OF(X509) * certificates)
{
    value result = certificates ? array_new(0) : VALUE_NIL;
    for (int index = 0; index < sk_X509_num(certificates); index++)
        array_push(result, openssl_certificate_get(sk_X509_value(certificates, index)));
    return result;
}

STACK_OF(X509) * openssl_certificates_new(value certificates)
{
    value list = is_nil(certificates) ? array_new(0) : convert_to_array(certificates);
    for (long index = 0; index < array_length(list); index++)
        openssl_pointer(array_at(list, index), &openssl_certificate);
    STACK_OF(X509) *stack = sk_X509_new_reserve(NULL, (int)array_length(list));
    openssl_check(stack != NULL, openssl_certificate.error, NULL);
    for (long index = 0; index < array_length(list); index++)
        X509_add_cert(stack, openssl_pointer(array_at(list, index), &openssl_certificate), X509_ADD_FLAG_UP_REF);
    return stack;
}

static value share_key(EVP_PKEY *key, value error)
{
    openssl_check(key && EVP_PKEY_up_ref(key), error, "no public key");
    return openssl_key_wrap(key);
}

static value algorithm_name(const X509_ALGOR *algorithm)
{
    return openssl_object_name(algorithm->algorithm, true);
}

static value verdict(int status, value error)
{
    openssl_check(status >= 0, error, NULL);
    ERR_clear_error();
    return boolean(status);
}

static long version_argument(value version, value error)
{
    long number = convert_to_long(version);
    if (number < 0)
        error_raise(error, "version must be >= 0!");
    return number;
}

static EVP_PKEY *key_argument(value key)
{
    return openssl_pointer(key, &openssl_key);
}

static X509_NAME *name_argument(value name)
{
    return openssl_pointer(name, &openssl_name);
}

static value signed_part(X509 *certificate)
{
    unsigned char *bytes = NULL;
    int length = i2d_re_X509_tbs(certificate, &bytes);
    return openssl_bytes_take(bytes, length, openssl_certificate.error);
}

static int clear_extensions(X509 *certificate)
{
    while (X509_get_ext_count(certificate) > 0)
        X509_EXTENSION_free(X509_delete_ext(certificate, 0));
    return true;
}

static value equals(X509 *certificate, value other)
{
    bool same = is_native(other, &openssl_certificate.type) &&
                X509_cmp(certificate, openssl_pointer(other, &openssl_certificate)) == 0;
    ERR_clear_error();
    return boolean(same);
}

#define READER(name, result) OPENSSL_READER(certificate_##name, openssl_certificate, result)
#define WRITER(name, status) OPENSSL_WRITER(certificate_##name, openssl_certificate, status)
READER(to_text, openssl_item_print(OPENSSL_PRINTER(X509_print), it, openssl_certificate.error))
READER(version, fixnum(X509_get_version(it)))
WRITER(set_version, X509_set_version(it, version_argument(argv[0], openssl_certificate.error)))
READER(serial, openssl_integer_get(X509_get0_serialNumber(it)))
WRITER(set_serial, openssl_integer_set(OPENSSL_SETTER(X509_set_serialNumber), it, argv[0]))
READER(algorithm, algorithm_name(X509_get0_tbs_sigalg(it)))
READER(subject, openssl_name_get(X509_get_subject_name(it)))
WRITER(set_subject, X509_set_subject_name(it, name_argument(argv[0])))
READER(issuer, openssl_name_get(X509_get_issuer_name(it)))
WRITER(set_issuer, X509_set_issuer_name(it, name_argument(argv[0])))
READER(start, openssl_time_get(X509_get0_notBefore(it)))
WRITER(set_start, openssl_time_set(OPENSSL_SETTER(X509_set1_notBefore), it, argv[0]))
READER(end, openssl_time_get(X509_get0_notAfter(it)))
WRITER(set_end, openssl_time_set(OPENSSL_SETTER(X509_set1_notAfter), it, argv[0]))
READER(key, share_key(X509_get0_pubkey(it), openssl_certificate.error))
WRITER(set_key, X509_set_pubkey(it, key_argument(argv[0])))
WRITER(sign, X509_sign(it, key_argument(argv[0]), openssl_key_digest(argv[1])))
READER(verify, verdict(X509_verify(it, key_argument(argv[0])), openssl_certificate.error))
READER(matches, verdict(X509_check_private_key(it, key_argument(argv[0])), openssl_certificate.error))
READER(extensions, openssl_extensions_get(X509_get0_extensions(it)))
WRITER(add_extension, X509_add_ext(it, openssl_pointer(argv[0], &openssl_extension), -1))
WRITER(clear_extensions, clear_extensions(it))
READER(equals, equals(it, argv[0]))
READER(signed_part, signed_part(it))
#undef READER
#undef WRITER

static const struct builtin certificate_methods[] = {
    {"to_text", certificate_to_text, 0, 0, 0},
    {"version", certificate_version, 0, 0, 0},
    {"version=", certificate_set_version, 1, 1, 0},
    {"serial", certificate_serial, 0, 0, 0},
    {"serial=", certificate_set_serial, 1, 1, 0},
    {"signature_algorithm", certificate_algorithm, 0, 0, 0},
    {"subject", certificate_subject, 0, 0, 0},
    {"subject=", certificate_set_subject, 1, 1, 0},
    {"issuer", certificate_issuer, 0, 0, 0},
    {"issuer=", certificate_set_issuer, 1, 1, 0},
    {"not_before", certificate_start, 0, 0, 0},
    {"not_before=", certificate_set_start, 1, 1, 0},
    {"not_after", certificate_end, 0, 0, 0},
    {"not_after=", certificate_set_end, 1, 1, 0},
    {"public_key", certificate_key, 0, 0, 0},
    {"public_key=", certificate_set_key, 1, 1, 0},
    {"__sign", certificate_sign, 2, 2, BUILTIN_PRIVATE},
    {"verify", certificate_verify, 1, 1, 0},
    {"check_private_key", certificate_matches, 1, 1, 0},
    {"extensions", certificate_extensions, 0, 0, 0},
    {"add_extension", certificate_add_extension, 1, 1, 0},
    {"__clear_extensions", certificate_clear_extensions, 1, 1, BUILTIN_PRIVATE},
    {"==", certificate_equals, 1, 1, 0},
    {"tbs_bytes", certificate_signed_part, 0, 0, 0},
    {0},
};

static value request_algorithm_name(const X509_REQ *request)
{
    const X509_ALGOR *algorithm;
    X509_REQ_get0_signature(request, NULL, &algorithm);
    return algorithm_name(algorithm);
}

/* Attributes are Ruby objects, and cross as DER. */
static value attributes(const X509_REQ *request)
{
    value result = array_new(0);
    for (int index = 0; index < X509_REQ_get_attr_count(request); index++) {
        unsigned char *bytes = NULL;
        int length = i2d_X509_ATTRIBUTE(X509_REQ_get_attr(request, index), &bytes);
        array_push(result, openssl_bytes_take(bytes, length, openssl_request.error));
    }
    return result;
}

static int add_attribute(X509_REQ *request, value der)
{
    const unsigned char *bytes = openssl_bytes(der);
    X509_ATTRIBUTE *attribute = d2i_X509_ATTRIBUTE(NULL, &bytes, string_length(der));
    int status = attribute && X509_REQ_add1_attr(request, attribute);
    X509_ATTRIBUTE_free(attribute);
    return status;
}

static int clear_attributes(X509_REQ *request)
{
    while (X509_REQ_get_attr_count(request) > 0)
        X509_ATTRIBUTE_free(X509_REQ_delete_attr(request, 0));
    return true;
}

#define READER(name, result) OPENSSL_READER(request_##name, openssl_request, result)
#define WRITER(name, status) OPENSSL_WRITER(request_##name, openssl_request, status)
READER(to_text, openssl_item_print(OPENSSL_PRINTER(X509_REQ_print), it, openssl_request.error))
READER(version, fixnum(X509_REQ_get_version(it)))
WRITER(set_version, X509_REQ_set_version(it, version_argument(argv[0], openssl_request.error)))
READER(algorithm, request_algorithm_name(it))
READER(subject, openssl_name_get(X509_REQ_get_subject_name(it)))
WRITER(set_subject, X509_REQ_set_subject_name(it, name_argument(argv[0])))
READER(key, share_key(X509_REQ_get0_pubkey(it), openssl_request.error))
WRITER(set_key, X509_REQ_set_pubkey(it, key_argument(argv[0])))
WRITER(sign, X509_REQ_sign(it, key_argument(argv[0]), openssl_key_digest(argv[1])))
READER(verify, verdict(X509_REQ_verify(it, key_argument(argv[0])), openssl_request.error))
READER(attributes, attributes(it))
WRITER(add_attribute, add_attribute(it, openssl_der_argument(argv[0])))
WRITER(clear_attributes, clear_attributes(it))

static const struct builtin request_methods[] = {
    {"to_text", request_to_text, 0, 0, 0},
    {"version", request_version, 0, 0, 0},
    {"version=", request_set_version, 1, 1, 0},
    {"signature_algorithm", request_algorithm, 0, 0, 0},
    {"subject", request_subject, 0, 0, 0},
    {"subject=", request_set_subject, 1, 1, 0},
    {"public_key", request_key, 0, 0, 0},
    {"public_key=", request_set_key, 1, 1, 0},
    {"__sign", request_sign, 2, 2, BUILTIN_PRIVATE},
    {"verify", request_verify, 1, 1, 0},
    {"__attributes", request_attributes, 0, 0, BUILTIN_PRIVATE},
    {"add_attribute", request_add_attribute, 1, 1, 0},
    {"__clear_attributes", request_clear_attributes, 1, 1, BUILTIN_PRIVATE},
    {0},
};

void openssl_certificate_initialize(void)
{
    define_methods(openssl_item_define(&openssl_certificate, "Certificate", ASN1_ITEM_rptr(X509), PEM_STRING_X509),
                   certificate_methods);
    define_methods(openssl_item_define(&openssl_request, "Request", ASN1_ITEM_rptr(X509_REQ), PEM_STRING_X509_REQ),
                   request_methods);
}
