/* OpenSSL::HMAC. */
#include <openssl/core_names.h>

#include "vm/ext/openssl/openssl.h"

struct hmac {
    struct native native;
    EVP_MAC_CTX *context; /* NULL until it has a key. */
};

static value hmac_error;

static void cleanup(void *native)
{
    EVP_MAC_CTX_free(((struct hmac *)native)->context);
}

static const struct native_type hmac_type = {.name = "OpenSSL::HMAC", .cleanup = cleanup};

static value allocate(value klass)
{
    return (value)native_new(klass, &hmac_type, sizeof(struct hmac));
}

static EVP_MAC_CTX *context_of(value object)
{
    struct hmac *hmac = native_get(object, &hmac_type);
    if (!hmac->context)
        error_raise(error_runtime, "HMAC wasn't initialized");
    return hmac->context;
}

static value adopt(struct hmac *hmac, EVP_MAC_CTX *context)
{
    openssl_check(context != NULL, hmac_error, "EVP_MAC_init");
    EVP_MAC_CTX_free(hmac->context);
    hmac->context = context;
    return (value)hmac;
}

static value hmac_initialize(value self, int argc, const value *argv)
{
    static EVP_MAC *algorithm;
    struct hmac *hmac = native_get(self, &hmac_type);
    char *digest = (char *)EVP_MD_get0_name(openssl_digest_algorithm(argv[1]));
    value key = convert_to_string(argv[0]);
    if (!algorithm)
        algorithm = EVP_MAC_fetch(NULL, OSSL_MAC_NAME_HMAC, NULL);
    EVP_MAC_CTX *context = algorithm ? EVP_MAC_CTX_new(algorithm) : NULL;
    OSSL_PARAM parameters[] = {OSSL_PARAM_construct_utf8_string(OSSL_MAC_PARAM_DIGEST, digest, 0), OSSL_PARAM_END};
    if (context && !EVP_MAC_init(context, openssl_bytes(key), string_length(key), parameters)) {
        EVP_MAC_CTX_free(context);
        context = NULL;
    }
    return adopt(hmac, context);
}

static value hmac_initialize_copy(value self, int argc, const value *argv)
{
    object_check_frozen(self);
    struct hmac *hmac = native_get(self, &hmac_type);
    return adopt(hmac, EVP_MAC_CTX_dup(context_of(argv[0])));
}

static value hmac_update(value self, int argc, const value *argv)
{
    value text = convert_to_string(argv[0]);
    openssl_check(EVP_MAC_update(context_of(self), (const unsigned char *)string_bytes(text), string_length(text)),
                  hmac_error, "EVP_MAC_update");
    return self;
}

static value hmac_reset(value self, int argc, const value *argv)
{
    openssl_check(EVP_MAC_init(context_of(self), NULL, 0, NULL), hmac_error, "EVP_MAC_init");
    return self;
}

/* Finishes a copy, so that more data may follow. */
static value hmac_digest(value self, int argc, const value *argv)
{
    unsigned char bytes[EVP_MAX_MD_SIZE];
    size_t length = 0;
    EVP_MAC_CTX *copy = EVP_MAC_CTX_dup(context_of(self));
    bool finished = copy && EVP_MAC_final(copy, bytes, &length, sizeof bytes);
    EVP_MAC_CTX_free(copy);
    openssl_check(finished, hmac_error, "EVP_MAC_final");
    return string_new((char *)bytes, (long)length, ENCODING_BINARY);
}

static value hmac_hexdigest(value self, int argc, const value *argv)
{
    value text = CALL(hmac_digest(self, argc, argv), "unpack1", string_from_text("H*"));
    string_set_encoding(text, ENCODING_BINARY);
    return text;
}

static const struct builtin methods[] = {
    {"initialize", hmac_initialize, 2, 2, BUILTIN_PRIVATE},
    {"initialize_copy", hmac_initialize_copy, 1, 1, BUILTIN_PRIVATE},
    {"update", hmac_update, 1, 1, 0},
    {"<<", hmac_update, 1, 1, 0},
    {"reset", hmac_reset, 0, 0, 0},
    {"digest", hmac_digest, 0, 0, 0},
    {"hexdigest", hmac_hexdigest, 0, 0, 0},
    {"to_s", hmac_hexdigest, 0, 0, 0},
    {"inspect", hmac_hexdigest, 0, 0, 0},
    {0},
};

void openssl_hmac_initialize(void)
{
    value klass = class_define(openssl_module, "HMAC", class_object);
    hmac_error = class_define(openssl_module, "HMACError", openssl_error);
    class_set_allocator(klass, allocate);
    define_methods(klass, methods);
}
