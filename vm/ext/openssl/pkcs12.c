/* OpenSSL::PKCS12, the archive in which client certificates are often handed out. */
#include <openssl/pkcs12.h>

#include "vm/ext/openssl/x509.h"

static value archive_error;

static const char *optional_text(value text)
{
    return is_nil(text) ? NULL : string_to_text(text);
}

/* (DER, password or nil): [key, certificate, other certificates], any of which may be nil. */
static value archive_unpack(value self, int argc, const value *argv)
{
    const char *password = optional_text(argv[1]);
    value der = convert_to_string(argv[0]);
    const unsigned char *bytes = openssl_bytes(der);
    PKCS12 *archive = d2i_PKCS12(NULL, &bytes, string_length(der));
    EVP_PKEY *key = NULL;
    X509 *certificate = NULL;
    STACK_OF(X509) *others = NULL;
    int status = archive && PKCS12_parse(archive, password, &key, &certificate, &others);
    PKCS12_free(archive);
    openssl_check(status, archive_error, "PKCS12_parse");
    ERR_clear_error();
    value parts = ARRAY(key ? openssl_key_wrap(key) : VALUE_NIL, openssl_certificate_get(certificate),
                        openssl_certificates_get(others));
    X509_free(certificate);
    sk_X509_pop_free(others, X509_free);
    return parts;
}

/* 0 asks for OpenSSL's default. */
static int algorithm_argument(value name)
{
    int known = is_nil(name) ? 0 : OBJ_txt2nid(string_to_text(name));
    ERR_clear_error();
    if (!is_nil(name) && known == NID_undef)
        error_raise(error_argument, "Unknown PBE algorithm %V", name);
    return known;
}

/* PKCS12.create's ten arguments, with 0 for an absent number. Returns DER. */
static value archive_pack(value self, int argc, const value *argv)
{
    int key_algorithm = algorithm_argument(argv[5]);
    int certificate_algorithm = algorithm_argument(argv[6]);
    int key_rounds = convert_to_int(argv[7]);
    int mac_rounds = convert_to_int(argv[8]);
    int usage = convert_to_int(argv[9]);
    if (usage != 0 && usage != KEY_SIG && usage != KEY_EX)
        error_raise(error_argument, "Unknown key usage type %d", usage);
    const char *password = optional_text(argv[0]);
    const char *name = optional_text(argv[1]);
    EVP_PKEY *key = openssl_pointer(argv[2], &openssl_key);
    X509 *certificate = openssl_pointer(argv[3], &openssl_certificate);
    STACK_OF(X509) *others = openssl_certificates_new(argv[4]);
    PKCS12 *archive = PKCS12_create(password, name, key, certificate, others, key_algorithm, certificate_algorithm,
                                    key_rounds, mac_rounds, usage);
    sk_X509_pop_free(others, X509_free);
    unsigned char *bytes = NULL;
    int length = archive ? i2d_PKCS12(archive, &bytes) : -1;
    PKCS12_free(archive);
    return openssl_bytes_take(bytes, length, archive_error);
}

static const struct builtin methods[] = {
    {"__unpack", archive_unpack, 2, 2, BUILTIN_PRIVATE},
    {"__pack", archive_pack, 10, 10, BUILTIN_PRIVATE},
    {0},
};

static const struct openssl_constant constants[] = {{"KEY_SIG", KEY_SIG}, {"KEY_EX", KEY_EX}, {0}};

void openssl_pkcs12_initialize(void)
{
    value klass = class_define(openssl_module, "PKCS12", class_object);
    archive_error = class_define(klass, "PKCS12Error", openssl_error);
    define_methods(klass, methods);
    openssl_define_constants(klass, constants);
}
